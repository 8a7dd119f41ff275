"""Statements on numbers. Each guards against what MLIR leaves undefined."""

from tests.differential.scopes import FLOATS, INTEGERS, VECTORS, element_of, like, width_of

INTEGER_LIKE = (*INTEGERS, "i32", "index", *(each for each in VECTORS if element_of(each) in INTEGERS))
FLOAT_LIKE = (*FLOATS, "f32", "vector<4xf32>")
WIDE = tuple(each for each in INTEGER_LIKE if each != "i1")
TOTAL = "addi subi muli andi ori xori maxsi minsi maxui minui addi subi".split()
DIVISIONS = "divsi divui remsi remui ceildivsi ceildivui floordivsi".split()


def integer(s):
    type = s.choice(INTEGER_LIKE)
    for _ in range(s.randint(1, 3)):
        s.give(type, f"arith.{s.choice(TOTAL)} {s.pick(type)}, {s.pick(type)} : {type}")


def _is_safe_divisor(s, divisor, type):
    moved = s.op(f"arith.addi {divisor}, {s.constant(type, 1)} : {type}")
    return s.op(f"arith.cmpi ugt, {moved}, {s.constant(type, 1)} : {type}")


def division(s):
    type = s.choice(WIDE)
    divisor = s.pick(type)
    safe, other = _is_safe_divisor(s, divisor, type), s.constant(type, s.choice((1, 2, 3, -2, 8, -7)))
    divisor = s.op(f"arith.select {safe}, {divisor}, {other} : {like(type, 'i1')}, {type}")
    s.give(type, f"arith.{s.choice(DIVISIONS)} {s.pick(type)}, {s.choice((divisor, other))} : {type}")


def division_that_may_not_run(s):
    type = s.choice(("i8", "i32", "i64", "index"))
    dividend, divisor, result = s.pick(type), s.pick(type), s.name()
    safe, divide = _is_safe_divisor(s, divisor, type), f"arith.{s.choice(DIVISIONS)} {dividend}, {divisor} : {type}"
    body = f"{{ {result} = {divide} scf.yield {result} : {type} }}"
    if s.random() < 0.5:
        s.give(type, f"scf.if {safe} -> {type} {body} else {{ scf.yield {dividend} : {type} }}")
    else:
        trips = s.op(f"arith.index_castui {safe} : i1 to index")
        bounds = f"{s.name()} = {s.constant('index', 0)} to {trips} step {s.constant('index', 1)}"
        s.give(type, f"scf.for {bounds} iter_args({s.name()} = {dividend}) -> {type} {body}")


def shift(s):
    type = s.choice(WIDE)
    amount = s.op(f"arith.remui {s.pick(type)}, {s.constant(type, width_of(type))} : {type}")
    s.give(type, f"arith.{s.choice(('shli', 'shrsi', 'shrui'))} {s.pick(type)}, {amount} : {type}")


def bits(s):
    type = s.choice([each for each in WIDE if each != "index" and "2x" not in each])  # upstream lowers no others
    s.give(type, f"math.{s.choice(('ctlz', 'cttz', 'ctpop', 'absi'))} {s.pick(type)} : {type}")


def extended(s):
    type, low, high = s.choice(INTEGERS[1:]), s.name(), s.name()
    name = s.choice(("addui", "mulsi", "mului"))
    s.line(f"{low}, {high} = arith.{name}_extended {s.pick(type)}, {s.pick(type)} : {type}{', i1' * (name == 'addui')}")
    s.offer(type, low)
    s.offer("i1" if name == "addui" else type, high)


def index(s):
    name = s.choice("add sub mul and or xor maxs mins maxu minu divs divu rems remu ceildivs floordivs shrs".split())
    is_partial = "div" in name or name[:3] in ("rem", "shr")
    right = s.constant("index", s.choice((1, 2, 5, 31))) if is_partial else s.pick("index")
    left = s.small() if name == "ceildivs" else s.pick("index")  # upstream negates it, so gets the least index wrong
    s.give("index", f"index.{name} {left}, {right}")


