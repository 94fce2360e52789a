"""`values_from`: a field's known values and their names, read from a query or a spreadsheet."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from agent_reach.contracts.model import Declared
from agent_reach.contracts.schema import Schema, label_key, types_of
from agent_reach.contracts.skill import Skill
from agent_reach.contracts.values import exact
from agent_reach.gateway.sql.database import Database
from agent_reach.gateway.sql.parsed import Statement
from agent_reach.gateway.tool import ToolError
from agent_reach.project.findings import Place
from agent_reach.project.resources import Resources
from agent_reach.project.schema_fields import walk_fields
from agent_reach.sheets import read_sheet
from agent_reach.threads import detached

Rows = list[list[Any]]

MAX_VALUES = 200_000
_SCHEMAS = ("input_schema", "output_schema")


class ValuesFrom(Declared):
    database: str | None = None
    sql: str | None = None
    file: str | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if not bool(self.database) == bool(self.sql) != bool(self.file):
            raise ValueError("give either `database` and `sql`, or `file`")
        return self


@dataclass(frozen=True)
class Query:
    database: Database
    statement: Statement
    timeout_s: float

    async def read(self) -> Rows:
        try:
            async with asyncio.timeout(self.timeout_s):
                table = await self.database.run(self.statement, {}, rows=MAX_VALUES, timeout_s=self.timeout_s)
        except TimeoutError:
            raise ValueError(f"the query took over {self.timeout_s:g} s; make it quicker") from None
        except ToolError as error:
            raise ValueError(f"{error}; check the query and the database") from None
        if table.truncated:
            raise ValueError(f"the query gives over {MAX_VALUES} rows; narrow it, or describe the field by a `pattern`")
        return table.rows


@dataclass(frozen=True)
class Sheet:
    path: Path

    async def read(self) -> Rows:
        return await detached(self.rows)

    def rows(self) -> Rows:
        try:
            if not (rows := read_sheet(self.path)[1:]):
                raise ValueError("there is no value below the heading row")
            return [cells for _, cells in rows]
        except ValueError as error:
            raise ValueError(f"{self.path.name}: {error}") from None


Source = Query | Sheet
"""Equal sources are read once. `read` raises `ValueError`."""


@dataclass(frozen=True)
class Lookup:
    field: str
    source: Source
    where: str


def sourced_fields(declared: Mapping[str, Any]) -> Iterator[tuple[str, Schema]]:
    """The fields of a skill or tool that have `values_from`, each with its path."""
    for schema in _SCHEMAS:
        for path, field in walk_fields(declared.get(schema)):
            if "values_from" in field:
                yield f"{schema}.{path}", field


def depend_on_sources(declared: Mapping[str, Any], place: Place, resources: Resources) -> None:
    for _, field in sourced_fields(declared):
        if isinstance(field["values_from"], dict):
            resources.databases.depend(field["values_from"].get("database"), place)


def find_lookups(skill: Skill, place: Place, resources: Resources) -> list[Lookup]:
    lookups = []
    for path, field in sourced_fields(dict(skill)):
        own = place.within(f"{path}.values_from")
        with own.checking(""):
            declared = own.validate(ValuesFrom, field["values_from"])
            types = types_of(field.get("items", field))
            numeric = bool(types & {"integer", "number"}) and "string" not in types
            if declared and (source := _source(declared, own, resources, numeric=numeric)):
                lookups.append(Lookup(path, source, own.at("")))
    return lookups


def _source(declared: ValuesFrom, place: Place, resources: Resources, *, numeric: bool) -> Source | None:
    if declared.file:
        file = Sheet((resources.root / declared.file).resolve())
        codes = [str(row[0]) for row in file.rows()]
        if numeric and not any(isinstance(_typed(code, {"number"}), int | float) for code in codes):
            raise ValueError(f"{declared.file}: the first column must hold the field's numbers, and has {codes[0]!r}")
        return file
    if not (database := resources.databases.find(str(declared.database), place, "database")):
        return None
    from agent_reach.gateway.sql.statement import parse_statement

    statement = parse_statement(str(declared.sql).strip(), database.backend)
    if statement.writes or statement.binds:
        raise ValueError("write a SELECT with no parameters")
    return Query(database, statement, resources.settings.limits.tool_timeout_s)


def with_values(skill: Skill, rows: Mapping[str, Rows]) -> Skill:
    """The skill with each `values_from` replaced by the rows given for that field's path."""
    if not rows:
        return skill
    schemas = {name: deepcopy(getattr(skill, name)) for name in _SCHEMAS}
    for path, field in list(sourced_fields(schemas)):
        _merge(field, rows[path], examples=path.startswith("input_schema"))
    for _, field in list(sourced_fields(schemas)):
        field.pop("values_from", None)
    return skill.model_copy(update=schemas)


def _merge(field: Schema, rows: Rows, *, examples: bool) -> None:
    if "array" in types_of(field):
        field = field.setdefault("items", {})
    types = types_of(field)
    values = {label_key(value): value for value in field.get("examples", ())}
    labels = {key: dict.fromkeys(names) for key, names in field.get("labels", {}).items()}
    for first, *others in rows:
        if first is None or not str(first).strip():
            continue
        value = _typed(first, types)
        values.setdefault(label_key(value), value)
        if names := [name for other in others if other is not None and (name := str(other).strip())]:
            labels.setdefault(label_key(value), {}).update(dict.fromkeys(names))
    if examples:
        field["examples"] = list(values.values())
    if labels:
        field["labels"] = {key: list(names) for key, names in labels.items()}


def _typed(value: Any, types: set[str]) -> Any:
    """As the field's type has it: a CSV file holds only text, and a database may keep a code as a number."""
    if "string" in types:
        return str(value)
    if isinstance(value, str) and types & {"integer", "number"}:
        with suppress(InvalidOperation):
            return exact(Decimal(value))
    return value
