"""`tool_type: python`."""

from agent_reach.contracts.schema import Checker, Schema, fields_of
from agent_reach.contracts.skill import Skill
from agent_reach.errors import suggest
from agent_reach.gateway.functions.connector import FunctionConnector
from agent_reach.gateway.functions.signature import Signature
from agent_reach.gateway.tool import Connector
from agent_reach.project.handlers import import_function
from agent_reach.project.tool_types.base import Site, ToolFile


class PythonToolFile(ToolFile):
    function: str

    def connect(self, site: Site) -> tuple[Connector, Skill] | None:
        place = site.place
        with place.checking("function"):
            if (function := import_function(self.function, site.modules, place, "function")) is None:
                return None
            signature = Signature(function, fields_of(self.input_schema))
            known = fields_of(signature.inputs)
            for name in () if signature.takes_any else fields_of(self.input_schema).keys() - known.keys():
                place.fault("input_schema", f"{self.function} takes no {name!r}: {suggest(name, known)}")
            inputs = _merged(signature.inputs, self.input_schema)
            fields = fields_of(inputs)
            inputs["required"] = [name for name in inputs["required"] if "default" not in fields.get(name, {})]
            derived = {"description": signature.description} if signature.description and not self.description else {}
            return FunctionConnector(function, signature), self.skill(
                input_schema=inputs,
                output_schema=_merged(signature.outputs, self.output_schema)
                if signature.outputs
                else self.output_schema,
                effect=self.effect or "write",
                **derived,
            )
        return None


def _merged(derived: Schema, declared: Schema | None) -> Schema:
    merged = _overlaid(derived, declared or {})
    Checker(merged)
    return merged


def _overlaid(derived: Schema, declared: Schema) -> Schema:
    """The file wins keyword by keyword, so it can add `examples` to a field without repeating its type."""
    merged = derived | declared
    if "properties" in derived and "properties" in declared:
        fields = derived["properties"]
        merged["properties"] = fields | {n: _overlaid(fields.get(n, {}), f) for n, f in declared["properties"].items()}
    if isinstance(derived.get("items"), dict) and "items" in declared:
        merged["items"] = _overlaid(derived["items"], declared["items"])
    if "required" in derived:
        merged["required"] = list(dict.fromkeys([*derived["required"], *declared.get("required", ())]))
    return merged
