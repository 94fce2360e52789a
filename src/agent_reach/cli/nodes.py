"""Serving an agent to a server in another process."""

import asyncio
import logging
import os
import signal
import sys
from contextlib import suppress
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Annotated

import typer

from agent_reach.cli.session import HERE, ProjectOption
from agent_reach.contracts.agent import AgentNode
from agent_reach.errors import ConfigError

_VARIABLE = "REACH_NODE_TOKEN"


def node(
    target: Annotated[str, typer.Argument(metavar="MODULE:OBJECT", help="An AgentNode, in the project folder.")],
    url: Annotated[str, typer.Option(envvar="REACH_URL", help="The server.")] = "http://127.0.0.1:8000",
    project: ProjectOption = HERE,
    json: Annotated[bool, typer.Option("--json", help="It prints nothing but its log, on stderr.")] = False,
) -> None:
    """Serve a Python agent as a remote node, with the token in REACH_NODE_TOKEN."""
    if not find_spec("websockets"):
        raise ConfigError("A node needs a WebSocket client. Run `pip install websockets`.")
    from agent_reach.node import Node

    sys.path.insert(0, str(project.resolve()))
    agent = _loaded(target)
    if not (token := os.environ.get(_VARIABLE, "").strip()):
        raise ConfigError(f"Set {_VARIABLE}. On the server, `reach token issue {agent.agent_id} --role node` makes it.")
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("agent_reach").setLevel(logging.INFO)
    served = Node(agent, url, token)
    loop = asyncio.new_event_loop()  # not `asyncio.run`, which would wait for a hung handler
    for number in (signal.SIGTERM, signal.SIGINT):
        with suppress(NotImplementedError):  # Windows
            loop.add_signal_handler(number, served.stop)
    loop.run_until_complete(served.run())


def _loaded(target: str) -> AgentNode:
    try:
        found = resolve_name(target)
    except Exception as error:  # a user's module may raise anything
        raise ConfigError(f"{target} cannot be loaded as MODULE:OBJECT: {type(error).__name__}: {error}") from None
    if not isinstance(found, AgentNode):
        raise ConfigError(f"{target} is a {type(found).__name__}. Name an AgentNode, as in my_agents:orders.")
    return found
