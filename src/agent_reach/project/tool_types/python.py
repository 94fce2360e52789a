"""`tool_type: python`."""

import inspect
from collections.abc import Callable
from operator import attrgetter
from typing import Any, cast

from agent_reach.contracts.schema import Checker, Schema, fields_of
from agent_reach.contracts.skill import Skill
from agent_reach.errors import suggest
from agent_reach.gateway.functions.connector import FunctionConnector
from agent_reach.gateway.functions.signature import Signature
from agent_reach.gateway.tool import Connector
from agent_reach.project.findings import Place
from agent_reach.project.handlers import _report_import
from agent_reach.project.tool_types.base import Site, ToolFile


class _AtFunction(Place):
    """What is said of an agent's `handler` is said of a tool's `function`."""

    def at(self, name: str) -> str:
        return super().at("function")


class PythonToolFile(ToolFile):
    function: str

    def connect(self, site: Site) -> tuple[Connector, Skill] | None:
        place = site.place
        with place.checking("function"):
            if (function := self._imported(site)) is None:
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

    def _imported(self, site: Site) -> Callable[..., Any] | None:
        name, _, attribute = self.function.partition(":")
        if not all(part.isidentifier() for part in (*name.split("."), *attribute.split("."))):
            raise ValueError(f"{self.function!r} is not module:function; for run() in code/orders.py, code.orders:run")
        try:
            module = site.modules.load(name)
        except (Exception, SystemExit) as error:  # importing runs the user's code
            _report_import(error, name, site.modules, _AtFunction(**vars(site.place)))
            return None
        try:
            function = attrgetter(attribute)(module)
        except AttributeError:
            functions = [key for key, value in vars(module).items() if inspect.isfunction(value)]
            raise ValueError(f"{name} has no {attribute!r}: {suggest(attribute, functions)}") from None
        if not callable(function):
            raise ValueError(f"{attribute} is not a function; name one")
        return cast(Callable[..., Any], function)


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
