"""The server, and its tokens."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from agent_reach.center.api import ReachCenter
from agent_reach.cli.session import HERE, JsonOption, ProjectOption
from agent_reach.cli.terminal import show, show_json, show_table
from agent_reach.contracts.token import ADMIN, APPROVER, FRONT_END, NODE, USER
from agent_reach.contracts.user import User
from agent_reach.errors import ConfigError

if TYPE_CHECKING:
    from agent_reach.store.tokens import TokenStore

T = TypeVar("T")
_EXIT_S = 5

tokens = typer.Typer(help="The tokens that open the server.", no_args_is_help=True, rich_markup_mode=None)


def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 opens it to other machines; put TLS in front.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="0 takes a free one.")] = 8000,
    project: ProjectOption = HERE,
    json: Annotated[bool, typer.Option("--json", help="Its log is JSON in any case.")] = False,
) -> None:
    """Serve the project: the HTTP API, the console, and the doors for nodes and other clients."""
    from agent_reach.server import ReachServer
    from agent_reach.server.process import listening, serve_until_signalled
    from agent_reach.server.telemetry import log_as_json

    server = ReachServer(ReachCenter.from_project(project))
    with listening(host, port) as listener:
        log_as_json(server.door)
        loop = asyncio.new_event_loop()  # not `asyncio.run`, which would wait for a hung handler
        loop.run_until_complete(serve_until_signalled(server, listener))
    # At its exit Python waits for pools' threads, and the store's may be waiting for a database that is away.
    backstop = threading.Timer(_EXIT_S, os._exit, [0])
    backstop.daemon = True
    backstop.start()


@tokens.command()
def issue(
    user: Annotated[str, typer.Argument(metavar="ID", help="The person or, for a node, its agent's id.")],
    role: Annotated[
        list[str] | None, typer.Option(help="user, approver, node, front_end, admin or your own; may be repeated.")
    ] = None,
    attribute: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="May be repeated.")] = None,
    days: Annotated[float | None, typer.Option(min=0.0001, max=36500, help="By default it does not expire.")] = None,
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Print a new token. It cannot be shown again."""
    if not user.strip() or any("=" not in pair for pair in attribute or ()):
        raise ConfigError("Give an id that is not blank, and each attribute as NAME=VALUE.")
    roles = [name.strip() for names in role or () for name in names.split(",") if name.strip()]
    # A token with only the project's own roles would open nothing.
    roles += [] if set(roles) & {USER, APPROVER, NODE, FRONT_END, ADMIN, "metrics"} else [USER]
    holder = User(id=user.strip(), roles=roles, attributes=dict(pair.split("=", 1) for pair in attribute or ()))
    secret, token = _in_store(project, lambda store: store.issue(holder, days and days * 86400))
    if json:
        return show_json({"token": secret, **token.model_dump(exclude={"parent_id"})})
    show(f"Token {token.token_id} for {holder.id} ({', '.join(roles)}). It is shown once:", stderr=True)
    return show(secret)


@tokens.command("list")
def list_tokens(project: ProjectOption = HERE, json: JsonOption = False) -> None:
    """List the tokens that are valid."""
    found = _in_store(project, lambda store: store.issued())
    if json:
        return show_json(found)
    rows = [(t.token_id, t.user.id, ", ".join(t.user.roles), f"{t.expires_at or 'never'}"[:16]) for t in found]
    return show_table(("token", "user", "roles", "expires (UTC)"), rows)


@tokens.command()
def revoke(
    name: Annotated[str, typer.Argument(metavar="TOKEN_OR_USER", help="A token's id, or a user's for all of theirs.")],
    project: ProjectOption = HERE,
    json: JsonOption = False,
) -> None:
    """Revoke tokens, and end the sessions that they opened. A running server follows within a second."""

    async def work(store: "TokenStore") -> int:
        return await store.revoke(name) or await store.revoke_all(name)

    if not (count := _in_store(project, work)):
        raise ConfigError(f"No token or user is called {name!r}. `reach token list` shows them.")
    return show_json({"revoked": count}) if json else show(f"Revoked {count} token(s) and session(s).")


def _in_store(project: Path, work: "Callable[[TokenStore], Awaitable[T]]") -> T:
    """No agent is started, so that a token can be revoked whatever state the project is in."""
    from agent_reach.project.loader import store_url_of
    from agent_reach.store.database import open_database
    from agent_reach.store.tokens import TokenStore

    url = store_url_of(project.resolve())

    async def within() -> T:
        database = await open_database(project / ".reach", url)
        try:
            return await work(TokenStore(database))
        finally:
            await database.close()

    return asyncio.run(within())
