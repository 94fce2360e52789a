import os
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest
from hypothesis import settings

from agent_reach import AgentNode, ReachCenter, Skill
from agent_reach.cli.setup import EXAMPLE
from drills.servers.together import interrupt_once

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("REACH_LLM_")]:
    del os.environ[name]  # no test reaches a real model by accident

pytest_plugins = ["tests.core", "tests.pace", "tests.servers", "tests.node.fixtures"]


def pytest_sessionstart():
    interrupt_once([signal.SIGTERM, signal.SIGHUP])  # as Ctrl-C does, so that fixtures stop their servers


def _refuse_skip(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"CI allows no skip. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))


@pytest.fixture
async def center():
    async with ReachCenter() as started:
        yield started


@pytest.fixture
def offer(center):
    """Registers a handler as the only skill of an agent of its own."""

    async def register(name, handler, *, description="", on=center, agent=None, **skill):
        skills = [Skill(name=name, description=description or name, **skill)]
        await on.register(AgentNode(agent_id=f"{name}_agent", handler=handler, skills=skills, **agent or {}))

    return register


@pytest.fixture
def shop_folder(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "shop")


@pytest.fixture
async def shop(shop_folder):
    async with ReachCenter.from_project(shop_folder) as started:
        yield started


@pytest.fixture
def sql(shop_folder):
    """Queries the shop's database directly, to check answers against."""

    def query(statement, *values):
        with closing(sqlite3.connect(shop_folder / ".reach/shop.db")) as connection, connection:
            return connection.execute(statement, values).fetchall()

    return query
