"""A skill with its arguments: values from the request, or links to the calls that supply them."""

from dataclasses import dataclass, field

from agent_reach.contracts.agent import Offer
from agent_reach.planning.arguments import Found, Reading


@dataclass(frozen=True)
class Link:
    call: "Call"
    path: tuple[str, ...]
    """Through a list it has `0` for the first item, or `*` for each."""

    @property
    def is_many(self) -> bool:
        """What follows a mapped step is mapped too."""
        return "*" in self.path or self.call.mapped_over is not None


@dataclass(frozen=True, eq=False)
class Call:
    offer: Offer
    reading: Reading
    arguments: dict[str, tuple[Found | Link, ...]] = field(default_factory=dict)
    """An argument with several values ("T10086 and T10087") makes a step for each."""
    missing: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()

    def links(self) -> list[tuple[str, Link]]:
        return [(name, each) for name, values in self.arguments.items() for each in values if isinstance(each, Link)]

    @property
    def mapped_over(self) -> str | None:
        return next((name for name, link in self.links() if link.is_many), None)

    def chain(self) -> list["Call"]:
        """This call and those that supply it, suppliers first."""
        return list(dict.fromkeys([*(call for _, link in self.links() for call in link.call.chain()), self]))

    def found(self) -> list[Found]:
        values = (value for call in self.chain() for values in call.arguments.values() for value in values)
        return [value for value in values if isinstance(value, Found)]


def is_firm(found: Found) -> bool:
    """Recognised by what it is, not merely by where it stands."""
    return found.how in ("pattern", "known value")
