"""Random programs with no undefined behaviour. Each gives a hash of what it has computed."""

import random
import re
from itertools import count
from math import prod

from tests.differential import arithmetic, arrays, control
from tests.differential.scopes import BUFFER, FLOATS, VIEW, Scope, element_of, shape_of, width_of

ARGUMENTS = ((True, 3, -1), (False, -2, 5))
DEEPEST = 5  # the length of a path: two levels of regions
FAMILIES = (arithmetic.STATEMENTS, arrays.MEMORY * 2, arrays.TENSOR * 2, arrays.VECTOR * 2)


def _observer_name(type):
    return "see_" + re.sub(r"\W", "_", type)


def _observer(type):
    """The body of a function that adds %x to the hash in %seen. All NaNs count as one."""

    def see(value, type):
        return f"func.call @{_observer_name(type)}(%seen, {value}) : (memref<i64>, {type}) -> ()"

    if type == "i64":
        return (
            "%old = memref.load %seen[] : memref<i64> %c = arith.constant 6364136223846793005 : i64"
            " %h = arith.constant 29 : i64 %a = arith.xori %old, %x : i64 %b = arith.muli %a, %c : i64"
            " %s = arith.shrui %b, %h : i64 %new = arith.addi %b, %s : i64 memref.store %new, %seen[] : memref<i64>"
        )
    if type in FLOATS:
        bits = f"i{width_of(type)}"
        return (
            f"%nan = arith.cmpf uno, %x, %x : {type} %b = arith.bitcast %x : {type} to {bits}"
            f" %c = arith.constant -1 : {bits} %y = arith.select %nan, %c, %b : {bits} {see('%y', bits)}"
        )
    if "<" not in type:
        return f"%y = arith.{'index_cast' if type == 'index' else 'extui'} %x : {type} to i64 {see('%y', 'i64')}"
    kind, element = type.partition("<")[0], "i32" if type == VIEW else element_of(type)
    text = "%c0 = arith.constant 0 : index %c1 = arith.constant 1 : index"
    if kind == "vector":
        flat = f"vector<{(size := prod(shape_of(type)))}x{element}>"
        text += f" %n0 = arith.constant {size} : index %f = vector.shape_cast %x : {type} to {flat}"
        rank, read = 1, f"vector.extract %f[%i0] : {element} from {flat}"
    else:
        rank = 2 if type == VIEW else len(shape_of(type))
        text += "".join(f" %n{axis} = {kind}.dim %x, %c{axis} : {type}" for axis in range(rank))
        read = (
            f"{'memref.load' if type == VIEW else 'tensor.extract'} %x[{'%i0, %i1' if rank == 2 else '%i0'}] : {type}"
        )
    loops = "".join(f" scf.for %i{axis} = %c0 to %n{axis} step %c1 {{" for axis in range(rank))
    return f"{text}{loops} %y = {read} {see('%y', element)} {'}' * rank}"


def module_text(programs):
    text = "".join(program.text for program in programs)
    wanted = {"i16", "i32", "i64"}.union(*(program.observed for program in programs))
    wanted |= {element_of(type) for type in wanted if type.startswith("vector")}
    for type in sorted(wanted):
        text += f"func.func private @{_observer_name(type)}(%seen: memref<i64>, %x: {type}) {{"
        text += f" {_observer(type)} return }}\n"
    return text


class Program:
    """`left_out` holds the paths of statements, as in `statements`, that are not written."""

    def __init__(self, seed, left_out=frozenset()):
        self.seed, self.left_out, self.name = seed, left_out, f"seed{seed}"
        self.names, self.statements, self.observed, self.text = count(), [], set(), ""
        chooser = random.Random(seed)
        self.simple = [each for family in chooser.sample(FAMILIES, chooser.randint(1, 3)) for each in family]
        self.simple += arithmetic.STATEMENTS[:3]
        body = Scope(self, (0,), [("%yes", "i1"), ("%n", "index"), ("%k", "i32"), ("%whole", VIEW)])
        body.line("%seen = memref.alloca() : memref<i64>")
        body.line(f"memref.store {body.constant('i64', 1)}, %seen[] : memref<i64>")
        body.line(f"%buffer = memref.alloc() : {BUFFER}")
        body.line(
            "affine.for %i = 0 to 35 { %x = arith.index_cast %i : index to i32"
            f" affine.store %x, %buffer[%i floordiv 7, %i mod 7] : {BUFFER} }}"
        )
        body.line(f"%whole = memref.cast %buffer : {BUFFER} to {VIEW}")
        self.fill(body, chooser.randint(3, 8))
        for type, name in {type: name for name, type in body.values}.items():
            body.observe("%whole" if type == VIEW else name, type)
        body.line(f"memref.dealloc %buffer : {BUFFER}")
        body.line(f"return {body.op('memref.load %seen[] : memref<i64>')} : i64")
        self.text += f"func.func @{self.name}(%yes: i1, %n: index, %k: i32) -> i64 {{{body.text()}}}\n"

    def fill(self, scope, length):
        for number in range(length):
            scope.statement, scope.regions = (*scope.path, number), count()
            if scope.statement not in self.left_out:
                self.statements.append(scope.statement)
                scope.seed(f"{self.seed}{scope.statement}")
                nests = len(scope.path) < DEEPEST and scope.random() < 0.25
                scope.choice(control.STATEMENTS if nests else self.simple)(scope)
        scope.seed(f"{self.seed}{scope.path}")

    def observer(self, type):
        self.observed.add(type)
        return _observer_name(type)

    def add_function(self, arguments, results, body):
        name, common = f"{self.name}_{next(self.names)}", "%seen: memref<i64>, %yes: i1, %n: index, %k: i32"
        self.text += f"func.func private @{name}({common}, {arguments}) -> ({', '.join(results)}) {body}\n"
        return name

    def shrunk(self, fails):
        """The program without each statement that `fails(program)` does not need."""
        smallest = self
        for statement in [*reversed(self.statements)] * 2:
            if statement in smallest.statements:
                trial = Program(self.seed, smallest.left_out | {statement})
                smallest = trial if fails(trial) else smallest
        return smallest
