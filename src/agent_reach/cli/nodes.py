"""Serving an agent to a server in another process."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from pkgutil import resolve_name
from typing import Annotated

import typer

from agent_reach import extras
from agent_reach.cli.session import HERE, ProjectOption
from agent_reach.contracts.agent import AgentNode
from agent_reach.errors import ConfigError
from agent_reach.wire import Format

_VARIABLE = "REACH_NODE_TOKEN"
_CONSUL_TOKEN = "CONSUL_HTTP_TOKEN"
_LOCAL = "http://127.0.0.1:8000"


def node(
    target: Annotated[str, typer.Argument(metavar="MODULE:OBJECT", help="An AgentNode, in the project folder.")],
    url: Annotated[
        list[str] | None,
        typer.Option(
            envvar="REACH_URL",
            help="A server; repeat it for others to try in turn. Or a broker, as amqp://HOST.",
            show_default=f"{_LOCAL}, without --consul",
        ),
    ] = None,
    consul: Annotated[
        str | None,
        typer.Option(help=f"Find servers through this Consul, and register there. It reads {_CONSUL_TOKEN}."),
    ] = None,
    consul_service: Annotated[str, typer.Option(help="The servers' server.consul.service.")] = "agent-reach",
    form: Annotated[
        Format | None, typer.Option("--format", help="Of the frames.", show_default="json; protobuf to a broker")
    ] = None,
    prefetch: Annotated[
        int, typer.Option(min=1, max=65_535, help="With a broker: how many calls it takes at once.")
    ] = 16,
    broker_prefix: Annotated[str, typer.Option(help="With a broker: the servers' server.broker.prefix.")] = "reach",
    project: ProjectOption = HERE,
    json: Annotated[bool, typer.Option("--json", help="It prints nothing but its log, on stderr.")] = False,
) -> None:
    """Serve a Python agent as a remote node, with the token in REACH_NODE_TOKEN."""
    urls = url or ([] if consul else [_LOCAL])
    is_brokered = any(one.strip().lower().startswith(("amqp:", "amqps:")) for one in urls)
    extras.require("rabbitmq" if is_brokered else "node", "reach node")
    from agent_reach.node import Node
    from agent_reach.node.listed import Listed

    if is_brokered and len(urls) > 1:
        raise ConfigError("Give one broker's address, or else only servers' addresses.")
    if is_brokered and form == "json":
        raise ConfigError("A broker carries only Protobuf. Leave --format out.")
    sys.path.insert(0, str(project.resolve()))
    agent = _loaded(target)
    if not (token := os.environ.get(_VARIABLE, "").strip()):
        raise ConfigError(f"Set {_VARIABLE}. On the server, `reach token issue {agent.agent_id} --role node` makes it.")
    (handler := logging.StreamHandler()).setFormatter(_Masking())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("agent_reach").setLevel(logging.INFO)
    registry: dict[str, object] = {"url": consul, "service": consul_service, "token": os.environ.get(_CONSUL_TOKEN)}
    if not is_brokered:
        served = Node(agent, urls, token, format=form or "json", consul=registry if consul else None)
        return _serve(served.run, served.stop)
    from agent_reach.node.broker import BrokerNode

    brokered = BrokerNode(agent, urls[0], token, prefetch=prefetch, prefix=broker_prefix)
    listed = Listed(agent.agent_id, registry) if consul else None

    async def run() -> None:
        async with listed.during(lambda: brokered.is_connected) if listed else nullcontext():
            await brokered.run()

    return _serve(run, brokered.stop)


class _Masking(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        from agent_reach.masking import Masker

        try:
            said = Masker()(super().format(record))
        except Exception as error:  # `handleError` would print the arguments unmasked
            said = f"The line logged at {record.pathname}:{record.lineno} cannot be written: {type(error).__name__}"
        return f"{self.formatTime(record)} {said}"


def _serve(run: Callable[[], Awaitable[None]], stop: Callable[[], None]) -> None:
    loop = asyncio.new_event_loop()  # not `asyncio.run`, which would wait for a hung handler
    for number in (signal.SIGTERM, signal.SIGINT):
        with suppress(NotImplementedError):  # Windows
            loop.add_signal_handler(number, stop)
    loop.run_until_complete(run())


def _loaded(target: str) -> AgentNode:
    try:
        found = resolve_name(target)
    except Exception as error:  # a user's module may raise anything
        raise ConfigError(f"{target} cannot be loaded as MODULE:OBJECT: {type(error).__name__}: {error}") from None
    if not isinstance(found, AgentNode):
        raise ConfigError(f"{target} is a {type(found).__name__}. Name an AgentNode, as in my_agents:orders.")
    return found
