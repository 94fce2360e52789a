"""Arguments as an HTTP request, and its response as a reply."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Literal

from pydantic_core import from_json

from agent_reach.contracts.envelope import Reply
from agent_reach.gateway.http.client import HttpClient, Response
from agent_reach.gateway.http.credentials import Authorization
from agent_reach.gateway.http.endpoint import Endpoint, joined
from agent_reach.gateway.tool import Call, Connector, ToolError
from agent_reach.policy.faults import of_status

Method = Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]

_WITHOUT_BODY = ("GET", "HEAD", "DELETE")


@dataclass(frozen=True)
class Layout:
    """Where the arguments go that are not part of the endpoint."""

    query: Mapping[str, str | None]
    """Each with what separates the items of a list; with `None`, the parameter is repeated."""
    headers: tuple[str, ...] = ()
    body: tuple[str, ...] | str | None = None
    """The fields of the body, or the one argument that is the body."""

    def query_of(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        given = {name: arguments[name] for name in self.query if arguments.get(name) is not None}
        return {name: joined(value, mark) if (mark := self.query[name]) else value for name, value in given.items()}

    def headers_of(self, arguments: Mapping[str, Any]) -> dict[str, str]:
        headers = {name: joined(arguments[name], ",") for name in self.headers if arguments.get(name) is not None}
        for name, text in headers.items():
            if not (text.isascii() and text.isprintable()):
                raise ToolError(
                    f"invalid arguments: {name} is sent as a header, and must be one line of ASCII", fault="request"
                )
        return headers

    def body_of(self, arguments: Mapping[str, Any]) -> Any:
        if isinstance(self.body, tuple):
            return {name: arguments[name] for name in self.body if name in arguments}
        return arguments.get(self.body) if self.body else None


@dataclass(frozen=True)
class HttpConnector(Connector):
    client: HttpClient
    method: Method
    endpoint: Endpoint
    authorization: Authorization
    layout: Layout | None = None
    """With none, the method decides between the query and the body."""

    def secrets(self) -> Iterable[str]:
        return *self.authorization.secrets, *self.endpoint.keys

    def definition(self) -> object:
        return self.method, self.endpoint, self.layout

    async def send(self, call: Call) -> Reply:
        others = tuple(name for name in call.arguments if name not in self.endpoint.parameters)
        layout = self.layout or (
            Layout(dict.fromkeys(others)) if self.method in _WITHOUT_BODY else Layout({}, body=others)
        )
        key = {"Idempotency-Key": call.idempotency_key} if call.writes and call.idempotency_key else {}
        response = await self.client.request(
            self.method,
            self.endpoint.url(call.arguments, layout.query_of(call.arguments) | self.authorization.query),
            body=layout.body_of(call.arguments),
            headers=layout.headers_of(call.arguments) | key,
            authorization=self.authorization,
            writes=call.writes,
        )
        if response.status == HTTPStatus.NOT_FOUND and not call.writes:
            return Reply.not_found()
        if not HTTPStatus.OK <= response.status < HTTPStatus.MULTIPLE_CHOICES:
            detail = "" if "html" in response.content_type else response.text.strip()
            message = f"{self.endpoint.origin} answered HTTP {response.status}{detail and ': '}{detail}"
            return of_status(response.status, message, response.retry_after)
        return Reply.ok(_output(response))


def _output(response: Response) -> dict[str, Any]:
    text = response.text.removeprefix("\ufeff").strip()
    if not text:
        return {}
    try:
        value = from_json(text, allow_inf_nan=False)
    except ValueError:
        raise ToolError(
            f"HTTP {response.status} came with {response.content_type or 'a body'} that is not JSON; "
            "check `endpoint` and `auth`, as this may be a sign-in page",
            status="unknown_outcome",
        ) from None
    return value if isinstance(value, dict) else {"items" if isinstance(value, list) else "value": value}
