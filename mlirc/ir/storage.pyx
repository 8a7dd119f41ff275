"""The arena that holds one module's IR, and the unchecked primitives that change it."""

cimport cython
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcpy, memset

from mlirc.ir.schema cimport ONE, OPERAND, REGION, RESULT, SYMBOL, UNREGISTERED

cdef extern from *:
    """
    #include <stdint.h>
    #include <sys/mman.h>
    #ifdef __SANITIZE_ADDRESS__
    #include <sanitizer/asan_interface.h>
    #else
    #define ASAN_POISON_MEMORY_REGION(memory, size)
    #define ASAN_UNPOISON_MEMORY_REGION(memory, size)
    #endif
    static void advise_huge_pages(void *memory, size_t size) {
    #ifdef MADV_HUGEPAGE
        uintptr_t start = ((uintptr_t)memory + 0x1FFFFF) & ~(uintptr_t)0x1FFFFF;
        uintptr_t stop = ((uintptr_t)memory + size) & ~(uintptr_t)0x1FFFFF;
        if (start < stop) madvise((void *)start, stop - start, MADV_HUGEPAGE);
    #endif
    }
    """
    void advise_huge_pages(void* memory, size_t size) nogil
    void forbid "ASAN_POISON_MEMORY_REGION"(void* memory, size_t size) nogil
    void allow "ASAN_UNPOISON_MEMORY_REGION"(void* memory, size_t size) nogil

cdef size_t FIRST_CHUNK = 1 << 14
cdef size_t LARGEST_CHUNK = 1 << 26
cdef uint64_t next_serial = 1


cdef void expect_to_fill(void* memory, size_t size) noexcept:
    """On a large module, faulting in small pages would take as long as parsing."""
    advise_huge_pages(memory, size)


@cython.no_gc
cdef class Handle:
    def __dealloc__(self):
        if self.node != NULL:
            (<PyObject**>self.node)[0] = NULL


cdef inline void make_stale(PyObject* handle) noexcept:
    if handle != NULL:
        (<Handle>handle).node = NULL


