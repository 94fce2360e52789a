"""What every kind of discovery promises, and then what Consul adds."""

import logging
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

import pytest

from agent_reach.contracts.cluster import ConsulSettings
from agent_reach.discovery import Member
from agent_reach.discovery.consul import Consul
from agent_reach.discovery.presence import present
from agent_reach.discovery.static import Static
from drills.servers.consul import Consul as ConsulAgent
from tests.node.wire import until
from tests.servers import started

STATIC = "http://127.0.0.1:1"


class Readiness(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(503 if self.path.split("/")[1] in self.server.unready else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    """Stands for any number of servers, each under a path."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Readiness) as server:
        server.unready, server.url = set(), f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def servers(site):
    return [Member(id=uuid4().hex, url=f"{site.url}/{name}") for name in "ab"]


@pytest.fixture
def settings(consul_server):
    return ConsulSettings(url=consul_server.url, service=f"s{uuid4().hex}", check_s=0.1)


@pytest.fixture(params=["static", "consul"])
async def discovery(request, servers):
    """With two servers in service."""
    is_static = request.param == "static"
    made = Static(urls(servers)) if is_static else Consul(request.getfixturevalue("settings"))
    with closing(made):
        for server in servers:
            made.register(server)
        await until(lambda: len(made.servers()) == 2)
        yield made
        for server in servers:
            made.deregister(server)


def urls(members):
    return sorted(member.url for member in members)


def test_the_servers_in_service_are_found(discovery, servers):
    assert sorted(discovery.servers()) == urls(servers)


def test_a_server_that_registers_again_stays_listed_once(discovery, servers):
    discovery.register(servers[0])
    assert sorted(discovery.servers()) == urls(servers)


def test_a_node_is_not_taken_for_a_server(discovery, servers):
    discovery.register(node := Member(id=uuid4().hex, agent_id="订单 desk/1"))
    assert sorted(discovery.servers()) == urls(servers)
    discovery.deregister(node)


def test_a_stranger_that_leaves_changes_nothing(discovery, servers):
    discovery.deregister(Member(id="stranger", url=STATIC))
    assert sorted(discovery.servers()) == urls(servers)


def test_the_list_is_the_callers_own(discovery, servers):
    discovery.servers().clear()
    assert sorted(discovery.servers()) == urls(servers)


def test_static_addresses_keep_their_order_without_repeats():
    assert Static(["http://b/", "http://a", " http://b"]).servers() == ["http://b", "http://a"]


async def test_consul_lists_a_server_only_while_it_is_ready_and_registered(settings, servers, site):
    first, second = servers
    with closing(Consul(settings, [STATIC])) as finder:
        async with present(Consul(settings), first, 0.1):
            async with present(Consul(settings), second, 0.1):
                await until(lambda: len(finder.servers()) == 3)
                site.unready.add("b")
                await until(lambda: finder.servers() == [first.url, STATIC])
                site.unready.clear()
                await until(lambda: len(finder.servers()) == 3)
            assert finder.servers() == [first.url, STATIC]


async def test_a_nodes_check_fails_when_it_says_so_or_falls_silent(settings, consul_server):
    def check():
        entry = consul_server.get("agent/checks")[f"service:{node.id}"]
        return entry["Status"], entry["Output"]

    node = Member(id=uuid4().hex, agent_id="depot")
    with closing(Consul(settings)) as consul:
        consul.register(node, is_well=False)
        await until(lambda: check()[0] == "critical" and "not connected" in check()[1])
        await until(lambda: consul.register(node) or check()[0] == "passing")
        await until(lambda: check() == ("critical", "TTL expired"))
        consul.deregister(node)


async def test_through_an_outage_the_last_list_serves_and_afterwards_members_register_again(
    settings, servers, consul_server, caplog
):
    caplog.set_level(logging.INFO, "agent_reach")
    server, node = servers[0], Member(id=uuid4().hex, agent_id="depot")
    finder = Consul(settings, [STATIC])
    async with present(finder, node, 0.1), present(Consul(settings), server, 0.1):
        await until(lambda: finder.servers() == [server.url, STATIC])
        consul_server.stop()
        try:
            assert finder.servers() == [server.url, STATIC]
            with closing(Consul(settings, [STATIC])) as newcomer:
                caplog.clear()
                assert [newcomer.servers() for _ in range(3)] == [[STATIC]] * 3
            [line] = [record.message for record in caplog.records if record.thread == threading.get_ident()]
            assert line.startswith(f"Consul at {consul_server.url} cannot be reached")
        finally:
            consul_server.start()
        assert finder.servers() == [server.url, STATIC]
        for service in (settings.service, f"{settings.service}-node"):
            await until(lambda: consul_server.get(f"health/service/{service}?passing"))  # noqa: B023
        await until(lambda: "answers again" in caplog.text)
    assert not {server.id, node.id} & set(consul_server.get("agent/services"))


async def test_a_consul_with_acls_takes_the_right_token_and_no_line_shows_a_wrong_one(servers, caplog):
    with started(ConsulAgent(token=str(uuid4()))) as guarded:
        with closing(Consul(ConsulSettings(url=guarded.url, token="wr0ng"))) as refused:
            refused.register(servers[0])
        assert "check its token" in caplog.text
        assert "wr0ng" not in caplog.text
        admitted = Consul(ConsulSettings(url=guarded.url, token=guarded.token, check_s=0.1))
        async with present(admitted, servers[1], 0.1):
            await until(lambda: admitted.servers() == [servers[1].url])


def test_an_address_that_is_not_consuls_is_named_without_its_password(site, caplog):
    with closing(Consul(ConsulSettings(url=site.url.replace("//", "//ann:s3cret@")), [STATIC])) as consul:
        assert consul.servers() == [STATIC]
    [line] = [record.message for record in caplog.records if record.name == "agent_reach"]
    assert line.startswith(f"Consul at {site.url} gave an answer that is not Consul's")
