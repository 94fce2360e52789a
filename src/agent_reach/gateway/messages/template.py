"""A message's template, in the answers' sandbox. All that it prints of an argument is escaped."""

import re
from collections.abc import Mapping
from typing import Any

from agent_reach.gateway.http.endpoint import as_text
from agent_reach.gateway.messages.markup import Escape
from agent_reach.gateway.tool import ToolError
from agent_reach.language.templates import check_template, sandbox

_ONE_ARGUMENT = re.compile(r"\{\{\s*(\w+)\s*\}\}")


class Template:
    def __init__(self, source: str, escape: Escape = str) -> None:
        """Raises `ValueError`."""
        from jinja2 import Undefined, meta

        def printed(value: Any) -> str:
            if isinstance(value, Undefined):
                return str(value)
            return escape("-" if value is None else str(as_text(value)))  # `str` undoes `| safe`

        check_template(source)
        # Escaping what is printed, and not what is given, leaves conditions and filters the real values.
        environment = sandbox().overlay(finalize=printed)
        self._compiled = environment.from_string(source)
        names = meta.find_undeclared_variables(environment.parse(source))
        self.parameters = sorted(names, key=source.find)
        self._alone = self.parameters[0] if names and _ONE_ARGUMENT.fullmatch(source.strip()) else None

    def text(self, arguments: Mapping[str, Any]) -> str:
        try:
            return self._compiled.render(arguments).strip()
        except Exception as error:  # a user's expression may raise anything
            raise ToolError(f"nothing was sent, as its template cannot be filled: {error}", fault="request") from None

    def value(self, arguments: Mapping[str, Any]) -> Any:
        """A template that is one argument gives that argument, unescaped and with its type."""
        return arguments[self._alone] if self._alone else self.text(arguments)


class Document:
    """JSON whose strings are templates. Its shape and keys are fixed."""

    def __init__(self, source: Any, escape: Escape) -> None:
        self.parameters: list[str] = []
        self._escape = escape
        self._shape = self._compiled(source)

    def _compiled(self, part: Any) -> Any:
        if isinstance(part, dict):
            return {key: self._compiled(item) for key, item in part.items()}
        if isinstance(part, list):
            return [self._compiled(item) for item in part]
        if isinstance(part, str):
            part = Template(part, self._escape)
            self.parameters += part.parameters
        return part

    def filled(self, arguments: Mapping[str, Any]) -> Any:
        def fill(part: Any) -> Any:
            if isinstance(part, dict):
                return {key: fill(item) for key, item in part.items()}
            if isinstance(part, list):
                return [fill(item) for item in part]
            if isinstance(part, Template):
                return part.value(arguments) if self._escape is str else part.text(arguments)
            return part

        return fill(self._shape)
