"""A started center for the length of one command, and the options that commands share."""

import asyncio
import gc
import getpass
from collections.abc import Coroutine, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from agent_reach.center.api import ReachCenter
from agent_reach.cli.terminal import show
from agent_reach.contracts.user import User

T = TypeVar("T")

ProjectOption = Annotated[Path, typer.Option("--project", "-p", metavar="DIR", help="The project folder.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or its first characters.")]
UserOption = Annotated[str | None, typer.Option("--user", metavar="ID", help="Who is asking or deciding.")]
RoleOption = Annotated[list[str] | None, typer.Option("--role", help="A role of that person; may be repeated.")]
HERE = Path()


def person(user: str | None = None, roles: list[str] | None = None) -> User:
    """Whoever can write to the data folder is trusted to say who they are."""
    return User(id=user or getpass.getuser(), roles=roles or [])


@dataclass(frozen=True)
class Session:
    """The loop runs only during `wait`, so prompts stay on the main thread, where Ctrl-C and line editing work."""

    center: ReachCenter
    project: Path
    _runner: asyncio.Runner

    def wait(self, call: Coroutine[Any, Any, T]) -> T:
        return self._runner.run(call)


def session(project: Path) -> AbstractContextManager[Session]:
    """A command is soon over, so it takes over no run but one that it is asked to decide."""
    with _importing():
        return session_of(ReachCenter.from_project(project, recover=False), project)


@contextmanager
def session_of(center: ReachCenter, project: Path) -> Iterator[Session]:
    runner = asyncio.Runner()
    try:
        with _importing():
            runner.run(center.start())
        for notice in center.notices:
            show(f"notice: {notice}", "yellow", stderr=True)
        yield Session(center, project, runner)
    finally:
        runner.run(center.close())
        # Not `runner.close()`: that waits for every task, and a hung handler's would keep the command alive.
        runner.get_loop().close()


@contextmanager
def _importing() -> Iterator[None]:
    """Libraries make many objects as they load, and next to no garbage."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
