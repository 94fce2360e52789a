"""What a notice says: masked, in the run's language, and short enough for a group bot."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from agent_reach.contracts.run import Run
from agent_reach.gateway.messages.markup import one_line
from agent_reach.language.words import words
from agent_reach.masking import Masker

_NAME_CHARS = 50
_REQUEST_CHARS = 120
_DETAIL_CHARS = 350


@dataclass(frozen=True)
class Wording:
    kind: str
    subject: str
    text: str


def of_item(run: Run, masker: Masker) -> Wording:
    said, mask, kind = words(run.language, "notices"), masker.knowing(run.hidden), str(run.waits_for)
    lines = [said["items"][kind], *_request(run, mask)]
    if not run.has_private_answer:
        lines.append(_cut(mask(run.result.final_answer), _DETAIL_CHARS))
    if run.expires_at:
        lines.append(said["expires"].format(time=f"{run.expires_at:%Y-%m-%d %H:%M}"))
    return Wording(kind, lines[0], "\n".join(lines))


def of_decision(run: Run, decision: Mapping[str, Any], masker: Masker) -> Wording | None:
    """`decision` is an event's data, and so masked. `None` if it is no news to the requester."""
    said, kind = words(run.language, "notices"), decision["decision"]
    if kind not in said["decisions"] or (run.user and decision["by"] == run.user.id):
        return None
    lines = [said["decisions"][kind], *_request(run, masker.knowing(run.hidden))]
    if decision["by"]:
        lines.append(said["by"].format(name=_cut(one_line(decision["by"]), _NAME_CHARS)))
    if decision.get("edits"):
        lines.append(said["edited"])
    if kind == "settled":
        lines.append(said["happened" if decision["happened"] else "retried" if decision["retry"] else "not_happened"])
    if kind == "reviewed":
        clause = _cut(one_line(decision["clause_id"]), _NAME_CHARS)
        lines.append(said["passed" if decision["status"] == "pass" else "not_passed"].format(clause=clause))
    if decision.get("reason"):
        lines.append(said["reason"].format(reason=_cut(one_line(decision["reason"]), _DETAIL_CHARS)))
    return Wording(kind, lines[0], "\n".join(lines))


def _request(run: Run, mask: Masker) -> list[str]:
    said, request = words(run.language, "notices"), _cut(one_line(mask(run.request)), _REQUEST_CHARS)
    who = [said["from"].format(name=_cut(one_line(mask(run.user.id)), _NAME_CHARS))] if run.user else []
    return [*who, said["request"].format(request=request)] if request else who


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"
