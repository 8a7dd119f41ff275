"""The Tensor that ops are defined on, and the loops over it.

A Tensor is a view of a Source through affine subscripts. So transposing, broadcasting and sliding a window build
nothing: they become the indexing map of the `linalg.generic` that reads the view.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import prod
from typing import Any

from mlirc.dialects import linalg, tensor, views
from mlirc.dialects.arith.operators import Index, any_of, compare, select
from mlirc.ir import CompileError, Type, Value
from mlirc.ir.affine import AffineExpr, AffineMap, as_expr, dim, dims
from mlirc.ir.types import TensorType, i1, i8, i16, i32, i64, signless
from mlirc.onnx import scalars
from mlirc.onnx.elements import as_array, is_float, limits, np, u8
from mlirc.onnx.scalars import ManyValues, Operators, Scalar, scalar
from mlirc.onnx.scope import Shape, broadcast_shape, canonical, extent, product, require, same, scope, spell_shape
from mlirc.onnx.sources import Computed, Constant, Listed, Positions, Source, regrouped, tensor_type

MOST_DIMENSIONS = 32
MOST_LISTED = 16
MOST_FOLDED = 1 << 16  # elements that folding may make out of fewer

Axes = int | Iterable[int] | None


class NotConstant(CompileError):
    """An operand decides the rank or the kind of the result, so it must be known while compiling."""

    def __init__(self, message: str, operand: Any) -> None:
        super().__init__(message)
        self.operand = operand
        self.values: Sequence[Value] = ()
        """The operands of the onnx op that it may come from."""
        self.inputs: list[str] = []
        """The inputs of the model that those are computed from."""


class Tensor(Operators):
    def __init__(self, source: Source, shape: Shape | None = None, subscripts: Sequence[AffineExpr] | None = None):
        self.source = source
        self.dtype = source.dtype
        self.shape: tuple[Any, ...] = tuple(map(extent, source.shape if shape is None else shape))
        require(self.rank <= MOST_DIMENSIONS, "has a tensor with too many dimensions")
        self.subscripts = tuple(dims(self.rank) if subscripts is None else subscripts)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def type(self) -> TensorType:
        return tensor_type(self.shape, self.dtype)

    @property
    def size(self) -> Index:
        return product(self.shape)

    @property
    def is_static(self) -> bool:
        return not any(isinstance(size, Value) for size in self.shape)

    @property
    def is_known(self) -> bool:
        """Whether `array` has its elements."""
        return self.source.is_known and self.is_static

    def axis(self, axis: int, extra: int = 0) -> int:
        """Counted from the front, as in a tensor with `extra` more dimensions."""
        rank = self.rank + extra
        require(type(axis) is int and -rank <= axis < rank, f"axis {axis} is out of range for a rank of {rank}")
        return axis % rank

    def axes(self, axes: Axes, extra: int = 0) -> list[int]:
        given = range(self.rank) if axes is None else [axes] if isinstance(axes, int) else list(axes)
        found = [self.axis(axis, extra) for axis in given]
        require(len(set(found)) == len(found), f"names an axis twice in {list(given)}")
        return found

    # Views

    def view(self, shape: Shape, subscripts: Iterable[AffineExpr | int]) -> Tensor:
        """`subscripts` give each index of this tensor from those of the view."""
        inner = list(map(as_expr, subscripts))
        return Tensor(self.source, shape, [as_expr(each.evaluate(inner)) for each in self.subscripts])

    def placed(self, shape: Shape, axes: Iterable[int]) -> Tensor:
        """Repeated to fill `shape`, of which its own dimensions are `axes`."""
        return self.view(shape, map(dim, axes))

    def transpose(self, order: Sequence[int]) -> Tensor:
        return self.placed([self.shape[axis] for axis in order], map(list(order).index, range(self.rank)))

    def unsqueeze(self, axes: Sequence[int]) -> Tensor:
        added, sizes = self.axes(axes, len(axes)), iter(self.shape)
        shape = [1 if axis in added else next(sizes) for axis in range(self.rank + len(added))]
        return self.placed(shape, [axis for axis in range(len(shape)) if axis not in added])

    def broadcast_to(self, shape: Shape) -> Tensor:
        mismatch = f"cannot broadcast {spell_shape(self.shape)} to {spell_shape(shape)}"
        require(self.rank <= len(shape), mismatch)
        source, subscripts = self, []
        for own, axis in enumerate(range(len(shape) - self.rank, len(shape))):
            size, wanted = canonical(self.shape[own]), canonical(shape[axis])
            subscripts.append(0 if size == 1 != wanted else dim(axis))
            if isinstance(size, Value) and size != wanted and scope().broadcasts:
                source = source._stretched(own, wanted, mismatch)
            elif size != 1:
                require(isinstance(size, Value) or isinstance(wanted, Value) or size == wanted, mismatch)
                same(size, wanted)
        return source.view(shape, subscripts)

    def _stretched(self, axis: int, size: Index, mismatch: str) -> Tensor:
        """A dynamic size that is 1 at run time is repeated by a stride of 0."""
        is_whole = compare(self.shape[axis], "==", size)
        require(any_of(is_whole, compare(self.shape[axis], "==", 1)), mismatch)
        shape = [*self.shape[:axis], size, *self.shape[axis + 1 :]]
        if axis not in self._varying_axes():
            return Tensor(self.source, shape, self.subscripts)
        is_direct = dim(axis) in self.subscripts and isinstance(self.source, Computed)
        whole = self if is_direct else self.stored()
        along = [each is dim(axis) for each in whole.subscripts]
        sizes = [size if moves else old for moves, old in zip(along, whole.source.shape, strict=True)]
        strides = [select(is_whole, 1, 0) if moves else 1 for moves in along]
        sliced = tensor.extract_slice(scope().b, whole.source.value(), [0] * len(sizes), sizes, strides)
        return Tensor(Computed(sliced, sizes, self.dtype), shape, whole.subscripts)

    def reshape(self, shape: Shape) -> Tensor:
        """The caller has made sure that `shape` has as many elements."""
        shape = list(map(canonical, shape))
        old, new = ([axis for axis, size in enumerate(each) if size != 1] for each in (self.shape, shape))
        if shape == list(map(canonical, self.shape)):
            return self
        if 0 in shape or 0 in self.shape:
            return computed(tensor.empty(scope().b, shape, signless(self.dtype)), shape, self.dtype)
        if self._is_uniform():
            return Tensor(self.source, shape, [as_expr(0)] * len(self.subscripts))
        if [canonical(self.shape[axis]) for axis in old] == [shape[axis] for axis in new]:
            return self.view(shape, [dim(new[old.index(axis)]) if axis in old else 0 for axis in range(self.rank)])
        if self.is_known and not any(isinstance(size, Value) for size in shape):
            return known(self.array.reshape(shape), self.dtype)
        value, sizes = (self.source.value(), self.source.shape) if self._is_in_order() else (self.value, self.shape)
        return computed(regrouped(value, sizes, shape), shape, self.dtype)

    def _varying_axes(self) -> set[int]:
        return set().union(*[each.dims() for each in self.subscripts])

    def _is_uniform(self) -> bool:
        return self.source.is_known and all(size == 1 for size in self.source.shape)

    def _is_in_order(self) -> bool:
        """Whether it differs from its source only by dimensions of size 1."""
        read = [(each, canonical(n)) for each, n in zip(self.subscripts, self.source.shape, strict=True) if n != 1]
        own = [(dim(axis), canonical(size)) for axis, size in enumerate(self.shape) if size != 1]
        return read == own and not isinstance(self.source, Positions)

    # Elements

    @property
    def value(self) -> Value:
        """The view as a tensor of its own, with signless elements."""
        here = scope()
        if self not in here.built:
            with here.outside_loop():
                here.built[self] = views.cast(here.b, self._build(), tensor_type(self.shape, signless(self.dtype)))
        return here.built[self]

    def _build(self) -> Value:
        b = scope().b
        if self._is_in_order():
            value, stored = self.source.value(), self.source.shape
            is_same = list(map(canonical, stored)) == list(map(canonical, self.shape))
            return value if is_same else regrouped(value, stored, self.shape)
        if self._is_uniform():
            return linalg.fill(b, self._uniform_element().value, tensor.empty(b, self.shape, signless(self.dtype)))
        if self.is_known and self.source.is_constant and prod(self.shape) <= prod(self.source.shape):
            return Constant(self.array, self.dtype).value()
        return loops(lambda element: element, [self]).source.value()

    def stored(self) -> Tensor:
        return computed(self.value, self.shape, self.dtype)

    def _uniform_element(self) -> Scalar:
        return scalar(self.source.array.flat[0], self.dtype)

    def _grid(self) -> Any:
        """`array`, but with size 1 along the axes that only repeat."""
        array, varying = self.source.array, self._varying_axes()
        sizes = [size if axis in varying else 1 for axis, size in enumerate(self.shape)]
        if self._is_in_order():
            return array.reshape(sizes)
        indices, offsets = np.indices(sizes, sparse=True), np.zeros(sizes, "int64")
        for subscript, size in zip(self.subscripts, array.shape, strict=True):
            offsets = offsets * size + subscript.evaluate(indices)
        return array.reshape(-1)[offsets.reshape(-1)].reshape(sizes)

    @property
    def array(self) -> Any:
        return np.broadcast_to(self._grid(), self.shape)

    def read(self, *indices: Any) -> Scalar:
        """One element. The caller has made sure that the indices are in range."""
        at = [scalar(each.evaluate(indices)) for each in self.subscripts]
        if isinstance(self.source, Positions):
            return at[0]
        if self.source.is_constant and all(each.is_constant for each in at) and self.source.array.size:
            # An index can be out of range here only if a check will fail at run time.
            inside = [each.held % size for each, size in zip(at, self.source.shape, strict=True)]
            return Scalar(self.source.array[tuple(inside)], self.dtype)
        if self._is_uniform():
            return self._uniform_element()
        if isinstance(self.source, Listed) and all(each.number is not None for each in at):
            return self.source.array[tuple(each.number for each in at)]
        return Scalar(scope().b(tensor.Extract, self.source.value(), [each.index for each in at]), self.dtype)

    def items(self) -> list[Scalar]:
        """Every element, in row-major order."""
        if not self.is_static:
            raise NotConstant("needs to know the length of a list that it is given", self)
        require(prod(self.shape) <= 2 * MOST_DIMENSIONS, "has a list that is too long")
        return [self.read(*indices) for indices in np.ndindex(self.shape)]

    def item(self) -> Scalar:
        for size in self.shape:
            same(size, 1, "sizes for an operand that is one number")
        return self.read(*[0] * self.rank)

    # Loops

    @staticmethod
    def elementwise(body: Callable[..., Scalar], *operands: Any) -> Tensor:
        """`body` is given an element of each Tensor, once they are broadcast, and the other operands as they are."""
        tensors = [each for each in operands if isinstance(each, Tensor)]
        shape = broadcast_shape(*[each.shape for each in tensors])
        tensors = [each.broadcast_to(shape) for each in tensors]

        def compute(*elements: Scalar) -> Scalar:
            rest = iter(elements)
            return body(*[next(rest) if isinstance(each, Tensor) else each for each in operands])

        return _folded(compute, tensors) or loops(compute, tensors)

    def map(self, body: Callable[..., Scalar], *others: Any) -> Tensor:
        return self.elementwise(body, self, *others)

    def take(self, *indices: Tensor) -> Tensor:
        """The elements at `indices`, which broadcast and are in range."""
        return self.elementwise(self.read, *indices) if indices else self

    def reduce(self, combine: Any, initial: Any, axes: Axes = None, keepdims: bool = False) -> Tensor:
        """`combine` is a primitive that NumPy has."""
        reduced = sorted(self.axes(axes))
        kept = [size for axis, size in enumerate(self.shape) if axis not in reduced]
        if not reduced:
            return self
        if self.is_known and prod(self.shape) <= max(MOST_FOLDED, self.source.array.size):
            is_constant, start = self.source.is_constant, scalar(initial, self.dtype)
            ufunc = getattr(np, combine.fold) if is_constant else np.frompyfunc(combine, 2, 1, identity=None)
            with np.errstate(all="ignore"):
                folded = ufunc.reduce(
                    self.array, tuple(reduced), keepdims=True, initial=start.held if is_constant else start
                )
            result = known(folded.reshape(kept), self.dtype)
        else:
            result = loops(lambda x, total: combine(total, x), [self], reduced, full(kept, initial, self.dtype))
        return result.unsqueeze(reduced) if keepdims else result

    def sum(self, axes: Axes = None, keepdims: bool = False) -> Tensor:
        return self.widen().reduce(scalars.add, 0, axes, keepdims).cast(self.dtype)

    def mean(self, axes: Axes = None, keepdims: bool = False) -> Tensor:
        count = product(self.shape[axis] for axis in self.axes(axes))
        return self.widen().sum(axes, keepdims).map(lambda total: (total / count).cast(self.dtype))

    def max(self, axes: Axes = None, keepdims: bool = False) -> Tensor:
        return self.reduce(scalars.maximum, limits(self.dtype)[0], axes, keepdims)

    def min(self, axes: Axes = None, keepdims: bool = False) -> Tensor:
        return self.reduce(scalars.minimum, limits(self.dtype)[1], axes, keepdims)


def computed(value: Value, shape: Shape, dtype: Type) -> Tensor:
    return Tensor(Computed(value, shape, dtype))


def known(array: Any, dtype: Type) -> Tensor:
    """From an array of numbers, or of numbers and Scalars."""
    if array.dtype != object:
        return Tensor(Constant(as_array(array, dtype), dtype))
    elements = [scalar(each, dtype) for each in array.flat]
    if all(each.is_constant for each in elements):
        return known(np.array([each.held.reshape(()) for each in elements]).reshape(array.shape), dtype)
    return Tensor(Listed(np.array(elements, object).reshape(array.shape), dtype))


def vector(elements: Iterable[Any], dtype: Type = i64) -> Tensor:
    """From numbers, sizes or Scalars."""
    return known(np.array([scalar(each, dtype) for each in elements], object), dtype)


def full(shape: Shape, element: Any, dtype: Type) -> Tensor:
    return vector([element], dtype).view(shape, [0])


def arange(size: Index) -> Tensor:
    return Tensor(Positions([canonical(size)], i64))


def positions(shape: Shape) -> list[Tensor]:
    """For each axis, the tensor of each element's index along it."""
    return [arange(size).placed(shape, [axis]) for axis, size in enumerate(shape)]


