"""A task is a chain of runs, since the answer to a question is a run of its own. It has the first one's id.

Each later run is submitted under a key that names the one before. So the store holds the chain, and of two answers
to one question only one is run.
"""

from dataclasses import dataclass

from agent_reach.contracts.result import Result, Status
from agent_reach.contracts.run import Background, Run
from agent_reach.contracts.values import digest
from agent_reach.server.conversation import Command, obey, own_run, phrase, with_result
from agent_reach.server.operations import Operations


@dataclass(frozen=True)
class Standing:
    task_id: str
    run: Run
    """Its latest."""
    moved_on: bool = False
    """It asked a question, and its context has since gone on to something else."""


@dataclass(frozen=True)
class Tasks:
    ops: Operations

    async def get(self, task_id: str) -> Standing:
        run, listing = await own_run(self.ops, task_id), self.ops.door.runtime.listing
        while _asks(run) and (later := await listing.under_key(digest(self.ops.user.id, _key_after(run)))):
            run = later
        if not _asks(run):
            return Standing(task_id, run)
        question = (await self.ops.door.center.context(run.result.context_id, self.ops.user)).open_question
        is_open = question is not None and question.run_id == run.run_id
        if not is_open and await listing.under_key(digest(self.ops.user.id, _key_after(run))):
            return await self.get(task_id)  # it was answered meanwhile
        return Standing(task_id, run, moved_on=not is_open)

    async def begin(self, text: str, context_id: str | None, message_id: str, *, background: Background) -> Standing:
        key = f"a2a/message/{digest(context_id, message_id)}"
        result = await self.ops.ask(text, context_id, key=key, background=background)
        return await self._after(result.run_id, result)

    async def go_on(self, task: Standing, text: str, command: Command | None, *, background: Background) -> Standing:
        run = task.run
        if not _asks(run):
            return await self._after(task.task_id, await obey(self.ops, run, command or Command("status")))
        result = await self.ops.ask(text, run.result.context_id, key=_key_after(run), background=background)
        return await self._after(task.task_id, result)

    async def cancel(self, task: Standing) -> Standing:
        if task.run.result.status is Status.NEEDS_INPUT:  # it has ended, and only its question is left to give up
            return await self.go_on(task, phrase(task.run.language, "dismissal"), None, background=False)
        return await self._after(task.task_id, await self.ops.cancel(task.run.run_id))

    async def ended(self, task: Standing) -> Standing:
        """Once it ends or needs a person."""
        result = await self.ops.ended(task.run.result)
        return task if result is task.run.result else await self._after(task.task_id, result)

    async def _after(self, task_id: str, result: Result) -> Standing:
        run = await with_result(self.ops, result)
        return await self.get(task_id) if _asks(run) else Standing(task_id, run)


def _asks(run: Run) -> bool:
    return run.result.status in (Status.NEEDS_INPUT, Status.AMBIGUOUS)


def _key_after(run: Run) -> str:
    return f"a2a/after/{run.run_id}"
