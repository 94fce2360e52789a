"""What the Reviewer and the Checker say to each other. proto/ has the same messages."""

import re
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt

from agent_reach.contracts.model import Declared, Language, Model
from agent_reach.contracts.page import Box

Kind = Literal["text", "field", "table", "signature", "stamp", "chart", "value", "manual"]
Form = Literal["batch_number", "date", "temperature", "duration", "number"]
Verdict = Literal["pass", "fail", "review", "error"]

_RULE = re.compile(r"(?P<verb>must_exist|needs_review|must_be (?P<limits>.+?))(?:[_ ]in_page_(?P<page>[1-9]\d{0,5}))?")
_LIMIT = re.compile(r"\s*(>=|<=|>|<|=)\s*(-?\d+(?:\.\d+)?)\s*([^\s\d<>=][^<>=]*?)?\s*")


class ComplianceSettings(Declared):
    checkers: Literal["local", "broker"] = "local"
    """`broker` leaves the Checker to replicas behind `server.broker`."""
    rules: list[str] = []
    """Files of preset rules, which come before ours."""
    font: str | None = None
    """A font file for reports."""
    max_pages: PositiveInt = 1000
    max_bytes: PositiveInt = 500_000_000


class Limit(Model):
    operator: Literal[">=", "<=", ">", "<", "="]
    number: float
    unit: str = ""

    @property
    def shown(self) -> str:
        sign = {">=": "≥", "<=": "≤"}.get(self.operator, self.operator)
        return f"{sign} {self.number:.15g} {self.unit}".strip()


class Rule(Model):
    """A `validation_rule`, read."""

    needs_review: bool = False
    limits: list[Limit] = []
    page: int | None = None

    @classmethod
    def read(cls, text: str) -> Self:
        found = _RULE.fullmatch(text.strip())
        limits = list(map(_LIMIT.fullmatch, found["limits"].split(" and "))) if found and found["limits"] else []
        if not found or not all(limits):
            raise ValueError(
                f"{text!r} is no rule; write `must_exist`, `must_exist_in_page_3`, `needs_review`, "
                "or limits as in `must_be >= 121 ℃ and <= 124 ℃`"
            )
        return cls.model_validate(
            {
                "needs_review": found["verb"] == "needs_review",
                "limits": [{"operator": one[1], "number": one[2], "unit": one[3] or ""} for one in limits if one],
                "page": found["page"],
            }
        )


def _as_rule(text: str) -> str:
    Rule.read(text)
    return text.strip()


RuleText = Annotated[str, AfterValidator(_as_rule)]


class Requirement(Declared):
    """A clause may give several."""

    clause_id: str = Field(min_length=1, max_length=100)
    required_element: str = Field(min_length=1, max_length=500)
    validation_rule: RuleText = "must_exist"
    kind: Kind | None = None
    labels: list[str] = []
    """The words by which a record may name the element: a field's label, a chart's quantity, a signer's role.

    The Reviewer fills in this and `kind` where they are left out.
    """
    form: Form | None = None
    """What a field's value must be."""
    clause_text: str = ""

    @property
    def rule(self) -> Rule:
        return Rule.read(self.validation_rule)


class Regulation(Model):
    name: str
    digest: str
    """The SHA-256 of its file."""
    language: Language
    requirements: list[Requirement]
    version: int = 0
    """From 1 among those of its name, once it is kept."""
    read_by: Literal["presets", "model", "person"] = "presets"


class Extracted(Model):
    kind: Form
    text: str
    value: str
    """A date as ISO 8601; a number in plain digits."""
    unit: str = ""


class CheckRequest(Model):
    check_id: str
    record: str
    """The SHA-256 of the PDF."""
    pages: int
    clause_id: str
    requirement: Requirement
    language: Language
    precise: list[int] = []
    """The pages whose second reading is to be used."""


class CheckResult(Model):
    clause_id: str
    required_element: str
    status: Verdict
    reason: str = ""
    """In the regulation's language."""
    evidence_page: int | None = None
    region: Box | None = None
    text: str = ""
    """What was read there."""
    values: list[Extracted] = []
    error_message: str = ""
    look_again: list[int] = []
    """The pages of a `fail` that must be read more precisely before it stands."""
    decided_by: str | None = None
    decided_at: datetime | None = None
    comment: str = ""
    """These three are of the person who settled a review."""


class PageCounts(Model):
    total: int
    by_ocr: int = 0
    blank: int = 0
    unreadable: list[int] = []
    """With the broken ones."""


class Check(Model):
    """One record against one regulation. `results` are in the order of its requirements."""

    check_id: str
    created_at: datetime
    user_id: str | None = None
    record_name: str
    record: str
    regulation: Regulation
    pages: PageCounts
    results: list[CheckResult] = []
    run_id: str | None = None
    review_run_id: str | None = None
    """The inbox item, if anything was left to a person."""

    @property
    def is_complete(self) -> bool:
        return len(self.results) == len(self.regulation.requirements)

    @property
    def unsettled(self) -> list[int]:
        """The numbers, from 1, of the results that need a person."""
        return [number for number, result in enumerate(self.results, 1) if result.status in ("review", "error")]

    @property
    def verdict(self) -> Literal["pass", "fail", "review"]:
        """An error, or a check that has not ended, needs a person."""
        seen = {result.status for result in self.results}
        return "fail" if "fail" in seen else "pass" if seen == {"pass"} and self.is_complete else "review"
