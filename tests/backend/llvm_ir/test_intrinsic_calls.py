"""Every intrinsic reads and prints as upstream's does, and is called by the name and signature that LLVM gives it."""

import re

import llvmlite.binding
import pytest

from mlirc.backend.llvm_ir import translate
from mlirc.dialects.llvm.intrinsic_table import ROWS
from mlirc.syntax.printer import to_text
from mlirc.syntax.reading import parse_source, source_of
from tests.support import needs_upstream, upstream

F, I4, MASK, POINTERS = "vector<4xf32>", "vector<4xi32>", "vector<4xi1>", "vector<4x!llvm.ptr>"
PTR, TOKEN = "!llvm.ptr", "!llvm.token"
OPERANDS = {"floats": F, "float_vector": F, "vector": F, "any": F, "ints": I4, "int_vector": I4, "mask": MASK}
OPERANDS |= {"float": "f32", "int": "i32", "ptr": PTR, "ptr0": PTR, "ptrs": PTR, "ptr_vector": POINTERS, "token": TOKEN}
ATTRIBUTES = {"Bool": "false", "I8": "1 : i8", "I32": "1 : i32", "I64": "0 : i64", "F64": "0.5 : f64"}
ATTRIBUTES |= {"Integer": "4 : i64", "Rounding": "1 : i64", "Exceptions": "2 : i64"}

# By a pattern of names: the fields that need something other than the above. A result is else like the first operand.
EXCEPTIONS = {
    r"l?l(round|rint)": {"val": "f32", "res": "i64"},
    r"ldexp": {"val": "f32"},
    r"frexp": {"res": f"!llvm.struct<({F}, {I4})>"},
    r"is.fpclass|get.active.*": {"res": MASK},
    r".*[us]itofp": {"arg_0": I4, "res": F},
    r".*fptrunc": {"res": "vector<4xf16>"},
    r".*fpext": {"res": "vector<4xf64>"},
    r"vp.(fpto.i|ptrtoint)": {"res": I4},
    r"vp.trunc": {"res": "vector<4xi8>"},
    r"vp..ext": {"res": "vector<4xi64>"},
    r"vp.inttoptr": {"res": POINTERS},
    r"vp.(select|merge|load)|.*strided.load": {"res": F},
    r"ptrmask": {"mask": "i64"},
    r"eh.typeid.for|vscale|coro.(size|align)": {"res": "i32"},
    r"coro.(id|save)": {"res": TOKEN},
    r"coro.(begin|free)": {"res": PTR},
    r"coro.suspend": {"res": "i8"},
    r"vector.deinterleave2": {"res": "!llvm.struct<(vector<2xf32>, vector<2xf32>)>"},
}


def call_of(name):
    special = {
        key: value for names, row in EXCEPTIONS.items() if re.fullmatch(names, name) for key, value in row.items()
    }
    fields = dict(word.rstrip("*?").split(":") for word in ROWS[name][0].split() if ":" in word)
    attributes = [f"{key} = {ATTRIBUTES[holds]}" for key, holds in fields.items() if holds in ATTRIBUTES]
    types = {
        key: special.get(key) or OPERANDS.get(holds, holds) for key, holds in fields.items() if holds not in ATTRIBUTES
    }
    if fields.get("res") == "any" and "res" not in special:
        types["res"] = next(iter(types.values()))
    for key, holds in types.items():
        function, is_derived, source = holds.partition("=")
        if is_derived:
            like = types[source]
            forms = {"": like, "element": like[9:-1], "doubled": like.replace("4x", "8x")}
            types[key] = forms.get(function) or f"!llvm.struct<({like}, {like if function == 'pair' else MASK})>"
    result = types.pop("res", "")
    return f"""llvm.func @f({", ".join(f"%{key}: {type}" for key, type in types.items())}) {{
      "llvm.intr.{name}"({", ".join(f"%{key}" for key in types)}) {{{", ".join(attributes)}}}
          : ({", ".join(types.values())}) -> ({result})
      llvm.return
    }}"""


def test_every_intrinsic_has_the_name_that_llvm_gives_it():
    for name in ROWS.keys() - {"ssa.copy", "coro.end"}:  # one is no call; the other has no result in LLVM 22
        text = translate(parse_source(source_of(call_of(name)))).text
        (ours,) = re.findall(r"declare .*@([\w.]+)", text)
        # Reading renames a declaration that is mangled wrongly, and refuses a call that has no declaration to fit.
        for form in (text, text[: text.index("declare")]):
            declared = [each.name for each in llvmlite.binding.parse_assembly(form).functions if each.is_declaration]
            assert declared == [ours], text


@needs_upstream
@pytest.mark.parametrize("generic", [False, True])
def test_every_intrinsic_prints_as_upstream_does(generic):
    text = "\n".join(call_of(name).replace("@f(", f"@f{number}(") for number, name in enumerate(ROWS))
    expected = upstream("mlir-opt", stdin=text).strip()
    printed = to_text(parse_source(source_of(expected)), generic=generic)
    assert (upstream("mlir-opt", stdin=printed) if generic else printed).strip().splitlines() == expected.splitlines()
