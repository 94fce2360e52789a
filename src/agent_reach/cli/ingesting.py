"""Commands for the documents that agents search."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from agent_reach.cli.session import HERE, JsonOption, ProjectOption, RoleOption, person, session
from agent_reach.cli.terminal import progress, show, show_json, show_table
from agent_reach.errors import KnowledgeError

_SOME_SKIPPED = 7
"""As for a run that is `partial`."""


def ingest(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Documents, or folders of them.")],
    collection: Annotated[str | None, typer.Option(metavar="NAME", help="The collection to put them in.")] = None,
    role: Annotated[list[str] | None, typer.Option(help="A role that may read the collection; repeatable.")] = None,
    public: Annotated[bool, typer.Option("--public", help="Open the collection to everyone.")] = False,
    drop_deleted: Annotated[bool, typer.Option("--drop-deleted", help="Drop files gone from these folders.")] = False,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Make text, Markdown, HTML, PDF and DOCX files searchable. A changed file replaces its earlier version."""
    if role and public:
        raise KnowledgeError("give --role or --public, not both")
    with session(project) as open_, progress(quiet=json) as bar:
        task = bar.add_task("Ingesting", total=None)
        report = open_.wait(
            open_.center.knowledge.ingest(
                *paths,
                collection=collection,
                roles=[] if public else role or None,
                drop_deleted=drop_deleted,
                progress=lambda done, total: bar.update(task, completed=done, total=total),
            )
        )
        if any(file.status in ("added", "replaced", "dropped") for file in report):
            try:
                open_.wait(open_.center.knowledge.index())
            except KnowledgeError as error:
                show(f"notice: the documents are stored, and the next search indexes them: {error}", stderr=True)
    counts = Counter(file.status for file in report)
    if json:
        show_json(report)
    else:
        for file in filter(lambda file: file.message, report):
            show(f"{'skipped' if file.status == 'skipped' else 'notice'}: {file.message}", "yellow", stderr=True)
        show(", ".join(f"{count} {status}" for status, count in counts.items()) or "No files were found.")
    if counts["skipped"]:
        raise typer.Exit(_SOME_SKIPPED if len(counts) > 1 else 1)


def sources(
    remove: Annotated[list[str] | None, typer.Option(metavar="SOURCE", help="Remove it first; repeatable.")] = None,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """List the ingested documents, with their collections and roles."""
    with session(project) as open_:
        if remove:
            open_.wait(open_.center.knowledge.remove(*remove))
        found = open_.wait(open_.center.knowledge.sources())
    if json:
        return show_json(found)
    if not found:
        return show("Nothing has been ingested. Try `reach ingest FOLDER`.")
    rows = ((one.source_id, one.collection, ", ".join(one.roles) or "everyone", str(one.passages)) for one in found)
    return show_table(("source", "collection", "roles", "passages"), rows)


def search(
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    k: Annotated[int, typer.Option("-k", help="How many passages.")] = 2,
    collection: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Search only this; repeatable.")] = None,
    role: RoleOption = None,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Show the passages that best match a text, as a person with these roles would get them."""
    with session(project) as open_:
        hits = open_.wait(open_.center.knowledge.search(text, k, user=person(None, role), collections=collection or ()))
    if json:
        return show_json(hits)
    for hit in hits:
        remarks = (f", page {hit.page}" if hit.page else "") + ("" if hit.relevant else " (a weak match)")
        show(hit.source_id + remarks, "bold")
        show(f"{hit.text}\n")
    return None if hits else show("There are no documents that these roles may read. Try `reach ingest FOLDER`.")
