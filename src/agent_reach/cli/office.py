"""A center that makes compliance checks, for the length of one command, in a project or outside any."""

from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent_reach import extras
from agent_reach.center.api import ReachCenter
from agent_reach.cli.session import Session, session_of
from agent_reach.contracts.compliance import ComplianceSettings, Regulation
from agent_reach.contracts.user import User

if TYPE_CHECKING:
    from agent_reach.checks import Checks

ProjectOption = Annotated[
    Path | None,
    typer.Option("--project", "-p", metavar="DIR", help="By default the current folder if it is a project, else none."),
]
_KEPT_DAYS = 30


@contextmanager
def office(project: Path | None, data_dir: Path | None = None) -> "Iterator[tuple[Session, Checks]]":
    """Outside a project, checks are kept in the user's data folder, so that one can be resumed or reviewed."""
    extras.require("compliance", "Compliance checks")
    from platformdirs import user_data_path

    from agent_reach.checks import Checks

    if project or (not data_dir and (Path(".reach").is_dir() or any(Path("config").glob("settings.*")))):
        center = ReachCenter.from_project(project or Path(), recover=False)
    else:
        folder = data_dir or user_data_path("agent-reach") / "checks"
        center = ReachCenter(data_dir=folder, recover=False, retention_days=_KEPT_DAYS)
    with session_of(center, project or Path()) as open_:
        stack = AsyncExitStack()
        try:
            open_.wait(center.prune())
            if (center.settings.compliance or ComplianceSettings()).checkers == "broker":
                from agent_reach.server.broker import attached

                open_.wait(stack.enter_async_context(attached(center)))
            yield open_, open_.wait(stack.enter_async_context(Checks.on(center)))
        finally:
            open_.wait(stack.aclose())


def regulation_named(open_: Session, checks: "Checks", given: str, user: User) -> Regulation:
    name, _, version = given.rpartition("@") if given.rpartition("@")[2].isdecimal() else (given, "", "")
    if not Path(given).exists() and any(one.name == name for one in open_.wait(checks.regulations.all())):
        return open_.wait(checks.regulations.get(name, int(version) if version else None))
    return open_.wait(checks.regulation(given, user))
