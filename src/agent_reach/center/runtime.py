"""The parts of a started center. Importing this module is what loads the store and the scheduler."""

import tempfile
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from agent_reach.center.desk import Desk
from agent_reach.center.planners import Planners
from agent_reach.center.teacher import Teacher
from agent_reach.contracts.settings import CenterSettings
from agent_reach.execution.runner import Runner
from agent_reach.store.cases import CaseStore
from agent_reach.store.database import Database
from agent_reach.store.runs import RunStore


@dataclass(frozen=True)
class Runtime:
    desk: Desk
    runner: Runner
    runs: RunStore
    teacher: Teacher

    @classmethod
    async def open(cls, settings: CenterSettings, data_dir: Path | None, cleanup: AsyncExitStack) -> Self:
        folder = data_dir or Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="reach-")))
        database = await Database.open(folder)
        cleanup.push_async_callback(database.close)
        runs, cases = RunStore(database), CaseStore(database)
        planners = Planners(settings, cases)
        cleanup.callback(planners.close)
        runner = Runner(runs, settings.approval, settings.limits)
        cleanup.push_async_callback(runner.close)
        return cls(Desk(settings, planners, runner), runner, runs, Teacher(settings, planners, cases))