def require_all(condition: Tensor, message: str) -> None:
    assert condition.dtype is i1
    require(condition.min().item().condition, message)


def _folded(body: Callable[..., Scalar], operands: Sequence[Tensor]) -> Tensor | None:
    """Constants are computed all at once by NumPy; failing that, a few elements are computed one by one."""
    shape = operands[0].shape
    varying = set().union(*[each._varying_axes() for each in operands])
    sizes = [size if axis in varying else 1 for axis, size in enumerate(shape)]
    if 0 in shape or not all(each.source.is_known for each in operands) or any(isinstance(n, Value) for n in sizes):
        return None
    stored = [prod(each.source.shape) for each in operands if not isinstance(each.source, Positions)]
    if prod(sizes) > max([MOST_FOLDED, *stored]):
        return None
    grids = [each._grid() for each in operands]
    if all(each.source.is_constant for each in operands):
        try:
            result = body(*[Scalar(grid, each.dtype) for grid, each in zip(grids, operands, strict=True)])
        except ManyValues:
            pass
        else:
            if result.is_constant:
                return known(np.broadcast_to(result.held, sizes), result.dtype).broadcast_to(shape)
            return full(shape, result, result.dtype)
    if prod(sizes) > MOST_LISTED:
        return None
    results = [
        body(*[scalar(element, each.dtype) for element, each in zip(elements, operands, strict=True)])
        for elements in zip(*[np.broadcast_to(grid, sizes).flat for grid in grids], strict=True)
    ]
    return known(np.array(results, object).reshape(sizes), results[0].dtype).broadcast_to(shape)


