"""Reading and checking a whole project folder."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from agent_reach.contracts.settings import CenterSettings
from agent_reach.errors import ConfigError
from agent_reach.project.agents import DeclaredAgent, load_agent
from agent_reach.project.documents import documents_in, read_document
from agent_reach.project.environment import substitute
from agent_reach.project.findings import Catalog, Findings, Place
from agent_reach.project.modules import ProjectModules
from agent_reach.project.project import Project
from agent_reach.project.prompts import load_overrides
from agent_reach.project.resources import load_resources
from agent_reach.project.skills import DeclaredSkill
from agent_reach.project.tools import load_tool

__all__ = ["Project", "load_project"]

T = TypeVar("T")


def load_project(path: str | os.PathLike[str], data_dir: str | os.PathLike[str] | None = None) -> Project:
    """Connects to nothing and writes nothing. Raises one `ConfigError` that lists every fault found."""
    root = Path(path).expanduser().resolve()
    findings = Findings(root)
    document, settings_place = _read_settings(findings)
    resources = load_resources(document, settings_place, Path(data_dir).resolve() if data_dir else root / ".reach")

    modules = ProjectModules(root)
    tools = Catalog[DeclaredSkill]("tool", "config/tools/")
    _load_folder(tools, findings, lambda document, place: load_tool(document, place, resources, modules))
    agents = Catalog[DeclaredAgent]("agent", "agents/")
    _load_folder(agents, findings, lambda document, place: load_agent(document, place, resources, tools, modules))

    declared = []
    for name, agent in agents.loaded.items():
        fallback = _fallback(agent.node.fallback_agent_id, agents.places[name], agents)
        if fallback == name:
            agents.places[name].fault("fallback_agent_id", "an agent cannot be its own fallback; name another")
        declared.append(replace(agent, node=agent.node.model_copy(update={"fallback_agent_id": fallback})))
    fallback = _fallback(resources.settings.fallback_agent_id, settings_place, agents)
    settings = resources.settings.model_copy(update={"fallback_agent_id": fallback})

    prompts = load_overrides(findings)

    findings.raise_faults()
    return Project(replace(resources, settings=settings), declared, list(dict.fromkeys(findings.notices)), prompts)


def store_url_of(root: Path) -> str | None:
    """Whatever state the rest of the project is in."""
    findings = Findings(root)
    document, place = _read_settings(findings)
    settings = place.validate(CenterSettings, substitute({"store_url": (document or {}).get("store_url")}, place))
    findings.raise_faults()
    return settings.store_url if settings else None


def _read_settings(findings: Findings) -> tuple[dict[str, Any] | None, Place]:
    root = findings.root
    remedy = "give the folder that holds agents/ and config/, or make one with `reach init DIR`"
    if not root.is_dir():
        raise ConfigError(f"{root}: {'this is a file' if root.exists() else 'no such folder'}; {remedy}")
    files = [path for path in documents_in(root / "config") if path.stem.lower() == "settings"]
    if not files:
        if not (root / "agents").is_dir():
            raise ConfigError(f"{root} is not a project, having neither config/settings.yaml nor agents/; {remedy}")
        return {}, Place(findings, "config/settings.yaml")
    document, place = _read(files[0], findings)
    for other in files[1:]:
        place.fault("", f"config/{other.name} holds settings too; keep one file")
    return document, place


def _read(path: Path, findings: Findings) -> tuple[dict[str, Any] | None, Place]:
    place = Place(findings, path.relative_to(findings.root).as_posix())
    with place.checking(""):
        return read_document(path), place
    return None, place


def _load_folder(catalog: Catalog[T], findings: Findings, load: Callable[[dict[str, Any], Place], T | None]) -> None:
    key = f"{catalog.kind}_id"
    for path in documents_in(findings.root / catalog.home):
        document, place = _read(path, findings)
        if document is None:
            catalog.complete = False
            continue
        document = substitute(document, place)
        loaded = load(document, place)
        if document.get(key) is None:
            catalog.complete = False
            if place.lacks:
                place.fault(key, "is required; add it")
        elif (name := str(document[key]).strip()) in catalog.places:
            place.fault(key, f"duplicate id {name!r}, already used in {catalog.places[name].file}; rename one")
        else:
            catalog.places[name] = place
            if loaded:
                catalog.loaded[name] = loaded


def _fallback(name: str | None, place: Place, agents: Catalog[DeclaredAgent]) -> str | None:
    if not name or agents.find(name, place, "fallback_agent_id"):
        return name or None
    place.notice("fallback_agent_id", f"{name!r} is skipped, so there is no fallback")
    return None
