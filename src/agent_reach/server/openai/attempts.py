"""A client's automatic retry joins the attempt before it, in place of making a second run."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from cachetools import TTLCache

from agent_reach.contracts.result import Result

_KEPT_S = 900
"""OpenAI's SDKs give up on an attempt after 600 s."""
_MOST_KEPT = 2000
_MOST_ALIKE = 16


@dataclass
class _Attempt:
    task: "asyncio.Task[Result]"
    retries: int

    @property
    def was_refused(self) -> bool:
        return self.task.done() and (self.task.cancelled() or self.task.exception() is not None)


class Attempts:
    def __init__(self) -> None:
        self._made: TTLCache[str, list[_Attempt]] = TTLCache(_MOST_KEPT, _KEPT_S)

    def join(
        self, identity: str, retries: int | None, begin: Callable[[], Coroutine[Any, Any, Result]]
    ) -> "asyncio.Task[Result]":
        """`retries` is the client's own count, or `None` where it gave a key, which makes every repeat a retry.

        Each attempt takes one retry of each number, so two conversations that open alike stay two.
        """
        alike = self._made.get(identity, [])
        earlier = next((one for one in reversed(alike) if retries is None or one.retries < retries), None)
        if earlier and not earlier.was_refused:
            earlier.retries = retries or 0
            return earlier.task
        attempt = _Attempt(asyncio.create_task(begin()), retries or 0)
        attempt.task.add_done_callback(lambda _: attempt.was_refused)  # its caller may have gone, and never look
        self._made[identity] = [*(one for one in alike[-_MOST_ALIKE:] if one is not earlier), attempt]
        return attempt.task
