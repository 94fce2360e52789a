"""`reach doctor`."""

import asyncio
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, redirect_stdout
from itertools import groupby
from typing import Annotated

import typer

from agent_reach.cli.session import HERE, JsonOption, ProjectOption
from agent_reach.cli.terminal import BAD_INPUT, show, show_beside, show_json, working
from agent_reach.contracts.case import Checkup, Finding, Level

_HEADINGS: dict[Checkup, str] = {
    "project": "Project",
    "stores": "Stores",
    "model": "Model",
    "health": "Health checks",
    "reads": "Reads",
    "skills": "Skills",
    "examples": "Examples",
    "chains": "Chains",
    "context": "Context",
}
_STYLES: dict[Level, str] = {"problem": "bold red", "warning": "yellow", "note": "cyan", "ok": "green"}
_MOST_OK = 15


def doctor(
    everything: Annotated[bool, typer.Option("--all", help="List all that is well too, also in JSON.")] = False,
    timeout: Annotated[
        float, typer.Option(min=0.1, max=3600, metavar="SECONDS", help="The longest wait for any one answer.")
    ] = 60,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Check a project's stores, model, agents, examples and chains. Runs no write. Exits 1 on a problem."""
    # The loop is closed without waiting for its tasks: a hung handler's would keep the command alive.
    with working("Checking the project"), redirect_stdout(sys.stderr), closing(asyncio.new_event_loop()) as loop:
        from agent_reach.doctor import diagnose

        findings = loop.run_until_complete(diagnose(project, timeout_s=timeout))
    if json:
        for notice in (finding for finding in findings if (finding.check, finding.level) == ("project", "note")):
            show(f"notice: {notice.message}", "yellow", stderr=True)
        show_json([finding for finding in findings if everything or finding.level in ("problem", "warning")])
    else:
        _show(findings, everything)
    failed = {finding.check for finding in findings if finding.level == "problem"}
    raise typer.Exit(BAD_INPUT if "project" in failed else bool(failed))


def _show(findings: Sequence[Finding], everything: bool) -> None:
    for check, group in groupby(findings, key=lambda finding: finding.check):
        show(_HEADINGS[check], "bold")
        own = list(group)
        hidden = 0 if everything else max(0, sum(finding.level == "ok" for finding in own) - _MOST_OK)
        for finding in own[: len(own) - hidden]:
            is_link = (finding.check, finding.level) == ("chains", "ok")  # its message names the two
            subject = f"{' and '.join(finding.skills)}: " if finding.skills and not is_link else ""
            show_beside(f"  {finding.level:<9}", _STYLES[finding.level], subject + finding.message)
        if hidden:
            show(f"{'':11}and {hidden} more, which --all lists", "dim")
    counts = Counter(finding.level for finding in findings)
    faults = " and ".join(f"{counts[level]} {level}(s)" for level in ("problem", "warning") if counts[level])
    show(f"\n{f'Found {faults}' if faults else 'Nothing to mend'}. No write was run.", "bold")
