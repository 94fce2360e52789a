"""Judges one requirement by what was read from a record. When in doubt, a person decides."""

from collections.abc import Sequence
from dataclasses import replace

from agent_reach.compliance.judging.extracting import extract
from agent_reach.compliance.judging.findings import Finding, Weight
from agent_reach.compliance.judging.searching import Search
from agent_reach.compliance.judging.sheet import Sheet
from agent_reach.contracts.compliance import CheckResult, Requirement, Verdict
from agent_reach.contracts.model import Language
from agent_reach.contracts.page import Box, Reading
from agent_reach.language.words import words

__all__ = ["check"]

_MOST_TEXT, _MOST_VALUES = 500, 200


def check(requirement: Requirement, readings: Sequence[Reading], language: Language) -> CheckResult:
    """`readings` are all the record's pages."""
    return _Case(requirement, readings, language).result()


def _sheets(readings: Sequence[Reading]) -> list[Sheet]:
    sheets: dict[int, Sheet] = {}
    for reading in reversed(readings):
        if reading.state == "read":
            sheets[reading.number] = Sheet(reading, sheets.get(reading.number + 1))
    return list(reversed(sheets.values()))


class _Case:
    def __init__(self, requirement: Requirement, readings: Sequence[Reading], language: Language) -> None:
        self._requirement, self._readings, self._language = requirement, readings, language
        self._rule = requirement.rule
        self._search = Search(requirement)
        self._scope = [one for one in readings if self._rule.page in (None, one.number)]
        self._sheets = _sheets(self._scope)
        self._findings: list[Finding] = []

    def result(self) -> CheckResult:
        kind = self._requirement.kind
        checkable = kind in (None, "text", "field", "value") if self._rule.limits else kind not in (None, "manual")
        if self._rule.needs_review or not checkable:
            return self._verdict("review", "manual")
        if not self._scope and self._rule.page:
            return self._verdict("fail", "no_page", page=self._rule.page)
        self._findings = self._search.findings(self._sheets)
        if breaches := self._weighing("breach"):
            pages = self._to_reread({one.page for one in breaches})
            # One breach that was read as well as it can be settles it.
            settled = [one for one in breaches if one.page not in pages]
            return self._found("fail", (settled or breaches)[0], look_again=[] if settled else pages)
        evidence = self._weighing("evidence")
        if self._rule.limits or not evidence:
            self._findings += [one for sheet in self._sheets for one in self._search.unknowns(sheet)]
        if doubts := self._weighing("doubt"):
            return self._found("review", doubts[0])
        return self._with(evidence[0]) if evidence else self._without()

    def _weighing(self, weight: Weight) -> list[Finding]:
        return [one for one in self._findings if one.weight == weight]

    def _with(self, evidence: Finding) -> CheckResult:
        if gaps := self._weighing("gap"):
            return self._found("review", replace(gaps[0], reason="mixed"), other=evidence.page)
        if self._rule.limits and (lost := self._lost("unreadable_value")):
            return self._found("review", lost)
        return self._found("pass", evidence)

    def _without(self) -> CheckResult:
        if doubt := next(iter(self._weighing("hint")), None) or self._lost("unreadable"):
            return self._found("review", doubt)
        # A mention tells a person least.
        near = self._weighing("gap") or sorted(self._weighing("miss"), key=lambda one: one.reason == "mention")
        pages = self._to_reread({one.page for one in near})
        pages = sorted(
            {*pages, *(s.number for s in self._sheets if not s.reading.precise and self._search.may_hide(s))}
        )
        if self._rule.page and not self._weighing("gap"):
            elsewhere = self._search.findings(_sheets([one for one in self._readings if one.number != self._rule.page]))
            near = [replace(one, reason="other_page") for one in elsewhere if one.weight == "evidence"] or near
        if near:
            return self._found("fail", near[0], look_again=pages)
        result = self._verdict("fail", "absent_there" if self._rule.page else "absent", page=self._rule.page)
        return result.model_copy(update={"evidence_page": self._rule.page, "look_again": pages})

    def _to_reread(self, pages: set[int]) -> list[int]:
        """A text layer reads the same twice, but ink and drawings are found in the page's picture."""
        drawn = self._search.kind in ("signature", "stamp")
        return [one.number for one in self._scope if one.number in pages and not one.precise and (one.by_ocr or drawn)]

    def _lost(self, reason: str) -> Finding | None:
        for one in self._scope:
            if one.state in ("unreadable", "broken"):
                return Finding("hint", reason, one.number, Box(left=0, top=0, right=one.width, bottom=one.height))
        return None

    def _verdict(self, status: Verdict, reason: str, **details: object) -> CheckResult:
        requirement = self._requirement
        limits = ", ".join(one.shown for one in self._rule.limits)
        sentence = words(self._language, "judging")["reasons"][reason].format(
            element=requirement.required_element, limits=limits, wanted=self._rule.page, **details
        )
        return CheckResult(
            clause_id=requirement.clause_id,
            required_element=requirement.required_element,
            status=status,
            reason=sentence,
        )

    def _found(self, status: Verdict, found: Finding, look_again: Sequence[int] = (), other: int = 0) -> CheckResult:
        form = self._requirement.form or ("number" if self._rule.limits else None)
        measured = [one for one in self._findings if self._rule.limits and one.weight in ("evidence", "breach")]
        values = [value for one in [found, *measured[:_MOST_VALUES]] for value in extract(one.text, one.value, form)]
        return self._verdict(status, found.reason, page=found.page, value=found.value[:80], other=other).model_copy(
            update={
                "evidence_page": found.page,
                "region": found.region if found.region.right > found.region.left else None,
                "text": found.text[:_MOST_TEXT],
                "values": list({(one.kind, one.value or one.text, one.unit): one for one in values}.values()),
                "look_again": list(look_again),
            }
        )
