"""A skill with its arguments: values from the request, or links to the calls that supply them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from agent_reach.contracts.agent import Offer
from agent_reach.planning.arguments import Found, Reading


@dataclass(frozen=True)
class Link:
    call: "Call"
    path: tuple[str, ...]
    """Through a list it has `0` for the first item, or `*` for each."""


@dataclass(frozen=True, eq=False)
class Call:
    offer: Offer
    reading: Reading
    arguments: dict[str, tuple[Found | Link, ...]] = field(default_factory=dict)
    """An argument with several values ("T10086 and T10087") makes a step for each."""
    missing: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()

    def chain(self) -> list["Call"]:
        """This call and those that supply it, suppliers first."""
        links = [value for values in self.arguments.values() for value in values if isinstance(value, Link)]
        return list(dict.fromkeys([*(call for link in links for call in link.call.chain()), self]))

    def found(self) -> list[Found]:
        values = (value for call in self.chain() for values in call.arguments.values() for value in values)
        return [value for value in values if isinstance(value, Found)]


def is_firm(found: Found) -> bool:
    """Recognised by what it is, not merely by where it stands."""
    return found.how in ("pattern", "known value")


def overlaps(found: Found, taken: Sequence[Found]) -> bool:
    return any(found.start < other.end and other.start < found.end for other in taken)
