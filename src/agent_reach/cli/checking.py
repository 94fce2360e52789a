"""Commands for compliance checks."""

import shlex
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agent_reach.cli.office import ProjectOption, office, regulation_named
from agent_reach.cli.session import JsonOption, Session, UserOption, person
from agent_reach.cli.terminal import progress, show, show_json, show_table
from agent_reach.contracts.compliance import Check, ComplianceSettings, Regulation
from agent_reach.contracts.model import Language
from agent_reach.contracts.user import User
from agent_reach.errors import ComplianceError

if TYPE_CHECKING:
    from agent_reach.checks import Checks

ReportOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the report, a PDF.")]

EXIT_CODES = {"pass": 0, "fail": 1, "review": 3}


def check(
    record: Annotated[Path, typer.Argument(metavar="PDF", help="A record, or a folder of them.")],
    regulation: Annotated[
        str, typer.Option(metavar="FILE", help="A regulation, exported requirements, or a kept one as NAME[@VERSION].")
    ],
    report: ReportOption = None,
    user: UserOption = None,
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Check a record against a regulation. Exits 0 if all passed, 1 if some failed, and 3 if some need review."""
    if report and (report.is_dir() or not report.parent.is_dir()):
        raise ComplianceError(f"{report}: the report must be a file in a folder that exists")
    if report and _is_input(report.resolve(), record.resolve(), Path(regulation).resolve()):
        raise ComplianceError(f"{report}: the report would overwrite an input; name another file")
    with office(project) as (open_, checks):
        rules = regulation_named(open_, checks, regulation, person(user))
        if record.is_dir():
            raise typer.Exit(_check_folder(open_, checks, record, rules, person(user), report, json))
        done = checked(open_, checks, record, rules, person(user), quiet=json)
        present(open_, checks, done, report, json)
    raise typer.Exit(EXIT_CODES[done.verdict])


def review(
    run: Annotated[str, typer.Argument(metavar="RUN", help="The review's id in the inbox, or its first characters.")],
    number: Annotated[int | None, typer.Argument(metavar="[NUMBER]", help="The result to settle.")] = None,
    passed: Annotated[bool | None, typer.Option("--pass/--fail", help="The decision.")] = None,
    reason: Annotated[str, typer.Option(help="Why; the report shows it.")] = "",
    report: ReportOption = None,
    user: UserOption = None,
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Show a check that needs review, or settle one of its results."""
    if (number is None) != (passed is None):
        raise ComplianceError("to settle a result, give both its number and --pass or --fail")
    with office(project) as (open_, checks):
        run_id = open_.wait(open_.center.runtime.runs.get(run)).run.run_id
        if number is not None:
            open_.wait(checks.settle(run_id, number, person(user), passed=bool(passed), comment=reason))
        present(open_, checks, done := open_.wait(checks.store.get(run_id)), report, json)
    raise typer.Exit(EXIT_CODES[done.verdict])


def demo(folder: Path, language: Language, json: bool) -> None:
    with TemporaryDirectory(prefix="reach-demo-") as scratch, office(None, Path(scratch)) as (open_, checks):
        from agent_reach.compliance import samples

        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ComplianceError(f"{folder}: it cannot be made ({error.strerror}); give --output") from None
        record, regulation = samples.demo(folder, language)
        done = checked(open_, checks, record, open_.wait(checks.regulation(regulation)), person(), quiet=json)
        present(open_, checks, done.model_copy(update={"review_run_id": None}), folder / "report.pdf", json)
    if not json:
        command = shlex.join(["reach", "check", str(record), "--regulation", str(regulation), "--report", "report.pdf"])
        show(f"The report is {folder / 'report.pdf'}. The same check, as a command:\n  {command}")


def checked(open_: Session, checks: "Checks", path: Path, rules: Regulation, user: User, *, quiet: bool) -> Check:
    begun = open_.wait(checks.submit(path, rules, user))
    with progress(quiet=quiet) as bar:
        reading = bar.add_task("Reading pages", total=begun.pages.total)
        judging = bar.add_task("Checking clauses", total=len(rules.requirements))

        def tell(readings: int, judged: int) -> None:
            bar.update(reading, completed=min(readings, begun.pages.total))
            bar.update(judging, completed=judged)

        done = open_.wait(checks.finished(begun, tell))
        tell(done.pages.total, len(done.results))
    return done


def present(open_: Session, checks: "Checks", done: Check, report: Path | None, json: bool) -> None:
    """The results come first, so that a report that cannot be written does not lose them."""
    from agent_reach.compliance.reviews import tally

    if json:
        show_json({"results": _results(done)})
    else:
        rows = [
            (str(n), one.clause_id, one.required_element[:30], one.status, str(one.evidence_page or ""), one.reason)
            for n, one in enumerate(done.results, 1)
        ]
        show_table(("#", "clause", "element", "status", "page", "reason"), rows)
        show(tally(done))
        if done.unsettled and done.review_run_id:
            show(f"Settle each with `reach review {done.review_run_id[:8]} NUMBER --pass`, or `--fail`.", "dim")
    if report:
        _write(report, open_.wait(checks.report(done)))


def _check_folder(
    open_: Session, checks: "Checks", folder: Path, rules: Regulation, user: User, report: Path | None, json: bool
) -> int:
    """A file that is refused needs a person, and the others are checked."""
    from agent_reach.compliance.report import write_summary

    own = report and report.resolve()
    paths = sorted(
        p for p in folder.iterdir() if p.suffix.lower() == ".pdf" and p.name[0] != "." and p.resolve() != own
    )
    if not paths:
        raise ComplianceError(f"{folder}: it has no PDF files")
    done, refused = [], {}
    for path in paths:
        try:
            done.append(checked(open_, checks, path, rules, user, quiet=json))
        except ComplianceError as error:
            refused[path.name] = str(error)
    _show_summary(done, refused, json)
    if report:
        font = (open_.center.settings.compliance or ComplianceSettings()).font
        _write(report, write_summary(done, font, refused=refused, language=rules.language))
        for one in done:
            _write(_beside(report) / one.record_name, open_.wait(checks.report(one)))
    verdicts = {one.verdict for one in done} | ({"review"} if refused else set())
    return EXIT_CODES[next(verdict for verdict in ("fail", "review", "pass") if verdict in verdicts)]


def _is_input(report: Path, record: Path, regulation: Path) -> bool:
    """A file among the records is one of them, unless it is the table that an earlier check wrote."""
    is_record = report.parent == record and report.exists() and not _beside(report).exists()
    return is_record or report in (record, regulation)


def _beside(summary: Path) -> Path:
    return summary.with_name(f"{summary.stem}-reports")


def _show_summary(done: list[Check], refused: dict[str, str], json: bool) -> None:
    if json:
        errors = [{"record": name, "status": "error", "error_message": why} for name, why in refused.items()]
        return show_json({"results": [{"record": c.record_name, **one} for c in done for one in _results(c)] + errors})
    rows: list[tuple[str, ...]] = [(name, "refused", "", "", "", "", why) for name, why in refused.items()]
    for one in done:
        passed, failed = (sum(result.status == status for result in one.results) for status in ("pass", "fail"))
        counts = map(str, (one.pages.total, passed, failed, len(one.unsettled)))
        hint = f"reach review {one.review_run_id[:8]}" if one.unsettled and one.review_run_id else ""
        rows.append((one.record_name, one.verdict, *counts, hint))
    return show_table(("record", "verdict", "pages", "pass", "fail", "review", ""), sorted(rows))


def _results(done: Check) -> list[dict[str, Any]]:
    return [one.model_dump(mode="json", exclude={"look_again"}) for one in done.results]


def _write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise ComplianceError(f"{path}: it cannot be written ({error.strerror})") from None
