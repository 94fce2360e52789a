"""Arguments as an HTTP request, and its response as a reply."""

from collections.abc import Iterable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Literal

from pydantic_core import from_json

from agent_reach.contracts.envelope import Reply
from agent_reach.gateway.http.client import HttpClient, Response
from agent_reach.gateway.http.credentials import Authorization
from agent_reach.gateway.http.endpoint import Endpoint
from agent_reach.gateway.tool import MAY_HAVE_HAPPENED, Call, ToolError

Method = Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]

_WITHOUT_BODY = ("GET", "HEAD", "DELETE")


@dataclass(frozen=True)
class HttpConnector:
    client: HttpClient
    method: Method
    endpoint: Endpoint
    authorization: Authorization
    secrets: Iterable[str] = ()

    async def send(self, call: Call) -> Reply:
        in_url = self.endpoint.parameters
        others = {name: value for name, value in call.arguments.items() if name not in in_url}
        query, body = (others, None) if self.method in _WITHOUT_BODY else ({}, others)
        response = await self.client.request(
            self.method,
            self.endpoint.url(call.arguments, query | self.authorization.query),
            body=body,
            headers={"Idempotency-Key": call.idempotency_key} if call.writes and call.idempotency_key else {},
            authorization=self.authorization,
            writes=call.writes,
        )
        if response.status == HTTPStatus.NOT_FOUND and not call.writes:
            return Reply.not_found()
        if not HTTPStatus.OK <= response.status < HTTPStatus.MULTIPLE_CHOICES:
            detail = "" if "html" in response.content_type else response.text.strip()
            raise ToolError(f"{self.endpoint.origin} answered HTTP {response.status}{detail and ': '}{detail}")
        return Reply.ok(_output(response, call.writes))


def _output(response: Response, writes: bool) -> dict[str, Any]:
    text = response.text.removeprefix("\ufeff").strip()
    if not text:
        return {}
    try:
        value = from_json(text, allow_inf_nan=False)
    except ValueError:
        doubt = MAY_HAVE_HAPPENED if writes else ""
        raise ToolError(
            f"HTTP {response.status} came with {response.content_type or 'a body'} that is not JSON; "
            f"check `endpoint` and `auth`, as this may be a sign-in page{doubt}"
        ) from None
    return value if isinstance(value, dict) else {"items" if isinstance(value, list) else "value": value}
