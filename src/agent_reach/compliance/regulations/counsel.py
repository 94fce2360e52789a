"""The model reads what the presets could not. Nothing that it says counts unless the clause bears it out."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from agent_reach.compliance.regulations.elements import SHAPES, Element, Elements
from agent_reach.compliance.regulations.sentences import Finding, Sentence, Unread
from agent_reach.compliance.regulations.vocabulary import Vocabulary
from agent_reach.compliance.regulations.wording import compiled, pattern, plain
from agent_reach.contracts.chat import Counsel
from agent_reach.contracts.compliance import Rule
from agent_reach.errors import ModelError

PARTS_AT_ONCE = 10
MAX_CALLS = 20
_FAILURES_BORNE = 2
_MOST_LEFT_OVER = {"zh": 6, "en": 3}
"""Characters or words: room for a verb that the presets lack, but not for a second demand."""


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


_TEXT = {"type": "string", "maxLength": 200}
_ELEMENT = _object(kind={"enum": ["field", "value", "text", *SHAPES]}, name=_TEXT, rule=_TEXT)
_PART = _object(
    line={"type": "integer"},
    elements={"type": "array", "items": _ELEMENT, "maxItems": 12},
    complete={"type": "boolean"},
)
_REPLY = _object(parts={"type": "array", "items": _PART, "maxItems": PARTS_AT_ONCE})


async def advice(unread: list[Unread], counsel: Counsel, vocabulary: Vocabulary) -> dict[Unread, list[Finding]]:
    """What takes the place of each part that the model could read. One that it read in part is among its own."""
    asked = [part for part in dict.fromkeys(unread) if part.is_open and not pattern("not").search(part.wording)]
    asked = asked[: PARTS_AT_ONCE * MAX_CALLS]
    read: dict[Unread, list[Finding]] = {}
    failures = 0
    for start in range(0, len(asked), PARTS_AT_ONCE):
        batch = dict(enumerate(asked[start : start + PARTS_AT_ONCE], 1))
        lines = "\n".join(f"{number}. {part.wording}" for number, part in batch.items())
        try:
            reply = await counsel.ask("regulation", lines, schema=_REPLY, max_tokens=200 + 150 * len(batch))
        except ModelError:
            if (failures := failures + 1) == _FAILURES_BORNE:
                break
            continue
        for answer in reply.data["parts"]:
            if (part := batch.pop(answer["line"], None)) and (found := list(_borne_out(part, answer, vocabulary))):
                read[part] = found
    return read


def _borne_out(part: Unread, answer: dict[str, Any], vocabulary: Vocabulary) -> Iterator[Finding]:
    sentence = Sentence(part.wording, vocabulary)
    pages = set(sentence.set_aside("PAGE")) or {part.page}
    found = [_grounded(one, part, sentence, vocabulary) for one in answer["elements"]]
    if len(pages) == 1 and (elements := [replace(one, page=next(iter(pages))) for one in found if one]):
        yield from elements
        if not (answer["complete"] and all(found) and _is_covered(sentence, elements)):
            yield part


def _grounded(said: dict[str, str], part: Unread, sentence: Sentence, vocabulary: Vocabulary) -> Element | None:
    elements = Elements(vocabulary, sentence.language)
    kind: Any = said["kind"]
    name = elements.bare(plain(said["name"]))
    if kind == "text":
        return Element(name, kind, name, (name,)) if name and name in sentence.set_aside("QUOTE") else None
    if not name or not _is_whole(name, sentence):
        return None
    if kind == "value":
        try:
            stated = sorted((one.operator, Decimal(str(one.number))) for one in Rule.read(said["rule"]).limits)
        except ValueError:
            return None
        # The limit must be the one that follows the name.
        after = sentence.masked[sentence.masked.lower().index(name.lower()) :]
        bounds = next(iter(sentence.set_aside("LIMIT", after)), None)
        return elements.value(name, bounds) if bounds and stated == sorted(one[:2] for one in bounds) else None
    if kind == "field":
        # A mention of a curve, a report or a photograph is not the thing.
        is_thing = any(sentence.has(f"{shape}_word", sentence.masked) for shape in SHAPES) or sentence.has(
            "attachment", name
        )
        predicate = pattern("must", sentence.language).split(sentence.masked, maxsplit=1)[-1]
        is_asked = part.is_item or sentence.has("field_word", predicate.lower().replace(name.lower(), " "))
        return elements.read(name, is_filled=True) if is_asked and not is_thing else None
    if not sentence.has(f"{kind}_word", sentence.masked):
        return None
    whole = elements.read(name)
    return whole if whole and whole.kind == kind else elements.named(kind, name, elements.title(kind, name))


def _is_whole(name: str, sentence: Sentence) -> bool:
    """It is in the sentence, and not as the tail of a longer name: 温度 will not do for 灭菌温度."""
    before, found, _ = sentence.masked.lower().partition(name.lower())
    edge = "(?:^|«must»|«joint»|«determiner»|«holds»|«glue»|«PAGE») ?$"
    return bool(found and compiled(edge, sentence.language).search(before))


def _is_covered(sentence: Sentence, elements: list[Element]) -> bool:
    rest, language = sentence.masked.lower(), sentence.language
    if len(sentence.set_aside("LIMIT")) != len({one.bounds for one in elements if one.bounds}):
        return False
    if set(sentence.set_aside("QUOTE")) != {one.name for one in elements if one.kind == "text"}:
        return False
    for one in sorted(elements, key=lambda one: -len(one.name)):
        rest = rest.replace(one.name.lower(), "\0")
    rest = pattern("QUOTE").sub("\0", rest)
    pieces = compiled("«strong_joint»|«joint»", language).split(rest)
    if compiled("«beyond»|«attachment»|[0-9]", language).search(rest) or not all("\0" in piece for piece in pieces):
        return False
    if any(sentence.has(f"{shape}_word", rest) and all(one.kind != shape for one in elements) for shape in SHAPES):
        return False
    rest = compiled("«must»|«joint»|«glue»|«holds»|[\0\ue000-\uefff]", language).sub(" ", rest)
    return len("".join(rest.split()) if language == "zh" else rest.split()) <= _MOST_LEFT_OVER[language]
