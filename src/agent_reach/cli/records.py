"""Commands that replay or remove what is stored."""

from typing import Annotated

import typer

from agent_reach.cli.session import HERE, JsonOption, ProjectOption, RunArgument, session
from agent_reach.cli.terminal import show, show_json
from agent_reach.cli.views import replay_lines


def replay(run_id: RunArgument, project: ProjectOption = HERE, json: JsonOption = False) -> None:
    """Step through a run's recorded outputs, calling nothing. Exits 1 where today's routing or plan differs."""
    with session(project) as open_:
        found = open_.wait(open_.center.replay(run_id))
    shown = found.model_dump(mode="json")
    if json:
        show_json(shown)
    else:
        show("\n".join(replay_lines(shown)))
    raise typer.Exit(bool(found.differences))


def forget(
    context: Annotated[str | None, typer.Option(metavar="ID", help="A conversation.")] = None,
    user: Annotated[str | None, typer.Option(metavar="ID", help="A user; alone, all that they asked.")] = None,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Remove a context or a user, with their runs and traces."""
    with session(project) as open_:
        count = open_.wait(open_.center.forget(context_id=context, user=user))
    return show_json({"runs": count}) if json else show(f"Removed {count} run(s).")


def prune(project: ProjectOption = HERE, json: JsonOption = False) -> None:
    """Remove the runs that ended more than `retention_days` ago."""
    with session(project) as open_:
        count = open_.wait(open_.center.prune())
    return show_json({"runs": count}) if json else show(f"Removed {count} run(s).")


def hold(project: ProjectOption = HERE, json: JsonOption = False) -> None:
    """After restoring a backup, and before starting a server: hold every unfinished writing run for a person."""
    with session(project) as open_:
        held = open_.wait(open_.center.hold())
    return show_json({"runs": held}) if json else show(f"Held {len(held)} run(s). `reach inbox` lists them.")
