from cpython.ref cimport PyObject
from libc.stdint cimport int32_t, uint16_t, uint32_t, uint64_t

from mlirc.ir.interned cimport Interned
from mlirc.ir.schema cimport CONSTANT, OPERAND, RESULT, Field, OpInfo


cdef enum:
    SIZE_CLASSES = 128
    MAX_NESTING = 1000

# A location is 0 if unknown, an offset into the source plus 1, or this bit with an index into `locations`.
cdef enum:
    LOCATION_ATTRIBUTE = 0x40000000

cdef struct Use:
    ValueData* value
    Use* next
    Use** back
    OpData* user

cdef struct ValueData:
    PyObject* handle
    PyObject* type
    Use* uses
    void* owner  # the op of a result, the block of an argument, NULL for a value not yet defined
    size_t scratch  # for one traversal at a time
    int32_t index  # of a result, or the complement of that of an argument
    uint32_t location

# Followed in memory by its results, attributes, regions, successors and first operands.
cdef struct OpData:
    PyObject* handle
    OpData* previous
    OpData* next
    BlockData* parent
    PyObject* info
    PyObject* discardable  # a DictionaryAttr, or NULL
    Use* operands
    uint32_t operand_count
    uint32_t result_count
    uint32_t successor_count
    uint32_t size
    uint32_t location
    uint32_t mark
    uint32_t worklist_slot  # its index there plus 1
    uint16_t attribute_count
    uint16_t region_count

cdef struct BlockData:
    PyObject* handle
    BlockData* previous
    BlockData* next
    RegionData* parent
    OpData* first
    OpData* last
    ValueData** arguments
    ValueData label  # branches to the block are its uses
    uint32_t argument_count
    uint32_t argument_capacity
    uint32_t mark
    uint32_t tree_first  # its subtree in the dominator tree, in preorder; 0 if unreachable
    uint32_t tree_last

cdef struct RegionData:
    PyObject* handle
    OpData* parent
    BlockData* first
    BlockData* last
    BlockData* active  # where a traversal is, or NULL outside it
    uint32_t isolation

cdef enum Listening:
    NOTHING
    INSERTIONS
    ALL_CHANGES


cdef class Arena:
    cdef void* chunks
    cdef char* free_begin
    cdef char* free_end
    cdef size_t chunk_size
    cdef void* recycled[SIZE_CLASSES]
    cdef uint64_t serial
    cdef set kept
    cdef list locations
    cdef object source
    cdef dict symbol_tables
    cdef uint32_t last_mark
    cdef void* verified  # the op that the verifier last passed, if nothing has changed since
    cdef uint32_t* op_counts  # by the serial number of their kind, of all ops that are not erased
    cdef size_t kind_count
    cdef int readers  # traversals that hold raw pointers while Python code runs

    cdef BlockData* insertion_block
    cdef OpData* insertion_before
    cdef uint32_t location

    cdef Listening listening
    cdef OpData** worklist
    cdef size_t worklist_size, worklist_capacity

    cdef void* allocate(self, size_t size) except NULL
    cdef void release(self, void* memory, size_t size) noexcept
    cdef uint32_t add_location(self, Interned location) except 0
    cdef int enqueue(self, OpData* op) except -1

    cdef OpData* new_op(
        self, OpInfo info, size_t operands, size_t results, size_t regions, size_t successors
    ) except NULL
    cdef BlockData* new_block(self) except NULL
    cdef RegionData* new_region(self) except NULL
    cdef ValueData* new_argument(self, BlockData* block, Interned type) except NULL
    cdef int resize_operands(self, OpData* op, size_t count) except -1
    cdef int set_use(self, Use* use, ValueData* value) except -1
    cdef int replace_uses(self, ValueData* old, ValueData* new) except -1

    cdef int link_op(self, OpData* op, BlockData* block, OpData* before) except -1
    cdef int unlink_op(self, OpData* op) except -1
    cdef void link_block(self, BlockData* block, RegionData* region, BlockData* before) noexcept
    cdef void unlink_block(self, BlockData* block) noexcept
    cdef int drop_references(self, OpData* op) except -1
    cdef int erase_op(self, OpData* op) except -1
    cdef void free_op(self, OpData* op) noexcept
    cdef void free_empty_op(self, OpData* op) noexcept
    cdef void drop_emptied_blocks(self, RegionData* region) noexcept
    cdef void free_block(self, BlockData* block) noexcept
    cdef void free_region(self, RegionData* region) noexcept
    cdef void free_argument(self, ValueData* value) noexcept
    cdef dict symbol_table(self, OpData* op)


