"""The list of commands."""

import typer

from agent_reach.cli import (
    asking,
    checking,
    deciding,
    doctor,
    graphs,
    ingesting,
    inspecting,
    migrating,
    nodes,
    records,
    regulations,
    serving,
    setup,
    teaching,
)

app = typer.Typer(
    help="One front door for your agents, tools and data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    setup.demo,
    setup.init,
    asking.ask,
    asking.chat,
    serving.serve,
    nodes.node,
    inspecting.explain,
    asking.run,
    deciding.inbox,
    deciding.approve,
    deciding.reject,
    deciding.choose,
    deciding.cancel,
    deciding.settle,
    deciding.resume,
    deciding.answer,
    inspecting.agents,
    inspecting.runs,
    inspecting.trace,
    records.replay,
    records.forget,
    records.prune,
    records.hold,
    migrating.migrate,
    ingesting.ingest,
    ingesting.sources,
    ingesting.search,
    checking.check,
    checking.review,
    teaching.teach,
    teaching.calibrate,
    teaching.feedback,
    teaching.cases,
    doctor.doctor,
):
    app.command()(command)
app.command("eval")(teaching.evaluate)

encoder = typer.Typer(help="The text encoder that routing uses.", no_args_is_help=True, rich_markup_mode=None)
encoder.command()(setup.export)
app.add_typer(serving.tokens, name="token")
app.add_typer(encoder, name="encoder")
app.add_typer(regulations.app, name="regulations")
app.add_typer(graphs.app, name="graph")
