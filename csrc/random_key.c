// Where a model's random ops start from when they have no seed.
#include <errno.h>
#include <sys/random.h>

#include "runtime.h"

// It keeps no state, so threads and forked children draw different numbers.
uint64_t mlirc_random_key(void) {
    uint64_t key = 0;
    while (getrandom(&key, sizeof key, 0) != sizeof key && errno == EINTR) {}
    return key;
}
