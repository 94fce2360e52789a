"""The HTTP library logs each URL and header, with the keys and personal data in them. Ours are left out."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

_LOGGERS = ("httpx2", *(f"httpcore2.{part}" for part in ("connection", "http11", "http2", "proxy", "socks")))
_ours = ContextVar("unlogged", default=False)


@contextmanager
def unlogged() -> Iterator[None]:
    """Only for this task: the application's own requests are logged as it has asked."""
    _add_filters()
    mark = _ours.set(True)
    try:
        yield
    finally:
        _ours.reset(mark)


@cache
def _add_filters() -> None:
    for name in _LOGGERS:
        logging.getLogger(name).addFilter(_is_not_ours)


def _is_not_ours(_: logging.LogRecord) -> bool:
    return not _ours.get()
