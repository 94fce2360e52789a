"""One operation of a document: its skill, and where in the request each argument goes."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from agent_reach.contracts.schema import Schema, fields_of, types_of
from agent_reach.contracts.skill import Skill
from agent_reach.gateway.http.connector import Method
from agent_reach.gateway.http.layout import FORM, JSON, SET_BY_THE_CLIENT, Layout, Spread
from agent_reach.gateway.http.paging import Paging
from agent_reach.language.text import split_name
from agent_reach.project.openapi.prose import plain
from agent_reach.project.openapi.references import Node
from agent_reach.project.openapi.schemas import described, input_field, output_field
from agent_reach.project.web_api import paged

_SUMMARY_CHARS = 120
_DESCRIPTION_CHARS = 160
_PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")
_VERSION = re.compile(r"api|v?\d+|v", re.ASCII)
_NO_ARGUMENTS = {"accept", *SET_BY_THE_CLIENT}
_SEPARATORS = {"form": ",", "spaceDelimited": " ", "pipeDelimited": "|"}


class UnsupportedError(Exception):
    """The operation is valid, but cannot be called with JSON or a form."""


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

    def paging(self, offered: Paging | None, data: str | None) -> Paging | None:
        """The agent's, if this is a GET that takes its parameter and gives a list."""
        if offered is None or self.method != "GET":
            return None
        counter = self._parameters(set()).get(offered.argument or "")
        if offered.argument and not (counter and counter.text("in") == "query"):
            return None
        if not (reply := self._reply()):  # the document does not say what comes
            return offered if counter else None
        if offered.items:
            return offered if "array" in types_of(_part(reply, offered.items) or {}) else None
        if "array" in types_of(payload := _part(reply, data) or reply):
            return offered
        lists = [key for key, field in fields_of(payload).items() if "array" in types_of(field)]
        if len(lists) != 1 or not (counter or (offered.next and _part(reply, offered.next) is not None)):
            return None  # a record that has a list among its fields is no page
        return offered.model_copy(update={"items": f"{data}.{lists[0]}" if data else lists[0]})

    def declare(self, name: str, filled: set[str], data: str | None, paging: Paging | None) -> tuple[Skill, Layout]:
        """`filled` are the parameters that the agent's file gives, in lower case, and `data` is its `response.data`."""
        parameters = self._parameters(filled)
        counter = {paging.argument: None} if paging and paging.argument else {}
        parameters = {key: node for key, node in parameters.items() if key not in counter}
        fields = {key: _parameter_field(node) for key, node in parameters.items()}
        in_path = _PLACEHOLDER.findall(self.path)
        fields |= {key: {} for key in in_path if key not in fields}
        for before, segment in pairwise(self.path.split("/")):
            if (key := segment[1:-1]) in in_path and split_name(key) == ["id"] and "{" not in before:
                fields[key]["title"] = f"{before} id"
        required = [*in_path, *(key for key, node in parameters.items() if node.fields.get("required") is True)]
        media_type, media = self._media()
        body, whole = input_field(media["schema"]) if media else None, None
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
            output_schema=paged(self._output(data)) if paging else self._output(data),
            effect="read" if self.method in ("GET", "HEAD") else "write",
        )
        query = {key: node for key, node in parameters.items() if node.text("in") == "query"}
        styled = {key: node for key, node in query.items() if "content" not in node.fields}
        if media:
            styled |= {key: node for key in media["encoding"].fields if (node := media["encoding"][key]).text("style")}
        return skill, Layout(
            query={key: _separator(node) for key, node in query.items()} | counter,
            headers=tuple(key for key, node in parameters.items() if node.text("in") == "header"),
            body=whole or (None if body is None else tuple(fields_of(body))),
            media_type=media_type,
            spread={key: _spread(node) for key, node in styled.items() if "object" in types_of(fields.get(key, {}))},
        )

    def _parameters(self, filled: set[str]) -> dict[str, Node]:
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
            elif name.lower() not in filled and not (where == "header" and name.lower() in _NO_ARGUMENTS):
                parameters |= {} if f"{{{name}}}" in self.path else {name: node}
        return parameters

    def _media(self) -> tuple[str, Node | None]:
        """The type in which the body is sent, and what the document says of it."""
        content = self.node["requestBody"]["content"]
        if self.method in ("GET", "HEAD") or not (kinds := [str(kind) for kind in content.fields]):
            return JSON, None
        for mark in (JSON, "json", FORM, "*/*"):
            if kind := next((kind for kind in kinds if mark in kind), None):
                return JSON if "*" in kind else kind, content[kind]
        raise UnsupportedError(f"its body is {kinds[0]}, not JSON or a URL-encoded form")

    def _reply(self) -> Schema:
        responses = self.node["responses"]
        codes = sorted((code for code in responses.fields if str(code).startswith("2")), key=str) or ["default"]
        media = next(filter(None, (_json_of(responses[code]) for code in codes)), None)
        return output_field(media["schema"], _examples(media)) if media else {}

    def _output(self, data: str | None) -> Schema | None:
        """A document may describe the wrapper around the data, or the data alone."""
        reply = self._reply()
        field = reply if (part := _part(reply, data)) is None else part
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


def _spread(node: Node) -> Spread:
    return "deep" if node.text("style") == "deepObject" else "pairs" if _separator(node) else "flat"


def _part(schema: Schema, path: str | None) -> Schema | None:
    if not path or path in fields_of(schema):
        return fields_of(schema)[path] if path else schema
    key, _, rest = path.partition(".")
    inner = schema.get("items") if key.isdecimal() else fields_of(schema).get(key)
    return None if inner is None else _part(inner, rest)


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
