"""From one machine's SQLite to PostgreSQL."""

from typing import Annotated

import typer
from pydantic import ValidationError

from agent_reach.cli.session import HERE, JsonOption, ProjectOption
from agent_reach.cli.terminal import show, show_json, show_table
from agent_reach.contracts.cluster import shown
from agent_reach.contracts.model import problems
from agent_reach.contracts.settings import CenterSettings
from agent_reach.errors import ConfigError

_NEXT = """\
Now write this in config/settings.yaml, with that database's whole URL in the variable:

    store_url: ${REACH_STORE_URL}

The data folder still holds its copy. Serve only one of the two, or what waits in both could be approved twice."""


def migrate(
    to: Annotated[str, typer.Option(metavar="URL", envvar="REACH_STORE_URL", help="An empty PostgreSQL database.")],
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Copy all of the project's data from SQLite to PostgreSQL. Stop the server first."""
    from agent_reach.center.moving import move

    try:
        url = CenterSettings(store_url=to).store_url
    except ValidationError as error:
        raise ConfigError("; ".join(problems(error)).replace("store_url", "--to")) from None
    if not url:
        raise ConfigError("--to: write it as postgresql://USER:PASSWORD@HOST/DATABASE")
    moved = move((project / ".reach").resolve(), url)
    if json:
        return show_json({"to": shown(url), "rows": moved.rows, "outcomes": moved.outcomes, "setting": "store_url"})
    show_table(("table", "rows"), [(name, f"{count:,}") for name, count in moved.rows.items() if count])
    steps = f", with {moved.outcomes:,} step(s) of runs that were cut off" if moved.outcomes else ""
    return show(f"\nCopied to {shown(url)}{steps}. {_NEXT}")
