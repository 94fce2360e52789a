"""A tool's `path`, filled so that an argument is only ever a name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from agent_reach.gateway.http.endpoint import PARAMETER, as_text
from agent_reach.gateway.tool import ToolError

Parts = tuple[str, ...]

_UNFIT = re.compile(r"[/\\\x00-\x1f\x7f]")
_NAME_BYTES = 255
_DEPTH = 16


@dataclass(frozen=True)
class PathTemplate:
    source: str

    @classmethod
    def parse(cls, source: str) -> Self:
        """Raises `ValueError`."""
        sample = PARAMETER.sub("x", source)
        if "{" in sample or "}" in sample:
            raise ValueError("a brace is not matched: write a parameter as {name}")
        if source:
            _checked(sample.split("/"))
        return cls(source)

    @property
    def parameters(self) -> list[str]:
        return list(dict.fromkeys(PARAMETER.findall(self.source)))

    def parts(self, arguments: Mapping[str, Any], *, of_folder: bool = False) -> Parts:
        """Only an argument that is the whole path may name subfolders."""

        def text(found: re.Match[str]) -> str:
            if isinstance(value := arguments[found[1]], dict | list | None):
                raise ValueError(f"{found[1]} is part of the path, so it must be a text or a number")
            return as_text(value)

        try:
            if whole := PARAMETER.fullmatch(self.source):
                names = text(whole).removeprefix("./").split("/")
            else:
                names = [PARAMETER.sub(text, part) for part in self.source.split("/")]
            if of_folder and names[-1] in ("", ".") and names != ["", ""]:
                return _checked(names[:-1])
            return _checked(names)
        except ValueError as error:
            raise ToolError(str(error), fault="request") from None


def _checked(names: list[str]) -> Parts:
    for name in names:
        if not name or name.startswith(".") or _UNFIT.search(name):
            raise ValueError(
                f"{'/'.join(names)!r} is not a path inside the folder: "
                "no name may be empty, start with a dot, or hold a slash or a control character"
            )
    if len(names) > _DEPTH or any(len(name.encode()) > _NAME_BYTES for name in names):
        raise ValueError(f"the path is too long: give at most {_DEPTH} names of {_NAME_BYTES} bytes")
    return tuple(names)
