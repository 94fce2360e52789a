"""A tool's statements, each with the rows that it should affect."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from pydantic import NonNegativeInt, model_validator

from agent_reach.contracts.model import Declared
from agent_reach.gateway.sql.parsed import Statement
from agent_reach.gateway.sql.transaction import Table, Transaction


class Count(Declared):
    """A bare number stands for `{min: n, max: n}`."""

    min: NonNegativeInt = 0
    max: NonNegativeInt | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, data: Any) -> Any:
        return {"min": data, "max": data} if type(data) is int else data

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.max is not None and self.max < self.min:
            raise ValueError("`max` is below `min`, so no count could fit")
        return self

    def allows(self, rows: int) -> bool:
        return self.min <= rows and (self.max is None or rows <= self.max)

    def __str__(self) -> str:
        if self.max is None:
            return f"at least {self.min}"
        return str(self.min) if self.min == self.max else f"{self.min} to {self.max}"


@dataclass(frozen=True)
class Step:
    statement: Statement
    affects: Count | None = None
    message: str | None = None

    @property
    def gives(self) -> tuple[str, ...]:
        """The columns of a step that has exactly one row are values for the later steps."""
        return self.statement.columns if self.affects and self.affects.min == self.affects.max == 1 else ()


class MissError(Exception):
    """A statement affected other than the rows that it should."""


@dataclass(frozen=True)
class Script:
    steps: tuple[Step, ...]

    @property
    def writes(self) -> bool:
        return any(step.statement.writes for step in self.steps)

    @cached_property
    def parameters(self) -> list[str]:
        """The binds that take an argument: those that no earlier step gives."""
        names: list[str] = []
        given: set[str] = set()
        for step in self.steps:
            names += [name for name in step.statement.parameters if name not in given and name not in names]
            given.update(step.gives)
        return names

    @cached_property
    def answering(self) -> int:
        """The step whose result is the tool's: the last that returns rows, or else the last."""
        return max((n for n, step in enumerate(self.steps) if step.statement.returns_rows), default=len(self.steps) - 1)

    @property
    def statement(self) -> Statement:
        return self.steps[self.answering].statement

    def run(self, transaction: Transaction, arguments: Mapping[str, Any]) -> list[Table]:
        """Raises `MissError`."""
        values, tables = dict(arguments), []
        for number, step in enumerate(self.steps, 1):
            table = transaction.execute(step.statement, values, count=step.affects is not None)
            if step.affects and not step.affects.allows(table.affected):
                found = f"{table.affected} {'row' if table.affected == 1 else 'rows'}"
                miss = f"statement {number} affected {found}, and should affect {step.affects}; nothing was changed"
                raise MissError(step.message or miss)
            if step.gives:
                row = dict(zip(step.statement.spell(table.columns), table.first, strict=True))
                values |= {name: row[name] for name in step.gives if name not in self.parameters}
            tables.append(table)
        return tables
