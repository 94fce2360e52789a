"""What a skill's own words show of the requests that it is for."""

import re
from dataclasses import dataclass

from agent_reach.contracts.schema import fields_of
from agent_reach.contracts.skill import Skill
from agent_reach.language.text import fold, split_name
from agent_reach.planning.clauses import pieces
from agent_reach.planning.moods import (
    asks_how,
    changes,
    converses,
    explains,
    lookups,
    mood_of,
    orders,
)
from agent_reach.planning.per_skill import per_skill
from agent_reach.planning.warrants import Deed

_HEAD = re.compile(r"^(?:[a-z]{3,}?(?=s?\b)|[^\x00-\x7f]{2})", re.ASCII)


@dataclass(frozen=True)
class Habits:
    meanings: frozenset[str]
    """Of the verbs of change that it answers to."""
    takes_questions: bool
    """Most of its examples are questions."""
    explains: bool
    """It may tell how a thing is done, and not only how one thing stands."""
    lookups: frozenset[str]
    """Such words as "status", where they are its own: "update the status"."""
    converses: bool
    """It answers questions or chats, so that a negation is only something said to it."""
    takes_prohibitions: bool
    heads: tuple[str, ...]
    """The first word of its description in each language, which is most often its verb."""
    deed: Deed | None


@per_skill
def habits_of(skill: Skill) -> Habits:
    purpose = [" ".join(split_name(skill.name)), *fold(skill.description).split(" / ")]
    examples = [[fold(e.text[slice(*piece.span)]) for piece in pieces(e.text, ())] for e in skill.examples]
    said = [piece for example in examples for piece in example]
    if skill.effect == "read":
        found = [change for piece in said if mood_of(piece) == "request" for change in orders(piece)]
    else:
        found = [change for text in (*purpose, *said) for change in changes(text)]
    is_asked_how = any(map(asks_how, said))
    return Habits(
        meanings=frozenset(meaning for change in found for meaning in change.meanings),
        takes_questions=2 * sum("question" in map(mood_of, example) for example in examples) > len(examples),
        explains=not fields_of(skill.input_schema) or is_asked_how or any(map(explains, purpose)),
        lookups=frozenset(word for text in (*purpose, *said) for word in lookups(text)),
        converses=is_asked_how or any(map(converses, purpose)),
        takes_prohibitions=any(all(mood_of(piece) == "prohibition" for piece in example) for example in examples),
        heads=tuple(head for text in purpose[1:] for head in _HEAD.findall(text)),
        deed=Deed.of(skill) if skill.effect == "write" else None,
    )
