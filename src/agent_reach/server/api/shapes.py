"""What the routes share: their dependencies, and the shapes of ids, bodies and file names."""

import re
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict, StringConstraints

from agent_reach.contracts.token import ADMIN
from agent_reach.server.access import Principal
from agent_reach.server.door import Door
from agent_reach.server.gate import principal_of
from agent_reach.server.operations import Operations
from agent_reach.server.refusals import RefusalError

Id = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"\S")]
Words = Annotated[str, StringConstraints(max_length=4000)]
BYTES = {"requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}}
_FILE_NAME = re.compile(r"[^\x00-\x1f/\\:.][^\x00-\x1f/\\:]*")
_LONGEST_NAME = 200


def check_file_name(name: str) -> None:
    if not _FILE_NAME.fullmatch(name) or len(name.encode(errors="replace")) > _LONGEST_NAME:
        raise RefusalError(422, f"Give a plain file name of up to {_LONGEST_NAME} bytes, such as policy.pdf.")


def file_headers(name: str, *, inline: bool) -> dict[str, str]:
    disposition = f"{'inline' if inline else 'attachment'}; filename*=UTF-8''{quote(name, safe='')}"
    return {"Content-Disposition": disposition, "X-Content-Type-Options": "nosniff"}


# Async, since FastAPI would give a plain function a thread.
async def _door(request: Request) -> Door:
    door: Door = request.app.state.door
    return door


async def _principal(request: Request) -> Principal:
    return principal_of(request)


async def _operations(request: Request) -> Operations:
    return Operations(request.app.state.door, principal_of(request))


async def _admin(request: Request) -> None:
    principal_of(request).require(ADMIN)


TheDoor = Annotated[Door, Depends(_door)]
Caller = Annotated[Principal, Depends(_principal)]
Ops = Annotated[Operations, Depends(_operations)]
ADMIN_ONLY: list[Any] = [Depends(_admin)]


class Body(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")
