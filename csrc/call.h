// The record of a running call, which the runtime's own files share.
#ifndef MLIRC_CALL_H
#define MLIRC_CALL_H

#include <stdatomic.h>

#include "pointer_set.h"
#include "runtime.h"

enum { MESSAGE_BYTES = 1024 };

typedef struct {
    int64_t threads;
    atomic_bool has_failed;
    char *message;   // the calling thread's buffer, which the first failure fills
    bool is_shared;  // while the pool works for this call; `is_locked` then guards what follows
    atomic_bool is_locked;
    PointerSet live;
    int64_t allocations, claims;
} Call;

// The call that this thread works for, or NULL.
Call *mlirc_current_call(void);
// Runs `function` on this thread as a part of `call`. A failure comes back here.
void mlirc_run_part(Call *call, void (*function)(void *), void *argument);
// Counts what a finished call leaves allocated, or frees it if the call failed.
void mlirc_settle_allocations(Call *call);

#endif
