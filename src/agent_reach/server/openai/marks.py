"""A front end keeps nothing of ours but the replies, so each ends with a Markdown comment that names its run."""

import re
from dataclasses import dataclass

from agent_reach.contracts.run import Run
from agent_reach.server.conversation import is_pending
from agent_reach.server.openai.wire import ChatMessage

_MARK = re.compile(r"\[//\]: # \(reach ([0-9a-f]{32})( pending)?(?: ([0-9a-f]{12}))?\)\Z")
_LONGEST = 100


@dataclass(frozen=True)
class Mark:
    run_id: str
    pending: bool = False
    proposal: str | None = None

    @classmethod
    def of(cls, run: Run) -> "Mark":
        return cls(run.run_id, is_pending(run), run.result.proposal)

    def __str__(self) -> str:
        return f"[//]: # (reach {' '.join(filter(None, (self.run_id, 'pending' * self.pending, self.proposal)))})"


def mark_in(message: ChatMessage) -> Mark | None:
    """Only at the very end, where a tool's output never stands."""
    found = _MARK.search(message.text.rstrip()[-_LONGEST:]) if message.role == "assistant" else None
    return Mark(found[1], bool(found[2]), found[3]) if found else None
