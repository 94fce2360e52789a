"""From scores to a verdict: the likely domains, the best skills in them, and the gate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from math import fsum

import numpy as np
from numpy.typing import NDArray

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.explanation import Verdict
from agent_reach.contracts.settings import RoutingSettings

DEFAULT_CONFIDENCE = 0.5
LEAD = 2.5
"""How many times likelier than the next a skill must be."""


@dataclass(frozen=True)
class Scored:
    offer: Offer
    probability: float


@dataclass(frozen=True)
class Routing:
    verdict: Verdict
    candidates: tuple[Scored, ...]
    """Best first. What the probabilities of all skills leave of 1 is the chance that none fits."""
    domains: tuple[tuple[str, float], ...]
    """The domains searched, in the order of their best skills, each with the probability of all its skills."""
    dropped: tuple[Offer, ...]
    confidence: float = 0.0
    """The best skill's probability, or 0 if it lacks the lead. Routed means that this reaches the threshold."""


class Catalogue:
    """The offers, grouped by domain."""

    def __init__(self, offers: Sequence[Offer], settings: RoutingSettings) -> None:
        self.offers = tuple(offers)
        self._settings = settings
        self._domains = list(dict.fromkeys(offer.domain for offer in offers))
        numbers = {domain: number for number, domain in enumerate(self._domains)}
        self._domain_of = np.array([numbers[offer.domain] for offer in offers], np.intp)

    def decide(
        self,
        log_odds: NDArray[np.float64],
        admits: Callable[[Offer], bool],
        default_threshold: float = DEFAULT_CONFIDENCE,
    ) -> Routing:
        """`log_odds` sets each offer against "no skill fits"."""
        settings = self._settings
        ranking = _Ranking(self.offers, log_odds, admits)
        limit = settings.domain_fallback_limit if settings.enable_domain_fallback else 1
        # A domain ranks by its best skill. By their sum, a large domain would crowd out a small one that is right.
        domains: list[int] = []
        chosen: list[int] = []
        for index in ranking.order:
            domain = int(self._domain_of[index])
            if (domain in domains or len(domains) < limit) and ranking.admitted(index):
                chosen.append(index)
                if domain not in domains:
                    domains.append(domain)
                if len(chosen) == settings.similarity_top_k:
                    break
        # The gate looks past the settings: hiding a rival from the list must not make a toss-up look sure.
        leaders = list(islice(filter(ranking.admitted, ranking.order), 2))
        probabilities, none = ranking.probabilities()
        shares = np.bincount(self._domain_of, probabilities)
        threshold = settings.min_confidence_threshold
        best = probabilities[leaders].tolist()
        return Routing(
            verdict=gate(best, none, default_threshold if threshold is None else threshold),
            confidence=best[0] if best and _leads(best) else 0.0,
            candidates=tuple(Scored(self.offers[index], float(probabilities[index])) for index in chosen),
            domains=tuple((self._domains[domain], min(float(shares[domain]), 1.0)) for domain in domains),
            dropped=tuple(self.offers[index] for index in ranking.dropped()),
        )


def gate(leaders: Sequence[float], none: float, threshold: float) -> Verdict:
    """`leaders` are the probabilities of the best two skills, and `none` is the probability that no skill fits."""
    if not leaders:
        return "no_route"
    best = leaders[0]
    if not _leads(leaders):
        # A question is worth asking if the best skill would have been confident enough with no rivals.
        return "ambiguous" if best >= threshold * (best + none) else "no_route"
    return "routed" if best >= threshold else "no_route"


def _leads(leaders: Sequence[float]) -> bool:
    return len(leaders) == 1 or leaders[0] >= LEAD * leaders[1]


class _Ranking:
    """Offers from best to worst. `admits` is asked about each at most once, and only when the answer is needed."""

    def __init__(self, offers: Sequence[Offer], log_odds: NDArray[np.float64], admits: Callable[[Offer], bool]) -> None:
        self.order: list[int] = np.argsort(-log_odds, kind="stable").tolist()
        self._offers = offers
        self._log_odds = log_odds
        self._admits = admits
        self._answers: dict[int, bool] = {}

    def admitted(self, index: int) -> bool:
        if index not in self._answers:
            self._answers[index] = self._admits(self._offers[index])
        return self._answers[index]

    def dropped(self) -> list[int]:
        return [index for index, admitted in self._answers.items() if not admitted]

    def probabilities(self) -> tuple[NDArray[np.float64], float]:
        """Of each offer, and of none. A dropped skill's share goes to all of these, in proportion."""
        odds = np.exp(np.clip(self._log_odds, -500, 500))
        odds[self.dropped()] = 0
        total = 1 + fsum(odds.tolist())
        return odds / total, 1 / total
