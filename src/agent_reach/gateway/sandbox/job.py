"""What goes into the sandbox, and what comes out."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import Field

from agent_reach.contracts.model import Declared


class SandboxLimits(Declared):
    time_s: float = Field(default=30, gt=0)
    memory_mb: int = Field(default=1024, ge=512)
    """Of address space, of which pandas and matplotlib take a part."""
    disk_mb: int = Field(default=64, ge=1)
    output_chars: int = Field(default=8000, ge=100)
    files: int = Field(default=10, ge=0)
    files_mb: int = Field(default=10, ge=1)
    """Of all the files that are returned, together."""


@dataclass(frozen=True)
class Input:
    """The code finds it as the variable `name`, and in the file `/data/<name>.json`."""

    name: str
    kind: Literal["table", "json"]
    content: dict[str, Any]
    """A table has `schema` and `data`, as pandas reads them with `orient="table"`."""


@dataclass(frozen=True)
class Product:
    name: str
    content: bytes
    media_type: str


@dataclass(frozen=True)
class Outcome:
    printed: str = ""
    cut: bool = False
    error: str = ""
    products: list[Product] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """The names of files that are over a limit, or are not what their names say."""
    missing_glyphs: str = ""
