"""Dominator trees, by the iterative algorithm of Cooper, Harvey and Kennedy."""

from libc.stdint cimport uint32_t
from libc.stdlib cimport calloc, free

from mlirc.ir.handles cimport Region, block_handle, node_of
from mlirc.ir.storage cimport Use, successor


cdef struct Node:
    BlockData* block
    uint32_t next_edge
    uint32_t dominator
    uint32_t subtree_size
    uint32_t next_free_number


cdef list dominator_preorder(RegionData* region):
    """Number the tree, and give the addresses of the reachable blocks in its preorder."""
    cdef list preorder = [None] * number_dominator_tree(region)
    cdef BlockData* block = region.first
    while block != NULL:
        if block.tree_first:
            preorder[block.tree_first - 1] = <size_t>block
        block = block.next
    return preorder


cdef int number_dominator_tree(RegionData* region) except -1:
    """Set each block's subtree, and give the number of reachable blocks."""
    cdef BlockData* block = region.first
    cdef uint32_t count = 0
    while block != NULL:
        block.tree_first = block.tree_last = 0
        count += 1
        block = block.next
    if count <= 1:
        if count:
            region.first.tree_first = region.first.tree_last = 1
        return count
    cdef Node* nodes = <Node*>calloc(2 * (count + 1), sizeof(Node))
    if nodes == NULL:
        raise MemoryError
    count = number_in_postorder(region, nodes, nodes + count + 1)
    find_dominators(region, nodes, count)

    cdef uint32_t i
    cdef Node* parent
    for i in range(1, count + 1):
        nodes[i].subtree_size += 1
        if i < count:
            nodes[nodes[i].dominator].subtree_size += nodes[i].subtree_size
    for i in range(count, 0, -1):
        block = nodes[i].block
        parent = nodes + nodes[i].dominator
        block.tree_first = parent.next_free_number if i < count else 1
        block.tree_last = block.tree_first + nodes[i].subtree_size - 1
        parent.next_free_number = block.tree_last + 1
        nodes[i].next_free_number = block.tree_first + 1
    free(nodes)
    return count


cdef uint32_t number_in_postorder(RegionData* region, Node* nodes, Node* stack) noexcept:
    """Leaves each reachable block's number, from 1, in `tree_first`."""
    cdef uint32_t count = 0
    cdef Node* top = stack + 1
    cdef BlockData* block
    top.block = region.first
    region.first.tree_last = 1
    while top != stack:
        block = top.block
        if block.last != NULL and top.next_edge < block.last.successor_count:
            top.next_edge += 1
            block = successor(block.last, block.last.successor_count - top.next_edge)
            if block.parent == region and not block.tree_last:
                block.tree_last = 1
                top += 1
                top.block = block
                top.next_edge = 0
        else:
            count += 1
            nodes[count].block = block
            block.tree_first = count
            top -= 1
    return count


cdef void find_dominators(RegionData* region, Node* nodes, uint32_t count) noexcept:
    cdef bint changed = True
    cdef uint32_t i, best, other
    cdef Use* edge
    nodes[count].dominator = count
    while changed:
        changed = False
        for i in range(count - 1, 0, -1):
            best = 0
            edge = nodes[i].block.label.uses
            while edge != NULL:
                if edge.user.parent != NULL and edge.user.parent.parent == region and edge.user.next == NULL:
                    other = edge.user.parent.tree_first
                    if other and nodes[other].dominator:
                        while best and other != best:
                            if other < best:
                                other = nodes[other].dominator
                            else:
                                best = nodes[best].dominator
                        best = other
                edge = edge.next
            changed = changed or nodes[i].dominator != best
            nodes[i].dominator = best


def reachable_blocks(Region region not None):
    return [
        block_handle(region.arena, <BlockData*><size_t>address)
        for address in dominator_preorder(<RegionData*>node_of(region))
    ]
