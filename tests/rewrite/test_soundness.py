"""Each declarative rule and each fold, found in the registry, agrees with what unoptimised code computes.

Small integers take every value; wide ones and floats take their edge values.
"""

import math
from contextlib import suppress
from itertools import product

import numpy as np
import pytest

import mlirc
from mlirc import catalog
from mlirc.dialects import arith, func, vector
from mlirc.dialects.arith.semantics import SEMANTICS
from mlirc.ir import Builder, CompileError, registry, verify
from mlirc.ir.attributes import scalar_attribute
from mlirc.ir.terms import ConstantVariable, Term, Variable, variables_in
from mlirc.ir.types import ComplexType, FloatType, FunctionType, VectorType
from mlirc.rewrite import Rules
from mlirc.rewrite.tracing import Tracer, current_tracer

registry.load_everything()
BUILT_IN = [each for each in registry.dialects.values() if each.is_built_in]
RULES = [
    rule
    for dialect in BUILT_IN
    if dialect.rules
    for rule in catalog.load(dialect.rules).rules
    if isinstance(rule.pattern, Term) and not callable(rule.replacement)
]
FOLDED = [info for info in registry.ops.values() if info.fold and info.dialect in catalog.DIALECTS]


def types(text):
    return mlirc.parse(f"func.func private @f({text})").lookup("f").function_type.inputs


SCALARS = types("i1, i2, i3, i64, index, f16, f32, f64")
TYPES = SCALARS + types("complex<f32>, vector<4xi8>, vector<2xi16>, vector<2x2xi8>, vector<1x4xi8>")


def values_of(type):
    if isinstance(type, VectorType):
        return [0, -77]
    if isinstance(type, ComplexType):
        return [complex(*parts) for parts in product((0.0, -0.0, 1.5, math.inf, math.nan), repeat=2)]
    if isinstance(type, FloatType):
        limits = np.finfo(f"float{type.width}")
        sizes = (0, 0.5, 1, 2.5, 3, limits.max, limits.smallest_subnormal, 1 + limits.eps, math.inf)
        return [sign * float(size) for size in sizes for sign in (1, -1)] + [math.nan]
    half = 1 << type.width - 1
    return list(range(-half, half)) if half <= 8 else [0, 1, -1, 7, half >> 4, half // 3, half - 1, -half]


def define(module, name, inputs, body):
    """Adds a function that gives the values of `body(b, arguments)`, if that is valid. Vectors go lane by lane."""
    b = Builder(module)
    b.at_end(module.regions[0].entry)
    passed = [each.element if isinstance(each, VectorType) else each for each in inputs]
    function = func.define(b, name, passed, [])
    b.at_end(function.body.entry)
    try:
        arguments = [
            b(vector.FromElements, [x + lane * 29 for lane in range(type.size)], type=type) if type is not x.type else x
            for x, type in zip(function.body.entry.arguments, inputs, strict=True)
        ]
        results = [
            vector.extract(b, x, place) if place else x
            for x in body(b, arguments)
            for place in np.ndindex(*getattr(x.type, "shape", ()))
        ]
        b.op(func.Return, results)
        function.function_type = FunctionType(tuple(passed), tuple(each.type for each in results))
        verify(function)
    except (CompileError, TypeError, ValueError, AttributeError):
        function.erase()
        return None
    return function


def derives_its_type(info):
    return all(each.declaration.like or each.declaration.fixed_type for each in info.results)


def typed_ops(term):
    """The terms whose result type does not follow from their operands."""
    if not isinstance(term, Term):
        return []
    inner = [found for each in term.operands for found in typed_ops(each)]
    return inner if derives_its_type(term.cls.info) else [*inner, term]


def build(b, term, bound):
    if isinstance(term, Variable):
        return bound[term]
    operands = [build(b, each, bound) if isinstance(each, Term | Variable) else each for each in term.operands]
    if term.cls is arith.Select:  # its numbers have no type to take after
        operands[0] = b.constant(operands[0], SCALARS[0]) if isinstance(operands[0], int) else operands[0]
        operands[1:] = [b.constant(each, operands[0].type) if isinstance(each, int) else each for each in operands[1:]]
    attributes = dict(term.attributes)
    if term.cls is vector.ExtractStridedSlice:
        attributes |= {"offsets": [0], "sizes": [2], "strides": [1]}
    return b(term.cls, *operands, **attributes, **({"type": bound[term]} if term in bound else {}))


def instances(module, rule):
    """A function for each way to give the pattern types and constants."""
    variables, ops = sorted(variables_in(rule.pattern), key=lambda each: each.name), typed_ops(rule.pattern)
    fixed = [each for each in variables if isinstance(each, ConstantVariable)]
    functions = []
    for chosen in product(TYPES, repeat=len(variables) + len(ops)):
        type_of = dict(zip(variables + ops, chosen, strict=True))
        free = [each for each in variables if each not in fixed]
        for constants in product(*(values_of(type_of[each]) for each in fixed)):

            def body(b, arguments, type_of=type_of, free=free, constants=constants):
                given = {each: b.constant(x, type_of[each]) for each, x in zip(fixed, constants, strict=True)}
                return [build(b, rule.pattern, type_of | given | dict(zip(free, arguments, strict=True)))]

            if not (function := define(module, f"f{len(functions)}", [type_of[each] for each in free], body)):
                break
            functions.append(function)
    return functions


class Counter(Tracer):
    count = 0

    def fired(self, *arguments):
        self.count += 1

    def folded(self, *arguments):
        pass


def faults_of(rule):
    module, counter = mlirc.parse("module {}"), Counter()
    inputs = {each.sym_name: each.function_type.inputs for each in instances(module, rule)}
    before = mlirc.compile(module, opt_level=0)
    token = current_tracer.set(counter)
    Rules(rule).apply(module)
    current_tracer.reset(token)
    assert counter.count, "the rule fired on none of its instances"
    after = mlirc.compile(module, opt_level=0)
    for name, each in inputs.items():
        for arguments in product(*map(values_of, each)):
            with suppress(mlirc.ExecutionError):
                if repr(before[name](*arguments)) != repr(after[name](*arguments)):
                    yield f"{module.lookup(name)} is wrong on {arguments}"


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: "/".join(rule.origin.split("/")[-2:]))
def test_a_rule_keeps_the_value(rule):
    assert not next(faults_of(rule), None)


