// Calls that can fail without ending the process.
#include "call.h"

#include <setjmp.h>
#include <stdio.h>

typedef struct {
    Call *call;
    jmp_buf on_failure;
} Part;

static _Thread_local struct {
    Part *part;
    bool has_error;
    char message[MESSAGE_BYTES];
} this_thread;

Call *mlirc_current_call(void) { return this_thread.part ? this_thread.part->call : NULL; }

void mlirc_run_part(Call *call, void (*function)(void *), void *argument) {
    Part part, *outer = this_thread.part;
    part.call = call;
    this_thread.part = &part;
    if (!_setjmp(part.on_failure)) function(argument);
    this_thread.part = outer;
}

bool mlirc_call(void (*function)(void *), void *frame, int64_t threads) {
    Call call = {.threads = threads, .message = this_thread.message};
    set_init(&call.live);
    mlirc_run_part(&call, function, frame);
    mlirc_settle_allocations(&call);
    this_thread.has_error = call.has_failed;
    return !call.has_failed;
}

_Noreturn void mlirc_fail(const char *message) {
    Part *part = this_thread.part;
    if (!part) {
        fprintf(stderr, "error: %s\n", message);
        exit(1);
    }
    if (!atomic_exchange(&part->call->has_failed, true)) snprintf(part->call->message, MESSAGE_BYTES, "%s", message);
    _longjmp(part->on_failure, 1);
}

// Stands in for `abort`, with which code that is already lowered reports a failed assertion.
_Noreturn void mlirc_abort(void) { mlirc_fail("the program called abort"); }

const char *mlirc_last_error(void) { return this_thread.has_error ? this_thread.message : NULL; }
