"""Multinomial logistic regression over skills and "no skill fits", at a cost that is linear in the skills."""

from collections.abc import Callable
from functools import partial
from math import ceil

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from agent_reach.embedding.encoder import Floats
from agent_reach.routing.corpus import NOBODY
from agent_reach.routing.features import Sparse, Table, unit

Indices = NDArray[np.intp]

_GROUP = 200
"""The most skills that are fitted against each other. More are split into groups of similar ones."""
_NEIGHBOURS = 40
"""How many of a split group's skills are borrowed from other groups, so that its borders are learned too."""
_TERMS_KEPT = 2000
_GRAM_ROWS = 3000

_LEXICAL_SHARE = 0.19
_NO_SKILL = 6.0
"""The fixed score of "no skill fits": a skill's own texts are pushed above it, and all others below."""
_NOT_FOR_MARGIN = 10.0
_BACKGROUND_WEIGHT = 0.3
_ON_TOPIC = 0.4
"""A background request this close to a skill may well be for it, and is not held against it."""
_SKILL_WEIGHT = 11.0
_STEPS, _STEP, _DECAY = 60, 1.3, 1 / 300
_LONGEST = 3


def fit_weights(table: Table) -> tuple[Floats, Sparse]:
    """A row of dense weights and a row of lexical ones for each skill."""
    centres = unit(table.membership(table.support) @ table.dense[:, table.views.meaning])
    count = 1 if table.skills <= _GROUP else ceil(table.skills / (_GROUP - _NEIGHBOURS))
    groups = _split(centres, np.arange(table.skills), count)
    dense, lexical = [], []
    for group in groups:
        skills = np.concatenate([group, _neighbours(centres, group)])
        rows = np.flatnonzero(np.isin(table.skill, skills) | (table.skill == NOBODY))
        pull = _fit_group(table, rows, skills, centres[skills])[:, : len(group)]
        dense.append(pull.T @ table.dense[rows])
        lexical.append(_strongest(table.lexical[rows], _LEXICAL_SHARE * pull))
    order = np.argsort(np.concatenate(groups))
    return np.concatenate(dense)[order], sparse.vstack(lexical, format="csr")[order]


def _split(centres: Floats, skills: Indices, count: int) -> list[Indices]:
    """`count` groups of even size, cut again and again across the direction in which the skills differ most."""
    if count == 1:
        return [skills]
    spread = centres[skills] - centres[skills].mean(axis=0)
    direction = spread[0]
    for _ in range(20):
        direction = unit(spread.T @ (spread @ direction))
    ordered = skills[np.argsort(spread @ direction, kind="stable")]
    half = count // 2
    cut = len(skills) * half // count
    return _split(centres, ordered[:cut], half) + _split(centres, ordered[cut:], count - half)


def _neighbours(centres: Floats, group: Indices) -> Indices:
    others = np.setdiff1d(np.arange(len(centres)), group)
    closeness = (centres[others] @ centres[group].T).max(axis=1)
    return others[np.argsort(-closeness, kind="stable")[:_NEIGHBOURS]]


def _fit_group(table: Table, rows: Indices, skills: Indices, centres: Floats) -> Floats:
    """How hard each row pulls each skill's weights towards itself."""
    dense, role, support = table.dense[rows], table.role[rows], table.support[rows]
    own = table.skill[rows, None] == skills
    targets = (own & (support > 0)[:, None]).astype(np.float32)

    offsets = np.full(own.shape, -_NO_SKILL, np.float32)
    background, not_for = role == "background", role == "not_for"
    on_topic = unit(dense[background][:, table.views.meaning]) @ centres.T > _ON_TOPIC
    offsets[background] = np.where(on_topic, -np.inf, -_NO_SKILL)
    # What one skill is not for may be another's job, so it counts against its own skill alone.
    offsets[not_for] = np.where(own[not_for], _NOT_FOR_MARGIN - _NO_SKILL, -np.inf)

    # Every skill weighs the same in all, whether it has one text or hundreds.
    totals = support @ targets
    plenty = max(float(totals.mean()) / _SKILL_WEIGHT, 1)
    weights = support * (targets @ (totals.mean() / plenty / totals))
    # A taught case is often an odd one, and must not speak for a whole skill that has few texts.
    weights = np.where(table.taught[rows], np.minimum(weights, 1), weights)
    weights[background] = _BACKGROUND_WEIGHT
    weights[not_for | (role == "refused")] = 1
    return _descend(_kernel(dense, table.lexical[rows]), targets, offsets, weights[:, None], plenty)


def _kernel(dense: Floats, lexical: Sparse) -> Callable[[Floats], Floats]:
    """Multiplies by the rows' similarities. Their matrix is quicker while it is small, and never built when large."""
    if len(dense) <= _GRAM_ROWS:
        return partial(np.matmul, dense @ dense.T + _LEXICAL_SHARE * (lexical @ lexical.T).toarray())
    return lambda pull: dense @ (dense.T @ pull) + _LEXICAL_SHARE * (lexical @ (lexical.T @ pull))


def _descend(
    kernel: Callable[[Floats], Floats], targets: Floats, offsets: Floats, weights: Floats, plenty: float
) -> Floats:
    """Nesterov's method on the cross-entropy. Few steps bound the time, and regularise too.

    Where skills have `plenty` times the usual number of texts, each text weighs less, and more steps make up for it.
    """
    pull = ahead = np.zeros_like(targets)
    for step in range(round(_STEPS * min(plenty**0.5, _LONGEST))):
        # The floor keeps the odds clear of subnormal numbers, on which matrix products crawl.
        odds = np.exp(np.clip(kernel(ahead) + offsets, -30, 60))
        errors = odds / (1 + odds.sum(axis=1, keepdims=True)) - targets
        moved = ahead - _STEP * (weights * errors + _DECAY / plenty * ahead)
        pull, ahead = moved, moved + step / (step + 3) * (moved - pull)
    return pull


def _strongest(lexical: Sparse, pull: Floats) -> Sparse:
    """Each skill's largest lexical weights. The many tiny ones would cost memory and change no ranking."""
    used = np.unique(lexical.indices)
    weights = np.ascontiguousarray((lexical[:, used].T @ pull).T)
    kept = min(_TERMS_KEPT, len(used))
    best = np.argpartition(-np.abs(weights), kept - 1, axis=1)[:, :kept]
    values = np.take_along_axis(weights, best, axis=1)
    starts = kept * np.arange(len(weights) + 1)
    return sparse.csr_array((values.ravel(), used[best].ravel(), starts), shape=(len(weights), lexical.shape[1]))
