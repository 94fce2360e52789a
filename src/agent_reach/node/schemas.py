"""The protocol's JSON Schemas. `python -m agent_reach.node.schemas FOLDER` writes them."""

import json
import sys
from inspect import ismethod
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from agent_reach.contracts.frames import NodeFrame, ServerFrame


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def function_before_schema(self, schema: Any) -> dict[str, Any]:
        """Each such function on a field lets a string stand for the full form."""
        full = super().function_before_schema(schema)
        return full if ismethod(schema["function"]["function"]) else {"anyOf": [full, {"type": "string"}]}


def schemas() -> dict[str, dict[str, Any]]:
    """By their files' names."""
    return {"from-node.json": _of(NodeFrame, "validation"), "from-server.json": _of(ServerFrame, "serialization")}


def _of(frames: Any, mode: JsonSchemaMode) -> dict[str, Any]:
    schema = TypeAdapter(frames).json_schema(mode=mode, schema_generator=_Generator)
    return {"$schema": _Generator.schema_dialect, "required": ["type"], "anyOf": schema["anyOf"], **schema}


if __name__ == "__main__":
    for name, content in schemas().items():
        Path(sys.argv[1], name).write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
