"""What the routes share: their dependencies, files, and pages."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import quote

from fastapi import Depends, Query, Request
from pydantic import BaseModel, ConfigDict, StringConstraints

from agent_reach.contracts.token import ADMIN
from agent_reach.server.access import Principal
from agent_reach.server.door import Door
from agent_reach.server.gate import principal_of
from agent_reach.server.operations import Operations
from agent_reach.server.refusals import RefusalError
from agent_reach.store.listing import Place

T = TypeVar("T")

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


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = None
    """The `cursor` of the next page, if there is one."""


@dataclass(frozen=True)
class _Paging:
    limit: int
    cursor: str | None

    @property
    def after(self) -> str | None:
        try:
            return urlsafe_b64decode(self.cursor).decode() if self.cursor else None
        except ValueError:
            raise _bad_cursor() from None

    @property
    def place(self) -> Place | None:
        if not (after := self.after):
            return None
        time, _, key = after.partition(" ")
        try:
            return datetime.fromisoformat(time).astimezone(UTC), key
        except (ValueError, OverflowError):
            raise _bad_cursor() from None

    def page(self, found: Sequence[T], key: Callable[[T], str | Place]) -> Page[T]:
        """`found` has one item more than the limit, if there is one."""
        items = list(found[: self.limit])
        last = key(items[-1]) if len(found) > self.limit else None
        text = f"{last[0].isoformat()} {last[1]}" if isinstance(last, tuple) else last
        return Page(items=items, next=text and urlsafe_b64encode(text.encode()).decode())

    def page_of_all(self, everything: Sequence[T], key: Callable[[T], str]) -> Page[T]:
        after = self.after or ""
        return self.page(sorted((item for item in everything if key(item) > after), key=key), key)


async def _paging(
    limit: Annotated[int, Query(ge=1, le=200)] = 50, cursor: Annotated[str | None, Query(max_length=2000)] = None
) -> _Paging:
    return _Paging(limit, cursor)


def _bad_cursor() -> RefusalError:
    return RefusalError(422, "That is no cursor. Give the `next` of the page before.")


Paging = Annotated[_Paging, Depends(_paging)]
