"""Statements with regions. They carry values of any type, and loops may not run at all."""

from tests.differential.arithmetic import affine_expression
from tests.differential.scopes import VALUES, VIEW, Scope


def _types(s):
    return [s.choice((*VALUES, VIEW)) for _ in range(s.randint(1, 3))]


def _ended(scope, terminator, types):
    scope.line(f"{terminator} {', '.join(map(scope.pick, types))} : {', '.join(types)}")
    return f"{{{scope.text()}}}"


def _results(s, types, text):
    names = [s.name() for _ in types]
    s.line(f"{', '.join(names)} = {text}")
    for type, name in zip(types, names, strict=True):
        s.offer(type, name)


def _carried(s, types):
    arguments = [(s.name(), type) for type in types]
    return arguments, ", ".join(f"{name} = {s.pick(type)}" for name, type in arguments)


def _declared(arguments):
    return ", ".join(f"{name}: {type}" for name, type in arguments)


def counted_loop(s):
    types, i = _types(s), s.name()
    if s.random() < 0.6:
        dialect, bounds = "scf", f"{s.small()} to {s.small()} step {s.constant('index', s.randint(1, 3))}"
    else:
        dialect, bounds = "affine", f"{s.randint(-4, 1)} to {s.randint(-2, 4)} step {s.randint(1, 3)}"
    arguments, initial = _carried(s, types)
    body = _ended(s.inner((i, "index"), *arguments), f"{dialect}.yield", types)
    _results(s, types, f"{dialect}.for {i} = {bounds} iter_args({initial}) -> ({', '.join(types)}) {body}")


def while_loop(s):
    types, left, rest, goes_on = _types(s), s.name(), s.name(), s.name()
    (before, initial), after = _carried(s, types), [(s.name(), type) for type in types]
    trips, zero, one = s.small(), s.constant("index", 0), s.constant("index", 1)
    listed = ", ".join([*types, "index"])
    test, body = s.inner(*before), s.inner(*after)
    test.line(f"{goes_on} = arith.cmpi sgt, {left}, {zero} : index")
    test.line(f"scf.condition({goes_on}) {', '.join(map(test.pick, types))}, {left} : {listed}")
    fewer = body.op(f"arith.subi {rest}, {one} : index")
    body.line(f"scf.yield {', '.join(map(body.pick, types))}, {fewer} : {listed}")
    head = f"scf.while ({initial}, {left} = {trips}) : ({listed}) -> ({listed})"
    tail = f"do {{\n^bb0({_declared(after)}, {rest}: index):{body.text()}}}"
    _results(s, [*types, "index"], f"{head} {{{test.text()}}} {tail}")


def conditional(s):
    types = _types(s)
    if s.random() < 0.7:
        dialect, test = "scf", s.pick("i1")
    else:
        dialect, types = "affine", [each for each in types if "<" not in each] or ["i32"]
        test = f"affine_set<()[s0] : ({affine_expression(s, ['s0'])} {s.choice(('>=', '=='))} 0)>()[%n]"
    then, otherwise = (_ended(s.inner(), f"{dialect}.yield", types) for _ in range(2))
    _results(s, types, f"{dialect}.if {test} -> ({', '.join(types)}) {then} else {otherwise}")


def switch(s):
    types, chosen = _types(s), s.small()
    labels = [*(f"case {each}" for each in s.sample(range(-2, 4), s.randint(1, 2))), "default"]
    cases = "".join(f"\n{label} {_ended(s.inner(), 'scf.yield', types)}" for label in labels)
    _results(s, types, f"scf.index_switch {chosen} -> {', '.join(types)}{cases}")


def call(s):
    """The callee may have blocks that branch, where no tensor crosses them: upstream could not bufferize that."""
    has_branches = s.random() < 0.4
    inputs, results = [*_types(s), VIEW], _types(s)
    if has_branches:
        inputs, results = ([each for each in some if "tensor" not in each] or ["i8"] for some in (inputs, results))
    arguments = [(s.name(), type) for type in inputs]
    body = Scope(s.program, (*s.statement, 0), arguments)
    s.program.fill(body, s.randrange(4))
    if has_branches:
        type, merged = s.choice(("i32", "f32", "index", VIEW)), s.name()
        first, second, third = (f"({body.pick(type)} : {type})" for _ in range(3))
        body.line(f"cf.cond_br {body.pick('i1')}, ^merge{first}, ^other")
        body.line(f"^other:\ncf.switch {arguments[0][0] if inputs[0] == 'i32' else '%k'} : i32, [")
        body.line(f"default: ^merge{second}, -1: ^merge{third} ]\n^merge({merged}: {type}):")
        body.observe(merged, type)
        body.values.append((merged, type))
    name = s.program.add_function(_declared(arguments), results, _ended(body, "return", results))
    operands = ", ".join(map(s.pick, inputs))
    signature = f"(memref<i64>, i1, index, i32, {', '.join(inputs)}) -> ({', '.join(results)})"
    _results(s, results, f"func.call @{name}(%seen, %yes, %n, %k, {operands}) : {signature}")


STATEMENTS = [counted_loop, counted_loop, counted_loop, while_loop, conditional, conditional, switch, call]
