"""The seam between conversations and the place that holds their contexts."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol, TypeVar

from agent_reach.contracts.context import Context
from agent_reach.contracts.run import Run
from agent_reach.store.contexts import Key

T = TypeVar("T")

Edit = Callable[[Context], tuple[Context, T]]
"""The changed context, and something for the caller. It may be called again, with a newer version."""


@dataclass(frozen=True)
class Recalled:
    """A context as a new request finds it."""

    context: Context
    topic: Run | None = None
    lapsed: Context | None = None
    """What it held, if it had been idle for too long."""


class ContextStore(Protocol):
    """A context that is read has the turn of every stored run. Every method raises `StoreError`."""

    async def recall(self, key: Key, at: datetime) -> Recalled: ...

    async def current(self, run: Run) -> Context: ...

    async def change(self, run: Run, edit: Edit[T]) -> tuple[Context, T]:
        """Returns once the next version is stored. No other change comes between the reading and the writing."""

    async def forget(self, context_id: str | None, user_id: str | None) -> None:
        """`None` stands for any."""

    async def prune(self, cutoff: datetime) -> None:
        """Remove those that have been idle since then, unless a run holds them open."""


def blank(key: Key, at: datetime) -> Context:
    return Context(context_id=key[0], user_id=key[1], began_at=at, updated_at=at)


def afresh(context: Context, at: datetime) -> Context:
    return blank((context.context_id, context.user_id), at).model_copy(update={"version": context.version})
