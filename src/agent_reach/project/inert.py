"""Fields that a file may have, but that this version does not act on."""

from collections.abc import Iterator
from typing import Any

from agent_reach.project.findings import Place

_INERT = {
    "settings": ("llm", "routing.domain_classify_model"),
    "agent": ("prompt_template",),
}


def drop_inert(kind: str, document: dict[str, Any], place: Place) -> None:
    """Remove them from the document, with one notice for the file."""
    if names := list(_drop(kind, document)):
        place.notice(", ".join(names), f"{'has' if len(names) == 1 else 'have'} no effect in this version")


def _drop(kind: str, document: dict[str, Any]) -> Iterator[str]:
    for path in _INERT.get(kind, ()):
        parent, _, key = path.rpartition(".")
        holder = document.get(parent) if parent else document
        if isinstance(holder, dict) and key in holder:
            del holder[key]
            yield path
