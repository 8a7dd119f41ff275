"""Facts about an op that generic code acts on. Combine them with `|`.

An op with none of the first five may read and write any memory. The core acts on those from `schema`.
"""

from mlirc.ir import schema

PURE = schema.PURE
"""Touches no memory: removed if unused, merged with its equals."""
READS_ONLY = schema.READS_ONLY
ALLOCATES = schema.ALLOCATES
"""Its only effect is the fresh memory that it returns."""
RECURSIVE_EFFECTS = schema.RECURSIVE_EFFECTS
"""Has the effects of the ops in its regions."""
PURE_ON_TENSORS = schema.PURE_ON_TENSORS
"""Where no operand is memory, its effects are those of the ops in its regions."""
TERMINATOR = schema.TERMINATOR
NO_TERMINATOR = schema.NO_TERMINATOR
"""Its blocks need no terminator."""
ISOLATED = schema.ISOLATED
"""Its regions use no value from outside."""
GRAPH_REGIONS = schema.GRAPH_REGIONS
"""A use in its regions may come before the definition."""
SYMBOL = schema.SYMBOL
"""Its `sym_name` attribute names it in the enclosing symbol table."""
SYMBOL_TABLE = schema.SYMBOL_TABLE
COMMUTATIVE = schema.COMMUTATIVE
CONSTANT = schema.CONSTANT
"""Its first attribute is the value of its one result."""
UNREGISTERED = schema.UNREGISTERED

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
