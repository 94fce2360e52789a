"""What servers say to each other. The one that holds the node speaks as that node would, and has two frames more."""

from typing import Literal

from agent_reach.contracts.frames import Call, Cancel, Replied, Request, Response, Traced
from agent_reach.contracts.model import Model

PATH = "/v1/peers"


class Roll(Model):
    type: Literal["roll"] = "roll"


class Present(Model):
    """The answer to a `Roll`."""

    type: Literal["present"] = "present"
    replicas: dict[str, int]
    """How many nodes would take a call, by the digest of their manifest."""


class Lost(Model):
    """In place of a reply."""

    type: Literal["lost"] = "lost"
    message_id: str
    was_sent: bool


FromCaller = Roll | Call | Cancel | Response
FromHolder = Present | Lost | Replied | Request | Traced