def loops(
    body: Callable[..., Scalar], operands: Sequence[Tensor], reduced: Sequence[int] = (), initial: Tensor | None = None
) -> Tensor:
    """One `linalg.generic` over operands of one shape. If it has an `initial` value, `body` takes the total last."""
    here, space = scope(), operands[0].shape
    b, kept = here.b, [axis for axis in range(len(space)) if axis not in reduced]
    shape = [space[axis] for axis in kept]
    read = [each for each in operands if not (each._is_uniform() or isinstance(each.source, Positions))]
    inputs, subscripts = [each.source.value() for each in read], [each.subscripts for each in read]
    # A loop takes its size from a dimension that it alone indexes.
    if unsized := [axis for axis in reduced if not any(dim(axis) in each for each in subscripts)]:
        inputs.append(tensor.empty(b, [space[axis] for axis in unsized], signless(operands[0].dtype)))
        subscripts.append(tuple(map(dim, unsized)))
    output = initial.value if initial else None

    # The body comes first, as only it tells the type of the result.
    draft = b.op(linalg.Generic, (), (), indexing_maps=(), iterator_types=(), types=[])
    block = draft.body.add_block([each.type.element for each in inputs])
    outer_loop, here.loop = here.loop, draft
    with b.at_end(block):
        arguments = iter(block.arguments)
        elements = [Scalar(next(arguments), x.dtype) if x in read else _unread_element(x) for x in operands]
        elements += [Scalar(block.add_argument(signless(initial.dtype)), initial.dtype)] if initial else []
        result = body(*elements)
        b.op(linalg.Yield, [result.value])
    here.loop = outer_loop
    if output is None:
        block.add_argument(signless(result.dtype))
        output = tensor.empty(b, shape, signless(result.dtype))
    maps = [AffineMap.of(len(space), each) for each in (*subscripts, map(dim, kept))]
    iterators = ["reduction" if axis in reduced else "parallel" for axis in range(len(space))]
    value = b(
        linalg.Generic,
        inputs,
        [output],
        indexing_maps=maps,
        iterator_types=iterators,
        regions=[draft.body],
        type=output.type,
    )
    draft.erase()
    return computed(value, shape, result.dtype)


