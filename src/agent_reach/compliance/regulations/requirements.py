"""Findings into requirements, and what a requirement written by hand leaves out."""

from collections.abc import Iterable
from dataclasses import replace

from agent_reach.compliance.regulations.clauses import Clause
from agent_reach.compliance.regulations.elements import Element, Elements
from agent_reach.compliance.regulations.limits import as_rule
from agent_reach.compliance.regulations.sentences import QUOTED, Finding, Unread
from agent_reach.compliance.regulations.vocabulary import Vocabulary
from agent_reach.compliance.regulations.wording import pattern, plain
from agent_reach.contracts.compliance import Kind, Requirement
from agent_reach.language.text import has_han, language_of

MAX_REQUIREMENTS = 5_000
_LONGEST_ELEMENT = 500
_LONGEST_REPEATED = 2_000
"""A longer clause is quoted whole only for the person who must read it."""


def requirements_of(clause: Clause, findings: list[Finding], vocabulary: Vocabulary) -> list[Requirement]:
    """All that was left unread is one `manual` requirement, the last."""
    text = f"{clause.lead}\n{clause.text}".strip()
    about = {"clause_id": clause.id, "clause_text": _cut(text, _LONGEST_REPEATED)}
    made = []
    for element in _merged(one for one in findings if isinstance(one, Element)):
        page = f"_in_page_{element.page}" if element.page else ""
        if element.preset:
            given = Requirement.model_validate(element.preset.model_dump(exclude={"says"}) | about)
            rule = given.validation_rule if given.rule.page else given.validation_rule + page
            made.append(completed(given.model_copy(update={"validation_rule": rule}), vocabulary))
            continue
        rule = as_rule(list(element.bounds)) + page.replace("_", " ", 1) if element.bounds else f"must_exist{page}"
        own = {"required_element": element.wording[:_LONGEST_ELEMENT], "kind": element.kind, "form": element.form}
        made.append(Requirement.model_validate({**about, **own, "validation_rule": rule, "labels": element.labels}))
    if unread := list(dict.fromkeys(one.wording for one in findings if isinstance(one, Unread))):
        wording = ("；" if has_han(text) else "; ").join(unread) if made else " ".join(clause.text.split()) or clause.id
        made.append(
            Requirement(
                clause_id=clause.id,
                required_element=_cut(wording, _LONGEST_ELEMENT),
                validation_rule="needs_review",
                kind="manual",
                clause_text=text,
            )
        )
    return made


def completed(requirement: Requirement, vocabulary: Vocabulary) -> Requirement:
    """With its `kind`, `labels` and `form`. What a person gave stands. Raises `ValueError` if that cannot be met."""
    rule, kind = requirement.rule, requirement.kind
    if rule.needs_review or kind == "manual":
        if not rule.needs_review:
            raise ValueError(
                "a `manual` requirement always goes to review; give it another `kind`, or leave `kind` empty"
            )
        return requirement.model_copy(update={"kind": "manual"})
    if kind and (kind == "value") != bool(rule.limits):
        raise ValueError("limits and the kind `value` go together, as in `must_be >= 121 ℃`; leave `kind` empty")
    if kind and requirement.labels:
        return requirement
    name = " ".join(plain(requirement.required_element).replace("_", " ").split())
    element = _inferred(name, "value" if rule.limits else kind, requirement, vocabulary)
    if element is None:
        return requirement.model_copy(update={"kind": "manual", "validation_rule": "needs_review"})
    labels, form = requirement.labels or list(element.labels), requirement.form or element.form
    return requirement.model_copy(update={"kind": element.kind, "labels": labels, "form": form})


def _inferred(name: str, kind: Kind | None, given: Requirement, vocabulary: Vocabulary) -> Element | None:
    language = language_of(name)
    elements = Elements(vocabulary, language)
    if kind == "text" or (not kind and QUOTED.fullmatch(name)):
        said = given.required_element.strip()
        return Element(name, "text", labels=(said[1:-1] if QUOTED.fullmatch(name) else said,))
    read = elements.read(name) if kind != "value" else None
    if read and kind in (None, read.kind):
        return read
    if kind:
        return elements.named(kind, name, name) or Element(name, kind, labels=(name,))
    # A mention of a picture or a signature must not pass for the thing itself.
    shown = ("chart_word", "signature_word", "stamp_word", "table_word", "attachment")
    if any(pattern(key, language).search(name) for key in shown):
        return None
    return elements.named("field", name, name) if not pattern("record", language).fullmatch(name) else None


def _merged(elements: Iterable[Element]) -> list[Element]:
    """A thing is asked for once, with all its limits."""
    merged: dict[object, Element] = {}
    for one in elements:
        key = (one.kind, one.wording.lower(), one.page, one.form, one.preset and one.preset.validation_rule)
        bounds = (*merged[key].bounds, *one.bounds) if key in merged else one.bounds
        merged[key] = replace(one, bounds=tuple(dict.fromkeys(bounds)))
    return list(merged.values())


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
