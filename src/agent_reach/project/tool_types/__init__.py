"""Each `tool_type`: ours, and those that installed packages add through an entry point."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from agent_reach.project.tool_types.base import ToolFile

GROUP = "agent_reach.connectors"
_OURS = {
    "api": "api:ApiToolFile",
    "browser": "browser:BrowserToolFile",
    "file": "file:FileToolFile",
    "message": "message:MessageToolFile",
    "python": "python:PythonToolFile",
    "search": "search:SearchToolFile",
    "sql": "sql:SqlToolFile",
}


def tool_types() -> list[str]:
    return sorted({*_OURS, *_installed()})


def model_of(tool_type: str) -> type[ToolFile] | None:
    """Only the types that a project uses are imported. Raises `ValueError` for a broken entry point."""
    ours = _OURS.get(tool_type)
    entry = EntryPoint(tool_type, f"{__name__}.{ours}", GROUP) if ours else _installed().get(tool_type)
    if entry is None:
        return None
    try:
        model = entry.load()
    except Exception as error:  # importing runs another package's code
        raise ValueError(f"{entry.value} cannot be imported ({error!r}); mend or reinstall its package") from error
    if not (isinstance(model, type) and issubclass(model, ToolFile)):
        raise ValueError(f"{entry.value} is not a subclass of agent_reach.connectors.ToolFile")
    return model


@cache
def _installed() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=GROUP)}
