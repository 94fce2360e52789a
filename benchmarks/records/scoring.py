"""Runs records through the product, with no model, and compares its verdicts with the truth.

A clause is the unit. A review is right only on an unreadable record. An error, or no result, is always wrong.
"Right, of those decided" leaves out reviews, which have their own limit; "right, of all" counts them as wrong.
"""

import asyncio
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from agent_reach.center.api import ReachCenter
from agent_reach.contracts.user import User
from agent_reach.errors import ComplianceError
from benchmarks.figure import Figure, share
from benchmarks.records.generator import Truth


@dataclass(frozen=True)
class Outcome:
    record: str
    clause: str
    truth: Truth
    status: str
    pages: tuple = ()
    reason: str = ""

    @property
    def is_right(self):
        return self.status == self.truth.status

    @property
    def has_right_page(self):
        return bool(self.pages) and set(self.pages) <= set(self.truth.pages)

    @property
    def is_miss(self):
        return not self.is_right or (bool(self.truth.pages) and not self.has_right_page)


def compared(record, results):
    """A clause with several requirements fails if one fails, and passes if all pass."""
    for clause, truth in record.truth.items():
        own = [result for result in results if result.clause_id == clause]
        seen = {result.status for result in own}
        status = next((status for status in ("error", "fail", "review", "pass") if status in seen), "error")
        own = [result for result in own if (result.status == "pass") == (status == "pass")]
        pages = tuple(result.evidence_page for result in own if result.evidence_page)
        reason = "; ".join(f"{one.required_element}: {one.error_message or one.reason}" for one in own)
        yield Outcome(record.name, clause, truth, status, pages, reason)


def write(record, folder):
    """Returns the paths of the record and its regulation. The truth is beside them."""
    folder.mkdir(parents=True, exist_ok=True)
    pdf, regulation = folder / f"{record.name}.pdf", folder / f"{record.name}.txt"
    pdf.write_bytes(record.pdf)
    regulation.write_text(record.regulation, encoding="utf-8")
    truth = {"faults": record.faults, "clauses": {clause: asdict(one) for clause, one in record.truth.items()}}
    pdf.with_suffix(".json").write_text(json.dumps(truth, ensure_ascii=False, indent=1), encoding="utf-8")
    return pdf, regulation


def outcomes(records, data_dir=None):
    """A kept `data_dir` keeps the readings of pages. Verdicts are always worked out anew, for a new user."""
    with TemporaryDirectory() as scratch:
        return asyncio.run(_check(records, Path(scratch), data_dir or Path(scratch, "data")))


async def _check(records, folder, data_dir):
    from agent_reach.checks import Checks

    user, found, regulations = User(id=f"scoring-{uuid4().hex}"), [], {}
    async with ReachCenter(data_dir=data_dir, recover=False) as center, Checks.on(center) as checks:
        for record in records:
            pdf, rules = write(record, folder)
            if record.regulation not in regulations:
                regulations[record.regulation] = await checks.regulation(rules, user)
            try:
                check = await checks.finished(await checks.submit(pdf, regulations[record.regulation], user))
            except ComplianceError as error:
                found += [replace(one, reason=str(error)) for one in compared(record, [])]
            else:
                found += compared(record, check.results)
    return found


def figures(name, found):
    if all(one.truth.status == "review" for one in found):
        records = {one.record for one in found}
        reviewed = records - {one.record for one in found if not one.is_right}
        yield Figure(f"{name}: records with every clause sent to review", len(reviewed), least=len(records))
        return
    failing = [one for one in found if one.truth.status == "fail"]
    decided = [one for one in found if one.status != "review"]
    located = [one for one in found if one.is_right and one.truth.pages]
    detail = f"of {len(failing)} clauses that should fail, in {len({one.record for one in found})} records"
    yield Figure(f"{name}: false passes", sum(one.status == "pass" for one in failing), most=0, detail=detail)
    yield Figure("  errors", sum(one.status == "error" for one in found), most=0)
    yield share("  right, of those decided, %", [one.is_right for one in decided], least=95)
    yield share("  right, of all, a review being wrong, %", [one.is_right for one in found])
    yield share("  sent to review, %", [one.status == "review" for one in found], most=15)
    yield share("  right evidence page, of right verdicts, %", [one.has_right_page for one in located], least=100)
