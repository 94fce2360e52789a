"""Whether a skill that declares no `effect` says, in its own words, that it changes something.

Wrongly saying yes costs an approval; wrongly saying no runs a write unasked. The rules lean towards yes.
"""

import re
from functools import partial

from agent_reach.contracts.skill import Skill
from agent_reach.language.text import fold, split_name
from agent_reach.language.words import any_of

_any_of = partial(any_of, "effects")


def writes(skill: Skill) -> bool:
    if skill.effect is not None:
        return skill.effect == "write"
    if skill.compensate or skill.unique_by or skill.approvers or skill.calls:
        return True
    name, description = " ".join(split_name(skill.name)), fold(skill.description)
    if _any_of("confirming").search(description) or _orders_a_change(description):
        return True
    if any(_any_of("changing_first").match(part) for part in description.split(" / ")):
        return True
    if _any_of("reading").search(name):
        return _any_of("changing").match(name) is not None or _orders_a_change(name)
    if _any_of("changing").search(name):
        return True
    # "refund" or "支付" may be a noun, and is one once the description has said that it looks something up.
    for text in (name, description):
        if verb := _any_of("changing_or_noun").search(text):
            reading = _any_of("reading").search(description)
            return reading is None or (text is description and verb.start() == 0 and _has_object(text, verb))
    return False


def only_tells(skill: Skill) -> bool:
    """Whether its words say that it looks something up or works something out."""
    text = f"{' '.join(split_name(skill.name))} {fold(skill.description)}"
    return any(_any_of(key).search(text) for key in ("reading", "harmless"))


def _orders_a_change(text: str) -> bool:
    """A verb of change that is used as one: not "已取消的订单", "创建时间" or "get the latest update"."""
    for verb in _any_of("changing").finditer(text):
        before = text[: verb.start()]
        placed = _any_of("before_verb").search(before) if verb[0].isascii() else not _any_of("denying").search(before)
        if placed and _has_object(text, verb):
            return True
    return False


def _has_object(text: str, verb: re.Match[str]) -> bool:
    return not _any_of("after_noun").match(text, verb.end())
