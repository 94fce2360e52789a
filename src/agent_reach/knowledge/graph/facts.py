"""What a graph holds, and what a query of it gives."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from pydantic import Field

from agent_reach.contracts.model import Model
from agent_reach.language.text import fold

UNLABELLED = "Entity"
MAX_NAME_CHARS = 500
_MAX_TERM_CHARS = 100

Value = str | int | float


class Node(Model):
    label: str = UNLABELLED
    name: str
    properties: dict[str, Value] = Field(default_factory=dict)

    @property
    def key(self) -> tuple[str, str]:
        return self.label.lower(), spelling(self.name)

    @property
    def aliases(self) -> list[str]:
        return [
            alias for part in re.split("[|;；、]", str(self.properties.get("aliases", ""))) if (alias := part.strip())
        ]


class Edge(Model):
    start: Node
    type: str
    end: Node
    properties: dict[str, Value] = Field(default_factory=dict)
    sources: list[str] = []


class Facts(Model):
    nodes: list[Node] = []
    edges: list[Edge] = []


class Relation(Model):
    """One hop of a path, in the direction in which it is stored."""

    start: str
    type: str
    end: str
    source: str = ""


class Rows(Model):
    rows: list[dict[str, Any]]
    paths: list[list[list[Relation]]]
    """For each row, the paths among its values."""
    truncated: bool = False


@lru_cache(maxsize=1 << 16)
def spelling(name: str) -> str:
    """The form in which two names are the same name."""
    return " ".join(fold(unicodedata.normalize("NFC", name)).split())


@lru_cache(maxsize=1024)
def term(text: str) -> str:
    """A label, relationship type or property name: letters, digits and underscores. Raises `ValueError`."""
    plain = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", text)).strip("_")
    if not 0 < len(plain) <= _MAX_TERM_CHARS:
        raise ValueError(f"{text[:40]!r} cannot name a label, relation or property; use 1 to {_MAX_TERM_CHARS} letters")
    return plain


def joined(sources: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(filter(None, sources)))
