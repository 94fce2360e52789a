"""Keeps one member registered for as long as it runs."""

import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from agent_reach.discovery import Discovery, Member
from agent_reach.threads import detached


@asynccontextmanager
async def present(
    discovery: Discovery, member: Member, every_s: float, is_well: Callable[[], bool] = lambda: True
) -> AsyncIterator[None]:
    """On a thread of its own, so that a busy loop fails no check. It closes `discovery` at the end."""
    leaving = threading.Event()

    def keep() -> None:
        while not leaving.is_set():
            discovery.register(member, is_well())
            if member.url is None:
                discovery.servers()  # so that a node's last known list is recent when it is needed
            leaving.wait(every_s)
        discovery.deregister(member)
        discovery.close()

    thread = threading.Thread(target=keep, daemon=True, name="reach-discovery")
    thread.start()
    try:
        yield
    finally:
        leaving.set()
        await detached(thread.join)
