"""Faults in a set of skills that would show up later as wrong routes or questions nobody can answer."""

from collections.abc import Iterator, Sequence
from datetime import datetime

import numpy as np
from rich.cells import cell_len

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.case import Finding
from agent_reach.embedding.encoders import Encoders
from agent_reach.learning.chains import gaps, named
from agent_reach.planning.planner import Planner

_LONGEST_DESCRIPTION = 400
"""In cells, where a Chinese character takes two: about what the encoder reads before it cuts the text off."""
_CLOSE = 0.2
"""A skill's own words should leave a rival less than this share of its probability."""
_SAME_MEANING = 0.93
"""The cosine between the mean vectors of two skills' words."""
_TEXTS_TRIED = 20


def examine(offers: Sequence[Offer], planner: Planner, encoders: Encoders, now: datetime) -> list[Finding]:
    return [*faults_of_wording(offers, planner, encoders, now), *gaps(offers, planner.supply)]


def faults_of_wording(offers: Sequence[Offer], planner: Planner, encoders: Encoders, now: datetime) -> list[Finding]:
    pairs: dict[frozenset[Offer], Finding] = {}
    for offer, rival, why in (*_confused(offers, planner, now), *_alike(offers, encoders)):
        message = f"too alike to tell apart: {why}. Merge them, or add examples and `not_for`."
        finding = Finding(level="problem", skills=[named(offer), named(rival)], message=message)
        pairs.setdefault(frozenset((offer, rival)), finding)
    return [*pairs.values(), *(finding for offer in offers for finding in _undeclared(offer))]


def _confused(offers: Sequence[Offer], planner: Planner, now: datetime) -> Iterator[tuple[Offer, Offer, str]]:
    for offer in offers:
        for text in _texts(offer):
            chances = {one.offer: one.probability for one in planner.match(text, now).candidates}
            own = chances.pop(offer, 0.0)
            rival = max(chances, key=chances.__getitem__, default=None)
            if rival and chances[rival] > _CLOSE * own:
                yield offer, rival, f"{text!r} could go to either"


def _alike(offers: Sequence[Offer], encoders: Encoders) -> Iterator[tuple[Offer, Offer, str]]:
    """The router can learn two rewordings of one thing by heart, so routing their own words does not find these."""
    worded = [offer for offer in offers if _texts(offer)]
    if worded:
        means = np.array([np.mean([encoders.encode_multilingual(t) for t in _texts(o)], axis=0) for o in worded])
        means /= np.linalg.norm(means, axis=1, keepdims=True)
        for first, second in np.argwhere(np.triu(means @ means.T, 1) >= _SAME_MEANING):
            yield worded[first], worded[second], "their words mean nearly the same"


def _texts(offer: Offer) -> list[str]:
    texts = [offer.skill.description, *(example.text for example in offer.skill.examples)]
    return list(filter(str.strip, texts[:_TEXTS_TRIED]))


def _undeclared(offer: Offer) -> Iterator[Finding]:
    skills, description = [named(offer)], offer.skill.description
    if not description.strip():
        yield Finding(level="problem", skills=skills, message="the description is empty. Say what it does.")
    elif cell_len(description) > _LONGEST_DESCRIPTION:
        message = "the description is too long for the encoder to read. Keep a sentence, and use examples for the rest."
        yield Finding(level="problem", skills=skills, message=message)
    if offer.skill.effect is None:
        message = "it declares no `effect`, so it runs unasked. Declare `read` or `write`."
        yield Finding(level="warning", skills=skills, message=message)
