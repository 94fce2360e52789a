"""`templates/`: the project's own prompts."""

import re
from pathlib import Path

from agent_reach.language.templates import check_template
from agent_reach.llm.instructions import prompt_names
from agent_reach.project.documents import read_text
from agent_reach.project.findings import Findings, Place

_SUFFIXES = (".md", ".txt", ".j2", ".jinja")
_FILE_NAME = re.compile(r"[\w./\\-]+\.\w{1,6}|[\w./-]+", re.ASCII)


def load_overrides(findings: Findings) -> dict[str, str]:
    """Those that are named as one of ours is."""
    overrides, folder = {}, findings.root / "templates"
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if path.suffix.lower() in _SUFFIXES and path.stem.lower() in prompt_names():
            with Place(findings, f"templates/{path.name}").checking(""):
                check_template(text := read_text(path))
                overrides[path.stem.lower()] = text
    return overrides


def agent_prompt(written: str, place: Place) -> str:
    """A `prompt_template` names a file, or is the text itself."""
    root = place.findings.root
    if "\n" not in written and len(written) < 200:
        paths = (folder / f"{written}{end}" for folder in (root / "templates", root) for end in ("", *_SUFFIXES))
        if path := next(filter(Path.is_file, paths), None):
            with place.checking("prompt_template"):
                return read_text(path)
            return ""
    if _FILE_NAME.fullmatch(written):
        place.notice(
            "prompt_template", f"there is no {written} in templates/, so the agent has no instructions of its own"
        )
        return ""
    return written
