"""A request's body, read within the limits before any route sees it."""

import asyncio
from typing import Any

from pydantic_core import from_json
from starlette.datastructures import Headers
from starlette.types import Receive

from agent_reach.contracts.server import ServerLimits
from agent_reach.contracts.values import is_deeper
from agent_reach.server.refusals import RefusalError


async def checked(receive: Receive, headers: Headers, limits: ServerLimits, *, is_upload: bool) -> bytes:
    most = limits.upload_bytes if is_upload else limits.body_bytes
    too_large = RefusalError(413, f"The body is larger than the limit of {most:,} bytes.")
    if (length := headers.get("content-length", "")).isdecimal() and (len(length) > 15 or int(length) > most):
        raise too_large
    body, more = bytearray(), True
    try:
        async with asyncio.timeout(limits.body_timeout_s):
            while more:
                if (message := await receive())["type"] != "http.request":
                    raise RefusalError(400, "The connection closed before the body had arrived.")
                body += message.get("body", b"")
                more = message.get("more_body", False)
                if len(body) > most:
                    raise too_large
    except TimeoutError:
        raise RefusalError(408, f"The body did not arrive within {limits.body_timeout_s:g} s.") from None
    if body and not is_upload:
        _check_json(body, limits.nesting)
    return bytes(body)


def _check_json(body: bytearray, nesting: int) -> None:
    try:
        value: Any = from_json(body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
    except ValueError as error:
        raise RefusalError(422, f"The body is not JSON in UTF-8: {error}.") from None
    if is_deeper(value, nesting):
        raise RefusalError(422, f"The body is nested more than {nesting} deep.")
