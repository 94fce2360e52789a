"""Each `builtin` that an agent's file may name."""

from pkgutil import resolve_name

from agent_reach.project.builtins.base import BuiltinFile

BUILTINS = {
    "chat": "ChatFile",
    "coder": "CoderFile",
    "graph_kg": "GraphFile",
    "sqler": "SqlerFile",
    "vec_kg": "DocumentsFile",
}


def builtin_model(name: str) -> type[BuiltinFile]:
    """Only those that a project lists are imported."""
    model: type[BuiltinFile] = resolve_name(f"{__name__}.{name}:{BUILTINS[name]}")
    return model