def comparison(s):
    type = s.choice((*INTEGER_LIKE, *FLOAT_LIKE))
    left, right = s.pick(type), s.pick(type)
    if type in FLOAT_LIKE:
        test = "cmpf " + s.choice("oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno".split())
    else:
        test = "cmpi " + s.choice("eq ne slt sle sgt sge ult ule ugt uge".split())
    holds = s.give(like(type, "i1"), f"arith.{test}, {left}, {right} : {type}")
    then, otherwise = s.sample((left, right, s.pick(type)), 2)
    s.give(type, f"arith.select {holds}, {then}, {otherwise} : {like(type, 'i1')}, {type}")


def _without_nan(s, value, type):
    is_nan = s.op(f"arith.cmpf uno, {value}, {value} : {type}")
    return s.op(f"arith.select {is_nan}, {s.constant(type, '1.5')}, {value} : {like(type, 'i1')}, {type}")


def floating(s):
    type = s.choice(FLOAT_LIKE)
    for _ in range(s.randint(1, 2)):
        name = s.choice("addf subf mulf divf maximumf minimumf maxnumf minnumf remf".split())
        text = f"arith.{name} {s.pick(type)}, {s.pick(type)} : {type}"
        if "num" in name:  # either zero may win
            text = f"arith.addf {s.op(text)}, {s.constant(type, '0.0')} : {type}"
        s.give(type, text)


def rounding(s):
    type = s.choice(FLOAT_LIKE)
    name = s.choice("absf floor ceil round roundeven trunc sqrt copysign negf".split())
    sign = f", {_without_nan(s, s.pick(type), type)}" if name == "copysign" else ""
    s.give(type, f"{'arith' if name == 'negf' else 'math'}.{name} {s.pick(type)}{sign} : {type}")


def cast(s):
    source, target = s.sample((*INTEGERS, *FLOATS, "index"), 2)
    value, is_wider = s.pick(source), width_of(target) > width_of(source)
    if "index" in (source, target):
        name = None if {source, target} & set(FLOATS) else s.choice(("index_cast", "index_castui"))
    elif width_of(source) == width_of(target) and s.random() < 0.5:
        name, value = "bitcast", _without_nan(s, value, source) if source in FLOATS else value
    elif source in INTEGERS:
        widening = s.choice(("extsi", "extui")) if is_wider else "trunci"
        name = widening if target in INTEGERS else s.choice(("sitofp", "uitofp"))
    elif target in FLOATS:
        name = "extf" if is_wider else "truncf"
    else:
        name = None if target == "i1" else s.choice(("fptosi", "fptoui"))
        least = s.constant(source, "-127.5" if name == "fptosi" else "0.0")
        value = s.op(f"arith.maximumf {_without_nan(s, value, source)}, {least} : {source}")
        value = s.op(f"arith.minimumf {value}, {s.constant(source, '127.5')} : {source}")
    if name:
        cast = s.give(target, f"arith.{name} {value} : {source} to {target}")
        back = {"extsi": "trunci", "extui": "trunci", "trunci": "extsi", "extf": "truncf", "truncf": "extf"}
        if name in back or "index" in name:
            s.give(source, f"arith.{back.get(name, name)} {cast} : {target} to {source}")


def affine_expression(s, leaves, depth=3):
    if not depth or s.random() < 0.15:
        return s.choice((*leaves, *leaves, str(s.randint(-9, 9))))
    left, operator = affine_expression(s, leaves, depth - 1), s.choice("+ - + * mod floordiv ceildiv".split())
    if operator in "+-":
        return f"({left} {operator} {affine_expression(s, leaves, depth - 1)})"
    return f"({left} {operator} {s.choice((-3, -1, 2, 4, 6) if operator == '*' else (1, 2, 3, 4, 6))})"


def affine(s):
    last = s.small()
    for _ in range(s.randint(1, 3)):
        name = s.choice(("apply", "apply", "min", "max"))
        results = ", ".join(affine_expression(s, ("d0", "d1")) for _ in range(1 if name == "apply" else 3))
        last = s.give("index", f"affine.{name} affine_map<(d0, d1) -> ({results})>({last}, {s.small()})")


STATEMENTS = [integer, integer, integer, division, division_that_may_not_run, shift, bits, extended, index]
STATEMENTS += [comparison, comparison, floating, floating, rounding, cast, cast, affine]
