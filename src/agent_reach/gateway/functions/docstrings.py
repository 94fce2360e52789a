"""What a docstring says of a function and of its parameters, in Google's, Sphinx's or NumPy's style."""

import re
from collections.abc import Iterable

_SECTION = re.compile(
    r"^(?:(?:Args|Arguments|Parameters|Returns?|Raises|Yields|Examples?|Notes?|参数|返回值?)[:：]"
    r"|:\w+[ :]|\w+\n-{3,}$)",
    re.MULTILINE,
)


def summary(docstring: str) -> str:
    return " ".join(_SECTION.split(docstring, maxsplit=1)[0].split())


def described(docstring: str, names: Iterable[str]) -> dict[str, str]:
    sections = docstring[found.start() :] if (found := _SECTION.search(docstring)) else ""
    numpy = "\n---" in sections
    descriptions = {}
    for name in names:
        word = re.escape(name)
        head = rf"{word}(?: *:.*)?$" if numpy else rf"(?::param (?:[^:\n]* )?{word}|{word}(?: *\(.*?\))?) *[:：]"
        if entry := re.search(rf"^( *){head}(.*(?:\n\1 +\S.*)*)", sections, re.MULTILINE):
            descriptions[name] = " ".join(entry[2].split())
    return {name: text for name, text in descriptions.items() if text}
