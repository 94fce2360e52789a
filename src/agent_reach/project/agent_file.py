"""The fields of a file in `agents/`."""

from typing import Literal

from pydantic import Field

from agent_reach.contracts.agent import Healthcheck, Rate
from agent_reach.contracts.skill import Name, Skill
from agent_reach.project.adapted import A2aFile
from agent_reach.project.mcp import McpFile
from agent_reach.project.web_api import WebApi


class AgentFile(WebApi):
    agent_id: Name
    name: str | None = None
    domain: str | None = None
    description: str | None = None
    tools: list[Name] = []
    openapi: str | None = None
    base_url: str | None = None
    mcp: McpFile | None = None
    a2a: A2aFile | None = None
    runnable: str | None = None
    allowed_actions: list[str] | None = None
    handler: str | None = None
    skills: list[Skill] = []
    prompt_template: str | None = None
    max_steps: int = Field(default=10, ge=1)
    timeout_ms: int | None = Field(default=None, gt=0)
    fallback_agent_id: str | None = None
    rate_limit: Rate = None
    version: str = Field(default="1", coerce_numbers_to_str=True)
    history: Literal["own", "all"] = "own"
    healthcheck: Healthcheck | None = None
    optional: bool = False
