"""What is wrong in a project's files, gathered so that one run reports it all."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from agent_reach.contracts.model import problems
from agent_reach.errors import ConfigError, suggest

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)


@dataclass
class Findings:
    """A lack is something that this machine doesn't have: a variable or a package.

    It is a fault, unless only optional agents depend on it.
    """

    root: Path
    faults: list[str] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)
    excused: set[str] = field(default_factory=set)
    notices: list[str] = field(default_factory=list)

    def raise_faults(self) -> None:
        lines = list(dict.fromkeys([*self.faults, *(lack for lack in self.lacks if lack not in self.excused)]))
        if len(lines) == 1:
            raise ConfigError(lines[0])
        if lines:
            raise ConfigError("\n".join([f"{len(lines)} faults in {self.root}:", *(f"  {line}" for line in lines)]))


@dataclass
class Place:
    """A file, or one entry in it, with all that it lacks: itself, or through what it names."""

    findings: Findings
    file: str
    prefix: str = ""
    lacks: list[str] = field(default_factory=list)

    def at(self, name: str) -> str:
        path = ".".join(filter(None, (self.prefix, name)))
        return f"{self.file}: {path}" if path else self.file

    def within(self, name: str) -> "Place":
        """An entry of this one, which lacks nothing yet."""
        return Place(self.findings, self.file, f"{self.prefix}.{name}".lstrip("."))

    def fault(self, name: str, message: str) -> None:
        self.findings.faults.append(f"{self.at(name)}: {message}")

    def lack(self, name: str, message: str) -> None:
        self.lacks.append(f"{self.at(name)}: {message}")
        self.findings.lacks.append(self.lacks[-1])

    def notice(self, name: str, message: str) -> None:
        self.findings.notices.append(f"{self.at(name)}: {message}")

    @contextmanager
    def checking(self, name: str) -> Iterator[None]:
        """Record a `ValueError` as a fault of this field, and go on after the block."""
        try:
            yield
        except ValueError as error:
            self.fault(name, str(error))

    def check_keys(self, data: dict[str, Any], *models: type[BaseModel]) -> dict[str, Any]:
        """The known keys that have a value. Each unknown one is a fault, and hides no other."""
        known = {info.alias or name for model in models for name, info in model.model_fields.items()}
        for key in data:
            if key not in known:
                self.fault("", f"unknown key {key!r}: {suggest(str(key), known)}")
        return {key: value for key, value in data.items() if key in known and value is not None}

    def validate(self, model: type[M], data: Any) -> M | None:
        if isinstance(data, dict):
            data = self.check_keys(data, model)
        try:
            return model.model_validate(data)
        except ValidationError as error:
            for line in problems(error):
                self.fault("", line)
            return None


@dataclass
class Catalog(Generic[T]):
    """The databases, credentials or tools by name, with those that failed to load: naming one is no second fault."""

    kind: str
    home: str
    places: dict[str, Place] = field(default_factory=dict)
    loaded: dict[str, T] = field(default_factory=dict)
    complete: bool = True
    """False once a file could not be read, since any name might be in it."""

    def depend(self, name: object, user: Place) -> None:
        if isinstance(name, str) and name in self.places:
            user.lacks += self.places[name].lacks

    def find(self, name: str, user: Place, at: str) -> T | None:
        if name not in self.places and self.complete:
            user.fault(at, f"unknown {self.kind} {name!r}: define it in {self.home}, or {suggest(name, self.places)}")
        return self.loaded.get(name)
