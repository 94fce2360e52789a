"""Amounts are never converted, so one in another currency than its field's is a doubt."""

import re
from dataclasses import replace
from functools import cache

from agent_reach.language.text import fold, split_name
from agent_reach.language.words import by_word, in_every_language, longest_of
from agent_reach.planning.arguments.bids import Scene
from agent_reach.planning.arguments.profile import Field
from agent_reach.planning.arguments.reading import Found, Reading


def with_currency(scene: Scene, reading: Reading) -> Reading:
    """Gives the currency of an amount to the skill's field for it. With none, the two must agree."""
    for field in scene.profile.fields:
        found = reading.values.get(field.name)
        if found and found.how == "number" and (said := _named(scene.request.folded[found.start : found.end])):
            reading = _settled(scene, reading, field, found, said)
    return reading


def _settled(scene: Scene, reading: Reading, field: Field, amount: Found, said: dict[str, str]) -> Reading:
    [(word, code), *_] = said.items()
    holders = [each for each in scene.profile.fields if "#currency" in each.name_keys]
    if holder := next((each for each in holders if each.role != "target"), None):
        if given := reading.values.get(holder.name):
            if code in _named(fold(str(given.value))).values():
                return reading
        elif holder.accepts(value := _spelling(holder, code)):
            if value == holder.schema.get("default"):
                return reading
            found = replace(amount, value=value, how="known value")
            return replace(reading, values=reading.values | {holder.name: found})
    else:
        declared = _named(fold(f"{' '.join(split_name(field.name))} {field.description}"))
        declared = declared or _named(scene.profile.wording.text)
        if code in declared.values() if declared else word in in_every_language("numbers", "home_currency"):
            return reading
    return replace(reading, doubts=(*reading.doubts, field.name))


def _spelling(holder: Field, code: str) -> object:
    codes = by_word("numbers", "currencies")
    return next((value for key, value in holder.known.items() if codes.get(key) == code), code)


def _named(folded: str) -> dict[str, str]:
    """The currencies in a text, by the words for them."""
    return {match[0]: by_word("numbers", "currencies")[match[0]] for match in _words().finditer(folded)}


@cache
def _words() -> re.Pattern[str]:
    return re.compile(rf"(?:(?<![a-z])|(?![a-z]))(?:{longest_of(by_word('numbers', 'currencies'))})")
