"""A bid is one way in which a field could take a part of a request, with its evidence."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from agent_reach.planning.arguments.context import evidence, label_before, weight
from agent_reach.planning.arguments.mentions import Mention
from agent_reach.planning.arguments.profile import PEOPLE, THINGS, Field, Profile
from agent_reach.planning.arguments.reading import Found
from agent_reach.planning.arguments.request import Request
from agent_reach.planning.spans import Span

MARKED, DECLARED, LITERAL, GUESSED, LEFT_OVER = range(5)


@dataclass(frozen=True, slots=True)
class Bid:
    field: Field
    found: Found
    rank: int
    """Which bids go first: text that is marked as such, declared values, literals, and last what is guessed."""
    score: float
    guess: bool = False
    side: str | None = None
    """The end of a range that it takes. The other end is still free."""
    paired: bool = False
    """The range has another end, which some field must take."""
    refused: bool = False


@dataclass(frozen=True)
class Scene:
    """One skill before one clause of a request."""

    request: Request
    profile: Profile
    span: Span
    mentions: list[Mention]

    @cached_property
    def dates(self) -> int:
        return sum(mention.kind == "date" for mention in self.mentions)

    def holds(self, start: int, end: int) -> bool:
        return self.span[0] <= start and end <= self.span[1]

    def of_kind(self, *kinds: str) -> Iterator[Mention]:
        return (mention for mention in self.mentions if mention.kind in kinds)

    def evidence(self, field: Field, start: int, end: int) -> float:
        return evidence(self.request, field, start, end)

    def names_another(self, field: Field, start: int) -> bool:
        """Whether a value is introduced as something else, as "user U7" is to an order's id."""
        label = label_before(self.request, start)
        if label is None or weight(field, label) or not label.keys & THINGS:
            return False
        if any(weight(other, label) >= 0.7 for other in self.profile.fields if other.shape in ("id", "pattern")):
            return True
        # "Parcel T1" may stand for an order, where the skill is about both. A person never does.
        if label.keys & PEOPLE:
            return bool(field.keys & THINGS) and not field.keys & PEOPLE
        return bool(field.keys & THINGS) and not label.keys & self.profile.purpose.keys
