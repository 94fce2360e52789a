"""Commands that load a project's graph and show what it holds."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent_reach.center.api import ReachCenter
from agent_reach.cli.session import HERE, JsonOption, ProjectOption, session
from agent_reach.cli.terminal import complain, show, show_json
from agent_reach.errors import ConfigError, suggest

if TYPE_CHECKING:
    from agent_reach.knowledge.graph.graph import Graph

AgentOption = Annotated[str | None, typer.Option("--agent", metavar="ID", help="Whose graph, if there are several.")]

app = typer.Typer(help="The graph that graph_kg answers from.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def load(
    files: Annotated[list[Path], typer.Argument(metavar="FILES...", help="CSV or XLSX tables, or documents.")],
    agent: AgentOption = None,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Load nodes, edges or triples, or have the model read documents. Exits 1 if a file could not be loaded."""
    with session(project) as open_:
        graph = _graph(open_.center, agent)
        reports = open_.wait(graph.load(files, open_.center.model))
        outline = open_.wait(graph.outline())
    if json:
        show_json({"files": reports, "nodes": outline.nodes, "relations": outline.relations})
    else:
        for report in reports:
            if report.error:
                complain(f"{report.file}: {report.error}")
            else:
                dropped = f"; {report.dropped} dropped, as not in the text" if report.dropped else ""
                show(f"{report.file}: {report.nodes} node(s), {report.relations} relation(s){dropped}")
        show(f"The graph has {outline.nodes} node(s) and {outline.relations} relation(s).")
    raise typer.Exit(any(report.error for report in reports))


@app.command()
def schema(agent: AgentOption = None, project: ProjectOption = HERE, json: JsonOption = False) -> None:
    """Show the labels, relationships and properties, as the model sees them."""
    with session(project) as open_:
        outline = open_.wait(_graph(open_.center, agent).outline())
    if json:
        show_json(outline.schema.model_dump() | {"nodes": outline.nodes, "relations": outline.relations})
    else:
        show("\n".join([*outline.schema.lines(), f"{outline.nodes} node(s), {outline.relations} relation(s)."]))


def _graph(center: ReachCenter, agent_id: str | None) -> "Graph":
    from agent_reach.gateway.graph import graphs_of

    graphs = graphs_of(center.agents)
    if not graphs:
        raise ConfigError("the project has no graph; add agents/graph_kg.yaml, with `agent_id` and `builtin: graph_kg`")
    if agent_id is None and len(graphs) == 1:
        return next(iter(graphs.values()))
    if agent_id not in graphs:
        raise ConfigError(f"say whose graph is meant with --agent: {suggest(agent_id or '', graphs)}")
    return graphs[agent_id]
