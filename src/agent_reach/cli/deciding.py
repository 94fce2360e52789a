"""The inbox, and the commands that decide what is in it."""

from json import JSONDecodeError, loads
from typing import Annotated, Any

import typer

from agent_reach.cli.asking import exit_with
from agent_reach.cli.session import (
    HERE,
    JsonOption,
    ProjectOption,
    RoleOption,
    RunArgument,
    UserOption,
    person,
    session,
)
from agent_reach.cli.terminal import show, show_json
from agent_reach.cli.views import show_result
from agent_reach.errors import RunError

ReasonOption = Annotated[str | None, typer.Option("--reason", help="Why; it is recorded with the decision.")]

_NEXT = {
    "approval": "reach approve {run} --seen {seen} [--set NAME=VALUE] | reach reject {run}",
    "choice": "reach choose {run} NUMBER | reach cancel {run}",
    "unknown_outcome": "reach settle {run} --happened [--output JSON] | reach settle {run} --not-happened [--retry]",
    "failed_undo": "reach settle {run} --happened | reach settle {run} --not-happened [--retry]",
    "crashes": "reach resume {run} | reach cancel {run}",
    "restored": "reach resume {run} | reach cancel {run}",
    "review": "reach review {run} [NUMBER --pass | --fail]",
    "dead_letter": "reach cancel {run}",
    "sign_in": "its user must sign in again | reach cancel {run}",
    "answer": "reach answer {run} TEXT | reach cancel {run}",
}


def inbox(project: ProjectOption = HERE, json: JsonOption = False) -> None:
    """List all that waits for a person."""
    with session(project) as open_:
        items = open_.wait(open_.center.inbox())
    if json:
        return show_json(items)
    for item in items:
        expiry = f"  until {item.expires_at.astimezone():%Y-%m-%d %H:%M}" if item.expires_at else ""
        asked = f"{item.created_at.astimezone():%Y-%m-%d %H:%M}" + (f" by {item.requester}" if item.requester else "")
        show(f"{item.run_id[:8]}  {item.kind}  asked {asked}{expiry}", "bold")
        lines = [*(f"> {line}" for line in item.request.splitlines()), *item.summary.splitlines()]
        show("\n".join(f"  {line}" for line in lines))
        show(f"  {_NEXT[item.kind].format(run=item.run_id[:8], seen=item.proposal)}\n", "dim")
    return None if items else show("Nothing is waiting.")


def approve(
    run_id: RunArgument,
    edits: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="[STEP.]NAME=VALUE", help="Change an argument. The value is JSON, or else text."),
    ] = None,
    seen: Annotated[str | None, typer.Option(help="From `reach inbox`: approve only what was shown there.")] = None,
    reason: ReasonOption = None,
    user: UserOption = None,
    roles: RoleOption = None,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Run a plan that waits for approval."""
    changes = _changes(edits or [])
    with session(project) as open_:
        exit_with(
            open_, open_.wait(open_.center.approve(run_id, person(user, roles), changes, reason, seen=seen)), json
        )


def reject(
    run_id: RunArgument,
    reason: ReasonOption = None,
    user: UserOption = None,
    roles: RoleOption = None,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Turn down a plan that waits for approval."""
    with session(project) as open_:
        (show_json if json else show_result)(open_.wait(open_.center.reject(run_id, person(user, roles), reason)))


def choose(
    run_id: RunArgument,
    choice: Annotated[str, typer.Argument(metavar="SKILL", help="A candidate's number or name.")],
    user: UserOption = None,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Go on with an ambiguous request, and learn from the choice."""
    with session(project) as open_:
        exit_with(open_, open_.wait(open_.center.choose(run_id, choice, person(user))), json)


def cancel(
    run_id: RunArgument,
    reason: ReasonOption = None,
    user: UserOption = None,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Stop a run and undo its writes, or take an item out of the inbox."""
    with session(project) as open_:
        (show_json if json else show_result)(open_.wait(open_.center.cancel(run_id, person(user), reason)))


def settle(
    run_id: RunArgument,
    happened: Annotated[bool, typer.Option("--happened/--not-happened", help="What you found at the target.")],
    step: Annotated[int | None, typer.Option(help="Which step, if several are in doubt.")] = None,
    output: Annotated[str, typer.Option(metavar="JSON", help="What later steps need from it.")] = "{}",
    retry: Annotated[bool, typer.Option("--retry", help="It did not happen: send it again.")] = False,
    reason: ReasonOption = None,
    user: UserOption = None,
    roles: RoleOption = None,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Say whether a write of unknown outcome, or an undo that failed, has happened."""
    if not isinstance(fields := _value(output), dict):
        raise RunError("""--output takes a JSON object, such as '{"payment_id": "P1"}'.""")
    with session(project) as open_:
        settling = open_.center.settle(
            run_id, step, happened=happened, output=fields, retry=retry, by=person(user, roles), reason=reason
        )
        exit_with(open_, open_.wait(settling), json)


def resume(
    run_id: RunArgument, user: UserOption = None, project: ProjectOption = HERE, json: JsonOption = False
) -> None:
    """Go on with a run whose process died, or that was held after crashing it three times."""
    with session(project) as open_:
        exit_with(open_, open_.wait(open_.center.resume(run_id, person(user))), json)


def answer(
    run_id: RunArgument,
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    user: UserOption = None,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Answer a failed or unrouted request from the inbox yourself."""
    with session(project) as open_:
        exit_with(open_, open_.wait(open_.center.answer(run_id, text, person(user))), json)


def _changes(edits: list[str]) -> dict[Any, Any]:
    changes: dict[Any, Any] = {}
    for edit in edits:
        target, equals, value = edit.partition("=")
        if not equals:
            raise RunError(f"--set {edit}: write it as NAME=VALUE, or 2.NAME=VALUE for step 2.")
        step, dot, name = target.rpartition(".")
        (changes.setdefault(step, {}) if dot else changes)[name] = _value(value)
    return changes


def _value(text: str) -> Any:
    try:
        return loads(text)
    except JSONDecodeError:
        return text
