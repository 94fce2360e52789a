"""What the parts of a running server share."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from fastapi import APIRouter
from starlette.requests import HTTPConnection
from starlette.routing import BaseRoute

from agent_reach import extras
from agent_reach.center.api import ReachCenter
from agent_reach.center.runtime import Runtime
from agent_reach.contracts.server import ServerSettings
from agent_reach.server.access import Access
from agent_reach.server.refusals import RefusalError
from agent_reach.store.tokens import TokenStore

if TYPE_CHECKING:
    from agent_reach.checks import Checks
    from agent_reach.server.nodes.fleet import Fleet

T = TypeVar("T")


@dataclass(frozen=True)
class Part:
    """One face of the server. Every route of it is behind the gate, unless `gate.py` lists it as public."""

    routes: APIRouter | Sequence[BaseRoute] = ()
    lifespan: Callable[[], AbstractAsyncContextManager[object]] | None = None
    """Entered once the center has started, and left before it closes."""


@dataclass
class Door:
    center: ReachCenter
    settings: ServerSettings
    state: Literal["starting", "serving", "draining", "stopped"] = "starting"
    url: str | None = None
    """Where `reach serve` listens."""
    replicas: dict[str, int] = field(default_factory=dict)
    """How many nodes are connected for each remote agent."""
    relayed: int = 0
    """Other servers' calls to this one's nodes, which a drain waits for."""
    fleet: "Fleet" = field(init=False)
    """Set by the `nodes` part, for the others that bring nodes."""
    checks: "Checks | None" = None
    """Set by the `checks` part, where the project has asked for them."""
    _admitted: set[asyncio.Task[Any]] = field(default_factory=set)

    @property
    def runtime(self) -> Runtime:
        return self.center.runtime

    @cached_property
    def access(self) -> Access:
        return Access(TokenStore(self.runtime.database), self.settings.session_s)

    @property
    def load(self) -> int:
        """The admitted work and the background runs; or all runs under way, if those are more.

        A run that was recovered, or begun by the host's own code, is neither admitted nor in the background.
        """
        runner = self.runtime.runner
        return max(len(self._admitted) + runner.in_background, runner.under_way)

    def require_started(self) -> None:
        if self.state in ("starting", "stopped"):
            raise RefusalError(503, "The server has not started. Where it is mounted, enter its `lifespan`.")

    def require_checks(self) -> "Checks":
        if self.checks is None:
            raise RefusalError(
                404,
                f"Compliance checks are off: {extras.remedy('compliance')}, "
                "add `compliance: {}` to config/settings.yaml, and start the server again.",
            )
        return self.checks

    async def admit(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Past the capacity, work is refused and never queued. It goes on, and counts, if its caller leaves."""
        if self.state != "serving":
            raise RefusalError(503, "The server is shutting down. Try again shortly.", 5)
        if self.load >= self.settings.limits.runs:
            raise RefusalError(503, f"The server is at its capacity of {self.settings.limits.runs} runs. Try again.")
        self._admitted.add(task := asyncio.create_task(work()))
        task.add_done_callback(self._admitted.discard)
        return await asyncio.shield(task)

    def base_url(self, connection: HTTPConnection | None = None) -> str | None:
        """With no slash at its end. Where the server is mounted, that is part of it."""
        seen = (
            connection and f"{connection.url.scheme}://{connection.url.netloc}{connection.scope.get('root_path', '')}"
        )
        return (self.settings.public_url or seen or self.url or "").rstrip("/") or None
