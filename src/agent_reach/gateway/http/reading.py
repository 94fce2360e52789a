"""A response as an output or a fault, for APIs that report errors inside a 200 too."""

import json
from contextlib import suppress
from http import HTTPStatus
from typing import Annotated, Any

from pydantic import Field, model_validator
from pydantic_core import from_json

from agent_reach.contracts.model import Declared
from agent_reach.gateway.http.client import Response
from agent_reach.gateway.http.endpoint import as_text
from agent_reach.gateway.tool import ToolError, as_output, unusable
from agent_reach.policy.faults import of_status

Path = Annotated[str, Field(min_length=1)]
"""Keys and indices from the top of the body, with dots between."""
Scalar = str | bool | int | float | None
Test = Annotated[dict[Path, Scalar | list[Scalar]], Field(min_length=1)]
"""Each path with the value, or one of the values, that it must have."""

ABSENT: Any = object()


class Reading(Declared):
    """A tool's `response`."""

    success: Test | None = None
    message: Path | None = None
    data: Path | None = None
    not_found: Test | None = None
    busy: Test | None = None
    unauthorized: Test | None = None
    server_error: Test | None = None

    @model_validator(mode="after")
    def _has_success(self) -> "Reading":
        if self.success is None and (self.not_found or self.busy or self.unauthorized or self.server_error):
            raise ValueError("`success` is required, since the other tests sort the replies that fail it; add it")
        return self

    def status_of(self, response: Response, body: Any) -> int:
        """The HTTP status that the response stands for."""
        if not self.success or not _is_success(response.status) or response.status == HTTPStatus.NO_CONTENT:
            return response.status
        if _passes(body, self.success):
            return response.status
        for test, status in (
            (self.unauthorized, HTTPStatus.UNAUTHORIZED),
            (self.busy, HTTPStatus.SERVICE_UNAVAILABLE),
            (self.not_found, HTTPStatus.NOT_FOUND),
            (self.server_error, HTTPStatus.INTERNAL_SERVER_ERROR),
        ):
            if test and _passes(body, test):
                return status
        return HTTPStatus.BAD_REQUEST

    def check(self, response: Response, body: Any, origin: str, *, writes: bool) -> None:
        """Raises `ToolError` for all but a success."""
        if _is_success(status := self.status_of(response, body)):
            return
        if status == HTTPStatus.NOT_FOUND and not writes:
            raise ToolError("", status="not_found")
        said = f"HTTP {response.status}"
        if self.success and _is_success(response.status):
            found = {path: value for path in self.success if (value := at(body, path)) is not ABSENT}
            if not found and status == HTTPStatus.BAD_REQUEST:
                cause = f"has no {next(iter(self.success))!r}, so it does not say whether the call worked"
                raise ToolError(f"the reply {cause}; check `response.success`", status="unknown_outcome")
            said = ", ".join(f"{path} {as_text(value)}" for path, value in found.items()) or said
        detail = self._detail(response, body)
        reply = of_status(status, f"{origin} answered {said}{detail and ': '}{detail}", response.retry_after)
        raise ToolError(**dict(reply))

    def output(self, body: Any, *, writes: bool) -> dict[str, Any]:
        value = at(body, self.data) if self.data else body
        if self.data and not writes:
            if value is None:
                raise ToolError("", status="not_found")
            if value is ABSENT and body is not ABSENT:
                raise unusable(f"has no {self.data!r}; check `response.data`", written=False)
        if value is ABSENT or (value is None and self.data):
            return {}
        return as_output(value)

    def _detail(self, response: Response, body: Any) -> str:
        if self.message and (message := at(body, self.message)) not in (ABSENT, None, ""):
            return as_text(message)
        if body is not ABSENT:  # written again, since an escape would hide a secret or a name from the masking
            return json.dumps(body, ensure_ascii=False)
        return "" if "html" in response.content_type else response.text.strip()


def body_of(response: Response) -> Any:
    """`ABSENT` for an empty body, and for an error's that is not JSON."""
    if text := response.text.removeprefix("\ufeff").strip():
        with suppress(ValueError):
            return from_json(text, allow_inf_nan=False)
        if _is_success(response.status):
            raise ToolError(
                f"HTTP {response.status} came with {response.content_type or 'a body'} that is not JSON; "
                "check `endpoint` and `auth`, as this may be a sign-in page",
                status="unknown_outcome",
            )
    return ABSENT


def at(value: Any, path: str) -> Any:
    """A key may itself hold dots, as `@odata.nextLink` does."""
    if not path:
        return value
    if isinstance(value, dict) and path in value:
        return value[path]
    key, _, rest = path.partition(".")
    if isinstance(value, list) and key.removeprefix("-").isdecimal() and -len(value) <= int(key) < len(value):
        return at(value[int(key)], rest)
    return at(value[key], rest) if isinstance(value, dict) and key in value else ABSENT


def _passes(body: Any, test: Test) -> bool:
    """Compared as text, since one API gives both 0 and "0". A field that is absent is null."""
    if not isinstance(body, dict | list):
        return False
    for path, wanted in test.items():
        found = None if (value := at(body, path)) is ABSENT else value
        if as_text(found) not in map(as_text, wanted if isinstance(wanted, list) else [wanted]):
            return False
    return True


def _is_success(status: int) -> bool:
    return HTTPStatus.OK <= status < HTTPStatus.MULTIPLE_CHOICES
