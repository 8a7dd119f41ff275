from mlirc.ir.storage cimport Arena, OpData


cdef OpData* clone_op(Arena arena, OpData* root, dict mapping, Arena origin=*) except NULL
