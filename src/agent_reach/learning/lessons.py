"""A planner for a registry and all that it has been taught."""

import hashlib
from dataclasses import dataclass, replace
from importlib.metadata import version

from agent_reach.contracts.case import Calibration, Case
from agent_reach.contracts.settings import CenterSettings
from agent_reach.embedding.encoders import load_encoders
from agent_reach.language.text import fold
from agent_reach.learning.calibration import calibration
from agent_reach.learning.judgement import judge
from agent_reach.learning.plans import taught_skills
from agent_reach.planning.planner import Planner
from agent_reach.registry.registry import Registry
from agent_reach.routing.router import Router
from agent_reach.store.cases import Lessons


@dataclass(frozen=True)
class Fitted:
    planner: Planner
    lessons: Lessons
    """With the calibration that holds for this fit."""
    trials: list[Case]
    """The calibration cases that can judge it."""


def fit(registry: Registry, lessons: Lessons, settings: CenterSettings) -> Fitted:
    """Blocks. A stored threshold is used only for the encoder, skills and cases that it was found for."""
    encoders = load_encoders(settings.router_model)
    router = Router.fit(registry.offers, encoders, settings.routing, lessons.taught)
    planner = Planner(registry.offers, router, settings.limits, taught_skills(registry.offers, lessons.taught))
    trials = _unseen(lessons, registry)
    if lessons.max_wrong is None or not trials:
        return Fitted(planner, replace(lessons, calibration=None), trials)
    skills = [(o.agent_id, o.name, o.skill.description, o.skill.examples, o.skill.not_for) for o in registry.offers]
    basis = (version("agent-reach-runtime"), encoders.identity, skills, lessons.taught, trials, lessons.max_wrong)
    digest = hashlib.sha256(ascii(basis).encode()).hexdigest()
    found: Calibration | None = lessons.calibration if lessons.digest == digest else None
    found = found or calibration(judge(planner, trials, settings.local(None)), lessons.max_wrong)
    assert found.threshold is not None
    planner.router = router.calibrated(found.threshold)  # nobody else has it yet
    return Fitted(planner, replace(lessons, calibration=found, digest=digest), trials)


def _unseen(lessons: Lessons, registry: Registry) -> list[Case]:
    """A case that the router has learned would flatter it, and one for a skill that is gone says nothing."""
    seen = {fold(case.text) for case in lessons.taught}
    seen.update(fold(example.text) for offer in registry.offers for example in offer.skill.examples)
    return [c for c in lessons.trials if fold(c.text) not in seen and (c.skill is None or registry.named(c.skill))]
