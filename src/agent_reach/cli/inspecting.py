"""Commands that run nothing."""

from typing import Annotated

import typer

from agent_reach.cli.session import HERE, JsonOption, ProjectOption, session
from agent_reach.cli.terminal import show, show_json, show_table
from agent_reach.cli.views import event_lines, plan_lines, route_lines, shortened
from agent_reach.errors import RunError
from agent_reach.registry.effects import writes


def explain(
    request: Annotated[list[str], typer.Argument(metavar="REQUEST")],
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Show the scores and the plan for a request, running nothing."""
    with session(project) as open_:
        explanation = open_.wait(open_.center.explain(" ".join(request)))
    if json:
        return show_json(explanation)
    routes = [line for route in explanation.routes for line in route_lines(route)]
    return show("\n".join([*routes, *plan_lines(explanation.plan)]))


def agents(project: ProjectOption = HERE, json: JsonOption = False) -> None:
    """List the agents and their skills."""
    with session(project) as open_:
        nodes = open_.center.agents
    if json:
        return show_json([node.model_dump(exclude={"handler"}, exclude_none=True) for node in nodes])
    rows = [
        (node.agent_id, skill.name, "write" if writes(skill) else skill.effect or "-", skill.description)
        for node in nodes
        for skill in node.skills
    ]
    return show_table(("AGENT", "SKILL", "EFFECT", "DESCRIPTION"), rows)


def runs(
    limit: Annotated[int, typer.Option(min=1, help="How many.")] = 20,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """List the latest runs."""
    with session(project) as open_:
        latest = open_.wait(open_.center.runs(limit))
    if json:
        return show_json(latest)
    rows = [
        (run.run_id[:8], f"{run.created_at.astimezone():%Y-%m-%d %H:%M:%S}", run.status, shortened(run.request, 60))
        for run in latest
    ]
    return show_table(("RUN", "TIME", "STATUS", "REQUEST"), rows) if rows else show("No runs yet.")


def trace(
    run_id: Annotated[str | None, typer.Argument(metavar="RUN", help="The latest run, if left out.")] = None,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Show a run's masked trace."""
    with session(project) as open_:
        if run_id is None:
            latest = open_.wait(open_.center.runs(1))
            if not latest:
                raise RunError("There are no runs yet. Try `reach ask`.")
            run_id = latest[0].run_id
        events = open_.wait(open_.center.events(run_id))
    if json:
        return show_json(events)
    if not events:
        raise RunError(f"The trace of run {run_id} has been removed.")
    show(f"run {events[0].run_id}  trace {events[0].trace_id}  {events[0].time.astimezone():%Y-%m-%d %H:%M:%S}", "bold")
    for event in events:
        elapsed = f"{(event.time - events[0].time).total_seconds() * 1000:+9.1f} ms  "
        for number, line in enumerate(event_lines(event, width=None)):
            show((" " * len(elapsed) if number else elapsed) + line)
    return None
