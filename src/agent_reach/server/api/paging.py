"""A list is given in pages, each with a cursor to the next."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import BaseModel

from agent_reach.server.refusals import RefusalError
from agent_reach.store.listing import Place

T = TypeVar("T")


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

    @property
    def seq(self) -> int:
        if not (after := self.after or "-1").removeprefix("-").isdecimal() or len(after) > 9:
            raise _bad_cursor()
        return int(after)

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
