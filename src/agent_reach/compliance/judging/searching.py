"""Everything that the readable pages say about one requirement."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent_reach.compliance.judging.charts import judge_chart
from agent_reach.compliance.judging.entries import Place, places
from agent_reach.compliance.judging.fields import judge_field
from agent_reach.compliance.judging.findings import Finding, finding
from agent_reach.compliance.judging.limits import judge_value
from agent_reach.compliance.judging.sheet import CHARTS, Sheet, holds
from agent_reach.compliance.judging.signing import judge_signing
from agent_reach.compliance.judging.statements import judge_text
from agent_reach.compliance.judging.tables import judge_table
from agent_reach.compliance.judging.wording import Labels, folded, has_content, without
from agent_reach.contracts.compliance import Requirement

_LEGIBLE = 0.6
"""Under this confidence, what OCR read says nothing of what is written."""


class Search:
    def __init__(self, requirement: Requirement) -> None:
        self.requirement = requirement
        self.limits = requirement.rule.limits
        self.kind = "value" if self.limits else "field" if requirement.kind == "value" else requirement.kind
        names = [folded(one) for one in requirement.labels if has_content(one)] or [
            folded(requirement.required_element)
        ]
        self._context = " ".join([*names, folded(requirement.required_element), folded(requirement.clause_text)])
        if self.kind in ("signature", "stamp"):
            names = [without(name, "signature", "stamp") for name in names]
        elif self.kind in ("chart", "table"):
            names = [without(name, self.kind) or name for name in names]
        self.labels = Labels(names)

    def findings(self, sheets: Sequence[Sheet]) -> list[Finding]:
        if self.kind in ("field", "value"):
            form = self.requirement.form or ("number" if self.requirement.kind == "value" else None)
            return [
                found
                for place in self._places(sheets)
                for found in (judge_value(place, self.limits) if self.limits else judge_field(place, form))
            ]
        return [found for sheet in sheets for found in self._on(sheet)]

    def _places(self, sheets: Sequence[Sheet]) -> list[Place]:
        """A bare "temperature" stands in for "sterilization temperature" only in a record that never says so."""
        full = Labels(
            word
            for word in self.labels.words
            if not any(word != longer and longer.endswith(word) for longer in self.labels.words)
        )
        found = [place for sheet in sheets for place in places(sheet, self.labels, self._context)]
        is_full = [full.search(place.label) is not None for place in found]
        if not any(yes and place.fit == "exact" for yes, place in zip(is_full, found, strict=True)):
            return found
        return [
            place if yes or place.fit != "exact" else replace(place, fit="qualified")
            for yes, place in zip(is_full, found, strict=True)
            if yes or place.fit != "qualified"
        ]

    def _on(self, sheet: Sheet) -> Iterator[Finding]:
        if self.kind == "text":
            return judge_text(sheet, self.labels)
        if self.kind == "table":
            return judge_table(sheet, self.labels)
        if self.kind == "chart":
            return judge_chart(sheet, self.labels, self._context)
        return judge_signing(sheet, self.labels, self._context, "stamp" if self.kind == "stamp" else "signature")

    def unknowns(self, sheet: Sheet) -> Iterator[Finding]:
        """Text that OCR may have made of a label, or in which anything could be hidden."""
        if self.kind == "chart" or (self.kind == "table" and not sheet.marks("table")):
            return
        if self.kind in ("signature", "stamp") and not sheet.marks("handwriting", "stamp", "picture"):
            return
        for cell in sheet.cells:
            if (cell.sure and not sheet.reading.by_ocr) or self.labels.search(cell.text):
                continue
            likeness = self.labels.likeness(cell.text)
            if cell.sure:
                if likeness >= 0.85:
                    yield finding("hint", "unknown", sheet, [cell])
            elif likeness >= 0.5:
                yield finding("doubt" if self.limits else "hint", "unknown", sheet, [cell])
            elif cell.confidence < _LEGIBLE and cell.box.right - cell.box.left > 2 * cell.height:
                drawn = sheet.marks(*CHARTS, "handwriting", "stamp")
                if not any(holds(mark.box, cell.box, 10) for mark in drawn):
                    yield finding("hint", "unknown", sheet, [cell])

    def may_hide(self, sheet: Sheet) -> bool:
        """Whether a better reading of the page could find what this one did not."""
        if self.kind == "chart":
            return bool(sheet.marks("picture")) or (sheet.reading.by_ocr and bool(sheet.marks(*CHARTS)))
        if not sheet.reading.by_ocr:
            return False
        return any(
            (not cell.sure and not sheet.is_inked(cell)) or self.labels.likeness(cell.text) > 0.6
            for cell in sheet.cells
        )
