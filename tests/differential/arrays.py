"""Statements on memrefs that alias, on tensors, and on vectors."""

from math import prod

from tests.differential.arithmetic import TOTAL, affine_expression
from tests.differential.scopes import TENSORS, VECTORS, VIEW, element_of, like, shape_of

ROW, ANY_ROW, WIDE, TALL = TENSORS
LANES = "vector<4xi32>"
KINDS = "add mul and or xor minsi maxsi minui maxui".split()


def _sizes(s, view):
    return [s.op(f"memref.dim {view}, {s.constant('index', axis)} : {VIEW}") for axis in range(2)]


def _element(s):
    view = s.pick(VIEW)
    return f"{view}[{', '.join(map(s.below, _sizes(s, view)))}]"


def load_and_store(s):
    places = [_element(s), _element(s)]
    for _ in range(s.randint(1, 4)):
        if s.random() < 0.5:
            s.line(f"memref.store {s.pick('i32')}, {s.choice(places)} : {VIEW}")
        else:
            s.give("i32", f"memref.load {s.choice(places)} : {VIEW}")


def view(s):
    source = s.pick(VIEW)
    if s.random() < 0.3:
        s.give(VIEW, f"memref.transpose {source} (i, j) -> (j, i) : {VIEW} to {VIEW}")
        return
    sizes = _sizes(s, source)
    starts, steps = list(map(s.below, sizes)), [s.constant("index", s.randint(1, 3)) for _ in sizes]
    rests = [s.op(f"arith.subi {size}, {start} : index") for size, start in zip(sizes, starts, strict=True)]
    counts = [s.op(f"arith.ceildivui {rest}, {step} : index") for rest, step in zip(rests, steps, strict=True)]
    lists = " ".join(f"[{', '.join(each)}]" for each in (starts, counts, steps))
    s.give(VIEW, f"memref.subview {source}{lists} : {VIEW} to {VIEW}")


def _generic(s, inputs, output, maps, iterators, result=""):
    """Integers only, as sums of floats may be taken in any order."""
    names = [s.name() for _ in range(len(inputs) + 1)]
    term, total, position, cast = s.name(), s.name(), s.name(), s.name()
    last = s.choice(("addi", "xori", "maxsi", "subi") if "reduction" in iterators else TOTAL)
    kept = names[-1] if "reduction" in iterators or s.random() < 0.5 else cast
    dimensions = ", ".join("ijk"[: len(iterators)])
    listed = ", ".join(f"affine_map<({dimensions}) -> ({each})>" for each in maps)
    operands = f"ins({', '.join(name for name, _ in inputs)} : {', '.join(type for _, type in inputs)})" * bool(inputs)
    return (
        f"linalg.generic {{indexing_maps = [{listed}], iterator_types = {str(iterators).replace(chr(39), chr(34))}}}"
        f" {operands} outs({output[0]} : {output[1]}) {{\n^bb0({', '.join(f'{each}: i32' for each in names)}):"
        f"\n  {position} = linalg.index 0 : index\n  {cast} = arith.index_cast {position} : index to i32"
        f"\n  {term} = arith.{s.choice(TOTAL)} {names[0]}, {s.choice((*names[:-1], cast, s.pick('i32')))} : i32"
        f"\n  {total} = arith.{last} {kept}, {term} : i32\n  linalg.yield {total} : i32\n}}{result}"
    )


def whole_view(s):
    target, choice = s.pick(VIEW), s.randrange(3)
    if choice == 0:
        s.line(f"linalg.fill ins({s.pick('i32')} : i32) outs({target} : {VIEW})")
    elif choice == 1:
        s.line(_generic(s, [], (target, VIEW), ["i, j"], ["parallel"] * 2))
    else:
        saved = s.op(f"memref.alloc({', '.join(_sizes(s, target))}) : memref<?x?xi32>")
        s.line(f"memref.copy {target}, {saved} : {VIEW} to memref<?x?xi32>")
        load_and_store(s)
        s.line(_generic(s, [(saved, "memref<?x?xi32>")], (target, VIEW), ["i, j"] * 2, ["parallel"] * 2))
        s.line(f"memref.dealloc {saved} : memref<?x?xi32>")


def affine_access(s):
    if len(s.path) == 1:  # only there is %buffer in scope
        i, loaded, sum = s.name(), s.name(), s.name()
        read, write = (", ".join(f"{affine_expression(s, [i])} mod {n}" for n in (5, 7)) for _ in range(2))
        s.line(
            f"affine.for {i} = {s.randint(-9, 0)} to {s.randint(-2, 9)} {{"
            f"\n  {loaded} = affine.load %buffer[{read}] : memref<5x7xi32>"
            f"\n  {sum} = arith.addi {loaded}, {s.pick('i32')} : i32"
            f"\n  affine.store {sum}, %buffer[{write}] : memref<5x7xi32>\n}}"
        )


def tensor_element(s):
    type = s.choice(TENSORS)
    place = f"{s.pick(type)}[{', '.join(map(s.below, shape_of(type)))}] : {type}"
    if s.random() < 0.7:
        s.give(type, f"tensor.insert {s.pick('i32')} into {place}")
    else:
        s.give("i32", f"tensor.extract {place}")


def tensor_slice(s):
    type, size = s.choice(TENSORS), s.randint(2, 3)  # upstream crashes on taking one element of a matrix
    piece = f"tensor<{size}xi32>"

    def where(type):
        step = s.randint(1, 2)
        lists = [(s.below(6 - (size - 1) * step), size, step)]
        lists.insert(type == TALL, (s.below(3), 1, 1)) if type in (WIDE, TALL) else None
        return " ".join(f"[{', '.join(map(str, each))}]" for each in zip(*lists, strict=True))

    part = s.op(f"tensor.extract_slice {s.pick(type)}{(taken := where(type))} : {type} to {piece}")
    if s.random() < 0.5:
        part = s.op(_generic(s, [], (part, piece), ["i"], ["parallel"], f" -> {piece}"))
    target = s.choice((type, s.choice(TENSORS)))
    place = taken if target == type and s.random() < 0.5 else where(target)
    s.give(target, f"tensor.insert_slice {part} into {s.pick(target)}{place} : {piece} into {target}")