cdef class Handle:
    cdef Arena arena
    cdef void* node  # NULL once erased; a node's first word points back here


cdef struct Range:
    Py_ssize_t start
    Py_ssize_t count

cdef void expect_to_fill(void* memory, size_t size) noexcept
cdef int find_range(OpData* op, Field field, Range* found) except -1
cdef object symbol_name(OpData* op)
cdef OpData* next_outside(OpData* op, OpData* root) noexcept
cdef OpData* next_in_preorder(OpData* op, OpData* root) noexcept


cdef inline PyObject* keep(Arena arena, Interned held) except NULL:
    """A pointer to `held` that is good for as long as the arena lives."""
    if held.keeper != arena.serial:
        arena.kept.add(held)
        held.keeper = arena.serial
    return <PyObject*>held


cdef inline int field_range(OpData* op, Field field, Range* found) except -1:
    """Which of the op's operands, results, regions or successors `field` stands for."""
    if field.is_at_position and field.kind <= RESULT and (<OpInfo>op.info).segments is None:
        if <uint32_t>field.position < (op.operand_count if field.kind == OPERAND else op.result_count):
            found.start, found.count = field.position, 1
            return 0
    return find_range(op, field, found)


cdef inline uint32_t count_of(Arena arena, OpInfo info) noexcept:
    return arena.op_counts[info.serial] if info.serial < arena.kind_count else 0


cdef inline ValueData* results_of(OpData* op) noexcept:
    return <ValueData*>(op + 1)


cdef inline PyObject** attributes_of(OpData* op) noexcept:
    return <PyObject**>(results_of(op) + op.result_count)


cdef inline RegionData** regions_of(OpData* op) noexcept:
    return <RegionData**>(attributes_of(op) + op.attribute_count)


cdef inline Use* successors_of(OpData* op) noexcept:
    return <Use*>(regions_of(op) + op.region_count)


cdef inline BlockData* successor(OpData* op, size_t index) noexcept:
    return <BlockData*>successors_of(op)[index].value.owner


cdef inline unsigned traits_of(OpData* op) noexcept:
    return (<OpInfo>op.info).traits


cdef inline OpData* defining_op(ValueData* value) noexcept:
    return <OpData*>value.owner if value.index >= 0 else NULL


cdef inline BlockData* defining_block(ValueData* value) noexcept:
    return (<OpData*>value.owner).parent if value.index >= 0 else <BlockData*>value.owner


cdef inline OpData* parent_op(OpData* op) noexcept:
    return op.parent.parent.parent if op.parent != NULL and op.parent.parent != NULL else NULL


cdef inline void link_use(Use* use, ValueData* value) noexcept:
    use.value = value
    use.next = value.uses
    use.back = &value.uses
    if value.uses != NULL:
        value.uses.back = &use.next
    value.uses = use


cdef inline void unlink_use(Use* use) noexcept:
    if use.value != NULL:
        use.back[0] = use.next
        if use.next != NULL:
            use.next.back = use.back
        use.value = NULL


cdef inline void attach_region(OpData* op, size_t index, RegionData* region) noexcept:
    regions_of(op)[index] = region
    region.parent = op


cdef inline bint is_unused(OpData* op) noexcept:
    cdef uint32_t i
    for i in range(op.result_count):
        if results_of(op)[i].uses != NULL:
            return False
    return True


cdef inline bint holds_constant(OpData* op) noexcept:
    """One that is not verified may lack its value."""
    return op != NULL and traits_of(op) & CONSTANT and op.result_count == 1 and attributes_of(op)[0] != NULL
