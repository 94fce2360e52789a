"""Brings a context that is held outside the SQL store up to date with its stored runs.

No transaction spans the two, so the run is the record of its turn: whoever next reads the context adds what it lacks.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection

from agent_reach.context.store import afresh, blank
from agent_reach.context.turns import after
from agent_reach.contracts.context import Context
from agent_reach.contracts.model import Model
from agent_reach.masking import Masker
from agent_reach.store import contexts as rows
from agent_reach.store.contexts import Save

_DISORDER = timedelta(seconds=60)
"""Saves commit out of the order of their times: by as much as a commit may take, and as clocks may differ."""
_RECENT = 20
_MOST_REPLAYED = 1000


class Tracked(Model):
    context: Context
    settled: datetime | None = None
    """It has every save up to this time."""
    seen: dict[str, int] = {}
    """The revision that it has of each run saved since, and of a few before."""
    is_held: bool = False
    """One of its runs is under way or in the inbox."""


def caught_up(
    connection: Connection,
    held: Tracked | None,
    key: rows.Key,
    at: datetime,
    own: str | None,
    lifetime: timedelta,
    masker: Masker,
) -> Tracked:
    """The run `own` is looked at however late its save was committed."""
    if held is None and (row := rows.get(connection, key)):  # from before the project had Redis
        held = Tracked(context=row, settled=row.updated_at)
    settled, seen = (held.settled, held.seen) if held else (None, {})
    saves = rows.saves(connection, key, settled, own, None if held else _MOST_REPLAYED)

    def is_first(save: Save) -> bool:
        return save.run_id not in seen and (save.revision == 1 or settled is None or save.created_at > settled)

    def is_missing(save: Save) -> bool:
        is_settled = settled is not None and save.updated_at <= settled and save.run_id != own
        return not is_settled and save.revision > seen.get(save.run_id, 0)

    missing = sorted(filter(is_missing, saves), key=lambda s: s.created_at if is_first(s) else s.updated_at)
    context = held.context if held else blank(key, missing[0].created_at if missing else at)
    if (start := _last_lapse(missing, saves, context.updated_at, lifetime)) is not None:
        context, missing = afresh(context, missing[start].created_at), missing[start:]
    runs = rows.runs(connection, [save.run_id for save in missing])
    revisions = {save.run_id: save.revision for save in saves}
    for save in missing:
        if run := runs.get(save.run_id):
            revisions[run.run_id] = run.revision
            run = run.model_copy(update={"revision": 1}) if is_first(save) else run
            context = after(context, run, max(context.updated_at, save.updated_at), masker)
    if saves:
        settled = max(filter(None, (settled, saves[-1].updated_at - _DISORDER)))
    older = [(run_id, revision) for run_id, revision in seen.items() if run_id not in revisions]
    seen = dict(older[-_RECENT:]) | revisions
    return Tracked(context=context, settled=settled, seen=seen, is_held=any(save.is_open for save in saves))


def _last_lapse(missing: Sequence[Save], saves: Sequence[Save], used_at: datetime, lifetime: timedelta) -> int | None:
    """The place of the last run that found the context idle for too long, with no other run open."""
    found = None
    for place, save in enumerate(missing):
        at = save.created_at
        if at - used_at > lifetime and not any(s.created_at < at and (s.is_open or s.updated_at >= at) for s in saves):
            found = place
        used_at = max(used_at, save.updated_at)
    return found
