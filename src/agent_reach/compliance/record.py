"""A record's pages, each read once by the Checker and then kept."""

import asyncio
from base64 import b64encode
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from agent_reach import pages
from agent_reach.compliance.contract import PART, unpacked
from agent_reach.contracts.compliance import Check, PageCounts
from agent_reach.contracts.page import Reading
from agent_reach.errors import CallError, ComplianceError
from agent_reach.store.database import Database
from agent_reach.store.papers import PaperStore, ReadingStore
from agent_reach.threads import detached


class Records:
    def __init__(self, database: Database, at_once: int) -> None:
        self.papers, self.readings = PaperStore(database), ReadingStore(database, str(pages.VERSION))
        self._turns: WeakValueDictionary[tuple[str, bool, int], asyncio.Lock] = WeakValueDictionary()
        self._places = asyncio.Semaphore(at_once)

    async def read(self, reach: Any, check: Check, numbers: Sequence[int], *, precise: bool) -> list[str]:
        """Have those read that have not been. Gives the faults of a Checker that did not answer."""
        for start in range(0, len(numbers), PART):
            part = numbers[start : start + PART]
            if not (unread := set(part) - (await self.readings.get(check.record, part, precise=precise)).keys()):
                continue
            async with self.papers.copy(check.record) as path:
                turns = (self._read_one(reach, check.record, path, precise, number) for number in sorted(unread))
                ends = await asyncio.gather(*turns, return_exceptions=True)
            for end in ends:
                if isinstance(end, BaseException) and not isinstance(end, CallError):
                    raise end
            if faults := [str(end) for end in ends if end]:
                return faults
        return []

    async def known(self, check: Check, numbers: Sequence[int], precise: bool) -> list[Reading]:
        found = await self.readings.get(check.record, numbers[:PART], precise=precise)
        if unread := set(numbers) - found.keys():
            raise ComplianceError(f"page {min(unread)} has not been read")
        return [found[number] for number in numbers]

    async def counts(self, check: Check) -> PageCounts:
        numbers = range(1, check.pages.total + 1)
        by_ocr, blank, unreadable = 0, 0, []
        for start in range(0, len(numbers), PART):
            for reading in await self.known(check, numbers[start : start + PART], False):
                by_ocr, blank = by_ocr + reading.by_ocr, blank + (reading.state == "blank")
                unreadable += [reading.number] if reading.state in ("unreadable", "broken") else []
        return PageCounts(total=len(numbers), by_ocr=by_ocr, blank=blank, unreadable=unreadable)

    async def _read_one(self, reach: Any, digest: str, path: Path, precise: bool, number: int) -> None:
        from agent_reach.pages.pdf import page_alone

        async with self._turns.setdefault((digest, precise, number), asyncio.Lock()), self._places:
            if await self.readings.get(digest, [number], precise=precise):
                return
            try:
                pdf = b64encode(await detached(partial(page_alone, path, number))).decode()
            except ValueError as error:
                reading = Reading(number=number, state="broken", problem=str(error))
            else:
                output = await reach.call("read_page", {"pdf": pdf, "number": number, "precise": precise})
                (reading,) = unpacked(output["readings"])
            await self.readings.put(digest, reading.model_copy(update={"number": number, "precise": precise}))
