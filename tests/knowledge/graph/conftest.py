import socket
import subprocess
import sys
from pathlib import Path

import pytest

from agent_reach.knowledge.graph.bolt import BoltStore
from agent_reach.knowledge.graph.embedded import EmbeddedStore
from agent_reach.knowledge.graph.graph import Graph

PASSWORD = "a-long-password"


@pytest.fixture(scope="session")
def bolt_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bolt")
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        ports = [str(listener.getsockname()[1]) for listener in (one, other)]
    command = [sys.executable, str(Path(__file__).with_name("bolt_server.py")), str(folder), PASSWORD, *ports]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert "ready\n" in iter(server.stdout.readline, "")
        yield f"bolt://127.0.0.1:{ports[0]}"


@pytest.fixture
def bolt(bolt_server):
    """The fields of an agent's file for an empty graph on that server."""
    from neo4j import GraphDatabase

    with GraphDatabase.driver(bolt_server, auth=("root", PASSWORD)) as driver:
        driver.execute_query("MATCH (n) DETACH DELETE n", database_="firms")
    return {"url": bolt_server, "user": "root", "password": PASSWORD, "graph": "firms"}


@pytest.fixture
async def embedded(tmp_path):
    graph = Graph(EmbeddedStore(tmp_path / "graph", 64), tmp_path)
    yield graph
    await graph.close()


@pytest.fixture
async def served(bolt, tmp_path):
    graph = Graph(BoltStore(*bolt.values()), tmp_path)
    yield graph
    await graph.close()


@pytest.fixture(params=["embedded", "served"])
def graph(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def saved(tmp_path):
    def save(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save
