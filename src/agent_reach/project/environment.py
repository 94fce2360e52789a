"""`${VAR}` and `${VAR:-default}` in a file's values."""

import os
import re
from typing import Any

from agent_reach.project.findings import Place

_REFERENCE = re.compile(r"\$(\$?)\{([A-Za-z_][A-Za-z0-9_]*)(?::-([^{}]*))?\}")


def substitute(value: Any, place: Place, path: str = "") -> Any:
    """Done after parsing, so a variable's text can never change a file's structure. `$${VAR}` gives `${VAR}`."""
    if isinstance(value, dict):
        return {key: substitute(item, place, f"{path}.{key}".lstrip(".")) for key, item in value.items()}
    if isinstance(value, list):
        return [substitute(item, place, f"{path}.{index}") for index, item in enumerate(value)]
    if not isinstance(value, str):
        return value

    def resolve(found: re.Match[str]) -> str:
        escaped, name, default = found.groups()
        if escaped:
            return found[0][1:]
        if default is not None:
            return os.environ.get(name) or default
        if name not in os.environ:
            place.lack(path, f"{found[0]} is not set; export {name}, or give a default as in ${{{name}:-value}}")
        return os.environ.get(name, found[0])

    return _REFERENCE.sub(resolve, value)
