"""Real servers for the session."""

from contextlib import ExitStack, contextmanager
from pkgutil import resolve_name

import pytest
from sqlalchemy import make_url

from agent_reach.gateway.browser.chromium import find_chromium
from drills.servers.process import NotInstalledError
from drills.servers.sql import MariaDb, Postgres


@contextmanager
def started(server):
    with ExitStack() as stack:
        try:
            stack.enter_context(server)
        except NotInstalledError as error:
            pytest.skip(str(error))
        yield server


@pytest.fixture(scope="session")
def postgres_server():
    """A test that stops one of these servers starts it again before it ends."""
    with started(Postgres(synced=False)) as server:
        yield server


@pytest.fixture(scope="session")
def postgresql(postgres_server):
    """The superuser's URL."""
    return make_url(postgres_server.url)


@pytest.fixture
def store_url(postgres_server):
    return postgres_server.new_database()


@pytest.fixture(scope="session")
def mariadb():
    """The superuser's URL."""
    with started(MariaDb()) as server:
        yield make_url(server.url)


@pytest.fixture(scope="session")
def redis_server():
    with started(resolve_name("drills.servers.redis:Redis")()) as server:
        yield server


@pytest.fixture(scope="session")
def rabbitmq_server():
    with started(resolve_name("drills.servers.rabbitmq:RabbitMq")()) as server:
        yield server


@pytest.fixture(scope="session")
def consul_server():
    with started(resolve_name("drills.servers.consul:Consul")()) as server:
        yield server


@pytest.fixture(scope="session")
def chromium():
    """The program. The headless shell draws the same pages with no window around them, for under half the work."""
    if not (program := find_chromium("chromium-headless-shell") or find_chromium()):
        pytest.skip("Chromium is not installed; run `make services`")
    return program
