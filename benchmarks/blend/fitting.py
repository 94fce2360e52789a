"""The blend's terms for labelled requests, and the constants under which the labels are likeliest."""

from collections import Counter

import numpy as np
from scipy import sparse

from agent_reach.routing.blend import BLENDS, NEAREST, Blend, Likeness
from agent_reach.routing.classifier import fit_weights
from agent_reach.routing.corpus import Profile, rows_of
from agent_reach.routing.english import is_english, split_by_language
from agent_reach.routing.features import Table, centred, language_number
from agent_reach.routing.lexicon import terms
from agent_reach.routing.nearest import Texts

RIVALS = 10
"""The skills that are kept for a request: the right one, and the likeliest others."""
SCALES = np.array(Blend(0.2, 2, 2, 2, 1, 1, 1, 1, 1, 1))
"""Brings the terms to like sizes, so that one penalty suits them all."""
SHARED = np.array(Blend(1, 0, 1, 0, 1, 0, 1, 1, 1, 1))
"""The constants that are drawn towards those of the neighbouring blends."""


def readings(registry, encoders):
    """The terms under each set of encoders that could read this registry."""
    rows = rows_of([Profile.of(skill) for skill in registry.skills])
    yield False, *terms_of(Table.of(rows, encoders), encoders, registry.cases)
    if (split := split_by_language(rows)) and all(is_english(text) for text, _ in registry.cases):
        pair = encoders.english_pair
        yield True, *terms_of(Table.of(split[0], pair), pair, registry.cases)


def terms_of(table, encoders, cases):
    """Requests by skills by terms, with the right skill first; and which blend each skill takes."""
    requests, wanted = zip(*cases, strict=True)
    weights, texts, views = fit_weights(table), Texts.of(table), table.views
    languages = [language_number(request) for request in requests]
    likenesses = {language: Likeness.of(table, language) for language in set(languages)}
    found, blends = [], []
    vectors = centred(encoders.encode_cached(requests), table.origins[languages], views)
    for request, right, language, dense in zip(requests, wanted, languages, vectors, strict=True):
        likeness, (columns, values) = likenesses[language], table.lexicon.weigh(terms(request))
        wording = np.zeros(len(table.lexicon.keys), np.float32)
        wording[columns] = values
        score = weights[0] @ dense + weights[1] @ wording
        kept = np.argsort(-np.where(np.arange(table.skills) == right, np.inf, score))[:RIVALS]
        alike = [likeness.dense[kept, view] @ dense[view] for view in (views.meaning, views.wording, views.english)]
        ones = np.ones(len(kept))
        fixed = (ones, likeness.thinness[kept], likeness.coherence[kept], ones * np.log(table.skills))
        meant, worded = texts.nearest(kept, dense, columns, values).T
        lexical = (likeness.lexical @ wording)[kept]
        found.append(np.column_stack([score[kept] + NEAREST * meant, *alike, lexical, *fixed, worded]))
        blends.append(likeness.blend[kept])
    return np.array(found), np.array(blends)


def constants(samples):
    """Newton's method on the penalised log loss. A sample is a registry and one of its readings."""
    alike = Counter((registry.source, registry.shape, paired) for registry, paired, _, _ in samples)
    design, inside, weights, sizes = [], [], [], []
    for registry, paired, found, blends in samples:
        spread = (found * SCALES)[:, :, None] * np.eye(len(BLENDS))[blends][..., None]
        design.append(spread.reshape(blends.size, -1))
        fits = np.array([skill >= 0 for _, skill in registry.cases])
        share = registry.out_of_scope
        weight = np.where(fits, (1 - share) / fits.sum(), share / max((~fits).sum(), 20))
        weights.append(weight * registry.weight / alike[registry.source, registry.shape, paired])
        inside.append(fits)
        sizes += [blends.shape[1]] * len(fits)
    design, inside, weights = map(np.concatenate, (design, inside, weights))
    weights /= weights.sum()
    request = np.repeat(np.arange(len(sizes)), sizes)
    total = sparse.csr_array((np.ones(len(request)), (request, np.arange(len(request)))))
    observed = (weights * inside) @ design[np.cumsum(sizes) - sizes]
    steps = np.diff(np.eye(len(BLENDS)), axis=0)
    penalty = 6e-6 * np.eye(design.shape[1]) + 1.5e-4 * np.kron(steps.T @ steps, np.diag(SHARED))
    fitted = np.zeros(design.shape[1])
    for step in range(12):
        odds = np.exp(design @ fitted)
        chances = odds / (1 + total @ odds)[request]
        expected = total @ (chances[:, None] * design)
        curvature = (design.T * (chances * weights[request])) @ design - (expected.T * weights) @ expected + penalty
        fitted -= np.linalg.solve(curvature, weights @ expected - observed + penalty @ fitted) * (
            0.5 if step < 4 else 1
        )
    return (fitted.reshape(len(BLENDS), -1) * SCALES).round(2)
