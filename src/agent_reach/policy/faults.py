"""What an HTTP status, or an exception from a user's code, says about trying again."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from traceback import TracebackException

from agent_reach.contracts.envelope import Reply

_MESSAGE_CHARS = 2000
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
_BEHIND_A_PROXY = (HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT)
_BROKEN_EXCHANGE = {
    "ConnectionError",
    "TimeoutError",
    "Timeout",
    "TransportError",
    "ClientConnectionError",
    "ClientPayloadError",
    "ChunkedEncodingError",
    "ContentDecodingError",
    "DecodingError",
    "IncompleteRead",
    "IncompleteReadError",
}
"""By name, which covers the standard library, Requests, HTTPX and aiohttp without importing them."""


def of_status(status: int, message: str, retry_after: str | None = None) -> Reply:
    if status in _BUSY:
        return Reply.unavailable(message, _seconds(retry_after))
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:  # the server may have failed after it committed
        return Reply(status="unknown_outcome", message=message, fault="passing" if status in _BEHIND_A_PROXY else None)
    return Reply.refused(message)


def of_exception(error: BaseException) -> Reply:
    message = _described(error)
    response = getattr(error, "response", None)
    source = error if response is None else response
    status = getattr(source, "status_code", None) or getattr(source, "status", None)
    if isinstance(status, int) and status >= HTTPStatus.BAD_REQUEST:
        return of_status(status, message, (getattr(source, "headers", None) or {}).get("Retry-After"))
    if _broke_off(error, depth=5):
        return Reply(status="unknown_outcome", message=message, fault="passing")
    return Reply.failed(message)


def _broke_off(error: BaseException, depth: int) -> bool:
    inner = (
        (
            *(error.exceptions if isinstance(error, BaseExceptionGroup) else ()),
            error.__cause__,
            getattr(error, "reason", None),
        )
        if depth
        else ()
    )
    return bool(_BROKEN_EXCHANGE & {kind.__name__ for kind in type(error).__mro__}) or any(
        _broke_off(each, depth - 1) for each in inner if isinstance(each, BaseException)
    )


def _described(error: BaseException) -> str:
    """`traceback` copes with a `__str__` that raises. The store would refuse a lone surrogate."""
    text = str(TracebackException.from_exception(error, limit=0))
    return f"{type(error).__name__}: {text[:_MESSAGE_CHARS]}".removesuffix(": ").encode(errors="replace").decode()


def _seconds(retry_after: str | None) -> float | None:
    text = str(retry_after or "").strip()
    try:
        return float(text) if text.isdecimal() else (parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return None