def test_wrong_rules_are_caught():
    x = Variable("x")
    for rule in (arith.AddF(x, 0.0) >> x, arith.SubF(x, x) >> 0.0, arith.DivSI(arith.MulI(x, 2), 2) >> x):
        assert next(faults_of(rule), None)


@pytest.mark.parametrize("info", FOLDED, ids=lambda info: info.name)
def test_a_fold_gives_what_the_op_computes(info):
    module, functions, compared = mlirc.parse("module {}"), [], 0
    choices = {
        name: each.holds.keywords
        for name, each in info.cls.declarations.items()
        if getattr(getattr(each, "holds", None), "keywords", None) and name != "roundingmode"
    }
    results = [{}] if derives_its_type(info) else [{"type": x} for x in SCALARS]
    for inputs, result, cases in product(
        product(SCALARS, repeat=len(info.operands)), results, product(*choices.values())
    ):
        named = result | dict(zip(choices, cases, strict=True))
        body = lambda b, arguments, named=named: b.op(info.cls, *arguments, **named).results  # noqa: E731
        functions += filter(None, [define(module, f"f{len(functions)}", inputs, body)])
    library = mlirc.compile(module, opt_level=0)
    for function in functions:
        op, inputs = function.body.entry.first, function.function_type.inputs
        for arguments in product(*map(values_of, inputs)):
            if folded := op.fold(*map(scalar_attribute, arguments, inputs)):
                computed = library[function.sym_name](*arguments)
                pairs = zip(*(each if isinstance(each, tuple) else (each,) for each in (folded, computed)), strict=True)
                for ours, theirs in ((a.value, scalar_attribute(b, a.type).value) for a, b in pairs):
                    is_either_zero = "numf" in info.name and ours == theirs
                    assert repr(ours) == repr(theirs) or is_either_zero, f"{op} on {arguments}"
                    compared += 1
    assert functions and (compared or info.name not in SEMANTICS)
