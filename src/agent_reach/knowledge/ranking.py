"""Orders a pool of candidates by words and by meaning, each over the whole passage and over its best sentence."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from agent_reach.embedding.encoder import Floats
from agent_reach.knowledge.catalog import direction
from agent_reach.knowledge.passages import terms
from agent_reach.language.text import fold
from agent_reach.language.words import any_of

_K1, _B = 1.2, 0.75
_LEAST_SPREADS = (1.0, 1.0, 0.05, 0.05)
"""Among a few candidates that score alike, standardising would make much of nothing."""
_RELEVANT = 0.8
"""For a cosine plus the share of the query's words."""
_BEHIND_BEST = 0.3


@dataclass(frozen=True)
class Corpus:
    """The collections that are searched."""

    passages: int
    terms: int
    frequencies: Mapping[str, int]
    """For each term of the query, how many passages have it."""

    def weight(self, term: str) -> float:
        frequency = self.frequencies.get(term, 0)
        return math.log(1 + (self.passages - frequency + 0.5) / (frequency + 0.5))


@dataclass(frozen=True)
class Candidate:
    terms: str
    """A line for each part."""
    vectors: Floats


@dataclass(frozen=True)
class Rank:
    row: int
    score: float
    relevant: bool


def telling_terms(corpus: Corpus, most_postings: int) -> list[str]:
    """The rarest terms whose lists of passages fit the limit together. The others count only in the ranking."""
    chosen: list[str] = []
    for term, frequency in sorted(corpus.frequencies.items(), key=lambda entry: entry[::-1]):
        if (most_postings := most_postings - frequency) < 0 and chosen:
            break
        chosen.append(term)
    return chosen


def ranked(query: str, vector: Floats, corpus: Corpus, pool: Sequence[Candidate]) -> list[Rank]:
    """Best first, by the sum of four standardised scores."""
    weights = {term: corpus.weight(term) for term in corpus.frequencies}
    subject = set(terms(any_of("search", "stopwords").sub(" ", fold(query))))
    scores = np.array([_scores(one, vector, weights, corpus.terms / corpus.passages) for one in pool])
    totals = ((scores - scores.mean(axis=0)) / np.maximum(scores.std(axis=0), _LEAST_SPREADS)).sum(axis=1)
    order, cosines = np.argsort(-totals, kind="stable").tolist(), scores[:, 2:].max(axis=1)
    # A passage in another language shares no word, so a high cosine must be enough.
    strengths = cosines + np.maximum([_share(subject, one, corpus) for one in pool], cosines / 3)
    least = max(_RELEVANT, strengths[order[0]] - _BEHIND_BEST)
    return [Rank(row, float(totals[row]), bool(strengths[row] >= least)) for row in order]


def _scores(one: Candidate, vector: Floats, weights: dict[str, float], usual_length: float) -> list[float]:
    counts = Counter(one.terms.split())
    damping = _K1 * (1 - _B + _B * counts.total() / max(usual_length, 1))
    bm25 = sum(weight * counts[term] * (_K1 + 1) / (counts[term] + damping) for term, weight in weights.items())
    best_part = max(sum(weights[term] for term in weights.keys() & part.split()) for part in one.terms.split("\n"))
    return [bm25, best_part, float(direction(one.vectors) @ vector), float((one.vectors @ vector).max())]


def _share(subject: set[str], one: Candidate, corpus: Corpus) -> float:
    """How much of what the query is about stands in the passage. The root keeps unknown words from outweighing all."""
    whole = sum(math.sqrt(corpus.weight(term)) for term in subject)
    return sum(math.sqrt(corpus.weight(term)) for term in subject.intersection(one.terms.split())) / (whole or 1)
