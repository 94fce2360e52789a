"""The reply to a request that cannot run as it stands."""

from collections.abc import Sequence
from typing import Any

from agent_reach.answers.layout import inline, labelled
from agent_reach.answers.replies import field_label, listed, say, skill_label, titled
from agent_reach.contracts.agent import Offer
from agent_reach.contracts.model import Language
from agent_reach.contracts.plan import Plan
from agent_reach.contracts.references import references_in
from agent_reach.contracts.schema import Schema, fields_of, types_of
from agent_reach.language.text import language_of, split_name
from agent_reach.language.words import in_every_language, words
from agent_reach.registry.registry import Registry

_MOST_SHOWN = 8


def no_route(nearest: Sequence[Offer], registry: Registry, language: Language) -> str:
    offers = registry.offers if len(registry.offers) <= _MOST_SHOWN else dict.fromkeys([*nearest, *registry.offers])
    if not offers:
        return say(language, "no_skills")
    lines = [f"- {_described(offer, language)}" for offer in list(offers)[:_MOST_SHOWN]]
    if len(offers) > _MOST_SHOWN:
        lines.append(say(language, "more_skills", count=len(offers) - _MOST_SHOWN))
    return "\n".join([say(language, "no_route"), *lines])


def ambiguous(candidates: Sequence[Offer], language: Language) -> str:
    lines = [
        f"{number}. {skill_label(offer.skill, language)} [{offer.agent_id}/{offer.name}]"
        for number, offer in enumerate(candidates, 1)
    ]
    return "\n".join([say(language, "ambiguous"), *lines])


def needs_input(plan: Plan, refused: dict[str, str], registry: Registry, language: Language) -> str:
    """Names the words that could not be used, the values in doubt and the arguments still needed."""
    lines = []
    if plan.unread:
        lines.append(
            say(language, "unread", words=listed(language, [say(language, "quoted", text=t) for t in plan.unread]))
        )
    understood = []
    for step in plan.steps:
        skill = registry.offer_for(step).skill
        fields, label = fields_of(skill.input_schema), skill_label(skill, language)
        given = {name: value for name, value in step.params.items() if not references_in(step, name)}
        title = titled(language, label, inline(given, skill.input_schema, language))
        understood.append(title)
        for name in (name for name in plan.doubts if name in fields):
            asked = _asked_for(name, fields[name], language)
            if name in given:
                lines.append(_doubted(name, given[name], fields[name], language))
            elif name in step.params:
                lines.append(words(language, "doubts")["looked_up"].format(field=asked))
            elif not any(name in other.params for other in plan.steps):
                lines.append(say(language, "doubt", field=asked))
        for name in (name for name in refused if name in fields):
            lines.append(say(language, "refused", text=refused[name], field=_asked_for(name, fields[name], language)))
        required = (skill.input_schema or {}).get("required") or fields  # an optional one, if "it" could be any
        if names := [name for name in required if name in plan.missing and name not in step.params]:
            wanted = [_asked_for(name, fields.get(name, {}), language) for name in names]
            lines.append(say(language, "missing", title=title, fields=listed(language, wanted)))
    if not plan.certain:
        lines.append(say(language, "understood", steps=say(language, "then").join(understood)))
    return "\n".join(dict.fromkeys(lines))


def _doubted(name: str, value: Any, field: Schema, language: Language) -> str:
    sentences, shown = words(language, "doubts"), labelled(value, field, language)
    if isinstance(shown, bool):
        shown = say(language, "yes" if shown else "no")
    elif isinstance(shown, list):
        shown = listed(language, [str(item) for item in shown])
    remedy = sentences["remedy"][_kind(name, value, field)].format(label=field_label(name, field, language))
    return str(sentences["taken"]).format(field=_asked_for(name, field, language), value=shown, remedy=remedy)


def _kind(name: str, value: Any, field: Schema) -> str:
    """Which remedy in `doubts.toml` fits a field."""
    if isinstance(value, list) and value:
        return _kind(name, value[0], field.get("items", {}))
    for option in field.get("anyOf", ()):
        field = option | field if isinstance(option, dict) and types_of(option) != {"null"} else field
    parts, described = split_name(name), str(field.get("description", ""))

    def means(*keys: str) -> bool:
        terms = (term for key in keys for term in in_every_language("glossary", key))
        return any(term in parts or (not term.isascii() and term in name + described) for term in terms)

    if isinstance(value, bool):
        return "flag"
    if "enum" in field or "labels" in field:
        return "choice"
    if kind := {"date": "date", "time": "time", "date-time": "instant"}.get(field.get("format", "")):
        return kind
    if "pattern" in field or (parts and parts[-1] in in_every_language("glossary", "id")):
        return "id"
    if isinstance(value, int | float):
        return "amount" if means("money") else "number"
    prose = means("reason", "problem", "title", "note", "query", "address")
    kinds = {"date": means("date"), "time": means("time"), "text": prose}
    return next((kind for kind, fits in kinds.items() if fits), "name")


def _described(offer: Offer, language: Language) -> str:
    label = skill_label(offer.skill, language)
    example = next((example.text for example in offer.skill.examples if language_of(example.text) == language), None)
    if example:
        return say(language, "with_example", label=label, example=example)
    return titled(language, label, offer.skill.description) if label == offer.name else label


def _asked_for(name: str, field: Schema, language: Language) -> str:
    label = field_label(name, field, language)
    notes = [name] if label != name else []
    if 0 < len(field.get("enum", ())) <= _MOST_SHOWN:
        notes.append(" / ".join(str(labelled(value, field, language)) for value in field["enum"]))
    notes += [f"{sign} {field[key]}" for key, sign in (("minimum", "≥"), ("maximum", "≤")) if key in field]
    return titled(language, label, say(language, "pause").join(notes))
