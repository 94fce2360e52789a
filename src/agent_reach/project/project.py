"""A loaded project."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.skill import Skill
from agent_reach.gateway.sql.connector import SqlConnector
from agent_reach.gateway.sql.schemas import output_schema
from agent_reach.gateway.tool import ToolError
from agent_reach.project.agents import DeclaredAgent
from agent_reach.project.findings import Findings
from agent_reach.project.known_values import Rows, Source, with_values
from agent_reach.project.remote_skills import with_remote_skills
from agent_reach.project.resources import Resources
from agent_reach.project.skills import DeclaredSkill
from agent_reach.threads import detached

logger = logging.getLogger(__name__)


class Project:
    def __init__(
        self, resources: Resources, agents: list[DeclaredAgent], notices: list[str], prompts: dict[str, str]
    ) -> None:
        self.root: Path = resources.root
        self.data_dir: Path = resources.data_dir
        self.prompts = prompts
        self.settings = resources.settings
        self.notices = notices
        self.resources = resources
        self._declare(agents)
        self._rows: dict[Source, Rows] = {}
        self._described: dict[DeclaredSkill, Skill] = {}
        self._resolved: dict[DeclaredSkill, Skill] = {}
        self._nodes: list[AgentNode] | None = None
        self._refreshing = asyncio.Lock()

    @property
    def has_live_values(self) -> bool:
        """Whether a later call of `agents` can give other skills."""
        return bool(self._sources)

    async def agents(self) -> list[AgentNode]:
        """The agents with their known values as they are now. A skill that has not changed is the same object.

        The first call seeds the databases and lists the MCP servers' tools, and raises `ConfigError` if it cannot do
        that or read some values. Later calls keep the values last read.
        """
        async with self._refreshing:
            if self._nodes is None:
                await self.resources.prepare()
                self._declare(await with_remote_skills(self._agents, Findings(self.root, notices=self.notices)))
                self._described = {entry: await _with_columns(entry) for entry in self._declared}
            rows = await self._read()
            if self._nodes is None or rows != self._rows:
                self._resolved = await detached(lambda: self._resolve(rows))
                self._rows = rows
                self._nodes = [
                    agent.node.model_copy(update={"skills": [self._resolved[entry] for entry in agent.skills]})
                    for agent in self._agents
                ]
            return list(self._nodes)

    async def close(self) -> None:
        await self.resources.close()

    def _declare(self, agents: list[DeclaredAgent]) -> None:
        self._agents = agents
        self._declared = list(dict.fromkeys(entry for agent in agents for entry in agent.skills))
        self._sources = {lookup.source: lookup.where for entry in self._declared for lookup in entry.lookups}

    async def _read(self) -> dict[Source, Rows]:
        rows, findings = dict(self._rows), Findings(self.root)
        for source, where in self._sources.items():
            try:
                rows[source] = await source.read()
            except ValueError as error:
                if source in rows:
                    logger.warning("%s: %s; the values last read are kept", where, error)
                else:
                    findings.faults.append(f"{where}: {error}")
        findings.raise_faults()
        return rows

    def _resolve(self, rows: dict[Source, Rows]) -> dict[DeclaredSkill, Skill]:
        changed = {source for source in rows if rows[source] != self._rows.get(source)}
        return self._resolved | {
            entry: with_values(skill, {lookup.field: rows[lookup.source] for lookup in entry.lookups})
            for entry, skill in self._described.items()
            if entry not in self._resolved or any(lookup.source in changed for lookup in entry.lookups)
        }


async def _with_columns(entry: DeclaredSkill) -> Skill:
    """The planner chains skills by their columns, and only the database knows those of a `SELECT *`."""
    if entry.tool and isinstance(connector := entry.tool.connector, SqlConnector):
        with suppress(ToolError, TimeoutError):  # the tool reports the same fault when it is called
            async with asyncio.timeout(entry.tool.timeout_s):
                found = await connector.starred_columns(entry.tool.timeout_s)
            if found:
                schema = output_schema(connector.statement, entry.skill.output_schema, one=connector.one, found=found)
                return entry.skill.model_copy(update={"output_schema": schema})
    return entry.skill
