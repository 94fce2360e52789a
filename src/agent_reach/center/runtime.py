"""The parts of a started center. Importing this module is what loads the store and the scheduler."""

import tempfile
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from agent_reach.center.desk import Desk
from agent_reach.center.options import Options
from agent_reach.center.planners import Planners
from agent_reach.execution.runner import Runner
from agent_reach.store.database import Database
from agent_reach.store.runs import RunStore


@dataclass(frozen=True)
class Runtime:
    desk: Desk
    runner: Runner
    runs: RunStore

    @classmethod
    async def open(cls, options: Options, cleanup: AsyncExitStack) -> Self:
        folder = options.data_dir or Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="reach-")))
        database = await Database.open(folder)
        cleanup.push_async_callback(database.close)
        runs, planners = RunStore(database), Planners(options)
        cleanup.callback(planners.close)
        runner = Runner(runs, options.approval, options.limits)
        cleanup.push_async_callback(runner.close)
        return cls(Desk(options, planners, runner), runner, runs)
