"""Every process of the drill."""

import secrets
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from drills.fire.target import Target
from drills.servers.backing import backing
from drills.servers.ours import ReachNode, ReachServe
from drills.servers.together import together

_PROJECT = Path(__file__).parent / "project"


@dataclass
class Rig:
    target: Target
    services: dict
    servers: dict
    nodes: dict
    token: str

    @property
    def processes(self):
        return self.services | self.servers | self.nodes

    def courier_server(self):
        """The one that holds its WebSocket, as the operating system has it."""
        connections = psutil.Process(self.nodes["courier"].process.pid).net_connections()
        ports = {one.raddr.port for one in connections if one.status == psutil.CONN_ESTABLISHED}
        return next((name for name, server in self.servers.items() if server.port in ports), None)


@contextmanager
def rig():
    with ExitStack() as stack:
        target, token = stack.enter_context(Target()), secrets.token_urlsafe(24)
        services, variables = stack.enter_context(backing())

        def named(name, **more):
            return {"DRILL_NAME": name, "DRILL_TARGET_PORT": str(target.port), **more}

        names = ("server-a", "server-b", "server-c")
        servers = {name: ReachServe(_PROJECT, named(name, REACH_API_TOKEN=token, **variables)) for name in names}
        stack.enter_context(together(*servers.values()))
        tokens = {agent: servers["server-a"].issue(agent, "node") for agent in ("depot", "courier")}

        def node(name, agent, *options):
            return ReachNode(
                _PROJECT, f"callers:{agent}", *options, variables=named(name, REACH_NODE_TOKEN=tokens[agent])
            )

        nodes = {name: node(name, "depot", "--url", services["RabbitMQ"].url) for name in ("depot-1", "depot-2")}
        nodes["courier"] = node("courier", "courier", "--consul", services["Consul"].url)
        stack.enter_context(together(*nodes.values()))
        yield Rig(target, services, servers, nodes, token)
