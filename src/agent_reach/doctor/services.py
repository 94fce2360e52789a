"""Reaches the stores, the broker, Consul and the models that a project names, all at once."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from agent_reach import extras
from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.case import Checkup, Finding
from agent_reach.contracts.chat import Message, Prompt
from agent_reach.contracts.cluster import ConsulSettings, shown
from agent_reach.contracts.knowledge import KnowledgeSettings
from agent_reach.errors import ReachError, StoreError
from agent_reach.gateway.graph import graphs_of
from agent_reach.gateway.sql.database import Database
from agent_reach.gateway.sql.statement import parse_statement
from agent_reach.gateway.tool import ToolError
from agent_reach.knowledge.graph.graph import Graph
from agent_reach.llm.models import Models, Served
from agent_reach.project.project import Project
from agent_reach.redis.link import Link
from agent_reach.store.cases import CaseStore, Lessons
from agent_reach.store.database import open_database
from agent_reach.threads import detached

_GREETING = Prompt(purpose="doctor", messages=[Message(role="user", content="Reply with the word OK.")], max_tokens=16)
_MODEL_REMEDY = "Mend its server or the `llm` settings; until then, only requests that need no model are answered."
_NO_MODEL = (
    "No model is set, which is fine: skills are routed and chained without one. "
    "For open questions, set REACH_LLM_BASE_URL and REACH_LLM_MODEL."
)


@dataclass(frozen=True)
class _Service:
    name: str
    reach: Callable[[], Awaitable[str | None]]
    """It may give a few words on what it found."""
    remedy: str = ""
    """For a fault that does not say what to do."""
    check: Checkup = "stores"
    timeout_s: float = float("inf")


async def reached(project: Project, timeout_s: float) -> tuple[list[Finding], Lessons]:
    """Also gives what the router has been taught, if the store can be read."""
    settings, lessons = project.settings, Lessons()

    async def read_store() -> str | None:
        nonlocal lessons
        if settings.store_url is None and not await detached(partial(_has_store, project.data_dir)):
            return "the first request will make it"
        database = await open_database(project.data_dir, settings.store_url, settings.cluster)
        try:
            lessons = await CaseStore(database).lessons()
        finally:
            await database.close()
        return None

    place = shown(settings.store_url) if settings.store_url else project.data_dir / "reach.db"
    store = _Service(f"the store, {place}", read_store, _remedy("store_url") if settings.store_url else "")
    models = Models.of(settings.llm, {}, settings.routing.domain_classify_model, {})
    try:
        services = (store, *_stores(project), *_models(models))
        findings = await asyncio.gather(*(_tried(service, timeout_s) for service in services))
    finally:
        await models.close()
    if not models.tiers:
        findings.append(Finding(level="ok", check="model", skills=[], message=_NO_MODEL))
    return findings, lessons


async def graphs_reached(agents: Sequence[AgentNode], timeout_s: float) -> list[Finding]:
    graphs = (_Service(f"the graph of {name}", partial(_graph, graph)) for name, graph in graphs_of(agents).items())
    return await asyncio.gather(*(_tried(service, timeout_s) for service in graphs))


async def _tried(service: _Service, timeout_s: float) -> Finding:
    timeout_s = min(timeout_s, service.timeout_s)
    finding = partial(Finding, check=service.check, skills=[])
    try:
        said = await asyncio.wait_for(service.reach(), timeout_s)
    except TimeoutError:
        fault = f"it did not answer within {timeout_s:g} s. {service.remedy or 'Check that it runs, and its address.'}"
    except Exception as error:  # each driver has errors of its own
        cause = str(error) if isinstance(error, ReachError | ToolError | ConnectionError) else repr(error)
        fault = f"{' '.join(cause.split()).rstrip('.')}. {service.remedy}".strip()
    else:
        return finding(level="ok", message=f"{service.name}: {said or 'reached'}.")
    return finding(level="problem", message=f"{service.name}: {fault}")


def _remedy(setting: str) -> str:
    return f"Check that it runs, and `{setting}` in config/settings.yaml."


def _stores(project: Project) -> Iterator[_Service]:
    settings = project.settings
    if url := settings.context_store_url:
        yield _Service(f"the context store, {shown(url)}", partial(_redis, url), _remedy("context_store_url"))
    for name, database in project.resources.databases.loaded.items():
        reach = partial(_database, database, tool_s := settings.limits.tool_timeout_s)
        yield _Service(f"database {name!r}", reach, _remedy(f"databases.{name}"), timeout_s=tool_s)
    if url := settings.knowledge.url:
        yield _Service(f"the vector index, {shown(url)}", partial(_milvus, settings.knowledge, project.data_dir))
    if (project.data_dir / "knowledge").is_dir():
        yield _Service("the documents", partial(_documents, project))
    if broker := settings.server.broker:
        url = broker.url.get_secret_value()
        yield _Service("the broker", partial(_broker, url))
    if consul := settings.server.consul:
        yield _Service(f"Consul, {shown(consul.url)}", partial(_consul, consul), _remedy("server.consul"))


def _models(models: Models) -> Iterator[_Service]:
    for served in {id(served): served for served in models.tiers.values()}.values():
        name, timeout_s = f"model {served.model.name}", served.endpoint.timeout_s
        yield _Service(name, partial(_model, served), _MODEL_REMEDY, "model", timeout_s)


def _has_store(folder: Path) -> bool:
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise StoreError(f"{nearest} is no folder that this account may write to. Change its owner or permissions.")
    return (folder / "reach.db").exists()


async def _redis(url: str) -> None:
    await (await Link.open(url)).close()


async def _database(database: Database, timeout_s: float) -> None:
    """The account that writes is signed in too. SQLite opens its file only to read a table."""
    sql = "SELECT count(*) FROM sqlite_master" if database.file else "SELECT 1"
    statement = parse_statement(sql, database.backend)
    for writes in {False, database.has_reader}:
        await database.transact(lambda open_: open_.execute(statement, {}), rows=1, timeout_s=timeout_s, writes=writes)


async def _milvus(settings: KnowledgeSettings, folder: Path) -> None:
    extras.require("knowledge", "knowledge.url")
    from agent_reach.knowledge.milvus import Milvus

    def work() -> None:
        with closing(Milvus(settings, folder, "reach_doctor", wait_s=0)) as milvus:
            milvus.load()  # no collection has this name, so it only asks

    await detached(work)


async def _documents(project: Project) -> str:
    return f"{len(await project.resources.knowledge.sources())} source(s)"


async def _graph(graph: Graph) -> str:
    outline = await graph.outline()
    return f"{outline.nodes} node(s), {outline.relations} relation(s)"


async def _broker(url: str) -> str:
    extras.require("rabbitmq", "server.broker")
    from agent_reach.amqp.connection import signed_in, unreachable

    try:
        async with signed_in(url):
            return f"reached at {shown(url)}"
    except ConnectionError as error:
        raise ConnectionError(unreachable(url, error)) from None


async def _consul(settings: ConsulSettings) -> None:
    from agent_reach.discovery.consul import Consul

    def work() -> None:
        with closing(Consul(settings)) as consul:
            if fault := consul.fault():
                raise ConnectionError(f"it {fault}")

    await detached(work)


async def _model(served: Served) -> str:
    await served.model.complete(_GREETING)
    return "answered"