def tensor_shape(s):
    choice, flat = s.randrange(5), "tensor<18xi32>"
    if choice == 0:
        source, target = s.sample((ROW, ANY_ROW), 2)
        s.give(target, f"tensor.cast {s.pick(source)} : {source} to {target}")
    elif choice == 1:
        joined = s.op(f"tensor.collapse_shape {s.pick(WIDE)} [[0, 1]] : {WIDE} into {flat}")
        s.give(TALL, f"tensor.expand_shape {joined} [[0, 1]] output_shape [6, 3] : {flat} into {TALL}")
    elif choice == 2:
        low, row = s.randrange(4), "tensor<3xi32>"
        part = s.op(f"tensor.extract_slice {s.pick(ROW)}[{s.below(4)}] [3] [1] : {ROW} to {row}")
        body = f"{{ ^bb0({s.name()}: index): tensor.yield {s.pick('i32')} : i32 }}"
        s.give(ROW, f"tensor.pad {part} low[{low}] high[{3 - low}] {body} : {row} to {ROW}")
    elif choice == 3:
        rows = ", ".join(s.pick(ROW) for _ in range(3))
        joined = s.op(f"tensor.concat dim(0) {rows} : ({ROW}, {ROW}, {ROW}) -> {flat}")
        s.give(WIDE, f"tensor.expand_shape {joined} [[0, 1]] output_shape [3, 6] : {flat} into {WIDE}")
    else:
        s.give(ROW, f"tensor.from_elements {', '.join(s.pick('i32') for _ in range(6))} : {ROW}")


def structured(s):
    for _ in range(s.randint(1, 2)):
        subscripts = {ROW: "j", ANY_ROW: "j", WIDE: "i, j", TALL: "j, i"}
        types = [s.choice((WIDE, TALL)), *s.choices(TENSORS, k=s.randint(1, 2))]
        iterators = ["parallel" if "," in subscripts[types[-1]] else "reduction", "parallel"]
        operands = [(s.pick(type), type) for type in types]
        maps = [subscripts[type] for type in types]
        s.give(types[-1], _generic(s, operands[:-1], operands[-1], maps, iterators, f" -> {types[-1]}"))


def product(s):
    square = "tensor<3x3xi32>"
    start = s.op(
        f"linalg.fill ins({s.pick('i32')} : i32) outs({s.op(f'tensor.empty() : {square}')} : {square}) -> {square}"
    )
    first = s.op(
        f"linalg.matmul ins({s.pick(WIDE)}, {s.pick(TALL)} : {WIDE}, {TALL}) outs({start} : {square}) -> {square}"
    )
    s.give(
        WIDE, f"linalg.matmul ins({first}, {s.pick(WIDE)} : {square}, {WIDE}) outs({s.pick(WIDE)} : {WIDE}) -> {WIDE}"
    )


def lanes(s):
    type = s.choice(VECTORS)
    element, shape, choice = element_of(type), shape_of(type), s.randrange(6)
    position = ", ".join([*(str(s.randrange(n)) for n in shape[:-1]), s.below(shape[-1])])
    if choice == 0:
        s.give(type, f"vector.broadcast {s.pick(element)} : {element} to {type}")
    elif choice == 1:
        s.give(type, f"vector.insert {s.pick(element)}, {s.pick(type)}[{position}] : {element} into {type}")
    elif choice == 2:
        s.give(element, f"vector.extract {s.pick(type)}[{position}] : {element} from {type}")
    elif choice == 3:
        chosen = [s.randrange(2 * shape[0]) for _ in range(shape[0])]
        s.give(type, f"vector.shuffle {s.pick(type)}, {s.pick(type)} {chosen} : {type}, {type}")
    elif len(shape) == 2:
        turned, flat = f"vector<{shape[1]}x{shape[0]}x{element}>", f"vector<{prod(shape)}x{element}>"
        value = s.op(f"vector.transpose {s.pick(type)}, [1, 0] : {type} to {turned}")
        s.give(type, f"vector.shape_cast {s.op(f'vector.shape_cast {value} : {turned} to {flat}')} : {flat} to {type}")
    elif element != "f32":
        s.give(element, f"vector.reduction <{s.choice(KINDS)}>, {s.pick(type)} : {type} into {element}")


def transfer(s):
    """These may run over the end of the row."""
    mask = f", {s.op(f'vector.create_mask {s.small()} : ' + like(LANES, 'i1'))}" if s.random() < 0.4 else ""
    type = s.choice((ROW, ANY_ROW, WIDE))
    base, (first, *others) = s.pick(type), map(s.below, shape_of(type))
    # At constant zeros, upstream compares the vector with the wrong axis, and so bufferizes a write with no copy.
    place = f"{base}[{', '.join([s.op(f'arith.maxui {first}, {first} : index'), *others])}]"
    if s.random() < 0.5:
        s.give(LANES, f"vector.transfer_read {place}, {s.pick('i32')}{mask} : {type}, {LANES}")
    else:
        s.give(type, f"vector.transfer_write {s.pick(LANES)}, {place}{mask} : {LANES}, {type}")


MEMORY = [load_and_store, load_and_store, view, whole_view, affine_access]
TENSOR = [tensor_element, tensor_element, tensor_slice, tensor_shape, structured, structured, product, transfer]
VECTOR = [lanes, lanes]
