"""A started center for the length of one command, and the options that commands share."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from agent_reach.center.api import ReachCenter
from agent_reach.cli.terminal import show

T = TypeVar("T")

ProjectOption = Annotated[Path, typer.Option("--project", "-p", metavar="DIR", help="The project folder.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or its first characters.")]
HERE = Path()


@dataclass(frozen=True)
class Session:
    """The loop runs only during `wait`, so prompts stay on the main thread, where Ctrl-C and line editing work."""

    center: ReachCenter
    _runner: asyncio.Runner

    def wait(self, call: Coroutine[Any, Any, T]) -> T:
        return self._runner.run(call)


@contextmanager
def session(project: Path) -> Iterator[Session]:
    center = ReachCenter.from_project(project)
    runner = asyncio.Runner()
    try:
        runner.run(center.start())
        for notice in center.notices:
            show(f"notice: {notice}", "yellow", stderr=True)
        yield Session(center, runner)
    finally:
        runner.run(center.close())
        # Not `runner.close()`: that waits for every task, and a hung handler's would keep the command alive.
        runner.get_loop().close()
