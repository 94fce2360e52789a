"""Values on their way between JSON and a database driver."""

import base64
import json
import math
from datetime import date, time
from decimal import Decimal
from typing import Any

from agent_reach.contracts.values import exact
from agent_reach.gateway.sql.statement import Bind


def bound(bind: Bind, value: Any) -> Any:
    if bind.expands:
        return value if isinstance(value, list) else [] if value is None else [value]
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def to_json(value: Any) -> Any:
    """A number that a float cannot hold comes out as text, with all its digits."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else str(value)
        case Decimal():
            return exact(value)
        case date() | time():
            return value.isoformat()
        case bytes() | memoryview():
            return base64.b64encode(value).decode()
        case list() | tuple():
            return [to_json(item) for item in value]
        case dict():
            return {str(key): to_json(item) for key, item in value.items()}
    return str(value)
