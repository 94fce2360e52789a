"""Proper names that no skill lists, told by their capitals or by a Chinese surname."""

import re
from collections.abc import Iterator
from functools import cache

from agent_reach.language.text import HAN, has_han
from agent_reach.language.words import any_of, in_every_language, words
from agent_reach.planning.arguments.mentions import Mention
from agent_reach.planning.arguments.tokens import Token, is_filler
from agent_reach.planning.spans import Span

_LETTER = rf"[^\W\d_{HAN}]"
_WORD = re.compile(rf"{_LETTER}+(?:[-'&/]{_LETTER}{{2,}})*")


def find_names(text: str, folded: str, tokens: list[Token]) -> Iterator[Mention]:
    for start, end in _capitalised(text, folded, tokens):
        # A capital says nothing at the start of a sentence, unless the word owns something.
        opens = _opens(folded, start)
        owner = folded.startswith("'s", end) or has_han(folded[end : end + 1])
        name = text[start:end]
        if not opens or owner or " " in name:
            yield Mention("name", start, end, name, name, guess=opens and " " in name and not owner)
    yield from _surnamed(text, folded, tokens)


def _opens(folded: str, start: int) -> bool:
    return folded[max(0, start - 4) : start].rstrip(" ")[-1:] in ("", ".", "!", "?", "\n")


def _capitalised(text: str, folded: str, tokens: list[Token]) -> list[Span]:
    found = list(_WORD.finditer(text))
    if not any(match[0][0].isupper() for match in found):
        return []
    if len(found) > 3 and not has_han(text) and not any(match[0][0].islower() for match in found):
        return []
    literal = {at for token in tokens if "value" in token.parts for at in range(token.start, token.end)}
    runs: list[list[Span]] = []
    for start, end in (match.span() for match in found if match[0][0].isupper()):
        plain = is_filler(folded[start:end]) and (_opens(folded, start) or end - start == 1 or "'" in folded[start:end])
        if start not in literal and not plain:
            if runs and text[runs[-1][-1][1] : start] == " ":
                runs[-1].append((start, end))
            else:
                runs.append([(start, end)])
    return [(run[0][0], run[-1][1]) for run in runs if not all(is_filler(folded[start:end]) for start, end in run)]


@cache
def _surnames() -> tuple[str, ...]:
    return tuple(in_every_language("grammar", "surname"))


@cache
def _verbs() -> tuple[str, ...]:
    return tuple(verb for verbs in words("zh", "moods")["changes"].values() for verb in verbs)


@cache
def _name_before_verb() -> re.Pattern[str]:
    short = f"{any_of('frames', 'verb').pattern}{any_of('frames', 'complement').pattern}"
    return re.compile(f"(?:{'|'.join(_surnames())})[{HAN}]{{1,2}}?(?={'|'.join(_verbs())}|{short})")


def _is_verb(folded: str, token: Token) -> bool:
    """Whether what follows the first characters of a name opens a verb: "王芳调到", "王芳休了几天"."""
    if token.text.startswith(_verbs()) or any_of("frames", "verb").match(token.text):
        return True
    return len(token.text) == 1 and any_of("frames", "aspect").match(folded, token.end) is not None


def name_ends(folded: str) -> list[int]:
    """Where a verb follows what may be a name, as in "给赵敏转账". No word list would part the two."""
    return [] if folded.isascii() else [match.end() for match in _name_before_verb().finditer(folded)]


def _surnamed(text: str, folded: str, tokens: list[Token]) -> Iterator[Mention]:
    """A surname and one or two more characters, between words that are known. Other words look the same."""
    for index, token in enumerate(tokens):
        if not (token.text.startswith(_surnames()) and _unlisted(token, token.start)):
            continue
        if index and _unlisted(tokens[index - 1], token.start):
            continue
        end, rest = token.end, tokens[index + 1 : index + 4]
        if len(token.text) == 1 and len(rest) == 3 and rest[2].start == end + 2 and "attributive" in rest[2].parts:
            end = rest[1].end if _unlisted(rest[1], end + 1) else end  # the 有 of 李有才 is no verb
        for following in rest:
            if not _unlisted(following, end) or _is_verb(folded, following):
                break
            end = following.end
        if 2 <= end - token.start <= 3:
            name = text[token.start : end]
            yield Mention("name", token.start, end, name, name, weak=True)


def _unlisted(token: Token, touching: int) -> bool:
    return token.is_content and not token.is_glossed and has_han(token.text) and touching in (token.start, token.end)
