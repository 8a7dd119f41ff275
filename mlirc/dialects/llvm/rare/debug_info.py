"""What a debugger is told: DWARF's descriptions as attributes, and the ops that tie values to variables."""

from __future__ import annotations

from typing import Any, ClassVar

from mlirc.dialects.llvm.attributes import Rare
from mlirc.dialects.llvm.rare.records import Holder, Record, declare, in_role, keyword
from mlirc.dialects.llvm.types import AnyLLVM, Pointer
from mlirc.ir import Attr, Attribute, Op, Operand, Show, define
from mlirc.ir.spelling import quoted


def _dwarf(prefix: str) -> Holder:
    def parse(p: Any) -> str:
        start = p.position
        name: str = p.keyword()
        if not name.startswith(f"DW_{prefix}_"):
            raise p.error(f"expected a name that starts with DW_{prefix}_", start)
        return name

    return Holder(parse)


def _flags(names: str, **groups: int) -> Holder:
    """`names` has a word for each bit, `-` where it has none. A group is printed in place of its bits."""
    masks = groups | {name: 1 << bit for bit, name in enumerate(names.split()) if name != "-"}

    def parse(p: Any) -> int:
        start, words = p.position, {word.strip() for word in p.keyword_or_string().split("|")}
        if not words <= set(masks):
            raise p.error(f"unknown flag '{min(words - set(masks))}'", start)
        return sum(1 << bit for bit in range(32) if any(masks[word] >> bit & 1 for word in words))

    def spell(bits: int, show: Show) -> str:
        words, left = [], bits
        for name, mask in masks.items():
            if mask and left & mask == mask:
                words.append(name)
                left ^= mask
        return words[0] if len(words) == 1 else quoted("|".join(words))

    return Holder(parse, spell, 0)


_FLAGS = """Bit0 Bit1 FwdDecl AppleBlock ReservedBit4 Virtual Artificial Explicit Prototyped ObjcClassComplete
    ObjectPointer Vector StaticMember LValueReference RValueReference ExportSymbols SingleInheritance -
    IntroducedVirtual BitField NoReturn - TypePassByValue TypePassByReference EnumClass Thunk NonTrivial BigEndian
    LittleEndian AllCallsDescribed"""
_SUBPROGRAM_FLAGS = """Virtual PureVirtual LocalToUnit Definition Optimized Pure Elemental Recursive MainSubprogram
    Deleted - ObjCDirect"""

_HOLDERS = {
    "tag": _dwarf("TAG"),
    "encoding": _dwarf("ATE"),
    "language": _dwarf("LANG"),
    "convention": _dwarf("CC"),
    "flags": _flags(_FLAGS, Zero=0, Public=3, Protected=2, Private=1),
    "subprogram_flags": _flags(_SUBPROGRAM_FLAGS),
    "emission": keyword(("None", "Full", "LineTablesOnly", "DebugDirectivesOnly")),
    "name_table": keyword(("Default", "GNU", "None", "Apple"), "Default"),
} | {role: in_role(role) for role in ("node", "scope", "type", "variable")}

_NODE, _SCOPE, _TYPE = "alias node", "alias node scope", "alias node scope type"
_PLACE = "file:di_file? line:int?"
_RECURSIVE = "recId:Distinct? isRecSelf:bool?"
_SIZE = "sizeInBits:int? alignInBits:int?"

