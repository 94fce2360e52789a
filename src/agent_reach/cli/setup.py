"""Commands for getting started."""

import shlex
import shutil
import tempfile
from pathlib import Path
from typing import Annotated, Literal

import typer

from agent_reach.cli import checking
from agent_reach.cli.session import JsonOption, session
from agent_reach.cli.terminal import show, show_json
from agent_reach.cli.views import event_lines
from agent_reach.errors import ConfigError

EXAMPLE = Path(__file__).parent.parent / "example"
_REQUESTS = "demo.txt"
_UNCOPIED = shutil.ignore_patterns("__pycache__", ".reach")


def demo(
    which: Annotated[
        Literal["shop", "compliance"], typer.Argument(help="`compliance` checks a generated record instead.")
    ] = "shop",
    language: Annotated[Literal["zh", "en"], typer.Option(help="Of the generated record.")] = "zh",
    output: Annotated[Path | None, typer.Option(metavar="DIR", help="For that record and its report.")] = None,
    project: Annotated[
        Path | None, typer.Option("--project", "-p", metavar="DIR", help=f"A project with a {_REQUESTS} of its own.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Answer a few requests in a scratch copy of the example shop, each with its trace."""
    if which == "compliance":
        return checking.demo(output or Path("output/compliance"), language, json)
    with tempfile.TemporaryDirectory(prefix="reach-demo-") as scratch:
        folder = project or shutil.copytree(EXAMPLE, Path(scratch, "shop"), ignore=_UNCOPIED)
        if not (folder / _REQUESTS).is_file():
            raise ConfigError(f"{folder / _REQUESTS} does not exist. Write one request on each line of it.")
        requests = [line for line in (folder / _REQUESTS).read_text(encoding="utf-8-sig").splitlines() if line.strip()]
        with session(folder) as open_:
            if json:
                return show_json([open_.wait(open_.center.route(request)) for request in requests])
            for request in requests:
                result = open_.wait(open_.center.route(request))
                show(f"> {request}", "bold cyan")
                show(result.final_answer)
                for event in open_.wait(open_.center.events(result.run_id)):
                    if event.kind in ("route", "step") or (event.kind == "plan" and not result.outcomes):
                        show("\n".join(f"    {line}" for line in event_lines(event, width=80)), "dim")
                show(f"    result   {result.status}, {result.model_calls} model calls\n", "dim")
    return show("Next: `reach init my-shop` copies this project, and `reach chat -p my-shop` talks to it.")


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")], json: JsonOption = False
) -> None:
    """Copy the example shop, as the start of a project of your own."""
    if clashes := sorted(entry.name for entry in EXAMPLE.iterdir() if (folder / entry.name).exists()):
        raise ConfigError(f"{folder} already has {', '.join(clashes)}. Choose a new or empty folder.")
    try:
        shutil.copytree(EXAMPLE, folder, ignore=_UNCOPIED, copy_function=shutil.copyfile, dirs_exist_ok=True)
    except OSError as error:
        raise ConfigError(f"{folder} cannot be written: {error}") from None
    if json:
        return show_json({"project": str(folder.resolve())})
    return show(f'Created {folder}. Try:\n  reach ask -p {shlex.quote(str(folder))} "Where is order T10086?"')


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    model: Annotated[str | None, typer.Option(help="A hub name or a folder, if not the default encoder.")] = None,
) -> None:
    """Write the converted encoder to a folder, for a server that cannot reach the model hub."""
    from agent_reach.embedding.encoders import export_encoders

    show(f"Wrote {export_encoders(model, folder)}. On the server, name it in REACH_ROUTER_MODEL or `router_model`.")
