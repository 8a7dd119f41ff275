"""Which ops and types occur in a piece of IR, found without making a handle."""

from cpython.ref cimport PyObject
from libc.string cimport memset

from mlirc.ir.schema cimport OpInfo, info_numbered
from mlirc.ir.storage cimport BlockData, next_in_preorder, regions_of, results_of


cdef list live_kinds(Arena arena):
    """At least those of the ops in the module, which lets a search of all of it end early."""
    cdef size_t serial
    return [info_numbered(serial) for serial in range(arena.kind_count) if arena.op_counts[serial]]


cdef struct Seen:
    PyObject* lately[256]


cdef inline bint is_new(Seen* seen, PyObject* held) noexcept:
    """False only for what was seen before: a filter in front of a set."""
    cdef PyObject** slot = seen.lately + (<size_t>held >> 4) % 251
    cdef bint fresh = slot[0] != held
    slot[0] = held
    return fresh


cdef set op_names_in(Arena arena, OpData* root):
    cdef OpData* op = root
    cdef Seen seen
    cdef set found = set()
    cdef Py_ssize_t possible = len(live_kinds(arena)) if root.parent == NULL else -1
    memset(&seen, 0, sizeof(seen))
    while op != NULL and len(found) != possible:
        if is_new(&seen, op.info):
            found.add((<OpInfo>op.info).name)
        op = next_in_preorder(op, root)
    return found


cdef set value_types_in(OpData* root):
    cdef OpData* op = root
    cdef BlockData* block
    cdef Seen seen
    cdef set found = set()
    cdef Py_ssize_t i, j
    memset(&seen, 0, sizeof(seen))
    while op != NULL:
        for i in range(op.result_count):
            if is_new(&seen, results_of(op)[i].type):
                found.add(<object>results_of(op)[i].type)
        for i in range(op.region_count):
            block = regions_of(op)[i].first
            while block != NULL:
                for j in range(block.argument_count):
                    found.add(<object>block.arguments[j].type)
                block = block.next
        op = next_in_preorder(op, root)
    return found