_ROWS = {
    "di_null_type": f"{_TYPE} bare",
    "di_basic_type": f"{_TYPE} tag:tag? name:text sizeInBits:int? encoding:encoding?",
    "di_composite_type": f"""{_TYPE} {_RECURSIVE} tag:tag? name:text? {_PLACE} scope:scope? baseType:type?
        flags:flags? {_SIZE} dataLocation:di_expression? rank:di_expression? allocated:di_expression?
        associated:di_expression? elements:node[]?""",
    "di_derived_type": f"""{_TYPE} tag:tag? name:text? baseType:type? {_SIZE} offsetInBits:int?
        dwarfAddressSpace:stated_int? extraData:node?""",
    "di_string_type": f"""{_TYPE} tag:tag? name:text {_SIZE} stringLength:variable? stringLengthExp:di_expression?
        stringLocationExp:di_expression? encoding:encoding?""",
    "di_subroutine_type": f"{_TYPE} callingConvention:convention? types:type[]?",
    "di_compile_unit": f"""{_SCOPE} id:Distinct sourceLanguage:language file:di_file producer:text? isOptimized:bool
        emissionKind:emission nameTableKind:name_table? splitDebugFilename:text?""",
    "di_subprogram": f"""{_SCOPE} {_RECURSIVE} id:Distinct? compileUnit:di_compile_unit? scope:scope? name:text?
        linkageName:text? {_PLACE} scopeLine:int? subprogramFlags:subprogram_flags? type:di_subroutine_type?
        retainedNodes:node[]? annotations:node[]?""",
    "di_lexical_block": f"{_SCOPE} scope:scope {_PLACE} column:int?",
    "di_lexical_block_file": f"{_SCOPE} scope:scope file:di_file? discriminator:int",
    "di_module": f"""{_SCOPE} file:di_file? scope:scope? name:text? configMacros:text? includePath:text? apinotes:text?
        line:int? isDecl:bool?""",
    "di_namespace": f"{_SCOPE} name:text? scope:scope? exportSymbols:bool",
    "di_common_block": f"{_SCOPE} scope:scope decl:di_global_variable? name:text {_PLACE}",
    "di_global_variable": f"""{_NODE} variable scope:scope? name:text? linkageName:text? file:di_file line:int
        type:type isLocalToUnit:bool? isDefined:bool? alignInBits:int?""",
    "di_local_variable": f"""{_NODE} variable scope:scope name:text? {_PLACE} arg:int? alignInBits:int? type:type?
        flags:flags?""",
    "di_global_variable_expression": "alias var:di_global_variable expr:di_expression?",
    "di_imported_entity": f"{_NODE} tag:tag? scope:scope entity:node {_PLACE} name:text? elements:node[]?",
    "di_label": f"{_NODE} scope:scope name:text? {_PLACE}",
    "di_annotation": "node name:text value:text",
    "di_subrange": "node count:Any? lowerBound:Any? upperBound:Any? stride:Any?",
    "di_generic_subrange": "node count:Any? lowerBound:Any upperBound:Any? stride:Any",
}
declare(_ROWS, _HOLDERS)


class DIFileAttr(Record, name="llvm.di_file"):
    has_alias: ClassVar[bool] = True
    roles: ClassVar[list[str]] = _SCOPE.split()

    def spell_body(self, show: Show) -> str:
        return "<{} in {}>".format(*map(quoted, self.values))

    @classmethod
    def parse_body(cls, p: Any) -> Attribute:
        p.expect("<")
        name = p.string()
        p.expect("in")
        directory = p.string()
        p.expect(">")
        return cls((name, directory))


def _parse_step(p: Any) -> tuple[str, tuple[Any, ...]]:
    opcode = _dwarf("OP").parse(p)
    argument = lambda: p.integer() if p.at_number() else _HOLDERS["encoding"].parse(p)  # noqa: E731
    return opcode, tuple(p.list_of(argument, "(", ")") if p.peek("(") else ())


class DIExpressionAttr(Attribute, name="llvm.di_expression"):
    """A program for DWARF's stack machine: opcodes with their arguments."""

    steps: tuple[tuple[str, tuple[Any, ...]], ...] = ()

    def spell_body(self, show: Show) -> str:
        steps = [f"{opcode}({', '.join(map(str, given))})" if given else opcode for opcode, given in self.steps]
        return f"<[{', '.join(steps)}]>" if steps else "<>"

    @classmethod
    def parse_body(cls, p: Any) -> Attribute:
        p.expect("<")
        steps = p.list_of(lambda: _parse_step(p), "[", "]") if p.peek("[") else ()
        p.expect(">")
        return cls(tuple(steps))


class _Describing(Op):
    value = Operand(AnyLLVM)
    var_info = Attr(Rare("di_local_variable"), name="varInfo")
    location_expr = Attr(Rare("di_expression"), name="locationExpr", default=DIExpressionAttr())
    syntax = "$var_info ($location_expr^)? `=` $value `:` type($value) attr-dict"


DbgValue = define("DbgValue", _Describing, "llvm.intr.dbg.value")
DbgDeclare = define("DbgDeclare", _Describing, "llvm.intr.dbg.declare", value=Operand(Pointer))


class DbgLabel(Op, name="llvm.intr.dbg.label"):
    label = Attr(Rare("di_label", stripped=True))
    syntax = "$label attr-dict"
