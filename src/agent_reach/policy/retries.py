"""Whether a call is made again, and after how long."""

from collections.abc import Sequence

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.settings import RetryPolicy
from agent_reach.contracts.skill import Skill

_LONGEST_BACKOFF_S = 30


def pause_before_retry(replies: Sequence[Reply], skill: Skill, retry: RetryPolicy, jitter: float) -> float | None:
    """`replies` are those of the attempts so far, and `jitter` is from 0 to 1. `None` means no further attempt."""
    last = replies[-1]
    if last.fault not in ("passing", "unsent", "timeout") or last.happened or len(replies) > retry.max_retries:
        return None
    repeatable = skill.effect == "read" or skill.idempotent or (skill.effect is None and last.fault == "unsent")
    if not repeatable or any(reply.fault == "timeout" for reply in replies[:-1]):
        return None
    backoff_s = min(retry.backoff_ms / 1000 * 2.0 ** min(len(replies) - 1, 32), _LONGEST_BACKOFF_S)
    return max(backoff_s * (1 + jitter), last.retry_after_s or 0)


def verdict(replies: Sequence[Reply], *, writes: bool) -> Reply:
    """Only a success says what became of an earlier attempt at a write that may have arrived."""
    last = replies[-1]
    if not writes:
        return last.model_copy(update={"status": "failed"}) if last.status == "unknown_outcome" else last
    lost = next((reply for reply in replies if reply.status == "unknown_outcome"), None)
    return lost if lost and not last.took_effect else last
