"""Commands that teach the router, and that measure it on the user's own requests."""

from pathlib import Path
from typing import Annotated

import typer

from agent_reach.cli.plots import bars, save_plot
from agent_reach.cli.session import HERE, JsonOption, ProjectOption, RunArgument, session
from agent_reach.cli.terminal import complain, show, show_json, show_table
from agent_reach.cli.views import shortened
from agent_reach.contracts.case import Calibration, Evaluation, Teaching
from agent_reach.errors import CaseError

CasesArgument = Annotated[Path, typer.Argument(metavar="CASES", help="CSV, XLSX or JSON Lines, with text and skill.")]
_NO_SKILL = "(none)"


def teach(cases: CasesArgument, project: ProjectOption = HERE, json: JsonOption = False) -> None:
    """Learn from labelled requests. Exits 1 if they made the router worse, and were held back."""
    with session(project) as open_:
        teaching = open_.wait(open_.center.teach(cases))
    _report(teaching, json, ok=teaching.adopted)


def calibrate(
    cases: CasesArgument,
    max_wrong: Annotated[float, typer.Option(help="The share of routes that may be wrong.")] = 0.05,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Pick the confidence threshold from labelled requests. Exits 1 if they cannot promise the bound."""
    with session(project) as open_:
        calibration = open_.wait(open_.center.calibrate(cases, max_wrong))
    _report(calibration, json, ok=calibration.guaranteed)


def feedback(
    run_id: RunArgument,
    skill: Annotated[str | None, typer.Option(metavar="NAME", help="The skill that should have taken it.")] = None,
    none: Annotated[bool, typer.Option("--none", help="No skill should have.")] = False,
    right: Annotated[bool, typer.Option("--right", help="It was routed rightly.")] = False,
    clause: Annotated[int | None, typer.Option(help="Which clause of a compound request, from 1.")] = None,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Say how a run should have been routed."""
    if (skill is not None) + none + right != 1:
        raise CaseError("Give one of --skill NAME, --none and --right.")
    with session(project) as open_:
        teaching = open_.wait(open_.center.feedback(run_id, right or skill, clause))
    _report(teaching, json, ok=teaching.adopted)


def cases(
    remove: Annotated[list[int] | None, typer.Option(metavar="ID", help="Remove a case; may be repeated.")] = None,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """List the stored cases, or remove some."""
    with session(project) as open_:
        if remove:
            open_.wait(open_.center.remove_cases(remove))
            return show_json({"removed": remove}) if json else show(f"Removed {len(remove)} case(s).")
        stored = open_.wait(open_.center.cases())
    if json:
        return show_json(stored)
    rows = [
        (str(c.case_id), c.source + ("" if c.adopted else ", held back"), c.skill or _NO_SKILL, shortened(c.text, 70))
        for c in stored
    ]
    return show_table(("ID", "SOURCE", "SKILL", "TEXT"), rows) if rows else show("No cases yet.")


def evaluate(
    cases: CasesArgument,
    min_accuracy: Annotated[
        float | None, typer.Option(min=0, max=100, help="Exit 1 below this: a share such as 0.9, or 90 for 90%.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw the plot as PNG, SVG or PDF.")] = None,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Measure routing on labelled requests. Learns nothing from them."""
    with session(project) as open_:
        evaluation = open_.wait(open_.center.evaluate(cases))
    (show_json if json else _show_evaluation)(evaluation)
    if evaluation.seen:
        show(f"{evaluation.seen} case(s) are examples or were taught, so these figures flatter.", "yellow", stderr=True)
    if plot:
        save_plot(evaluation.curve, plot)
    least = 0 if min_accuracy is None else min_accuracy / 100 if min_accuracy > 1 else min_accuracy
    if round(evaluation.accuracy, 9) < round(least, 9):
        complain(f"The accuracy, {evaluation.accuracy:.1%}, is below {least:.1%}.")
        raise typer.Exit(1)


def _report(outcome: Teaching | Calibration, json: bool, *, ok: bool) -> None:
    if json:
        show_json(outcome)
    else:
        show(outcome.message)
    raise typer.Exit(not ok)


def _show_evaluation(evaluation: Evaluation) -> None:
    show(f"accuracy  {evaluation.accuracy:6.1%}  of {evaluation.cases} cases")
    show(f"routed    {evaluation.routed:6.1%}  of in-scope cases, rightly and with no question")
    show(f"wrong     {evaluation.wrong:6.1%}  of the routes taken\n")
    if evaluation.confused:
        rows = [(str(c.count), c.expected or _NO_SKILL, c.got, shortened(c.example, 60)) for c in evaluation.confused]
        show_table(("CASES", "EXPECTED", "GOT", "FOR EXAMPLE"), rows)
        show()
    if evaluation.curve:
        show_table(("THRESHOLD", "COVERAGE", "ERROR", ""), bars(evaluation.curve))
