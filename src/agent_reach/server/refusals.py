"""Why a request is not served, as an HTTP status and one sentence."""

from http import HTTPStatus

from pydantic import BaseModel
from starlette.responses import JSONResponse

from agent_reach.errors import (
    EncoderError,
    NoSuchRunError,
    NotAllowedError,
    ReachError,
    RunError,
    StoreError,
)

_BY_ERROR: dict[type[ReachError], HTTPStatus] = {
    NoSuchRunError: HTTPStatus.NOT_FOUND,
    NotAllowedError: HTTPStatus.FORBIDDEN,
    RunError: HTTPStatus.CONFLICT,
    StoreError: HTTPStatus.SERVICE_UNAVAILABLE,
    EncoderError: HTTPStatus.SERVICE_UNAVAILABLE,
}


class Problem(BaseModel):
    detail: str


class RefusalError(ReachError):
    def __init__(self, status: int, message: str, retry_after_s: int = 1) -> None:
        super().__init__(message)
        self.status, self.retry_after_s = status, retry_after_s


def status_of(error: ReachError) -> int:
    if isinstance(error, RefusalError):
        return error.status
    return next((status for kind, status in _BY_ERROR.items() if isinstance(error, kind)), 422)


def openai_error(error: ReachError) -> dict[str, str | None]:
    status = HTTPStatus(status_of(error))
    kind = "server_error" if status >= HTTPStatus.INTERNAL_SERVER_ERROR else "invalid_request_error"
    code = {401: "invalid_api_key", 429: "rate_limit_exceeded"}.get(status, status.name.lower())
    return {"message": str(error).encode(errors="replace").decode(), "type": kind, "param": None, "code": code}


def response_to(error: ReachError, *, as_openai: bool = False) -> JSONResponse:
    status, headers = status_of(error), {}
    if status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        headers["Retry-After"] = str(getattr(error, "retry_after_s", None) or 1)
    if status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    if as_openai and status == HTTPStatus.CONFLICT:
        headers["X-Should-Retry"] = "false"
    body = {"detail": str(error).encode(errors="replace").decode()}
    return JSONResponse({**body, "error": openai_error(error)} if as_openai else body, status, headers)
