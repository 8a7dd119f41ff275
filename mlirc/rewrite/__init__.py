"""Changing IR: rules applied until nothing changes, lowerings, and the passes made of them."""

from mlirc.ir.terms import ConstantVariable, Variable
from mlirc.rewrite.conversion import TypeConverter
from mlirc.rewrite.lowering import Lowering
from mlirc.rewrite.passes import register_pass
from mlirc.rewrite.rules import Rules

__all__ = ["ConstantVariable", "Lowering", "Rules", "TypeConverter", "Variable", "register_pass"]
