// The start of a program that `mlirc compile --emit=exe` makes.
#include <stdio.h>

#include "runtime.h"

// `entry` leaves the exit status, if it has one, at the start of its frame.
int mlirc_main(void (*entry)(void *), int64_t threads) {
    _Alignas(8) int32_t frame[2] = {0};
    if (mlirc_call(entry, frame, threads)) return frame[0];
    fflush(stdout);
    fprintf(stderr, "error: %s\n", mlirc_last_error());
    return 1;
}