def _unread_element(x: Tensor) -> Scalar:
    if x._is_uniform():
        return x._uniform_element()
    (subscript,) = x.subscripts
    indices = [scope().b(linalg.Index, dim=axis) if axis in subscript.dims() else 0 for axis in range(x.rank)]
    return scalar(subscript.evaluate(indices))


def contract(left: Tensor, right: Tensor, axes: Sequence[int], initial: Tensor | None = None) -> Tensor:
    """The sums of the products along `axes` of two tensors of one shape, added to `initial`, which broadcasts.

    Products of narrower integers may be added to one of i32.
    """
    is_widening = initial and initial.dtype is i32 and (left.dtype, right.dtype) in ((i16, i16), (u8, i8))
    dtype = i32 if is_widening else scalars.common_type(left, right, initial)
    kept = [size for axis, size in enumerate(left.shape) if axis not in axes]
    left, right = _widened_source(left), _widened_source(right)
    start = initial.widen().broadcast_to(kept) if initial else full(kept, 0, left.dtype)
    if (folded := _folded_products(left, right, axes)) is not None:
        return (start + known(folded, start.dtype)).cast(dtype)
    return loops(
        lambda a, b, total: total + a.cast(total.dtype) * b.cast(total.dtype), [left, right], axes, start
    ).cast(dtype)


def _folded_products(left: Tensor, right: Tensor, axes: Sequence[int]) -> Any:
    """For constant floats that are read through no window, if the sums take no more room than they do."""
    if not all(x.is_known and x.source.is_constant and is_float(x.dtype) for x in (left, right)):
        return None
    loops = range(left.rank)
    kept = [axis for axis in loops if axis not in axes]
    room = max(MOST_FOLDED, left.source.array.size + right.source.array.size)
    if (
        any(each.right for each in left.subscripts + right.subscripts)
        or not 0 < prod(left.shape[n] for n in kept) <= room
    ):
        return None
    if 0 in left.shape or not {*axes} <= left._varying_axes() & right._varying_axes():
        return None
    with np.errstate(all="ignore"):  # in f64, so that BLAS's order of sums hardly shows
        return np.einsum(left._grid().astype("f8"), loops, right._grid().astype("f8"), loops, kept, optimize=True)


def _widened_source(x: Tensor) -> Tensor:
    """Converts each element once, however often the view repeats it."""
    whole = Tensor(x.source)
    wide = whole.widen()
    return x if wide is whole else wide.view(x.shape, x.subscripts)
