"""Takes regulations and records in, and gives checks and reports out."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from io import BytesIO
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any, Self

from agent_reach import extras, pages
from agent_reach.center.api import ReachCenter
from agent_reach.center.intake import encodable
from agent_reach.checks.plans import plan_of, step
from agent_reach.compliance import checker
from agent_reach.compliance.record import Records
from agent_reach.compliance.reviewer import Reviewer
from agent_reach.compliance.reviews import Reviews
from agent_reach.contracts.compliance import Check, ComplianceSettings, PageCounts, Regulation
from agent_reach.contracts.result import Result, Status
from agent_reach.contracts.user import User
from agent_reach.contracts.values import digest
from agent_reach.errors import ComplianceError, NoSuchRunError, StoreError
from agent_reach.store.checks import CheckStore
from agent_reach.store.regulations import RegulationStore
from agent_reach.threads import detached

Progress = Callable[[int, int], None]
"""Is told how many readings of pages have been made, and how many requirements judged."""

_PAGES_AT_ONCE = {"local": 2, "broker": 8}
_REGULATION_BYTES = 50_000_000
_CHECKER_WAIT_S = 10
_GLANCE_S = 0.25
_PICTURE_DPI = 150


class Checks:
    """`async with Checks.on(center) as checks`. Bad input raises `ComplianceError`."""

    def __init__(self, center: ReachCenter, settings: ComplianceSettings) -> None:
        database, runs = center.runtime.database, center.runtime.runs
        self._center, self._settings = center, settings
        self.store, self.regulations = CheckStore(database), RegulationStore(database)
        self._records = Records(database, _PAGES_AT_ONCE[settings.checkers])
        self._reviews = Reviews(runs, self.store, center.settings.self_approval)

    @classmethod
    @asynccontextmanager
    async def on(cls, center: ReachCenter, settings: ComplianceSettings | None = None) -> AsyncIterator[Self]:
        """Registers the Reviewer with a started center, and the Checker too unless it is behind the broker."""
        extras.require("compliance", "Compliance checks")
        settings = settings or center.settings.compliance or ComplianceSettings()
        checks, rule_files = cls(center, settings), list(map(Path, settings.rules))
        nodes = [Reviewer(checks.store, checks._records, checks.regulations, checks._reviews, rule_files).node]
        nodes += [checker.Checker().node] if settings.checkers == "local" else []
        if taken := {node.agent_id for node in nodes} & {agent.agent_id for agent in center.agents}:
            raise ComplianceError(f"compliance needs the agent id {min(taken)!r}; rename the project's own")
        async with AsyncExitStack() as stack:
            for node in nodes:
                await center.register(node)
                stack.push_async_callback(center.unregister, node.agent_id)
            yield checks

    async def regulation(self, file: str | PathLike[str], user: User | None = None) -> Regulation:
        """Read a regulation, or exported requirements, and keep it as a version of its name."""
        path = Path(file)
        await detached(partial(_check_size, path, _REGULATION_BYTES))
        given = {"digest": await self._records.papers.keep(path), "name": encodable(path.name)}
        plan = {"goal": given["name"], "steps": [step(1, "review_regulation", **given)]}
        result = await self._center.run(plan, user=user)
        if result.status is not Status.DONE:
            raise ComplianceError(_why(result))
        return await self.regulations.get(result.outputs[1]["name"], result.outputs[1]["version"])

    async def submit(self, file: str | PathLike[str], regulation: Regulation, user: User | None = None) -> Check:
        """Returns once its run is stored. The same request again gives the same check, unless that met an error."""
        from agent_reach.pages.pdf import count_pages

        path, settings = Path(file), self._settings
        await detached(partial(_check_size, path, settings.max_bytes))
        total = await detached(partial(count_pages, path, settings.max_pages))
        if not regulation.requirements:
            raise ComplianceError(f"{regulation.name}: it has no requirements")
        await self._await_checker()
        about: dict[str, Any] = {
            "user_id": user and user.id,
            "record_name": encodable(path.name),
            "record": await self._records.papers.keep(path),
            "regulation": regulation,
        }
        request = digest(about, version("agent-reach-runtime"), pages.VERSION)
        for attempt in count():
            fresh = {"check_id": digest(request, attempt)[:32], "created_at": datetime.now(UTC)}
            check = await self.store.open(Check(**about, **fresh, pages=PageCounts(total=total)))
            plan = plan_of(check, self._center.settings.limits.max_plan_steps)
            result = await self._center.run(plan, user=user, idempotency_key=check.check_id, background="here")
            if not result.recorded:
                raise StoreError(result.final_answer)
            if not result.context_id and not check.is_complete:  # its run was erased, and only the key is left
                await self.store.discard(check.check_id)
                continue
            is_sound = all(one.status != "error" for one in check.results)
            if check.run_id is None or result.status is Status.RUNNING or (result.status is Status.DONE and is_sound):
                break
        await self.store.note_run(check.check_id, result.run_id)
        return check.model_copy(update={"run_id": result.run_id})

    async def finished(self, check: Check, progress: Progress | None = None) -> Check:
        """Waits for it, and takes it over if its process has died."""
        assert check.run_id is not None
        ending = asyncio.ensure_future(self._center.result(check.run_id))
        try:
            while progress and not (await asyncio.wait([ending], timeout=_GLANCE_S))[0]:
                with suppress(StoreError):
                    judged = await self.store.judged(check.check_id)
                    progress(await self._records.readings.count(check.record), len(judged))
            result = await ending
        finally:
            ending.cancel()
        if result.status is not Status.DONE:
            raise ComplianceError(f"{check.record_name}: the check did not end: {_why(result)}")
        return await self.store.get(check.check_id)

    async def settle(self, any_id: str, number: int, by: User, *, passed: bool, comment: str = "") -> Check:
        """Decide a review: the check's result of that `number`, from 1."""
        return await self._reviews.settle(any_id, number, by, passed=passed, comment=encodable(comment))

    async def picture(self, check: Check, number: int) -> bytes:
        """The upright page, as a PNG of 150 dots an inch."""
        if not 1 <= number <= check.pages.total:
            raise NoSuchRunError(f"{check.record_name} has {check.pages.total} page(s).")
        async with self._pictures(check, {number}) as picture:
            content = BytesIO()
            try:
                await detached(lambda: picture(number).save(content, "PNG", compress_level=3))
            except ValueError as error:
                raise NoSuchRunError(f"Page {number} cannot be shown: {error}") from None
        return content.getvalue()

    async def report(self, check: Check) -> bytes:
        from agent_reach.compliance.report import write_report

        if not check.is_complete:
            raise ComplianceError(f"{check.record_name}: its check has not ended")
        async with self._pictures(check, {one.evidence_page for one in check.results if one.evidence_page}) as picture:
            return await detached(partial(write_report, check, picture, self._settings.font))

    @asynccontextmanager
    async def _pictures(self, check: Check, numbers: set[int]) -> AsyncIterator[Callable[[int], Any]]:
        from agent_reach.pages.pdf import picture

        readings = await self._records.readings.get(check.record, numbers, precise=False)
        async with self._records.papers.copy(check.record) as path:
            yield lambda number: picture(
                path, number, readings[number].angle if number in readings else 0, _PICTURE_DPI
            )

    async def _await_checker(self) -> None:
        for _ in range(int(_CHECKER_WAIT_S / _GLANCE_S)):
            if any(agent.agent_id == checker.AGENT_ID for agent in self._center.agents):
                return
            await asyncio.sleep(_GLANCE_S)
        raise ComplianceError(f"no Checker is connected; start `reach node {checker.__name__}:agent --url amqp://…`")


def _check_size(path: Path, most_bytes: int) -> None:
    try:
        with path.open("rb") as file:
            size = file.seek(0, 2)
    except OSError as error:
        raise ComplianceError(f"{path}: it cannot be read ({error.strerror})") from None
    if size > most_bytes:
        raise ComplianceError(f"{path.name}: it is larger than {most_bytes // 1_000_000} MB; split it")


def _why(result: Result) -> str:
    faults = (outcome.message for outcome in result.outcomes if outcome.status not in ("ok", "skipped"))
    return next(faults, result.final_answer)
