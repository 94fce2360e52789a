"""A scripted model, for testing agents and projects with no server and no cost."""

import asyncio
import json
from collections import deque
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any, Self

from agent_reach.contracts.chat import Completion, Message, OnText, Prompt, ToolCall
from agent_reach.errors import ModelError

__all__ = ["ScriptedModel", "calls", "tool_call"]

Turn = str | dict[str, Any] | Message | ModelError | Callable[[Prompt], Any]
"""Text, a JSON reply, tool calls, a failure, or a function that makes one of those from the prompt."""

_CHARS_IN_A_TOKEN = 4
_ids = count(1)


def tool_call(name: str, arguments: Any = None, *, thought: str = "") -> Message:
    return calls((name, {} if arguments is None else arguments), thought=thought)


def calls(*made: tuple[str, Any], thought: str = "") -> Message:
    """Several calls in one turn, each as `(name, arguments)`."""
    listed = [ToolCall(id=f"call_{next(_ids)}", name=name, arguments=arguments) for name, arguments in made]
    return Message(role="assistant", content=thought, calls=listed)


class ScriptedModel:
    """Give it as `llm`. Keywords script one purpose each, as in `planner=[...]`; other turns go to whoever asks next.

    A call with no turn left fails as a model that is down would. Leaving the `with` block, or `check()`, raises if
    that happened or if a turn is unused.
    """

    def __init__(self, *turns: Turn, name: str = "scripted", delay_s: float = 0, **by_purpose: Iterable[Turn]) -> None:
        self.name = name
        self.prompts: list[Prompt] = []
        """All that it was sent, as a real model would have seen it."""
        self._delay_s = delay_s
        self._turns: dict[str | None, deque[Turn]] = {}
        self._unexpected: list[str] = []
        self.add(*turns, **by_purpose)

    def add(self, *turns: Turn, **by_purpose: Iterable[Turn]) -> None:
        for purpose, more in (*by_purpose.items(), (None, turns)):
            self._turns.setdefault(purpose, deque()).extend([more] if isinstance(more, str | dict | Message) else more)

    def check(self) -> None:
        faults = [f"an unexpected call by {purpose}" for purpose in self._unexpected]
        faults += [f"{len(left)} unused turn(s) for {key or 'anyone'}" for key, left in self._turns.items() if left]
        if faults:
            raise AssertionError(f"The script was not followed: {'; '.join(faults)}.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None:
            self.check()

    async def complete(self, prompt: Prompt, on_text: OnText | None = None) -> Completion:
        self.prompts.append(prompt)
        if not (turns := self._turns.get(prompt.purpose) or self._turns[None]):
            self._unexpected.append(prompt.purpose)
            raise ModelError(f"the script has no turn for {prompt.purpose}")
        turn = turns.popleft()
        await asyncio.sleep(self._delay_s)
        if isinstance(turn := turn(prompt) if callable(turn) else turn, ModelError):
            raise turn
        text = json.dumps(turn, ensure_ascii=False) if isinstance(turn, dict) else turn
        message = text if isinstance(text, Message) else Message(role="assistant", content=text)
        for start in range(0, len(message.content), _CHARS_IN_A_TOKEN) if on_text and not message.calls else ():
            assert on_text is not None
            on_text(message.content[start : start + _CHARS_IN_A_TOKEN])
        read, written = sum(len(one.content) for one in prompt.messages), len(message.content)
        return Completion(
            message=message, input_tokens=read // _CHARS_IN_A_TOKEN, output_tokens=written // _CHARS_IN_A_TOKEN + 1
        )

    async def close(self) -> None:
        pass
