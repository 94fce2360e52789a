"""One operation of a document: its skill, and where in the request each argument goes."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from agent_reach.contracts.schema import Schema, fields_of, types_of
from agent_reach.contracts.skill import Skill
from agent_reach.gateway.http.connector import Layout, Method
from agent_reach.language.text import split_name
from agent_reach.project.openapi.prose import plain
from agent_reach.project.openapi.references import Node
from agent_reach.project.openapi.schemas import described, input_field, output_field

_SUMMARY_CHARS = 120
_DESCRIPTION_CHARS = 160
_PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")
_VERSION = re.compile(r"api|v?\d+|v", re.ASCII)
_SET_BY_THE_CLIENT = {"accept", "content-type", "content-length", "authorization", "host", "idempotency-key"}
_SEPARATORS = {"form": ",", "spaceDelimited": " ", "pipeDelimited": "|"}


class UnsupportedError(Exception):
    """The operation is valid, but cannot be called with JSON."""


@dataclass(frozen=True)
class Operation:
    method: Method
    path: str
    node: Node
    shared: list[Node]
    """The parameters of its path."""

    @property
    def name(self) -> str:
        declared = str(self.node.fields.get("operationId") or "").strip()
        return declared or "_".join([self.method.lower(), *split_name(self.path)])

    def declare(self, name: str, authorized: set[str]) -> tuple[Skill, Layout]:
        """`authorized` are the parameters that `auth` fills, in lower case."""
        parameters = self._parameters(authorized)
        fields = {key: _parameter_field(node) for key, node in parameters.items()}
        in_path = _PLACEHOLDER.findall(self.path)
        fields |= {key: {} for key in in_path if key not in fields}
        for before, segment in pairwise(self.path.split("/")):
            if (key := segment[1:-1]) in in_path and split_name(key) == ["id"] and "{" not in before:
                fields[key]["title"] = f"{before} id"
        required = [*in_path, *(key for key, node in parameters.items() if node.fields.get("required") is True)]
        body, whole = self._body(), None
        if body is not None and not fields_of(body):
            whole = "request_body" if "body" in fields else "body"
            needed = self.node["requestBody"].fields.get("required")
            body = {"properties": {whole: body}, "required": [whole] if needed else []}
        fields = fields | {key: field for key, field in fields_of(body).items() if key not in fields}
        required = list(dict.fromkeys([*required, *(body or {}).get("required", ())]))
        for key in fields.keys() - required:
            fields[key].pop("default", None)  # the server's to apply: sent in a PATCH, it would overwrite a value
        skill = Skill(
            name=name,
            description=self._description(),
            input_schema={"type": "object", "properties": fields, "required": required},
            output_schema=self._output(),
            effect="read" if self.method in ("GET", "HEAD") else "write",
        )
        return skill, Layout(
            query={key: _separator(node) for key, node in parameters.items() if node.text("in") == "query"},
            headers=tuple(key for key, node in parameters.items() if node.text("in") == "header"),
            body=whole or (None if body is None else tuple(fields_of(body))),
        )

    def _parameters(self, authorized: set[str]) -> dict[str, Node]:
        parameters: dict[str, Node] = {}
        for index, node in [*enumerate(self.shared), *enumerate(self.node.each("parameters"))]:
            name, where = str(node.fields.get("name") or ""), node.text("in")
            if not name or not where:
                raise ValueError(f"parameters.{index} needs both `name` and `in`; add them")
            if where not in ("path", "query", "header"):
                if node.fields.get("required") is True:
                    raise UnsupportedError(f"its parameter {name!r} is sent in the {where}")
            elif where == "path":
                parameters |= {name: node} if f"{{{name}}}" in self.path else {}
            elif name.lower() not in authorized and not (where == "header" and name.lower() in _SET_BY_THE_CLIENT):
                parameters |= {} if f"{{{name}}}" in self.path else {name: node}
        return parameters

    def _body(self) -> Schema | None:
        body = self.node["requestBody"]
        if self.method in ("GET", "HEAD") or not body["content"].fields:
            return None
        if (media := _json_of(body)) is None:
            raise UnsupportedError(f"its body is {next(iter(body['content'].fields))}, not JSON")
        return input_field(media["schema"])

    def _output(self) -> Schema | None:
        responses = self.node["responses"]
        codes = sorted((code for code in responses.fields if str(code).startswith("2")), key=str) or ["default"]
        media = next(filter(None, (_json_of(responses[code]) for code in codes)), None)
        field = output_field(media["schema"], _examples(media)) if media else {}
        if fields_of(field):
            return field | {"type": "object"}
        return {"type": "object", "properties": {"items": field}} if "array" in types_of(field) else None

    def _description(self) -> str:
        """A summary such as "Get details" leaves out of what, which the path then says."""
        summary = plain(self.node.text("summary"), _SUMMARY_CHARS).rstrip(".。")
        detail = plain(self.node.text("description"), _DESCRIPTION_CHARS)
        text = detail if summary.lower() in detail.lower() else f"{summary}. {detail}".strip()
        text = text or " ".join(split_name(self.name))
        words = dict.fromkeys(split_name(_PLACEHOLDER.sub("", self.path)))
        unsaid = [word for word in words if word.removesuffix("s") not in text.lower() and not _VERSION.fullmatch(word)]
        return f"{text} ({' '.join(unsaid)})" if unsaid else text


def _parameter_field(node: Node) -> Schema:
    field = input_field(node["schema"] if "schema" in node.fields else (_json_of(node) or node)["schema"])
    if description := described(node.fields.get("description")):
        field["description"] = description
    return field


def _separator(node: Node) -> str | None:
    style = node.text("style") or "form"
    return None if node.fields.get("explode", style == "form") else _SEPARATORS.get(style)


def _json_of(holder: Node) -> Node | None:
    content = holder["content"]
    return next((content[kind] for kind in content.fields if "json" in str(kind) or kind == "*/*"), None)


def _examples(media: Node) -> list[Any]:
    named = media["examples"]
    examples = []
    for given in (media.fields.get("example"), *(named[name].fields.get("value") for name in named.fields)):
        with suppress(ValueError):
            examples.append(json.loads(given) if isinstance(given, str) else given)
    return [example for example in examples if example is not None]
