"""An uploaded file, on disk under its own name for as long as it takes to keep it."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from fastapi import Request

from agent_reach.server.api.shapes import check_file_name
from agent_reach.server.door import Door
from agent_reach.threads import detached

T = TypeVar("T")


async def taken_in(door: Door, request: Request, name: str, keep: Callable[[Path], Awaitable[T]]) -> T:
    check_file_name(name)
    content = await request.body()

    async def work() -> T:
        with TemporaryDirectory(prefix="reach-upload-") as folder:
            await detached(partial((path := Path(folder, name)).write_bytes, content))
            return await keep(path)

    return await door.admit(work)
