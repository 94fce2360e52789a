"""What the drill saw. Times are of the machine's monotonic clock, which its processes share."""

from dataclasses import dataclass, field
from hashlib import sha256
from math import inf


def value_of(number, skill):
    return sha256(f"{number}/{skill}".encode()).hexdigest()[:12]


def is_write(skill):
    return skill.endswith(("_put", "_post"))


@dataclass
class Call:
    """A line of the target's ledger."""

    number: int
    skill: str
    caller: str
    came: float
    answered: float = inf
    has_effect: bool = False


@dataclass
class Request:
    number: int
    kind: str
    agent: str
    skills: tuple[str, ...]
    """Those that it should call, in order."""
    text: str | None = None
    """With none, it is sent as a plan."""
    context_id: str | None = None
    background: bool = False

    began: float = inf
    approved: float = inf
    """When its approval was first sent."""
    ended: float = inf
    visits: list[tuple[str, float, float]] = field(default_factory=list)
    """Each HTTP request that could set it going: the server, and from when to when."""
    refusals: list[str] = field(default_factory=list)
    """HTTP errors, and connections that broke."""
    results: dict[str, dict] = field(default_factory=dict)
    """By each run id that it was given, the last result that came with it."""

    @property
    def writes(self):
        return [skill for skill in self.skills if is_write(skill)]


@dataclass
class Fault:
    name: str
    struck: float
    over: float = inf
    """When what was struck ran again. Nothing may wait for a server, so for one it is when it was struck."""
    recovered: float = inf
    """When every server had answered a read by every agent again."""
    process: str | None = None
    """The server or node that was struck."""
    cuts_off: tuple[str, ...] = ()
    """The agents that cannot be reached meanwhile."""
    shakes: tuple[str, ...] = ()
    """Those whose calls the struck process may have taken, with no trace at the target yet."""
    hit: int = 0
    """The calls that were held at the target when it struck, or the messages that were doubled."""
    takeover_s: float | None = None
    is_back: bool = True
    """Whether a struck server served again, or Consul listed every server again."""


@dataclass
class Evidence:
    requests: list[Request]
    faults: list[Fault]
    calls: list[Call]
    stored: dict[str, dict | None]
    """Each run, as a server gave it once all was over."""
    remembered: dict[str, dict[str, dict]]
    """By context and agent, once all was over."""
