"""Spells attributes for a printer, and collects those that a file defines once at its top."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mlirc.ir.attribute import Attribute
from mlirc.ir.attributes import DistinctAttr
from mlirc.ir.elements import Blob, ResourceAttr
from mlirc.syntax.elements import spell_file_metadata

if TYPE_CHECKING:
    from mlirc.syntax.spellings import Spelling

_NO_ALIAS = 0.5  # as a depth: no alias is inside, but the text still depends on the file


class Aliases:
    def __init__(self, enabled: bool, spelling: Spelling | None) -> None:
        self.enabled = enabled
        self.spelling = spelling
        self.names: dict[Attribute, str] = {}
        self.is_provisional = False
        self.counts: dict[str, int] = {}
        self.definitions: dict[Attribute, str] = {}
        self.blobs: dict[Blob, None] = {}
        self.texts: dict[Attribute, str] = {}
        self.distinct: dict[Attribute, int] = {}
        self.depths: dict[Attribute, float] = {}  # of the aliases inside; 0 if its text is the same in every file
        self._deepest_child: float = 0

    def show(self, attribute: Attribute) -> str:
        if attribute not in self.texts:
            self._visit(attribute)
        self._deepest_child = max(self._deepest_child, self.depths[attribute])
        return self.texts[attribute]

    def show_in_passing(self, attribute: Attribute) -> str:
        """With only the aliases that other uses earn, as upstream shows the attributes of a region's arguments."""
        self.is_provisional |= self.enabled and attribute.alias() is not None
        if attribute.is_distinct:
            return self.show(attribute)
        return self.names.get(attribute) or attribute.spell(self.show_in_passing)

    def _visit(self, attribute: Attribute) -> None:
        stem = attribute.alias()
        if stem and self.enabled and attribute not in self.names:
            self.names[attribute] = _next_name(attribute.sigil + stem, self.counts)
        outer, self._deepest_child = self._deepest_child, 0
        if isinstance(attribute, DistinctAttr):
            text = attribute.spell(self.show, self.distinct.setdefault(attribute, len(self.distinct)))
        else:
            text = (self.spelling and self.spelling.spell(attribute, self.show)) or attribute.spell(self.show)
        if isinstance(attribute, ResourceAttr):
            self.blobs[attribute.blob] = None
        if self._deepest_child >= 1 or stem:
            self.depths[attribute] = int(self._deepest_child) + 1
        else:
            self.depths[attribute] = _NO_ALIAS if self._deepest_child or attribute.is_distinct else 0
        self._deepest_child = outer
        if attribute in self.names:
            self.definitions[attribute], text = text, self.names[attribute]
        self.texts[attribute] = text

    def final_names(self) -> dict[Attribute, str]:
        """Upstream numbers aliases after sorting them, so the first guess can be wrong."""
        counts: dict[str, int] = {}
        ordered = sorted(self.names, key=lambda each: (self.depths[each], each.sigil, each.alias()))
        return {each: _next_name(f"{each.sigil}{each.alias()}", counts) for each in ordered}

    def settled(self) -> Aliases | None:
        """What to print again with, if the first guess at a name or a number may have been wrong."""
        names = self.final_names()
        if names == self.names and not self.is_provisional and not (self.distinct and names):
            return None
        again = Aliases(self.enabled, self.spelling)
        again.names = names
        for attribute in names:  # distinct attributes are numbered as the text has them, so the header is first
            again.show(attribute)
        return again

    def header(self) -> str:
        return "".join(f"{name} = {self.definitions[each]}\n" for each, name in self.final_names().items())

    def trailer(self) -> str:
        return spell_file_metadata(self.blobs) if self.enabled else ""


def _next_name(stem: str, counts: dict[str, int]) -> str:
    count = counts.get(stem, 0)
    counts[stem] = count + 1
    return f"{stem}{'_' * stem[-1].isdigit()}{count}" if count else stem
