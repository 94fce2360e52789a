"""Where in a request each argument goes, and how it is written there."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from agent_reach.gateway.http.credentials import fits_a_header
from agent_reach.gateway.http.endpoint import PARAMETER, encoded, joined
from agent_reach.gateway.tool import ToolError

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
SET_BY_THE_CLIENT = {
    *("host", "connection", "content-length", "content-type", "transfer-encoding", "accept-encoding"),
    *("authorization", "proxy-authorization", "idempotency-key"),
}

Spread = Literal["deep", "flat", "pairs"]
"""The object `f` as `f[a]=1`, as `a=1`, or as `f=a,1`."""


@dataclass(frozen=True)
class Layout:
    """For the arguments that are not part of the endpoint."""

    query: Mapping[str, str | None] = field(default_factory=dict)
    """Each with what separates the items of a list; with `None`, the parameter is repeated."""
    headers: tuple[str, ...] = ()
    body: tuple[str, ...] | str | None = None
    """The fields of the body, or the one argument that is the body."""
    media_type: str = JSON
    spread: Mapping[str, Spread] = field(default_factory=dict)
    """Any other object in a query or a form is sent as JSON."""
    rest: Literal["query", "body"] | None = None
    """The place of an argument that is named nowhere."""

    def query_of(self, arguments: Mapping[str, Any], used: set[str]) -> dict[str, Any]:
        """`used` are the arguments that the endpoint and the header templates have taken."""
        names = [*self.query, *(self._others(arguments, used) if self.rest == "query" else ())]
        return self._pairs({name: arguments.get(name) for name in names})

    def headers_of(self, arguments: Mapping[str, Any], templates: Mapping[str, str]) -> dict[str, str]:
        """A header whose argument is absent is left out."""
        headers = {name: joined(arguments[name], ",") for name in self.headers if arguments.get(name) is not None}
        for name, template in templates.items():
            if all(arguments.get(each) is not None for each in PARAMETER.findall(template)):
                headers[name] = PARAMETER.sub(lambda found: joined(arguments[found[1]], ","), template)
        if unfit := [name for name, text in headers.items() if not fits_a_header(text)]:
            cause = "is sent as a header, and must be one line of ASCII with no space at its ends"
            raise ToolError(f"invalid arguments: {unfit[0]} {cause}", fault="request")
        return headers

    def body_of(self, arguments: Mapping[str, Any], used: set[str]) -> bytes | None:
        if isinstance(self.body, str):
            value = arguments.get(self.body)
        elif self.body is not None or self.rest == "body":
            names = self._others(arguments, used) if self.body is None else self.body
            value = {name: arguments[name] for name in names if name in arguments}
        else:
            return None
        if value is None:
            return None
        if not self.media_type.startswith(FORM):
            return as_body(value)
        if not isinstance(value, dict):
            raise ToolError(f"invalid arguments: {self.body} is sent as a form, and must be an object", fault="request")
        return encoded(self._pairs(value)).encode()

    def _others(self, arguments: Mapping[str, Any], used: set[str]) -> list[str]:
        return [name for name in arguments if name not in used and name not in self.query]

    def _pairs(self, values: Mapping[str, Any]) -> dict[str, Any]:
        pairs: dict[str, Any] = {}
        for name, value in values.items():
            style = self.spread.get(name) if isinstance(value, dict) else None
            if style == "deep":
                pairs |= _deep(name, value)
            elif style == "flat":  # a key of the object may not stand in for another parameter
                pairs |= {key: item for key, item in value.items() if key == name or key not in values}
            elif style == "pairs":
                pairs[name] = joined([part for pair in value.items() for part in pair], self.query.get(name) or ",")
            elif value is not None:
                pairs[name] = joined(value, mark) if (mark := self.query.get(name)) else value
        return pairs


def as_body(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def _deep(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {name: value}
    return {path: leaf for key, item in value.items() for path, leaf in _deep(f"{name}[{key}]", item).items()}
