"""Notices what other processes, and time, have done to the stored runs."""

import asyncio
import logging
from datetime import UTC, datetime
from itertools import count

from agent_reach.errors import ReachError
from agent_reach.execution.decisions import Decisions
from agent_reach.execution.owners import Owners
from agent_reach.execution.runner import Runner

_POLL_S = 0.2
_POLLS_PER_EXPIRY_CHECK = 25
_log = logging.getLogger("agent_reach")


async def watch(runner: Runner, decisions: Decisions, owners: Owners) -> None:
    """One indexed query a round, however many runs are waiting. Without `recovers`, only our own runs are served."""
    runs, recovers = runner.services.runs, runner.services.recovers
    for round_ in count():
        try:
            for run_id, owner, cancelling in await runs.under_way(besides=owners.others):
                if cancelling:
                    runner.interrupt(run_id)
                is_wanted = owner == owners.me or (recovers and not runner.is_draining)
                if is_wanted and await runner.may_adopt(run_id, owner):
                    await runner.adopt(await runs.get(run_id))
            if recovers and round_ % _POLLS_PER_EXPIRY_CHECK == 0:
                await decisions.expire(datetime.now(UTC))
        except ReachError as error:
            _log.debug("The stored runs could not be read this time: %s", error)
        await asyncio.sleep(_POLL_S)
