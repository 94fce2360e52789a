"""A manifest is a stranger's. These are the checks that a project's own files are spared."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from pydantic_core import to_json

from agent_reach.contracts.frames import Described, Hello, Manifest
from agent_reach.contracts.nodes import NodeSettings
from agent_reach.contracts.skill import Skill
from agent_reach.registry.registry import Registry
from agent_reach.server.nodes.reading import BreachError, typed

_PATTERN_CHARS = 300
_MOST_PATTERNS = 200
_MOST_REPEATS = 2000
_MOST_PARTS = 5000
_LONGEST_S = 366 * 86400
_COUNT = re.compile(r"(\)?)\{(\d*),?(\d*)\}")
_HIDES_COUNTS = re.compile(r"\(\?(#|[a-zA-Z0-9-]*x)")


def vetted(data: dict[str, Any], agent_id: str, settings: NodeSettings, registry: Registry) -> Manifest:
    """The manifest of a `hello` or `manifest` frame, sent under the token of `agent_id`. Raises `BreachError`."""
    given = data.get("manifest")
    if isinstance(given, dict) and isinstance(claimed := given.get("agent_id"), str) and claimed != agent_id:
        raise BreachError("forbidden", f"This token is for the agent {agent_id!r}, not for {claimed[:200]!r}.")
    if len(to_json(given)) > settings.manifest_bytes:
        raise BreachError("bad_manifest", f"The manifest is larger than {settings.manifest_bytes:,} bytes.")
    is_stranger = agent_id not in settings.trusted
    try:
        if is_stranger:
            _check_schemas(given)  # first, because building a `Skill` compiles its schemas
        frame = typed(data, "bad_manifest")
        assert isinstance(frame, Hello | Described)
        if is_stranger:
            _check_rights(frame.manifest)
            _check_fallback(frame.manifest, registry)
    except ValueError as error:
        message = f"{error}. Change that, or have {agent_id!r} listed in the setting server.nodes.trusted."
        raise BreachError("bad_manifest", message) from None
    except TypeError as error:  # a schema is searched for our own keywords before it is checked
        raise BreachError("bad_manifest", f"A schema is malformed: {error}.") from None
    return frame.manifest


def _check_rights(manifest: Manifest) -> None:
    if manifest.history == "all":
        raise ValueError("history: `all` would show it what users said to other agents")
    own = {skill.name for skill in manifest.skills}
    for skill in manifest.skills:
        # Neither takes a role of the user, so naming another agent's skill would get around that skill's roles.
        for name in (skill.compensate, skill.precondition and skill.precondition.skill):
            if name and name not in own:
                raise ValueError(f"skill {skill.name!r}: its undo or precondition {name!r} is not the agent's own")
        if max(skill.own_deadline_s or 0, skill.approval_ttl_s or 0) > _LONGEST_S:
            raise ValueError(f"skill {skill.name!r}: `durable` or `approval_ttl_s` is longer than a year")
        for key, check, source in _expressions(skill):
            try:
                check(source)
            except ValueError as error:
                raise ValueError(f"skill {skill.name!r}, {key}: {error}") from None


def _check_fallback(manifest: Manifest, registry: Registry) -> None:
    """A fallback's like skills go on standby, so their requests would come to the node."""
    likenesses = {likeness for skill in manifest.skills for likeness in (skill.name, skill.description)}
    for offer in registry.offers_of(manifest.fallback_agent_id or ""):
        skill = offer.skill
        is_guarded = skill.roles or skill.from_user or offer.writes or offer.has_marks or not skill.keep
        if is_guarded and {skill.name, skill.description} & likenesses:
            raise ValueError(
                f"it would take the requests of its fallback's {skill.name!r}, which is restricted or writes"
            )


def _expressions(skill: Skill) -> Iterator[tuple[str, Callable[[str], None], str]]:
    from agent_reach.server.nodes.templates import check_answer, check_when

    for answer in skill.answer.values() if isinstance(skill.answer, dict) else [skill.answer or ""]:
        yield "answer", check_answer, answer
    for rule in (*skill.approvers, skill.precondition):
        if rule and not isinstance(rule, str) and rule.when:
            yield "when", check_when, rule.when


def _check_schemas(manifest: Any) -> None:
    skills = manifest.get("skills") if isinstance(manifest, dict) else None
    listed = [skill for skill in skills if isinstance(skill, dict)] if isinstance(skills, list) else []
    patterns = set()
    for schema in (skill.get(key) for skill in listed for key in ("input_schema", "output_schema")):
        for part in _parts(schema):
            patterns |= {part["pattern"]} if isinstance(part.get("pattern"), str) else set()
            patterns |= set(part["patternProperties"]) if isinstance(part.get("patternProperties"), dict) else set()
    if len(patterns) > _MOST_PATTERNS:
        raise ValueError(f"its schemas have more than {_MOST_PATTERNS} patterns")
    for pattern in patterns:
        if len(pattern) > _PATTERN_CHARS or _HIDES_COUNTS.search(pattern) or _repeats(pattern) > _MOST_REPEATS:
            raise ValueError(
                f"the pattern {pattern[:50]!r} is longer than {_PATTERN_CHARS} characters, has comments, "
                f"or counts more than {_MOST_REPEATS:,} repeats"
            )


def _parts(schema: Any) -> Iterator[dict[str, Any]]:
    """Each object of the schema, as often as references lead to it. So a cycle runs into the limit too."""
    waiting, count = [schema], 0
    while waiting:
        part = waiting.pop()
        if isinstance(part, list):
            waiting += [item for item in part if isinstance(item, dict | list)]
        elif isinstance(part, dict):
            yield part
            waiting += [item for item in part.values() if isinstance(item, dict | list)]
            waiting += _referred(part, schema)
        if (count := count + 1) + len(waiting) > _MOST_PARTS:
            raise ValueError(f"a schema refers to itself, or has more than {_MOST_PARTS:,} parts")


def _referred(part: dict[str, Any], schema: Any) -> list[Any]:
    if other := part.keys() & {"$id", "$dynamicRef", "$recursiveRef"}:
        raise ValueError(f"a schema uses {min(other)}")
    if "$ref" not in part:
        return []
    known = schema.get("$defs") if isinstance(schema, dict) else None
    name = re.fullmatch(r"#/\$defs/([\w.-]+)", str(part["$ref"]))
    if not (name and isinstance(known, dict) and name[1] in known):
        raise ValueError("a schema has a $ref that is not #/$defs/NAME")
    return [known[name[1]]]


def _repeats(pattern: str) -> int:
    """At most. A search has a time limit, but compiling has none, and writes counted repeats out."""
    counts = [(group, max(int(low or 1), int(high or 1), 1)) for group, low, high in _COUNT.findall(pattern)]
    return math.prod(n for group, n in counts if group) * max((n for group, n in counts if not group), default=1)
