"""A list that comes in pages, gathered into one output that says whether it is whole."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from http import HTTPStatus
from time import monotonic
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from agent_reach.contracts.model import Declared
from agent_reach.gateway.http.client import Response
from agent_reach.gateway.http.endpoint import as_text
from agent_reach.gateway.http.reading import ABSENT, Path, Reading, at
from agent_reach.gateway.tool import ToolError, unusable


class Paging(Declared):
    by: Literal["page", "offset", "cursor", "link"]
    parameter: str | None = None
    start: int | None = Field(default=None, ge=0)
    items: Path | None = None
    next: Path | None = None
    more: Path | None = None
    total: Path | None = None
    max_pages: int = Field(default=20, ge=1)
    max_items: int = Field(default=1000, ge=1)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.by == "cursor" and not self.next:
            raise ValueError("a cursor needs `next`, the path of the next cursor in the reply; add it")
        if self.by in ("page", "offset") and self.next:
            raise ValueError(
                f"pages by {self.by} are counted, and need no `next`; remove it, or page by cursor or link"
            )
        if self.by == "link" and self.parameter:
            raise ValueError("a link is followed as it is; remove `parameter`")
        if self.by in ("cursor", "link") and self.start is not None:
            raise ValueError(f"pages by {self.by} are not counted; remove `start`")
        return self

    @property
    def argument(self) -> str | None:
        return None if self.by == "link" else self.parameter or self.by

    @property
    def first(self) -> int | None:
        return {"page": 1, "offset": 0}.get(self.by) if self.start is None else self.start


@dataclass(frozen=True)
class Page:
    response: Response
    body: Any


_PAST_THE_END = Page(Response(HTTPStatus.NOT_FOUND, "", "", None), ABSENT)

Fetch = Callable[[Any], Awaitable[Page]]
"""Gets the page at a number, an offset, a cursor or a link. Raises `ToolError`."""


class ElsewhereError(Exception):
    """A link to the next page names another origin."""


async def gather(paging: Paging, reading: Reading, fetch: Fetch, by: float, most_bytes: int) -> dict[str, Any]:
    """The output is the last page that had items, with all the items in it. A page that fails makes the call fail."""
    position: Any = paging.first
    page = shown = await fetch(position)
    reading.output(page.body, writes=False)
    path = paging.items or _only_list(page.body, reading.data or "")
    if at(page.body, path) is ABSENT and page.body is not ABSENT:
        raise unusable(f"has no {path!r}; check `paging.items`", written=False)
    latest = _items(page.body, path)
    items, lists, visited, size = list(latest), [latest], [position], page.response.size
    while (position := _onward(paging, page, len(latest), len(items), position)) is not None:
        if len(visited) >= paging.max_pages or len(items) > paging.max_items or size >= most_bytes:
            break
        following = None if position in visited else await _later(fetch, position, by, counted=paging.first is not None)
        if following is None or _items(following.body, path) in filter(None, lists):  # or it is going in circles
            break
        page, latest = following, _items(following.body, path)
        shown = page if latest else shown
        items += latest
        lists.append(latest)
        visited.append(position)
        size += page.response.size
    promised = _says_more(paging, shown.body if page.body is ABSENT else page.body, len(items))
    whole = position is None and len(items) <= paging.max_items and not promised
    return reading.output(_with(shown.body, path, items[: paging.max_items]), writes=False) | {"truncated": not whole}


async def _later(fetch: Fetch, position: Any, by: float, *, counted: bool) -> Page | None:
    """`None` when it cannot be had, or not in time."""
    try:
        async with asyncio.timeout(by - monotonic()):
            return await fetch(position)
    except (TimeoutError, ElsewhereError):
        return None
    except ToolError as error:
        if error.reply.status != "not_found":
            raise
    return _PAST_THE_END if counted else None


def _onward(paging: Paging, page: Page, on_page: int, so_far: int, position: Any) -> Any:
    """Where the next page is, or `None` at the end. A short page is no end: servers cap the size that is asked for."""
    if _says_more(paging, page.body, so_far) is False:
        return None
    if paging.first is not None:
        return position + (1 if paging.by == "page" else on_page) if on_page else None
    onward = at(page.body, paging.next) if paging.next else page.response.next_link
    return None if onward in (ABSENT, None, "", 0, "0") else onward


def _says_more(paging: Paging, body: Any, so_far: int) -> bool | None:
    if paging.more and (more := as_text(_or_null(at(body, paging.more))).lower()) in ("true", "1", "false", "0"):
        return more in ("true", "1")
    if paging.total and (total := as_text(_or_null(at(body, paging.total)))).isdecimal():
        # Some servers count on the first page alone, and give 0 on the others.
        return so_far < int(total) if so_far <= int(total) else None
    return None


def _or_null(value: Any) -> Any:
    return None if value is ABSENT else value


def _only_list(body: Any, data: str) -> str:
    value = at(body, data)
    if not isinstance(value, dict):
        return data
    lists = [key for key, item in value.items() if isinstance(item, list)]
    if len(lists) != 1:
        raise unusable(
            f"has {len(lists)} lists; give the path of the one that is paged as `paging.items`", written=False
        )
    return f"{data}.{lists[0]}" if data else lists[0]


def _items(body: Any, path: str) -> list[Any]:
    items = _or_null(at(body, path))
    if not isinstance(items, list | None):
        raise unusable(f"has no list at {path or 'its top'!r}; check `paging.items`", written=False)
    return items or []


def _with(body: Any, path: str, items: list[Any]) -> Any:
    if not path:
        return items
    if isinstance(body, dict) and path in body:
        return body | {path: items}
    key, _, rest = path.partition(".")
    if isinstance(body, list):
        copy = list(body)
        copy[int(key)] = _with(body[int(key)], rest, items)
        return copy
    holder = body if isinstance(body, dict) else {}
    return holder | {key: _with(holder.get(key), rest, items)}
