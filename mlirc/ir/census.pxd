from mlirc.ir.storage cimport Arena, OpData

cdef list live_kinds(Arena arena)
cdef set op_names_in(Arena arena, OpData* root)
cdef set value_types_in(OpData* root)
