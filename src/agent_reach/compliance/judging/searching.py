"""Everything that the readable pages say about one requirement."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from agent_reach.compliance.judging.amounts import dimension, unit_named
from agent_reach.compliance.judging.charts import judge_chart
from agent_reach.compliance.judging.entries import Place, places
from agent_reach.compliance.judging.fields import form_named, judge_field
from agent_reach.compliance.judging.findings import Finding, finding
from agent_reach.compliance.judging.imprints import imprints
from agent_reach.compliance.judging.kindred import kindred_entries, loose_values
from agent_reach.compliance.judging.limits import judge_value
from agent_reach.compliance.judging.narration import told
from agent_reach.compliance.judging.sheet import CHARTS, Sheet
from agent_reach.compliance.judging.shorthand import Shorthand
from agent_reach.compliance.judging.signing import dated, judge_signing, kindred_signatures
from agent_reach.compliance.judging.statements import judge_text
from agent_reach.compliance.judging.tables import judge_table
from agent_reach.compliance.judging.wording import Labels, folded, has_content, respellings, says, without
from agent_reach.contracts.compliance import Requirement
from agent_reach.pages.boxes import holds

_LEGIBLE = 0.6
"""Under this confidence, what OCR read says nothing of what is written."""


class Search:
    def __init__(self, requirement: Requirement) -> None:
        self.requirement = requirement
        self.limits = requirement.rule.limits
        self.kind = "value" if self.limits else "field" if requirement.kind == "value" else requirement.kind
        names = [folded(one) for one in requirement.labels if has_content(one)]
        if not names and self.kind not in ("signature", "stamp", "table"):
            names = [folded(requirement.required_element)]
        self._context = " ".join([*names, folded(requirement.required_element), folded(requirement.clause_text)])
        if self.kind in ("signature", "stamp"):
            names = [without(name, "signature", "stamp") for name in names]
        elif self.kind in ("chart", "table"):
            names = [without(name, self.kind) for name in names]
        elif self.kind in ("field", "value"):
            names = [one for name in names for one in respellings(name)]
        self.labels = Labels(names)
        self._field_form = requirement.form or ("number" if requirement.kind == "value" else form_named(self.labels))

    def findings(self, sheets: Sequence[Sheet]) -> list[Finding]:
        if self.kind not in ("field", "value"):
            findings = [found for sheet in sheets for found in self._on(sheet)]
            if self.kind == "signature" and all(one.reason == "mention" for one in findings):
                findings += [found for sheet in sheets for found in kindred_signatures(sheet, self.labels)]
            return findings
        named = [place for sheet in sheets for place in places(sheet, self.labels, self._context)]
        findings = [found for place in named for found in self._at(place)]
        is_answered = any(one.weight in ("evidence", "breach", "gap") for one in findings)
        if is_answered:
            # What is entered under the label itself is not outweighed by an entry that only resembles it.
            findings = [one for one in findings if (one.weight, one.reason) != ("hint", "qualified")]
        if self.limits or not is_answered:
            shorthand = Shorthand(self.labels)
            for place in (place for sheet in sheets for place in shorthand.places(sheet, self._context)):
                findings += self._by_shorthand(place, is_answered=is_answered)
        if not is_answered:
            told_of = (place for sheet in sheets for place in told(sheet, self.labels, self._form))
            findings += [found for place in told_of for found in self._at(place) if found.weight != "miss"]
        if not any(one.weight in ("evidence", "breach") for one in findings):
            findings += [found for place in named for found in loose_values(place, self._form)]
            if not is_answered and not any(place.fit == "exact" for place in named):
                findings += [found for sheet in sheets for found in self._kindred(sheet)]
        return findings

    @property
    def _form(self) -> str | None:
        measured = dimension(unit_named(self.limits[0].unit)) if self.limits else None
        return measured or self.requirement.form or ("number" if self.limits else None)

    def _kindred(self, sheet: Sheet) -> Iterator[Finding]:
        for place in kindred_entries(sheet, self._form, self._context):
            for found in loose_values(place, self._form) if place.fit == "prose" else self._at(place):
                if found.reason in ("within", "outside", "filled", "qualified", "handwritten"):
                    yield replace(found, weight="hint", reason="qualified")

    def _at(self, place: Place) -> Iterator[Finding]:
        return judge_value(place, self.limits) if self.limits else judge_field(place, self._field_form)

    def _by_shorthand(self, place: Place, *, is_answered: bool) -> list[Finding]:
        if is_answered and place.fit != "exact":
            return []
        found = [one for one in self._at(place) if one.reason in ("within", "outside", "filled", "qualified")]
        is_log = len(found) > 1
        if not is_answered and not is_log:
            return found
        within = [number for number, one in enumerate(found) if one.weight == "evidence"]
        if is_answered and within:
            # A log also holds the heating before the phase that is limited, and the cooling after it.
            found = found[within[0] : within[-1]]
        doubts = [replace(one, weight="doubt", reason="qualified") for one in found if one.weight == "breach"]
        return doubts if is_answered else doubts or found

    def _on(self, sheet: Sheet) -> Iterator[Finding]:
        if self.kind == "text":
            return judge_text(sheet, self.labels)
        if self.kind == "table":
            return judge_table(sheet, self.labels)
        if self.kind == "chart":
            return judge_chart(sheet, self.labels, self._context)
        if self.kind == "stamp":
            return chain(judge_signing(sheet, self.labels, self._context, "stamp"), imprints(sheet, self.labels))
        return self._signatures(sheet)

    def _signatures(self, sheet: Sheet) -> Iterator[Finding]:
        or_stamp = says("or_stamp", folded(self.requirement.required_element))
        for found in judge_signing(sheet, self.labels, self._context, "signature", or_stamp=or_stamp):
            yield dated(sheet, found) if found.weight == "evidence" and self.requirement.form == "date" else found

    def unknowns(self, sheet: Sheet) -> Iterator[Finding]:
        """Text that OCR may have made of a label, or in which anything could be hidden."""
        if self.kind == "chart" or (self.kind == "table" and not sheet.marks("table")):
            return
        if self.kind in ("signature", "stamp") and not sheet.marks("handwriting", "stamp", "picture"):
            return
        for cell in sheet.cells:
            if (cell.sure and not sheet.has_ocr) or self.labels.search(cell.text):
                continue
            if cell.sure:
                if self.labels.likeness(cell.text, shortest=7) >= 0.85:
                    yield finding("hint", "unknown", sheet, [cell])
            elif sheet.is_in_chart(cell):
                continue
            elif (likeness := self.labels.likeness(cell.text)) >= 0.5:
                yield finding("doubt" if self.limits and likeness > 0.7 else "hint", "unknown", sheet, [cell])
            elif cell.confidence < _LEGIBLE and cell.box.right - cell.box.left > 2 * cell.height:
                drawn = sheet.marks(*CHARTS, "handwriting", "stamp")
                if not any(holds(mark.box, cell.box, 10) for mark in drawn):
                    yield finding("hint", "unknown", sheet, [cell])

    def may_hide(self, sheet: Sheet) -> bool:
        """Whether a better reading of the page could find what this one did not."""
        if self.kind == "chart":
            return bool(sheet.marks("picture")) or (sheet.has_ocr and bool(sheet.marks(*CHARTS)))
        if not sheet.has_ocr:
            return False
        return any(
            (not cell.sure and not sheet.is_inked(cell)) or self.labels.likeness(cell.text, shortest=4) > 0.6
            for cell in sheet.cells
        )
