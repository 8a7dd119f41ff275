"""Instructions and intrinsics that fit no family."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mlirc.dialects.llvm.attributes import FASTMATH, Ordering, Rare, TailCallKindAttr
from mlirc.dialects.llvm.calls import Bundled, CallLike
from mlirc.dialects.llvm.memory import SCOPE_SYNTAX
from mlirc.dialects.llvm.types import AnyLLVM, Pointer, token
from mlirc.dialects.llvm.values import Placeholder
from mlirc.ir import Attr, Op, Operand, Operands, OptionalResult, Result, Value, define
from mlirc.ir.kinds import ArrayOf, DialectKind, Dictionary, Enumeration, Text, Unit
from mlirc.ir.spelling import quoted
from mlirc.ir.types import i1

if TYPE_CHECKING:
    from mlirc.syntax.parser import Parser
    from mlirc.syntax.printer import Printer

NoneToken = define("NoneToken", Placeholder, "llvm.mlir.none", res=Result(token))


class Fence(Op, name="llvm.fence"):
    ordering = Attr(Ordering)
    syncscope = Attr(Text, optional=True)
    syntax = f"{SCOPE_SYNTAX} $ordering attr-dict"

    def verify_signature(self) -> None:
        if self.ordering in ("not_atomic", "unordered", "monotonic"):
            raise self.error("ordering must be acquire, release, acq_rel or seq_cst")


class VaArg(Op, name="llvm.va_arg"):
    arg = Operand(Pointer)
    res = Result(AnyLLVM)
    syntax = "$arg attr-dict `:` functional-type($arg, $res)"


class InlineAsm(Op, name="llvm.inline_asm"):
    operands = Operands(AnyLLVM)
    asm_string = Attr(Text)
    constraints = Attr(Text)
    has_side_effects = Attr(Unit)
    is_align_stack = Attr(Unit)
    tail_call_kind = Attr(DialectKind(TailCallKindAttr), default="none")
    asm_dialect = Attr(Enumeration("att intel"), optional=True)
    operand_attrs = Attr(ArrayOf(Dictionary), optional=True)
    res = OptionalResult(AnyLLVM)
    syntax = """(`has_side_effects` $has_side_effects^)? (`is_align_stack` $is_align_stack^)?
        (`tail_call_kind` `=` $tail_call_kind^)? (`asm_dialect` `=` $asm_dialect^)?
        (`operand_attrs` `=` $operand_attrs^)? attr-dict $asm_string `,` $constraints $operands
        `:` functional-type(operands, results)"""

    def verify_signature(self) -> None:
        if self.tail_call_kind == "musttail":
            raise self.error("cannot be 'musttail'")


class CallIntrinsic(CallLike, name="llvm.call_intrinsic"):
    """Calls by name an intrinsic that has no op."""

    intrin = Attr(Text)
    args = Operands(AnyLLVM)
    op_bundle_operands = Operands(AnyLLVM)
    fastmath_flags = FASTMATH
    res = OptionalResult(AnyLLVM)

    @property
    def arguments(self) -> tuple[Value, ...]:
        return self.args

    @classmethod
    def parse(cls, p: Parser) -> Op:
        name = p.string()
        operands, fields = cls.parse_ending(p, p.operands("(", ")"))
        return p.create(cls, operands, intrin=name, **fields)

    def print(self, p: Printer) -> None:
        p.write(" ", quoted(self.intrin), "(", self.args, ")")
        self.print_ending(p, self.args, ["intrin"])

    def verify_signature(self) -> None:
        super().verify_signature()
        if not self.intrin.startswith("llvm."):
            raise self.error("intrinsic name must start with 'llvm.'")


class Assume(Bundled, name="llvm.intr.assume"):
    cond = Operand(i1)
    op_bundle_operands = Operands(AnyLLVM)
    syntax = """$cond (custom<OpBundles>($op_bundle_operands, type($op_bundle_operands), $op_bundle_sizes,
        $op_bundle_tags)^)? `:` type($cond) attr-dict"""


class NoAliasScopeDecl(Op, name="llvm.intr.experimental.noalias.scope.decl"):
    scope = Attr(Rare("alias_scope", stripped=True))
    syntax = "$scope attr-dict"
