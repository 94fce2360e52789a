"""`tool_type: file`."""

import os
from pathlib import PurePath
from typing import Literal

from pydantic import Field

from agent_reach.contracts.schema import Schema, fields_of
from agent_reach.contracts.skill import Skill
from agent_reach.decoding import MAX_BYTES
from agent_reach.gateway.files.connector import FileConnector, Operation, check_writable
from agent_reach.gateway.files.folder import Folder
from agent_reach.gateway.files.formats import TABLES, WORKBOOKS, Csv, Format, Json, Text
from agent_reach.gateway.files.paths import PathTemplate
from agent_reach.gateway.tool import Connector, declare
from agent_reach.project.findings import Place
from agent_reach.project.tool_types.base import Site, ToolFile

_ENTRY = {
    "path": {"type": "string"},
    "kind": {"type": "string", "enum": ["file", "folder"]},
    "bytes": {"type": ["integer", "null"]},
    "modified": {"type": "string", "format": "date-time"},
}
_LISTED = {
    "rows": {"type": "array", "items": {"type": "object", "properties": _ENTRY}},
    "truncated": {"type": "boolean"},
}
_WRITTEN = {"path": {"type": "string"}, "bytes": {"type": "integer"}}


class FileToolFile(ToolFile):
    folder: str = Field(min_length=1)
    operation: Operation
    path: str | None = None
    format: Literal["text", "json", "csv"] | None = None
    pattern: str = "*"
    columns: list[str] = []
    overwrite: bool = False
    max_bytes: int = Field(default=10_000_000, ge=1, le=MAX_BYTES)
    max_rows: int = Field(default=200, ge=1)

    @property
    def writes(self) -> bool:
        return self.operation in ("write", "append")

    def connect(self, site: Site) -> tuple[Connector, Skill] | None:
        place = site.place
        if os.open not in os.supports_dir_fd:
            place.lack("tool_type", "this system cannot keep a tool inside a folder; use Linux, macOS or WSL")
            return None
        self._check_keys(place)
        path = None
        with place.checking("path"):
            path = PathTemplate.parse(
                ("" if self.operation == "list" else "{path}") if self.path is None else self.path
            )
        if not path:
            return None
        suffix = PurePath(path.source or self.pattern).suffix.lower() or PurePath(self.pattern).suffix.lower()
        others = tuple(name for name in fields_of(self.input_schema) if name not in path.parameters)
        record = () if others == (self._format(suffix, ()).argument,) else others
        content = self._format(suffix, record)
        if others and not self.writes:
            place.fault("input_schema", f"`path` does not use {others[0]!r}; use it as {{{others[0]}}}, or remove it")
        elif record and isinstance(content, Text):
            place.fault("input_schema", "a text file takes its content from one argument, called `text`")
        if self.writes:
            with place.checking("format"):
                check_writable(suffix, content)
        folder = Folder(site.root / os.path.expanduser(self.folder), self.max_bytes)  # noqa: PTH111 - it never raises
        connector = FileConnector(
            folder, self.operation, path, content, record, self.pattern, self.overwrite, self.max_rows, site.root
        )
        return connector, self.skill(
            input_schema=self._inputs(path, None if record or not self.writes else content),
            output_schema=self._outputs(content),
            effect=self.effect or ("write" if self.writes else "read"),
        )

    def _check_keys(self, place: Place) -> None:
        if self.writes and self.effect == "read":
            place.fault("effect", f"`{self.operation}` changes a file, so it is no read; remove `effect`")
        if self.overwrite and self.operation != "write":
            place.fault("overwrite", "only `operation: write` replaces a file; remove it")
        if self.idempotent and self.writes and not self.overwrite:
            place.fault("idempotent", "only a write with `overwrite` can be repeated safely; remove it")
        if self.columns and not self.writes:
            place.fault("columns", "a file that is read names its own; remove it")

    def _format(self, suffix: str, record: tuple[str, ...]) -> Format:
        name = self.format or ("csv" if suffix in (*TABLES, *WORKBOOKS) or self.columns else suffix[1:])
        if name == "csv":
            return Csv(tuple(self.columns) or record, self.max_rows)
        return Json() if name == "json" else Text()

    def _inputs(self, path: PathTemplate, content: Format | None) -> Schema:
        own = {content.argument: content.content} if content else {}
        schema = self.input_schema or {"type": "object", "properties": {n: {} for n in path.parameters}}
        fields = fields_of(schema)
        fields |= {name: field for name, field in own.items() if name not in fields}
        return declare(schema | {"properties": fields}, [*path.parameters, *own], required=True)

    def _outputs(self, content: Format) -> Schema | None:
        given = _WRITTEN if self.writes else _LISTED if self.operation == "list" else content.gives
        if not given:
            return self.output_schema
        declared = fields_of(self.output_schema)
        if unknown := declared.keys() - given.keys():
            raise ValueError(f"output_schema names {min(unknown)!r}, but this tool gives only {' and '.join(given)}")
        return (self.output_schema or {"type": "object"}) | {"properties": given | declared}
