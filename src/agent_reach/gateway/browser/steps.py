"""A browser tool's steps as its file declares them, and bound to a call's arguments."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self
from urllib.parse import quote, urlsplit

from pydantic import Field, model_validator

from agent_reach.contracts.model import Declared
from agent_reach.gateway.http.endpoint import Endpoint, as_text
from agent_reach.gateway.tool import ToolError

_PARAMETER = re.compile(r"\{([^\W\d]\w*)\}")
_DOT_SEGMENT = re.compile(r"(?:^|/)(?:\.|%2e){1,2}(?:/|$)", re.IGNORECASE)
_NARROWING = {"text", "within"}
_OPTIONS = {
    "open": set(),
    "fill": {"value", "login", *_NARROWING},
    "click": {"confirm", "harmless", *_NARROWING},
    "wait": _NARROWING,
    "read": {"as", "attribute", "all", *_NARROWING},
    "screenshot": set(),
}


class Step(Declared):
    open: str | None = None
    fill: str | None = None
    click: str | None = None
    wait: str | None = None
    read: str | None = None
    screenshot: str | None = None
    """The output's field for the file's path."""
    text: str | None = Field(default=None, coerce_numbers_to_str=True)
    within: str | None = None
    value: str | None = Field(default=None, coerce_numbers_to_str=True)
    login: Literal["username", "password"] | None = None
    confirm: bool = False
    harmless: bool = False
    field: str | None = Field(default=None, alias="as")
    attribute: str | None = None
    every: bool = Field(default=False, alias="all")

    @model_validator(mode="after")
    def _one_action(self) -> Self:
        if sum(bool(getattr(self, action)) for action in _OPTIONS) != 1:
            raise ValueError(f"a step has exactly one of {', '.join(_OPTIONS)}; quote a selector that starts with #")
        given = self.model_dump(by_alias=True, exclude_defaults=True).keys()
        if stray := given - _OPTIONS[self.action] - {self.action}:
            raise ValueError(f"`{min(stray)}` does not go with `{self.action}`; remove it")
        if self.fill and (self.value is None) == (self.login is None):
            raise ValueError('`fill` needs either `value`, such as "{order_id}", or `login`')
        if self.read and not self.field:
            raise ValueError("`read` needs `as`, the name of the output's field")
        if found := _PARAMETER.search(f"{self.selector} {self.within}"):
            raise ValueError(f'an argument cannot be part of a selector; pick the element with `text: "{found[0]}"`')
        if self.open:
            Endpoint.parse(self.open)
        return self

    @property
    def action(self) -> str:
        return next(action for action in _OPTIONS if getattr(self, action))

    @property
    def selector(self) -> str:
        return self.fill or self.click or self.wait or self.read or ""

    @property
    def output(self) -> str | None:
        return self.field or self.screenshot

    @property
    def parameters(self) -> list[str]:
        if self.open:
            return [*Endpoint.parse(self.open).parameters, *_PARAMETER.findall(urlsplit(self.open).fragment)]
        return _PARAMETER.findall(f"{self.text} {self.value}")

    def bound(self, arguments: Mapping[str, Any]) -> Self:
        """Raises `ToolError`."""
        if self.open:
            return self.model_copy(update={"open": _url(self.open, arguments)})
        texts = {"text": self.text, "value": self.value}
        filled = {
            key: text and _PARAMETER.sub(lambda found: _text(arguments[found[1]]), text) for key, text in texts.items()
        }
        return self.model_copy(update=filled)


def first_effect(steps: Sequence[Step]) -> int:
    """The index of the step from which a write may have taken effect."""
    clicks = [index for index, step in enumerate(steps) if step.click and not step.harmless]
    fills = [index for index, step in enumerate(steps) if step.fill and not step.login]
    return [*clicks, *fills, 0][0]


def _url(template: str, arguments: Mapping[str, Any]) -> str:
    url = Endpoint.parse(template).url(arguments, {})
    fragment = _PARAMETER.sub(lambda found: quote(_text(arguments[found[1]]), safe=""), urlsplit(template).fragment)
    if _DOT_SEGMENT.search(urlsplit(url).path) or _DOT_SEGMENT.search(fragment):  # a browser follows even %2E%2E
        raise ToolError("invalid arguments: a part of the path may not be `.` or `..`", fault="request")
    return f"{url}#{fragment}" if fragment else url


def _text(value: Any) -> str:
    return "" if value is None else as_text(value)
