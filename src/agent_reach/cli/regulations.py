"""Commands for the regulations that records are checked against."""

from pathlib import Path
from typing import Annotated

import typer

from agent_reach.cli.office import ProjectOption, office, regulation_named
from agent_reach.cli.session import JsonOption, person
from agent_reach.cli.terminal import show, show_json, show_table

app = typer.Typer(help="The regulations that `reach check` uses.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def read(
    regulation: Annotated[str, typer.Argument(metavar="FILE", help="A regulation, or a kept one as NAME[@VERSION].")],
    export: Annotated[Path | None, typer.Option(metavar="FILE", help="Write its requirements, to edit.")] = None,
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Show a regulation's requirements, and keep it."""
    with office(project) as (open_, checks):
        found = regulation_named(open_, checks, regulation, person())
    if export:
        from agent_reach.compliance import regulations

        regulations.export(found, export)
    if json:
        return show_json(found)
    rows = [
        (one.clause_id, one.required_element[:40], one.kind or "", one.validation_rule) for one in found.requirements
    ]
    show_table(("clause", "element", "kind", "rule"), rows)
    return show(f"{found.name}@{found.version}, read by {found.read_by}.", "dim")


@app.command("list")
def list_all(project: ProjectOption = None, json: JsonOption = False) -> None:
    """List every version that is kept."""
    with office(project) as (open_, checks):
        kept = open_.wait(checks.regulations.all())
    if json:
        return show_json([one.model_dump(exclude={"requirements"}) for one in kept])
    rows = [(f"{one.name}@{one.version}", str(len(one.requirements)), one.read_by, one.digest[:12]) for one in kept]
    return show_table(("regulation", "requirements", "read by", "sha256"), rows)


@app.command()
def search(
    words: Annotated[str, typer.Argument(metavar="WORDS")], project: ProjectOption = None, json: JsonOption = False
) -> None:
    """Find clauses in the kept regulations."""
    with office(project) as (open_, checks):
        found = open_.wait(checks.regulations.search(words))
    if json:
        return show_json(found)
    rows = [(f"{hit.name}@{hit.version}", hit.clause_id, hit.text[:80]) for hit in found]
    return show_table(("regulation", "clause", "text"), rows)
