"""One front door for a team's agents, tools and data."""

from agent_reach.center.api import ReachCenter, register_agent
from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.event import Event
from agent_reach.contracts.plan import Plan
from agent_reach.contracts.result import Match, Result, Status
from agent_reach.contracts.skill import Skill
from agent_reach.contracts.user import User
from agent_reach.errors import (
    CallError,
    CaseError,
    ComplianceError,
    ConfigError,
    EncoderError,
    KnowledgeError,
    ModelError,
    PlanError,
    ReachError,
    RequestError,
    RunError,
    StoreError,
)

__all__ = [
    "AgentNode",
    "CallError",
    "CaseError",
    "ComplianceError",
    "ConfigError",
    "EncoderError",
    "Event",
    "KnowledgeError",
    "Match",
    "ModelError",
    "Plan",
    "PlanError",
    "ReachCenter",
    "ReachError",
    "Reply",
    "RequestError",
    "Result",
    "RunError",
    "Skill",
    "Status",
    "StoreError",
    "User",
    "register_agent",
]
