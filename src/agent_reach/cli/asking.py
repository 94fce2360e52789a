"""Commands that run something."""

import contextlib
from functools import partial
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from agent_reach.answers.replies import say
from agent_reach.cli.session import (
    HERE,
    JsonOption,
    ProjectOption,
    Session,
    UserOption,
    person,
    session,
)
from agent_reach.cli.terminal import EXIT_CODES, is_interactive, show, show_json
from agent_reach.cli.views import show_result
from agent_reach.contracts.file import File
from agent_reach.contracts.plan import new_id
from agent_reach.contracts.result import Result, Status
from agent_reach.errors import PlanError, StoreError
from agent_reach.language.text import fold, language_of
from agent_reach.language.words import in_every_language

KeyOption = Annotated[str | None, typer.Option("--key", help="Your own key, which makes submitting again safe.")]


def ask(
    request: Annotated[list[str], typer.Argument(metavar="REQUEST", help="In Chinese or English.")],
    context: Annotated[str | None, typer.Option(metavar="ID", help="The conversation it belongs to.")] = None,
    key: KeyOption = None,
    user: UserOption = None,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Answer one request. Exits 0 when it is done."""
    with session(project) as open_:
        exit_with(open_, open_.wait(open_.center.route(" ".join(request), context, user, idempotency_key=key)), json)


def chat(project: ProjectOption = HERE, json: JsonOption = False) -> None:
    """Answer requests, one a line, until `exit` or the end of input."""
    context_id, interactive = new_id(), is_interactive()
    with session(project) as open_, contextlib.suppress(EOFError, KeyboardInterrupt):
        if interactive:
            with contextlib.suppress(ImportError):
                import readline  # noqa: F401  (gives `input` its history, and a backspace that knows wide characters)
            show("Ask in Chinese or English. Type `exit` to leave.", "dim", stderr=True)
        while (line := input("> " if interactive else "").strip()).lower() not in ("exit", "quit", "退出"):
            if not line:
                continue
            result = open_.wait(open_.center.route(line, context_id))
            if json:
                print(result.model_dump_json(), flush=True)
            else:
                _converse(open_, result)
                show()


def run(
    plan: Annotated[Path, typer.Argument(metavar="FILE", help="A plan, in JSON or YAML.")],
    key: KeyOption = None,
    user: UserOption = None,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Run a plan file, skipping the router."""
    from agent_reach.project.documents import read_document

    try:
        document = read_document(plan)
    except ValueError as error:
        raise PlanError(f"{plan}: {error}") from None
    with session(project) as open_:
        exit_with(open_, open_.wait(open_.center.run(document, user=user, idempotency_key=key)), json)


def exit_with(open_: Session, result: Result, json: bool) -> NoReturn:
    if json:
        show_json(result)
    else:
        result = _converse(open_, result)
    raise typer.Exit(EXIT_CODES[result.status])


def _converse(open_: Session, result: Result) -> Result:
    """Show the result and, at a terminal, take the person's decision on a waiting plan."""
    show_result(result)
    language = language_of(result.plan.goal if result.plan else result.final_answer.partition("\n")[0])
    for file in result.files:
        show(say(language, "file_saved", path=_saved(open_, result, file)), "dim")
    if result.status is Status.AMBIGUOUS:
        reply = _prompt(say(language, "choose_prompt")) if is_interactive() else None
        if reply in [str(number + 1) for number in range(len(result.candidates))]:
            return _converse(open_, open_.wait(open_.center.choose(result.run_id, str(reply), by=person())))
        show(say(language, "choose_later", run=result.run_id[:8]), "dim")
    if result.status is not Status.NEEDS_APPROVAL:
        return result
    reply = _prompt(say(language, "approve_prompt")) if is_interactive() else None
    if reply is None:
        show(say(language, "approve_later", run=result.run_id[:8]), "dim")
        return result
    approve = partial(open_.center.approve, seen=result.proposal)
    decide = approve if reply in in_every_language("replies", "consent") else open_.center.reject
    return _converse(open_, open_.wait(decide(result.run_id, by=person())))


def _saved(open_: Session, result: Result, file: File) -> Path:
    path = open_.project / "output" / f"{result.run_id[:8]}-{file.file_id[:4]}-{Path(file.name).name}"
    try:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(open_.wait(open_.center.file(file.file_id)))
    except OSError as error:
        raise StoreError(f"{path} cannot be written: {error}. The file is still stored with its run.") from None
    return path


def _prompt(question: str) -> str | None:
    try:
        return fold(input(question).strip())
    except (EOFError, KeyboardInterrupt):
        show()
        return None
