"""Cases from a file or from code, checked against the registry."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from agent_reach.contracts.case import Case
from agent_reach.decoding import decoded
from agent_reach.errors import CaseError, suggest
from agent_reach.language.text import fold
from agent_reach.language.words import in_every_language
from agent_reach.registry.registry import Registry
from agent_reach.sheets import read_sheet

Cases = Iterable[Case | Mapping[str, Any]] | str | Path
"""The cases themselves, or a CSV, XLSX or JSON Lines file of them."""

MAX_CASES = 100_000
_FAULTS_SHOWN = 10


def load(cases: Cases, registry: Registry, max_chars: int) -> list[Case]:
    """All of the cases, or a `CaseError` that names each faulty one."""
    prefix = f"{cases}: " if isinstance(cases, str | Path) else ""
    try:
        entries = list(_in_file(Path(cases)) if isinstance(cases, str | Path) else _in_code(cases))
    except ValueError as error:
        raise CaseError(f"{prefix}{error}") from None
    if not 0 < len(entries) <= MAX_CASES:
        raise CaseError(f"{prefix}there are {len(entries)} cases; give from 1 to {MAX_CASES:,}.")
    names = {fold(offer.name): offer.name for offer in registry.offers}
    found, faults = [], []
    for place, entry in entries:
        try:
            found.append(_case(entry, registry, names, max_chars))
        except ValueError as error:
            faults.append(f"{prefix}{place}: {error}")
            if len(faults) == _FAULTS_SHOWN:
                break
    if faults:
        raise CaseError("\n".join(faults))
    return found


def _case(entry: Any, registry: Registry, names: Mapping[str, str], max_chars: int) -> Case:
    if not isinstance(entry, Mapping) or not entry.keys() >= {"text", "skill"}:
        raise ValueError('a case needs "text" and "skill", which is null for a request that no skill should take')
    text, skill, agent_id = entry["text"], entry["skill"], entry.get("agent_id") or None
    if not isinstance(text, str) or not text.strip():
        raise ValueError("the text is empty")
    if len(text) > max_chars:
        raise ValueError(f"the text is longer than the {max_chars:,} characters that a request may have")
    if skill is not None and not registry.named(skill := str(skill).strip()):
        if fold(skill) not in names and fold(skill) not in in_every_language("cases", "no_skill"):
            raise ValueError(f"unknown skill {skill!r}: {suggest(skill, names.values())}")
        skill = names.get(fold(skill))
    if skill and agent_id and agent_id not in (agents := [offer.agent_id for offer in registry.named(skill)]):
        raise ValueError(f"agent {agent_id!r} does not offer {skill!r}: {suggest(agent_id, agents)}")
    args = entry.get("args") if skill and agent_id and isinstance(entry.get("args"), dict) else None
    return Case(text=text.strip().encode(errors="replace").decode(), skill=skill, agent_id=agent_id, args=args)


def _in_code(cases: Iterable[Case | Mapping[str, Any]]) -> Iterator[tuple[str, Any]]:
    return ((f"case {number}", dict(case) if isinstance(case, Case) else case) for number, case in enumerate(cases, 1))


def _in_file(path: Path) -> Iterator[tuple[str, Any]]:
    return _in_json_lines(path) if path.suffix.lower() in (".jsonl", ".ndjson", ".json") else _in_sheet(path)


def _in_json_lines(path: Path) -> Iterator[tuple[str, Any]]:
    # Not `splitlines`: JSON text may hold the other characters that it splits at.
    for number, line in enumerate(decoded(path).replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        try:
            if line.strip():
                yield f"line {number}", json.loads(line)
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number} is not JSON ({error.msg}); write one case on each line") from None


def _in_sheet(path: Path) -> Iterator[tuple[str, Any]]:
    rows = iter(read_sheet(path))
    for _, heading in rows:  # whatever stands above the heading is a title
        columns = {key: _column(heading, key) for key in ("text", "skill", "agent_id")}
        if columns["text"] is not None and columns["skill"] is not None:
            break
    else:
        raise ValueError('no row has the headings "text" and "skill"; add them above the cases')
    for number, cells in rows:
        if any(cells[len(heading) :]):
            raise ValueError(f"row {number} has more cells than the heading; put its text in quotation marks")
        if cells != heading:
            padded = cells + [""] * len(heading)
            yield f"row {number}", {key: padded[index] for key, index in columns.items() if index is not None}


def _column(heading: list[str], key: str) -> int | None:
    cells = [fold(cell) for cell in heading]
    name = next((name for name in (key, *in_every_language("cases", key)) if name in cells), None)
    if name and cells.count(name) > 1:
        raise ValueError(f"two columns are headed {name!r}; rename one")
    return cells.index(name) if name else None
