"""The Reviewer: it reads a regulation into requirements, puts each to the Checker, and keeps what comes back."""

import asyncio
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from agent_reach.compliance.contract import BYTES, as_payload, from_payload, packed
from agent_reach.compliance.once import Once
from agent_reach.compliance.record import Records
from agent_reach.compliance.reviews import Reviews, tally
from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.compliance import Check, CheckRequest, CheckResult, Requirement
from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.skill import Skill
from agent_reach.errors import CallError, ComplianceError, StoreError
from agent_reach.language.words import words
from agent_reach.store.checks import CheckStore
from agent_reach.store.regulations import RegulationStore

AGENT_ID = "reviewer"
_LONG_S = 12 * 3600
"""A step may wait behind other checks for the Checker, and then have every page read again."""
_RANGE = {"check_id": "string", "first": "integer", "last": "integer", "after": "array"}


def _skill(name: str, description: str, given: dict[str, Any], **more: Any) -> Skill:
    return Skill(name=name, description=description, input_schema=given, effect="read", routed=False, cache_s=0, **more)


_SKILLS = [
    _skill(
        "review_regulation",
        "Read a regulation into requirements",
        {"digest": "string", "name": "string"},
        durable=1800,
    ),
    _skill("read_record", "Have a part of a record read", _RANGE, durable=_LONG_S),
    _skill("check_clauses", "Have requirements checked", _RANGE | {"clauses": "string"}, durable=_LONG_S),
    _skill("conclude_check", "Sum up a check", {"check_id": "string", "after": "array"}, durable=600),
    _skill(
        "record_pages",
        "Give what has been read from a record's pages",
        {"check_id": "string", "numbers": "array", "precise": "boolean"},
        output_schema={"readings": BYTES},
        durable=600,
    ),
]


class Reviewer:
    """Its skills change nothing outside the store, and each may be repeated, so they count as reads."""

    def __init__(
        self,
        checks: CheckStore,
        records: Records,
        regulations: RegulationStore,
        reviews: Reviews,
        rule_files: Sequence[Path],
    ) -> None:
        self._checks, self._records, self._regulations, self._reviews = checks, records, regulations, reviews
        self._rule_files = rule_files
        self._judging = asyncio.Semaphore(8)
        self._under_way: Once[Check] = Once(8)
        """For their records and requirements, which an id stands for. Their results are not kept up to date."""

    @property
    def node(self) -> AgentNode:
        return AgentNode(agent_id=AGENT_ID, name="Reviewer", domain="compliance", skills=_SKILLS, handler=self.handle)

    async def handle(self, context: dict[str, Any], payload: dict[str, Any]) -> dict[str, Any] | Reply:
        try:
            return await self._handle(context["skill"], context["reach"], payload)
        except ComplianceError as error:
            return Reply.decline(str(error))
        except StoreError as error:
            return Reply.unavailable(str(error))

    async def _handle(self, skill: str, reach: Any, payload: dict[str, Any]) -> dict[str, Any]:
        if skill == "review_regulation":
            return await self._review(reach, payload["digest"], payload["name"])
        if skill == "conclude_check":
            return await self._conclude(await self._checks.get(payload["check_id"]))
        check = await self._under_way(payload["check_id"], partial(self._checks.get, payload["check_id"]))
        if skill == "record_pages":
            return {"readings": packed(await self._records.known(check, payload["numbers"], payload["precise"]))}
        numbers = range(payload["first"], payload["last"] + 1)
        if skill == "read_record":
            if faults := await self._records.read(reach, check, numbers, precise=False):
                raise ComplianceError(faults[0])
            return {"last": numbers[-1]}
        return {"results": [await self._verdict(reach, check, number - 1) for number in numbers], "last": numbers[-1]}

    async def _review(self, reach: Any, digest: str, name: str) -> dict[str, Any]:
        from agent_reach.compliance.regulations import read_regulation

        async with self._records.papers.copy(digest, name) as path:
            read = await read_regulation(path, reach.model if reach.model.available else None, self._rule_files)
        kept = await self._regulations.keep(read)
        return {"name": kept.name, "version": kept.version, "requirements": len(kept.requirements)}

    async def _verdict(self, reach: Any, check: Check, position: int) -> dict[str, Any]:
        requirement = check.regulation.requirements[position]
        async with self._judging:
            result = await self._looked_at_twice(reach, check, requirement)
        await self._checks.judge(check.check_id, position, result)
        return result.model_dump(include={"clause_id", "required_element", "status", "evidence_page"})

    async def _looked_at_twice(self, reach: Any, check: Check, requirement: Requirement) -> CheckResult:
        language, names = check.regulation.language, requirement.model_dump(include={"clause_id", "required_element"})
        about = {"check_id": check.check_id, "record": check.record, "pages": check.pages.total, "language": language}
        precise: list[int] = []
        while True:
            request = CheckRequest(**about, clause_id=requirement.clause_id, requirement=requirement, precise=precise)
            try:
                result = from_payload(CheckResult, await reach.call("check_clause", as_payload(request)))
            except (CallError, ValueError) as error:
                faults = [str(error)]
                break
            again = sorted({n for n in result.look_again if 1 <= n <= check.pages.total} - set(precise))
            if result.status != "fail" or not again:
                return result.model_copy(update={"look_again": [], **names})
            if faults := await self._records.read(reach, check, again, precise=True):
                break
            precise = [*precise, *again]
        reason = words(language, "checks")["not_checked"]
        return CheckResult(**names, status="error", reason=reason, error_message=faults[0])

    async def _conclude(self, check: Check) -> dict[str, Any]:
        await self._checks.note_pages(check, await self._records.counts(check))
        await self._reviews.open(check)
        return {"check_id": check.check_id, "verdict": check.verdict, "answer": tally(check)}
