"""The Checker: it reads a page, or judges one requirement. It keeps nothing, so it may run anywhere."""

import asyncio
from base64 import b64decode
from collections.abc import Sequence
from functools import partial
from typing import Any

from agent_reach.compliance.contract import BYTES, PART, as_payload, from_payload, packed, unpacked
from agent_reach.compliance.once import Once
from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.compliance import CheckRequest, CheckResult
from agent_reach.contracts.page import Reading
from agent_reach.contracts.skill import Skill
from agent_reach.threads import detached

AGENT_ID = "checker"
_SHARED: dict[str, Any] = {"effect": "read", "routed": False, "cache_s": 0}
_SKILLS = [
    Skill(
        name="read_page",
        description="Read one page of a record",
        input_schema={"pdf": BYTES, "number": "integer", "precise": "boolean"},
        output_schema={"readings": BYTES},
        durable=900,
        **_SHARED,
    ),
    Skill(
        name="check_clause",
        description="Check one requirement against a record",
        input_schema={"clause_id": "string", "check_id": "string", "requirement": "object"},
        shard_by="clause_id",
        durable=900,
        **_SHARED,
    ),
]


class Checker:
    def __init__(self) -> None:
        self._records: Once[list[Reading]] = Once(4)
        self._second_readings: Once[list[Reading]] = Once(2000)
        self._results: Once[CheckResult] = Once(2000)
        self._reading = asyncio.Lock()
        """OCR takes every core, and much memory."""

    @property
    def node(self) -> AgentNode:
        return AgentNode(agent_id=AGENT_ID, name="Checker", domain="compliance", skills=_SKILLS, handler=self.handle)

    async def handle(self, context: dict[str, Any], payload: dict[str, Any]) -> dict[str, Any]:
        if context["skill"] == "read_page":
            async with self._reading:
                return {"readings": packed([await detached(partial(_read, payload))])}
        request = from_payload(CheckRequest, payload)
        return as_payload(
            await self._results(request.model_dump_json(), partial(self._check, context["reach"], request))
        )

    async def _check(self, reach: Any, request: CheckRequest) -> CheckResult:
        fetch = partial(_fetch, reach, request.check_id)
        readings = list(await self._records(request.check_id, partial(fetch, range(1, request.pages + 1), False)))
        for number in request.precise:
            (readings[number - 1],) = await self._second_readings(
                (request.check_id, number), partial(fetch, [number], True)
            )
        return await detached(partial(_judge, request, readings))


async def _fetch(reach: Any, check_id: str, numbers: Sequence[int], precise: bool) -> list[Reading]:
    readings = []
    for start in range(0, len(numbers), PART):
        asked = {"check_id": check_id, "numbers": list(numbers[start : start + PART]), "precise": precise}
        readings += await detached(partial(unpacked, (await reach.call("record_pages", asked))["readings"]))
    return readings


def _read(payload: dict[str, Any]) -> Reading:
    from agent_reach.pages.reading import read_page

    return read_page(b64decode(payload["pdf"]), payload["number"], precise=payload["precise"])


def _judge(request: CheckRequest, readings: Sequence[Reading]) -> CheckResult:
    from agent_reach.compliance.judging import check

    return check(request.requirement, readings, request.language)


agent = Checker().node
