"""Findings into requirements, and what a requirement written by hand leaves out."""

from collections.abc import Iterable
from dataclasses import replace

from agent_reach.compliance.regulations.clauses import Clause
from agent_reach.compliance.regulations.elements import SHAPES, Element, Elements
from agent_reach.compliance.regulations.limits import as_rule
from agent_reach.compliance.regulations.sentences import QUOTED, Finding, Unread
from agent_reach.compliance.regulations.vocabulary import Vocabulary
from agent_reach.compliance.regulations.wording import pattern, plain
from agent_reach.contracts.compliance import Kind, Requirement
from agent_reach.language.text import fold, has_han, language_of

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
            whole = completed(given.model_copy(update={"validation_rule": rule, "clause_text": ""}), vocabulary)
            made.append(whole.model_copy(update=about))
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
    """With its `kind`, `labels` and `form`. What a person gave stands; what an edit has outdated does not.

    Raises `ValueError` where its parts contradict each other.
    """
    rule, kind = requirement.rule, requirement.kind
    manual = requirement.model_copy(update={"kind": "manual", "validation_rule": "needs_review"})
    if rule.needs_review or (kind == "manual" and "validation_rule" not in requirement.model_fields_set):
        return manual
    if rule.limits and kind not in (None, "manual", "field", "value"):
        raise ValueError(f"a {kind} has no limits; write `must_exist`, or leave `kind` empty")
    kind = "value" if rule.limits else "field" if kind == "value" else None if kind == "manual" else kind
    name = " ".join(plain(requirement.required_element).replace("_", " ").split())
    shown = Elements(vocabulary, language_of(name)).read(name)
    is_other = shown is not None and shown.kind in SHAPES and kind not in (shown.kind, "text", None)
    if _is_outdated(requirement, name, kind, vocabulary):
        requirement = requirement.model_copy(update={"labels": [], "form": None})
        kind = shown.kind if shown and kind not in ("text", "value") else kind
    elif is_other and shown and requirement.clause_text and kind != "value":
        raise ValueError(f"{name!r} names a {shown.kind}, but its `kind` is {kind}; correct one, or leave `kind` empty")
    if kind and requirement.labels:
        return requirement.model_copy(update={"kind": kind})
    if (element := _inferred(name, kind, requirement, vocabulary)) is None:
        return manual
    labels, form = requirement.labels or list(element.labels), requirement.form or element.form
    return requirement.model_copy(update={"kind": element.kind, "labels": labels, "form": form})


def _is_outdated(given: Requirement, name: str, kind: Kind | None, vocabulary: Vocabulary) -> bool:
    """Its labels are the ones that we exported, and its element has since been changed to another."""
    if not given.labels or not kind:
        return False
    first = plain(given.labels[0])
    ours = Elements(vocabulary, language_of(first)).named(kind, first, first) if kind != "text" else None
    is_from_vocabulary = ours is not None and len(ours.labels) > 2 and set(ours.labels) <= set(given.labels)
    is_from_clause = fold(first) in fold(given.clause_text) and all(fold(first) in fold(one) for one in given.labels)
    if not is_from_vocabulary:
        return is_from_clause and (fold(first) != fold(name) if kind == "text" else fold(first) not in fold(name))
    assert ours is not None
    added = {label for label in given.labels if label not in ours.labels and fold(first) not in fold(label)}
    now = Elements(vocabulary, language_of(name)).read(name) if kind != "value" else None
    now = now or _inferred(name, kind, given, vocabulary)
    return not added and now is not None and fold(first) not in map(fold, now.labels)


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
