"""The router: one scorer, and the two stages over it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.case import Case
from agent_reach.contracts.settings import RoutingSettings
from agent_reach.embedding.encoders import Encoders
from agent_reach.routing.corpus import lessons_of, profiles_of, rows_of
from agent_reach.routing.decision import DEFAULT_CONFIDENCE, Catalogue, Routing, Scored
from agent_reach.routing.english import is_english, split_by_language
from agent_reach.routing.scorer import Scorer

__all__ = ["Router", "Routing", "Scored"]


@dataclass(frozen=True, eq=False)
class Router:
    """Immutable, and safe to share between threads. A changed registry gets a new router."""

    _catalogue: Catalogue
    _scorer: Scorer | None
    _english_scorer: Scorer | None
    _class_of: NDArray[np.intp]
    _threshold: float = DEFAULT_CONFIDENCE
    _scored: dict[str, NDArray[np.float64]] | None = None
    _among: Callable[[Offer], bool] | None = None

    @classmethod
    def fit(
        cls, offers: Sequence[Offer], encoders: Encoders, settings: RoutingSettings, taught: Sequence[Case] = ()
    ) -> Self:
        """`taught` are further examples, oldest first. One that names no registered skill is ignored."""
        lessons, refused = lessons_of(offers, taught)
        profiles = [replace(profile, taught=texts) for profile, texts in zip(profiles_of(offers), lessons, strict=True)]
        # Sorted, so that the order of registration changes neither the scores nor the key of the saved fit.
        classes = {profile: number for number, profile in enumerate(sorted(set(profiles)))}
        rows, english_scorer = rows_of(list(classes), refused), None
        if offers and encoders.english_pair and (split := split_by_language(rows)):
            english_rows, rows = split
            english_scorer = Scorer.fit(english_rows, encoders.english_pair)
        scorer = Scorer.fit(rows, encoders) if offers else None
        class_of = np.array([classes[profile] for profile in profiles], np.intp)
        return cls(Catalogue(offers, settings), scorer, english_scorer, class_of)

    def calibrated(self, threshold: float) -> Self:
        """The same fit with another default threshold. `min_confidence_threshold` in the settings still wins."""
        return replace(self, _threshold=threshold)

    def remembering(self, scored: dict[str, Any]) -> Self:
        """For one request, whose texts are routed several times. `scored` is shared by all who work on it."""
        return replace(self, _scored=scored)

    def among(self, kept: Callable[[Offer], bool]) -> Self:
        """The same fit, which drops all other skills."""
        return replace(self, _among=kept)

    def route(self, text: str, admits: Callable[[Offer], bool] = lambda offer: True) -> Routing:
        """`admits` drops the skills that the request contradicts. It is asked best first, and as seldom as can be."""
        if self._scorer is None:
            return Routing("no_route", (), (), ())
        scored = {} if self._scored is None else self._scored
        if text not in scored:
            scorer = self._english_scorer if self._english_scorer and is_english(text) else self._scorer
            scored[text] = scorer.log_odds(text)[self._class_of]
        among = self._among
        admitted = admits if among is None else lambda offer: among(offer) and admits(offer)
        return self._catalogue.decide(scored[text], admitted, self._threshold)
