"""Moves a data folder's store, journal and uploads to PostgreSQL."""

import asyncio
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from agent_reach.contracts.result import Outcome
from agent_reach.errors import ConfigError, StoreError
from agent_reach.execution.engine import Engine
from agent_reach.execution.journal import Journal, Place
from agent_reach.execution.leg import workflow_id
from agent_reach.execution.owners import LockFiles
from agent_reach.store import uploads
from agent_reach.store.database import open_database
from agent_reach.store.moving import moving

if TYPE_CHECKING:
    from agent_reach.execution.workflows import Workflows

Legs = Mapping[str, list[Outcome]]


@dataclass(frozen=True)
class Moved:
    rows: dict[str, int]
    """For each table."""
    outcomes: int
    """Of steps, in runs that were cut off."""


def move(folder: Path, url: str) -> Moved:
    """All or nothing. Blocks, and needs a thread with no running loop."""
    if not (folder / "reach.db").is_file():
        raise ConfigError(f"There is no {folder / 'reach.db'}, so there is nothing to move. Just set `store_url`.")
    _check_unused(folder)
    asyncio.run(_bring_up_to_date(folder, url))
    legs: Legs = {}
    try:
        with moving(folder, url) as under_way:
            rows = under_way.copy()
            rows["uploads"] += _copy_uploads(folder, under_way.target)
            # The journal has its own connections. What it holds means nothing until the runs are committed.
            if legs := asyncio.run(_read(folder, [workflow_id(run) for run in under_way.cut_off()])):
                asyncio.run(_record(url, legs))
            _check_unused(folder)
    except ConfigError:
        # Only when it is certain that nothing was committed. Otherwise the next try replaces them.
        if legs:
            with suppress(StoreError):
                asyncio.run(_record(url, {leg: [] for leg in legs}))
        raise
    return Moved(rows, sum(map(len, legs.values())))


def _check_unused(folder: Path) -> None:
    owners = LockFiles(folder)
    try:
        if any(owners.is_held(one.stem) for one in (folder / "owners").glob("*.lock") if one.stem != owners.me):
            raise ConfigError(f"A process has {folder} open. Stop the server, and whatever else uses the project.")
    finally:
        asyncio.run(owners.close())


async def _bring_up_to_date(folder: Path, url: str) -> None:
    for where in (url, None):
        await (await open_database(folder, where)).close()


def _copy_uploads(folder: Path, target: Connection) -> int:
    """A file that the catalog does not list was removed, and nothing says any more who may read it."""
    if not ((folder / "uploads").is_dir() and (file := folder / "knowledge/documents.db").is_file()):
        return 0
    from agent_reach.knowledge.catalog import Catalog

    with closing(Catalog(file)) as catalog:
        listed = [(folder.parent / source.source_id, source) for source in catalog.sources(only_files=True)]
    uploaded = [(path, source) for path, source in listed if path.parent == folder / "uploads"]
    for path, source in uploaded:
        try:
            content = path.read_bytes()
        except OSError as error:
            remedy = f"Put it back, or run `reach sources --remove {source.source_id}`"
            raise ConfigError(f"The upload {path} cannot be read: {error.strerror}. {remedy}.") from None
        uploads.put(target, path.name, content, source.collection, source.roles)
    return len(uploaded)


@asynccontextmanager
async def _journal(location: Path | str) -> AsyncIterator["Workflows"]:
    engine = Engine(Place(location))
    try:
        async with engine.use() as workflows:
            yield workflows
    finally:
        await engine.close()


async def _read(folder: Path, legs: Collection[str]) -> Legs:
    if not legs or not (folder / "journal.db").is_file():
        return {}
    async with _journal(folder) as workflows:
        return {leg: outcomes for leg in legs if (outcomes := await workflows.recorded(leg))}


async def _record(url: str, legs: Legs) -> None:
    """So a server takes each run over just as if it had been cut off there."""
    async with _journal(url) as workflows:
        await workflows.delete(list(legs))
        for leg, outcomes in legs.items():
            if outcomes:
                await workflows.run(leg, partial(_again, outcomes))
            if len(await workflows.recorded(leg)) != len(outcomes):
                raise StoreError(f"The journal did not take the steps of {leg}. Nothing was moved.")


async def _again(outcomes: list[Outcome], journal: Journal) -> dict[int, Outcome]:
    async def given(outcome: Outcome) -> Outcome:
        return outcome

    for outcome in outcomes:
        await journal.start(outcome.step_id, partial(given, outcome))
        await journal.next_ended()
    return {}
