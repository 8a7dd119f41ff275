"""The stack of ops that a driver has yet to visit. The arena pushes those that a rewrite touches."""

from cpython.exc cimport PyErr_CheckSignals

from mlirc.ir.handles cimport check_no_readers
from mlirc.ir.storage cimport NOTHING

cdef size_t pops = 0


cdef int start_listening(Arena arena, Listening listening) except -1:
    check_no_readers(arena)
    if arena.listening:
        raise RuntimeError("a rewrite cannot start another on the same module")
    arena.listening = listening
    return 0


cdef void stop_listening(Arena arena) noexcept:
    cdef size_t i
    for i in range(arena.worklist_size):
        if arena.worklist[i] != NULL:
            arena.worklist[i].worklist_slot = 0
    arena.worklist_size = 0
    arena.listening = NOTHING


cdef void reverse_since(Arena arena, size_t start) noexcept:
    """Make the ops pushed since then come off in the order that they went on."""
    cdef size_t stop = arena.worklist_size, i
    cdef OpData** ops = arena.worklist
    for i in range((stop - start) // 2):
        ops[start + i], ops[stop - 1 - i] = ops[stop - 1 - i], ops[start + i]
    for i in range(start, stop):
        if ops[i] != NULL:
            ops[i].worklist_slot = i + 1


cdef OpData* pop(Arena arena) except? NULL:
    global pops
    cdef OpData* op
    while arena.worklist_size:
        arena.worklist_size -= 1
        pops += 1
        if pops % 1024 == 0:
            PyErr_CheckSignals()
        op = arena.worklist[arena.worklist_size]
        if op != NULL:
            op.worklist_slot = 0
            if op.parent != NULL:
                return op
    return NULL
