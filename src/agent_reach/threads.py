"""Blocking calls that may never return, kept away from the event loop and its shared executor."""

import asyncio
import contextlib
import contextvars
import inspect
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")
_NAME = "reach-call"
MAX_THREADS = 256


async def detached(call: Callable[[], T]) -> T:
    """Run `call` on a daemon thread of its own.

    A thread cannot be killed. In a pool, calls that hang would starve the others and block the interpreter's exit;
    here, cancelling the wait just abandons the thread.
    """
    loop = asyncio.get_running_loop()
    future: asyncio.Future[Callable[[], T]] = loop.create_future()

    def deliver(outcome: Callable[[], T]) -> None:
        if not future.done():
            future.set_result(outcome)

    def work() -> None:
        outcome = _capture(call)
        with contextlib.suppress(RuntimeError):  # the loop closed while the call was running
            loop.call_soon_threadsafe(deliver, outcome)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True, name=_NAME).start()
    return (await future)()


class HungError(Exception):
    """A function was not called, because too many earlier calls of it have not returned."""


class Caller:
    """Calls one function of a user's: on the loop if it is `async`, else on a thread.

    A hung thread cannot be taken back, so a function that keeps hanging is refused more of them.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._is_async = inspect.iscoroutinefunction(function)
        self._threads = threading.BoundedSemaphore(MAX_THREADS)

    async def run(self, call: Callable[[], Any]) -> Any:
        """`call` is the function with its arguments. Raises `HungError`, or whatever the function does."""
        returned = call() if self._is_async else await detached(partial(self._counted, call))
        return await returned if inspect.isawaitable(returned) else returned

    def _counted(self, call: Callable[[], Any]) -> Any:
        if not self._threads.acquire(blocking=False):
            raise HungError(f"{MAX_THREADS} earlier calls of it have not returned")
        try:
            return call()
        finally:
            self._threads.release()


def any_abandoned() -> bool:
    """Whether a detached call is still at work."""
    threads = [thread for thread in threading.enumerate() if thread.name == _NAME]
    for thread in threads[:5]:
        thread.join(0.05)  # one that has just delivered is about to end
    return any(thread.is_alive() for thread in threads)


def _capture(call: Callable[[], T]) -> Callable[[], T]:
    """Make the call now; the function returned gives its value or raises its exception."""
    try:
        value = call()
    except BaseException as error:
        raised = error

        def fail() -> T:
            raise raised

        return fail
    return lambda: value
