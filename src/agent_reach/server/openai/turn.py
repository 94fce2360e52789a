"""One turn of a chat: what its last message asks for, and the reply."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from agent_reach.contracts.result import Result
from agent_reach.contracts.run import Run
from agent_reach.errors import NoSuchRunError
from agent_reach.server.conversation import (
    Command,
    command_in,
    is_pending,
    may_approve,
    obey,
    own_run,
    page_of,
    phrase,
    whereabouts,
    with_result,
)
from agent_reach.server.openai.marks import Mark, mark_in
from agent_reach.server.openai.wire import Answer, ChatMessage
from agent_reach.server.operations import Operations

_MARKUP = re.compile(r"([\\`*_\[\]<>!&])")


@dataclass(frozen=True)
class Turn:
    ops: Operations
    dialogue: list[ChatMessage]
    base_url: str

    async def begin(self, key: str | None, *, streamed: bool) -> Result:
        if self._order and (run := await self._own(self._order[0])):
            return await obey(self.ops, run, self._order[1])
        last = await self._own(self._marks[-1]) if self._marks else None
        # Only a run in the background gives a model's words as they come.
        follows = streamed and bool(self.ops.door.runtime.services.models.tiers)
        context_id = last.result.context_id if last else None
        return await self.ops.ask(self.dialogue[-1].text, context_id, key=key, background="here" if follows else False)

    async def answer(self, result: Result) -> Answer:
        run = await with_result(self.ops, result if self.is_command else await self.ops.ended(result))
        text = _verbatim(run.result.final_answer) if run.waits_for == "approval" else run.result.final_answer
        paragraphs = [text, *self._files(run), *self._next_steps(run), str(Mark.of(run))]
        return Answer("\n\n".join(paragraphs), run.result)

    async def usage(self, answer: Answer) -> dict[str, int]:
        """What the run has spent on its own model."""
        total, read = answer.result.tokens if answer.result else 0, 0
        if total and answer.result:
            with suppress(NoSuchRunError):
                events = await self.ops.door.center.events(answer.result.run_id)
                read = min(total, sum(one.data.get("input_tokens", 0) for one in events if one.kind == "model"))
        return {"prompt_tokens": read, "completion_tokens": total - read, "total_tokens": total}

    @property
    def is_command(self) -> bool:
        return self._order is not None

    @cached_property
    def _marks(self) -> list[Mark]:
        return [mark for message in self.dialogue if (mark := mark_in(message))]

    @cached_property
    def _order(self) -> tuple[Mark, Command] | None:
        """A decision is the newest message, straight after the reply that showed the proposal."""
        shown = mark_in(self.dialogue[-2]) if len(self.dialogue) > 1 else None
        if not (command := command_in(self.dialogue[-1].text, shown.proposal if shown else None)):
            return None
        if command.verb == "status":
            shown = next((mark for mark in reversed(self._marks) if mark.pending), None)
        return (shown, command) if shown and shown.pending else None

    async def _own(self, mark: Mark) -> Run | None:
        """`None` for a chat that was shared by someone else, or whose runs have been removed."""
        with suppress(NoSuchRunError):
            return await own_run(self.ops, mark.run_id)
        return None

    def _files(self, run: Run) -> list[str]:
        page, files = page_of(run, self.base_url), f"{self.base_url}/v1/files"
        return [
            phrase(run.language, "file", name=_MARKUP.sub(r"\\\1", one.name), page=page, url=f"{files}/{one.file_id}")
            for one in run.result.files
        ]

    def _next_steps(self, run: Run) -> list[str]:
        if not is_pending(run):
            return []
        if may_approve(self.ops, run):
            return [phrase(run.language, "how_to_decide"), *whereabouts(run, self.base_url)]
        tried = run.waits_for == "approval" and self._order and self._order[1].verb == "approve"
        refusal = [phrase(run.language, "not_an_approver")] if tried else []
        return [*refusal, *whereabouts(run, self.base_url), phrase(run.language, "how_to_follow")]


def _verbatim(text: str) -> str:
    """As Markdown, an argument could hide a part of what is being approved."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
