"""Facts about an op that generic code acts on. Combine them with `|`.

An op with none of the first five may read and write any memory. The low bits are repeated in schema.pxd.
"""

PURE = 1 << 0
"""Touches no memory: removed if unused, merged with its equals."""
READS_ONLY = 1 << 1
ALLOCATES = 1 << 2
"""Its only effect is the fresh memory that it returns."""
RECURSIVE_EFFECTS = 1 << 3
"""Has the effects of the ops in its regions."""
PURE_ON_TENSORS = 1 << 4
"""Where no operand is memory, its effects are those of the ops in its regions."""
TERMINATOR = 1 << 5
NO_TERMINATOR = 1 << 6
"""Its blocks need no terminator."""
ISOLATED = 1 << 7
"""Its regions use no value from outside."""
GRAPH_REGIONS = 1 << 8
"""A use in its regions may come before the definition."""
SYMBOL = 1 << 9
"""Its `sym_name` attribute names it in the enclosing symbol table."""
SYMBOL_TABLE = 1 << 10
COMMUTATIVE = 1 << 11
CONSTANT = 1 << 12
"""Its first attribute is the value of its one result."""
UNREGISTERED = 1 << 13

ELEMENTWISE = 1 << 16
"""On vectors and tensors it does to each element what it does to a scalar."""
MAY_TRAP = 1 << 17
"""Undefined for some operands, so it must not run where the program would not have run it."""
AFFINE_SCOPE = 1 << 18
"""The values at the top of its regions are affine symbols."""
ALLOCATION_SCOPE = 1 << 19
"""Stack memory allocated inside is released when it ends."""
EQUAL_SEGMENTS = 1 << 20
"""Its variadic operand groups have one length, so it has no `operandSegmentSizes`."""
