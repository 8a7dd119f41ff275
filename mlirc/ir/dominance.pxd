from mlirc.ir.storage cimport BlockData, RegionData


cdef int number_dominator_tree(RegionData* region) except -1
cdef list dominator_preorder(RegionData* region)


cdef inline bint block_dominates(BlockData* outer, BlockData* inner) noexcept:
    """After `number_dominator_tree` on their region. Every block dominates an unreachable one."""
    return inner.tree_first == 0 or (outer.tree_first != 0 and outer.tree_first <= inner.tree_first <= outer.tree_last)
