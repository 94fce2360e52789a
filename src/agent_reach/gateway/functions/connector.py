"""A call of a Python function."""

import inspect
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.values import as_json
from agent_reach.gateway.functions.signature import Signature
from agent_reach.gateway.tool import Call, Connector, ToolError, unusable
from agent_reach.policy.faults import of_exception
from agent_reach.threads import detached

MAX_THREADS = 256
"""For each tool. A hung thread cannot be taken back, so a function that keeps hanging is refused more of them."""


class FunctionConnector(Connector):
    def __init__(self, function: Callable[..., Any], signature: Signature) -> None:
        self._is_async = inspect.iscoroutinefunction(function)
        self._signature = signature
        self._threads = threading.BoundedSemaphore(MAX_THREADS)
        self._source = None
        with suppress(OSError, TypeError):
            self._source = inspect.getsource(function)

    def definition(self) -> object:
        return self._source

    async def send(self, call: Call) -> Reply:
        try:
            returned = self._signature.bound(call)() if self._is_async else await detached(partial(self._run, call))
            if inspect.isawaitable(returned):
                returned = await returned
        except ToolError:
            raise
        except (Exception, SystemExit) as error:
            return of_exception(error)
        if returned is None and self._signature.may_find_nothing:
            return Reply.not_found()
        try:
            if isinstance(returned, Reply):
                return Reply.model_validate(as_json(dict(returned)))
            return Reply.ok(self._signature.output(returned))
        except (ValueError, TypeError) as error:
            raise unusable(f"is not JSON: {error}", written=call.writes) from None

    def _run(self, call: Call) -> Any:
        if not self._threads.acquire(blocking=False):
            raise ToolError(f"{MAX_THREADS} earlier calls of it have not returned")
        try:
            return self._signature.bound(call)()
        finally:
            self._threads.release()