@cython.no_gc
cdef class Arena:
    def __cinit__(self, source=None):
        global next_serial
        self.serial = next_serial
        next_serial += 1
        self.chunk_size = FIRST_CHUNK
        self.kept = set()
        self.locations = []
        self.source = source
        self.symbol_tables = {}

    def __dealloc__(self):
        cdef void* chunk
        while self.chunks != NULL:
            chunk = self.chunks
            self.chunks = (<void**>chunk)[0]
            free(chunk)
        free(self.worklist)

    cdef void* allocate(self, size_t size) except NULL:
        """Zeroed memory. `size` is a multiple of 8."""
        cdef void* memory
        cdef size_t chunk_size
        if size // 8 < SIZE_CLASSES and self.recycled[size // 8] != NULL:
            memory = self.recycled[size // 8]
            allow(memory, size)
            self.recycled[size // 8] = (<void**>memory)[0]
            return memset(memory, 0, size)
        if size > <size_t>(self.free_end - self.free_begin):
            chunk_size = max(self.chunk_size, size + 8)
            self.chunk_size = min(2 * self.chunk_size, LARGEST_CHUNK)
            memory = calloc(1, chunk_size)
            if memory == NULL:
                raise MemoryError
            expect_to_fill(memory, chunk_size)
            (<void**>memory)[0] = self.chunks
            self.chunks = memory
            self.free_begin = <char*>memory + 8
            self.free_end = <char*>memory + chunk_size
        self.free_begin += size
        return self.free_begin - size

    cdef void release(self, void* memory, size_t size) noexcept:
        if 0 < size // 8 < SIZE_CLASSES:
            (<void**>memory)[0] = self.recycled[size // 8]
            self.recycled[size // 8] = memory
            forbid(memory, size)

    cdef uint32_t add_location(self, Interned location) except 0:
        self.locations.append(location)
        return LOCATION_ATTRIBUTE | (len(self.locations) - 1)

    cdef int enqueue(self, OpData* op) except -1:
        cdef void* grown
        if op == NULL or op.worklist_slot:
            return 0
        if self.worklist_size == self.worklist_capacity:
            grown = realloc(self.worklist, (2 * self.worklist_capacity + 64) * sizeof(OpData*))
            if grown == NULL:
                raise MemoryError
            self.worklist = <OpData**>grown
            self.worklist_capacity = 2 * self.worklist_capacity + 64
        self.worklist[self.worklist_size] = op
        self.worklist_size += 1
        op.worklist_slot = self.worklist_size
        return 0

    cdef OpData* new_op(
        self, OpInfo info, size_t operands, size_t results, size_t regions, size_t successors
    ) except NULL:
        """A detached op. The caller fills in its operands, result types, regions and successors."""
        cdef size_t i
        cdef size_t attributes = 1 if info.traits & UNREGISTERED else len(info.attributes)
        cdef size_t size = (
            sizeof(OpData) + results * sizeof(ValueData) + (attributes + regions) * sizeof(void*)
            + (successors + operands) * sizeof(Use)
        )
        if regions > 0xFFFF or size > 0x7FFFFFFF:
            raise ValueError(f"'{info.name}' has too many operands, results or regions")
        cdef uint32_t* counts
        if info.serial >= self.kind_count:
            counts = <uint32_t*>self.allocate(8 * info.serial)
            if self.kind_count:
                memcpy(counts, self.op_counts, 4 * self.kind_count)
            self.op_counts, self.kind_count = counts, 2 * info.serial
        cdef OpData* op = <OpData*>self.allocate(size)
        self.op_counts[info.serial] += 1
        op.info = <PyObject*>info
        op.size = size
        op.location = self.location
        op.operand_count = operands
        op.result_count = results
        op.attribute_count = attributes
        op.region_count = regions
        op.successor_count = successors
        op.operands = successors_of(op) + successors
        for i in range(successors + operands):
            successors_of(op)[i].user = op
        for i in range(results):
            results_of(op)[i].owner = op
            results_of(op)[i].index = i
        return op

    cdef BlockData* new_block(self) except NULL:
        cdef BlockData* block = <BlockData*>self.allocate(sizeof(BlockData))
        block.label.owner = block
        block.label.index = -1
        return block

    cdef RegionData* new_region(self) except NULL:
        return <RegionData*>self.allocate(sizeof(RegionData))

    cdef ValueData* new_argument(self, BlockData* block, Interned type) except NULL:
        """A last argument of `block`, or with no block a stand-in for a value defined later."""
        cdef ValueData* value = <ValueData*>self.allocate(sizeof(ValueData))
        cdef ValueData** grown
        cdef uint32_t i
        value.type = keep(self, type)
        value.owner = block
        value.index = -1
        value.location = self.location
        if block == NULL:
            return value
        if block.argument_count == block.argument_capacity:
            grown = <ValueData**>self.allocate((2 * block.argument_capacity + 2) * sizeof(void*))
            for i in range(block.argument_count):
                grown[i] = block.arguments[i]
            self.release(block.arguments, block.argument_capacity * sizeof(void*))
            block.arguments = grown
            block.argument_capacity = 2 * block.argument_capacity + 2
        value.index = ~<int32_t>block.argument_count
        block.arguments[block.argument_count] = value
        block.argument_count += 1
        return value

    cdef int resize_operands(self, OpData* op, size_t count) except -1:
        """Make room for `count` operands, all unset."""
        cdef size_t i
        cdef Use* room = op.operands if count <= op.operand_count else <Use*>self.allocate(count * sizeof(Use))
        for i in range(op.operand_count):
            self.set_use(op.operands + i, NULL)
        op.operands = room
        op.operand_count = count
        for i in range(count):
            room[i].user = op
        return 0

    cdef int set_use(self, Use* use, ValueData* value) except -1:
        self.verified = NULL
        if self.listening == ALL_CHANGES:
            if value != NULL:
                self.enqueue(use.user)
            if use.value != NULL:
                self.enqueue(defining_op(use.value))
        unlink_use(use)
        if value != NULL:
            link_use(use, value)
        return 0

    cdef int replace_uses(self, ValueData* old, ValueData* new) except -1:
        while old != new and old.uses != NULL:
            self.set_use(old.uses, new)
        return 0

    cdef int link_op(self, OpData* op, BlockData* block, OpData* before) except -1:
        self.verified = NULL
        op.parent = block
        op.next = before
        op.previous = before.previous if before != NULL else block.last
        (&op.previous.next if op.previous != NULL else &block.first)[0] = op
        (&before.previous if before != NULL else &block.last)[0] = op
        if self.listening:
            self.enqueue(op)
        if traits_of(op) & SYMBOL and self.symbol_tables:
            table = self.symbol_tables.get(<size_t>parent_op(op))
            if table is not None:
                table.setdefault(symbol_name(op), []).append(<size_t>op)
        return 0

    cdef int unlink_op(self, OpData* op) except -1:
        self.verified = NULL
        if op.parent == NULL:
            return 0
        if traits_of(op) & SYMBOL and self.symbol_tables:
            table = self.symbol_tables.get(<size_t>parent_op(op))
            if table is not None and <size_t>op in table.get(symbol_name(op), ()):
                table[symbol_name(op)].remove(<size_t>op)
        if self.insertion_before == op:
            self.insertion_before = op.next
        (&op.previous.next if op.previous != NULL else &op.parent.first)[0] = op.next
        (&op.next.previous if op.next != NULL else &op.parent.last)[0] = op.previous
        op.parent = NULL
        op.previous = op.next = NULL
        return 0

    cdef void link_block(self, BlockData* block, RegionData* region, BlockData* before) noexcept:
        block.parent = region
        block.next = before
        block.previous = before.previous if before != NULL else region.last
        (&block.previous.next if block.previous != NULL else &region.first)[0] = block
        (&before.previous if before != NULL else &region.last)[0] = block
        if self.symbol_tables:
            self.symbol_tables.pop(<size_t>region.parent, None)

    cdef void unlink_block(self, BlockData* block) noexcept:
        self.verified = NULL
        if block.parent == NULL:
            return
        if self.symbol_tables:
            self.symbol_tables.pop(<size_t>block.parent.parent, None)
        (&block.previous.next if block.previous != NULL else &block.parent.first)[0] = block.next
        (&block.next.previous if block.next != NULL else &block.parent.last)[0] = block.previous
        block.parent = NULL
        block.previous = block.next = NULL

    cdef int drop_references(self, OpData* root) except -1:
        """Unlink every operand and successor in `root` and inside it."""
        cdef OpData* op = root
        cdef uint32_t i
        while op != NULL:
            for i in range(op.operand_count):
                self.set_use(op.operands + i, NULL)
            for i in range(op.successor_count):
                unlink_use(successors_of(op) + i)
            op = next_in_preorder(op, root)
        return 0

    cdef int erase_op(self, OpData* op) except -1:
        """Nothing outside `op` may use what it defines."""
        self.drop_references(op)
        self.unlink_op(op)
        self.free_op(op)
        return 0

    cdef void free_op(self, OpData* root) noexcept:
        """From the innermost op out, as IR that is built in Python may be too deep for recursion."""
        cdef OpData* op = root
        cdef OpData* following
        while True:
            following = first_op_from(op, 0, NULL) if op.region_count else NULL
            if following == NULL and op == root:
                break
            if following == NULL:
                op.parent.first = following = op.next
                if following == NULL:
                    following = op.parent.parent.parent
                    self.drop_emptied_blocks(op.parent.parent)
                self.free_empty_op(op)
            op = following
        self.free_empty_op(root)

    cdef void drop_emptied_blocks(self, RegionData* region) noexcept:
        cdef BlockData* block
        while region.first != NULL and region.first.first == NULL:
            block = region.first
            region.first = block.next
            self.free_block(block)

    cdef void free_empty_op(self, OpData* op) noexcept:
        cdef uint32_t i
        for i in range(op.region_count):
            self.free_region(regions_of(op)[i])
        for i in range(op.result_count):
            make_stale(results_of(op)[i].handle)
        if op.worklist_slot:
            self.worklist[op.worklist_slot - 1] = NULL
        if op.region_count and self.symbol_tables:
            self.symbol_tables.pop(<size_t>op, None)
        self.op_counts[(<OpInfo>op.info).serial] -= 1
        make_stale(op.handle)
        self.release(op, op.size)

    cdef void free_block(self, BlockData* block) noexcept:
        cdef OpData* op
        cdef uint32_t i
        while block.first != NULL:
            op = block.first
            block.first = op.next
            self.free_op(op)
        for i in range(block.argument_count):
            self.free_argument(block.arguments[i])
        if self.insertion_block == block:
            self.insertion_block = NULL
            self.insertion_before = NULL
        make_stale(block.handle)
        self.release(block.arguments, block.argument_capacity * sizeof(void*))
        self.release(block, sizeof(BlockData))

    cdef void free_region(self, RegionData* region) noexcept:
        cdef BlockData* block
        while region.first != NULL:
            block = region.first
            region.first = block.next
            self.free_block(block)
        make_stale(region.handle)
        self.release(region, sizeof(RegionData))

    cdef void free_argument(self, ValueData* value) noexcept:
        make_stale(value.handle)
        self.release(value, sizeof(ValueData))

    cdef dict symbol_table(self, OpData* op):
        """The addresses of the symbols directly in `op`, by name: two while one replaces the other. Kept current."""
        cdef dict table = self.symbol_tables.get(<size_t>op)
        cdef OpData* child
        if table is None:
            table = {}
            child = regions_of(op)[0].first.first if op.region_count and regions_of(op)[0].first else NULL
            while child != NULL:
                if traits_of(child) & SYMBOL:
                    table.setdefault(symbol_name(child), []).append(<size_t>child)
                child = child.next
            self.symbol_tables[<size_t>op] = table
        return table


cdef object symbol_name(OpData* op):
    cdef Field field = (<OpInfo>op.info).symbol_name
    cdef PyObject* name = attributes_of(op)[field.position]
    return None if name == NULL else getattr(<object>name, "value", None)


cdef OpData* first_op_from(OpData* owner, uint32_t region_index, BlockData* block) noexcept:
    """The first op in `block`, the blocks after it, or the regions of `owner` from `region_index` on."""
    while True:
        while block != NULL:
            if block.first != NULL:
                return block.first
            block = block.next
        if region_index >= owner.region_count:
            return NULL
        block = regions_of(owner)[region_index].first
        region_index += 1


cdef OpData* next_in_preorder(OpData* op, OpData* root) noexcept:
    cdef OpData* found = first_op_from(op, 0, NULL) if op.region_count else NULL
    return found if found != NULL else next_outside(op, root)


cdef OpData* next_outside(OpData* op, OpData* root) noexcept:
    """The next in preorder that is not inside `op`."""
    cdef OpData* found = NULL
    cdef OpData* owner
    cdef uint32_t index
    while found == NULL and op != root:
        if op.next != NULL:
            return op.next
        owner = op.parent.parent.parent
        index = 0
        while regions_of(owner)[index] != op.parent.parent:
            index += 1
        found = first_op_from(owner, index + 1, op.parent.next)
        op = owner
    return found


cdef int find_range(OpData* op, Field field, Range* found) except -1:
    cdef OpInfo info = field.info
    cdef Py_ssize_t total, each, i
    cdef tuple siblings, sizes
    if field.kind == OPERAND:
        total, siblings = op.operand_count, info.operands
    elif field.kind == RESULT:
        total, siblings = op.result_count, info.results
    elif field.kind == REGION:
        total, siblings = op.region_count, info.regions
    else:
        total, siblings = op.successor_count, info.successors
    cdef int variable = info.variable_count[<int>field.kind]
    found.start = field.position
    found.count = 1
    if field.kind == OPERAND and info.segments is not None:
        sizes = segment_sizes(op, info)
        found.start = 0
        for i in range(field.position):
            found.start += <Py_ssize_t>sizes[i]
        found.count = sizes[field.position]
    elif variable:
        each = (total - (len(siblings) - variable)) // variable
        for i in range(field.position):
            if (<Field>siblings[i]).arity != ONE:
                found.start += each - 1
        if field.arity != ONE:
            found.count = each
    if found.start < 0 or found.count < 0 or found.start + found.count > total:
        raise ValueError(f"lacks its '{field.name}'")
    if field.arity == ONE and found.count != 1:
        raise ValueError(f"needs exactly one '{field.name}'")
    return 0


cdef tuple segment_sizes(OpData* op, OpInfo info):
    cdef PyObject* held = attributes_of(op)[info.segments.position]
    if held != NULL and len((<Interned>held).params) == 2:
        sizes = (<Interned>held).params[1]
        if type(sizes) is tuple and len(<tuple>sizes) == len(info.operands):
            return sizes
    raise ValueError(f"needs 'operandSegmentSizes' with {len(info.operands)} entries")
