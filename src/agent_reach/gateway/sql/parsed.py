"""What a SQL template binds, returns and changes."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Bind:
    name: str
    place: Literal["value", "list", "limit", "null_test"]
    """After IN, it takes one placeholder for each item of a list. Before IS NULL, nothing shows its type."""


@dataclass(frozen=True)
class Statement:
    text: str
    """In SQLAlchemy's form: each bind is `:key`, and every other colon is escaped."""
    binds: tuple[Bind, ...]
    columns: tuple[str, ...]
    has_star: bool
    """There are columns that only the database can name."""
    returns_rows: bool
    writes: bool
    targets: tuple[str, ...]
    """The tables that it changes."""

    @property
    def parameters(self) -> list[str]:
        return list(dict.fromkeys(bind.name for bind in self.binds))

    @property
    def keyed_binds(self) -> dict[str, Bind]:
        return {bind_key(index): bind for index, bind in enumerate(self.binds)}

    def spell(self, columns: list[str]) -> list[str]:
        """As the statement spells them, like the schema: databases change the case of a column's name."""
        spelling = {name.lower(): name for name in self.columns}
        return [name if name in self.columns else spelling.get(name.lower(), name) for name in columns]


def bind_key(index: int) -> str:
    return f"p{index}"
