"""What programs may rely on, one fact a line. `python -m tests.released.surface` adds the new facts to the listing."""

import enum
import inspect
import pkgutil
from pathlib import Path

import typer
from pydantic import BaseModel

from agent_reach import ReachCenter
from agent_reach.cli.app import app
from agent_reach.project.agent_file import AgentFile
from agent_reach.project.settings import Settings
from agent_reach.project.tool_types.base import ToolFile
from agent_reach.server import ReachServer

LISTING = Path(__file__).with_name("surface.txt")
EXPORTING = ("", ".adapters", ".checks", ".connectors", ".node", ".node.broker", ".server")
"""The modules whose `__all__` is public."""
DOCUMENTED = (
    "compliance.checker:agent",
    "contracts.chat:Message",
    "contracts.chat:Prompt",
    "doctor:diagnose",
    "pages.pdf:count_pages",
    "pages.pdf:page_alone",
    "pages.pdf:picture",
    "pages.reading:read_page",
    "server.broker:attached",
    "testing:ScriptedModel",
    "testing:tool_call",
)
HANDED_OUT = {
    "center.knowledge": ("agent_reach.knowledge.library:Knowledge", "add_texts ingest remove search sources"),
    "context['reach']": ("agent_reach.dispatch.reach:Reach", "attach call history model remember skills trace"),
}
"""Objects that a program is given, and never imports: these members are public, and the classes' names are not."""


def surface():
    return {*_python(), *_commands(typer.main.get_command(app), "reach"), *_routes(), *_file_keys()}


def listed():
    return set(LISTING.read_text(encoding="utf-8").splitlines())


def _python():
    names = [f"agent_reach.{name}" for name in DOCUMENTED]
    for module in (f"agent_reach{suffix}" for suffix in EXPORTING):
        names += [f"{module}:{name}" for name in pkgutil.resolve_name(module).__all__]
    for name in names:
        yield from (f"python {line}" for line in described(name, pkgutil.resolve_name(name)))
    for name, (target, members) in HANDED_OUT.items():
        yield from (f"python {line}" for line in _members(name, pkgutil.resolve_name(target), members.split()))


def described(name, thing):
    yield name
    if inspect.isroutine(thing):
        yield from _parameters(name, thing)
    elif isinstance(thing, enum.EnumType):
        yield from (f"{name}.{member.name} = {member.value!r}" for member in thing)
    elif inspect.isclass(thing):
        if issubclass(thing, Exception):
            yield from (f"{name} is a {base.__name__}" for base in thing.__mro__[1:-3])
        elif issubclass(thing, BaseModel):
            yield from (f"{name}.{field}" for field in thing.model_fields)
            yield f"{name} requires {sorted(key for key, field in thing.model_fields.items() if field.is_required())}"
        else:
            yield from _parameters(name, thing)
        ours = [base for base in thing.__mro__ if base.__module__.startswith("agent_reach.")]
        members = {key for base in ours for key in vars(base) if not key.startswith(("_", "model_"))}
        yield from _members(name, thing, members)


def _members(name, kind, members):
    for member in members:
        value = getattr(kind, member)
        yield f"{name}.{member}"
        if inspect.isroutine(value) and callable(value):
            yield from _parameters(f"{name}.{member}", value)


def _parameters(name, function):
    """A new optional parameter only adds a line, unless it moves another. A new required one changes a line."""
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    required = []
    for place, each in enumerate(parameters):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{name}({'*' if each.kind is each.VAR_POSITIONAL else '**'})"
            continue
        plain = isinstance(each.default, str | int | float | tuple | None)
        yield f"{name}({each.name}{f'={each.default!r}' if plain else ''})"
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{name}({each.name}) is at {place}"
        if each.default is each.empty:
            required.append(each.name)
    yield f"{name} {'is awaited, and ' if inspect.iscoroutinefunction(function) else ''}requires {required}"


def _commands(command, path):
    yield f"command {path} requires {[each.opts[0] for each in command.params if each.required]}"
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    yield from (f"command {path} takes {each.name} at {place}" for place, each in enumerate(arguments))
    for option in (each for each in command.params if each not in arguments):
        for spelling in (*option.opts, *option.secondary_opts):
            yield f"command {path} {spelling}{'' if option.is_flag else ' VALUE'}"
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{path} {name}")


def _routes():
    sign_in = {"issuer": "https://issuer.invalid", "client_id": "reach"}
    server = ReachServer(ReachCenter(), {"oidc": sign_in, "public_url": "https://reach.invalid"})
    for route in _leaves(server.api.routes):
        for method in getattr(route, "methods", None) or [type(route).__name__.removeprefix("API")]:
            yield f"route {route.path} {method}"
    document = server.api.openapi()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            where, parameters = f"route {path} {method.upper()}", operation.get("parameters", ())
            yield from (f"{where} {each['in']} {each['name']}" for each in parameters)
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
            yield from (f"{where} body {key}" for key in _keys(body, document, depth=1))
            required = [each["name"] for each in parameters if each.get("required")]
            yield f"{where} requires {sorted(required + _resolved(body, document).get('required', []))}"
            for status, reply in operation["responses"].items():
                schema = reply.get("content", {}).get("application/json", {}).get("schema", {})
                if status.startswith("2"):
                    yield from (
                        f"{where} gives {key}" for key in _keys(schema, document, depth=2 if "get" in method else 1)
                    )


def _leaves(routes):
    for route in routes:
        yield from _leaves(inner.routes) if (inner := getattr(route, "original_router", None)) else [route]


def _file_keys():
    for package in ("tool_types", "builtins"):
        module = pkgutil.resolve_name(f"agent_reach.project.{package}")
        for found in pkgutil.iter_modules(module.__path__):
            pkgutil.resolve_name(f"{module.__name__}.{found.name}")
    yield from (f"file settings {key}" for key in _model_keys(Settings))
    for kind, base in (("tool", ToolFile), ("agent", AgentFile)):
        yield from (f"file {kind} {key}" for key in base.model_fields)
        for model in _subclasses(base):
            package, _, name = model.__module__.rpartition(".")
            if package.endswith((".tool_types", ".builtins")) and package.startswith("agent_reach.") and name != "base":
                yield from (f"file {kind} {name} {key}" for key in model.model_fields.keys() - base.model_fields.keys())


def _subclasses(base):
    for model in base.__subclasses__():
        yield model
        yield from _subclasses(model)


def _model_keys(model):
    schema = model.model_json_schema()
    return _keys(schema, schema, depth=4)


def _keys(schema, document, depth):
    schema = _resolved(schema, document)
    for inner in (*schema.get("anyOf", ()), schema.get("items"), schema.get("additionalProperties")):
        if isinstance(inner, dict):
            yield from _keys(inner, document, depth)
    for name, inner in schema.get("properties", {}).items():
        yield name
        if depth > 1:
            yield from (f"{name}.{key}" for key in _keys(inner, document, depth - 1))


def _resolved(schema, document):
    if "$ref" not in schema:
        return schema
    for part in schema["$ref"].split("/")[1:]:
        document = document[part]
    return document


if __name__ == "__main__":
    LISTING.write_text("".join(f"{line}\n" for line in sorted(listed() | surface())), encoding="utf-8")
