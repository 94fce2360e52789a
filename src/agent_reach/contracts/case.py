"""Labelled requests, and what teaching, calibrating and evaluating on them gives."""

from datetime import datetime
from typing import Any, Literal

from agent_reach.contracts.model import Model

Source = Literal["teach", "choice", "feedback", "plan", "calibration"]


class Case(Model):
    """A request, and the skill that should take it."""

    text: str
    skill: str | None
    """`None`: no skill should."""
    agent_id: str | None = None
    """Which agent's, where several offer the skill. `None`: any of them."""
    args: dict[str, Any] | None = None
    """The arguments that an approved plan took from it. With these, it also teaches how such a request is read."""


class StoredCase(Case):
    """Its text is masked."""

    case_id: int
    source: Source
    adopted: bool
    """False for a case that is held back, because the router did worse with it."""
    created_at: datetime


class Teaching(Model):
    cases: int
    adopted: bool
    message: str


class Calibration(Model):
    threshold: float | None
    """`None` when no case could be used, and nothing was changed."""
    max_wrong: float
    guaranteed: bool
    """Whether the cases show, with 90% confidence, that at most `max_wrong` of routed requests go wrong."""
    cases: int
    routed: int
    wrong: int
    message: str


class Confusion(Model):
    expected: str | None
    got: str
    count: int
    example: str


class Point(Model):
    threshold: float
    coverage: float
    """The share of all cases that is routed."""
    error: float
    """The share of those that is wrong."""


class Evaluation(Model):
    cases: int
    accuracy: float
    """Cases whose best candidate is right, with out-of-scope cases right when they are not routed."""
    routed: float
    """In-scope cases that are routed, and rightly."""
    wrong: float
    """Routed cases that are wrong."""
    confused: list[Confusion]
    curve: list[Point]
    seen: int = 0
    """Cases that are examples or were taught, and so flatter the figures."""


Level = Literal["problem", "warning", "note", "ok"]
"""A `note` is no fault: it tells what was not checked, or what could be better."""
Checkup = Literal["project", "stores", "model", "health", "reads", "skills", "examples", "chains", "context"]


class Finding(Model):
    level: Level
    skills: list[str]
    """What it is about: each as `agent/skill`, or an agent's id. Empty where it is about neither."""
    message: str
    check: Checkup = "skills"
    data: dict[str, Any] = {}
    """The figures that the message gives."""
