"""One operation on a folder, as a tool."""

import heapq
import stat
from dataclasses import dataclass
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path, PurePath
from threading import Event
from typing import Any, Literal

from agent_reach.contracts.envelope import Reply
from agent_reach.gateway.files.folder import Folder
from agent_reach.gateway.files.formats import TABLES, WORKBOOKS, Csv, Format
from agent_reach.gateway.files.paths import Parts, PathTemplate
from agent_reach.gateway.tool import Call, Connector, ToolError
from agent_reach.threads import detached

Operation = Literal["read", "list", "write", "append"]


@dataclass(frozen=True)
class FileConnector(Connector):
    folder: Folder
    operation: Operation
    path: PathTemplate
    format: Format
    record: tuple[str, ...]
    """The arguments that together are the row or object to write. With none, the format's own argument is."""
    pattern: str
    overwrite: bool
    max_rows: int
    project: Path

    async def warnings(self, *, writes: bool) -> list[str]:
        return await detached(self._warnings)

    def _warnings(self) -> list[str]:
        root = self.folder.root.resolve()
        if self.operation in ("read", "list") and not root.is_dir():
            return [f"its folder {root} does not exist; create it, or correct `folder`"]
        if self.path.parameters and (self.project / "config").resolve().is_relative_to(root):
            return ["its folder holds the project's own files; give it a folder of its own"]
        return []

    async def send(self, call: Call) -> Reply:
        parts, stop = self.path.parts(call.arguments, of_folder=self.operation == "list"), Event()
        name = "/".join(parts) or "the folder"
        try:
            return Reply.ok(await detached(partial(self._done, parts, call.arguments, stop)))
        except ValueError as error:
            raise ToolError(f"{name}: {error}", fault="request") from None
        except OSError as error:
            if isinstance(error, FileNotFoundError) and self.operation in ("read", "list"):
                if error.filename in parts:
                    return Reply.not_found()
                raise ToolError("its folder does not exist; create it, or correct `folder`") from None
            if isinstance(error, FileExistsError) and parts and error.filename2 == parts[-1]:
                raise ToolError(f"{name} exists; choose another name, or set `overwrite`", fault="request") from None
            refused = isinstance(error, PermissionError | IsADirectoryError)
            raise ToolError(f"{name}: {error.strerror}", fault="request" if refused else None) from None
        finally:
            stop.set()

    def _done(self, parts: Parts, arguments: dict[str, Any], stop: Event) -> dict[str, Any]:
        if self.operation == "list":
            return self._listed(parts, stop)
        if not fnmatchcase(parts[-1].lower(), self.pattern.lower()):
            raise ValueError(f"this tool takes only names like {self.pattern}")
        suffix = PurePath(parts[-1]).suffix.lower()
        if self.operation == "read":
            return self.format.read(self.folder.read(parts, stop), suffix)
        check_writable(suffix, self.format)
        if self.record:
            value = {name: arguments[name] for name in self.record if name in arguments}
        else:
            value = arguments[self.format.argument]
        if self.operation == "append":
            size = self.folder.change(parts, lambda old: self.format.longer(old, value, suffix), stop)
        else:
            size = len(content := self.format.new(value, suffix))
            self.folder.put(parts, content, stop, overwrite=self.overwrite)
        return {"path": "/".join(parts), "bytes": size}

    def _listed(self, parts: Parts, stop: Event) -> dict[str, Any]:
        fitting = (
            (name, status)
            for name, status in self.folder.entries(parts, stop)
            if stat.S_ISDIR(status.st_mode) or fnmatchcase(name.lower(), self.pattern.lower())
        )
        first = heapq.nsmallest(self.max_rows + 1, fitting)
        rows = [
            {
                "path": "/".join((*parts, name)),
                "kind": "folder" if stat.S_ISDIR(status.st_mode) else "file",
                "bytes": None if stat.S_ISDIR(status.st_mode) else status.st_size,
                "modified": datetime.fromtimestamp(status.st_mtime, UTC).isoformat(timespec="seconds"),
            }
            for name, status in first[: self.max_rows]
        ]
        return {"rows": rows, "truncated": len(first) > self.max_rows}


def check_writable(suffix: str, written: Format) -> None:
    """Raises `ValueError`. Text under a table's name would bring formulas in unguarded."""
    if suffix in WORKBOOKS:
        raise ValueError("a workbook can be read but not written; write a .csv file")
    if suffix in TABLES and not isinstance(written, Csv):
        raise ValueError(f"a {suffix} file is written only as rows, with `format: csv`")
