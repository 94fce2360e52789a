"""The names in a clause that a search could be given: "Ada Lovelace", "Tender Is the Night", 《三体》."""

from collections.abc import Container
from dataclasses import dataclass, replace
from itertools import takewhile

from agent_reach.planning.arguments import Found, Request
from agent_reach.planning.spans import Span
from agent_reach.planning.terms import Term, listed, terms


@dataclass(frozen=True)
class Title:
    found: Found
    kind: str
    """The kind of thing that the words beside it say it is, if they do."""
    personal: bool | None
    """Whether it is a person's, where its place or its form tells."""
    guess: bool = False


def titles_in(request: Request, span: Span, kinds: Container[str], known: Container[str]) -> list[Title]:
    """`known` are the stems that the skills use."""
    quotes = [
        (mention.start, mention.end, mention.value)
        for mention in request.mentions
        if mention.kind == "quote" and span[0] <= mention.start and mention.end <= span[1]
    ]
    words = [
        term for term in terms(request.folded, *span) if not any(start <= term.start < end for start, end, _ in quotes)
    ]
    capitalised = _capitalised(request.text, words, kinds, span[0])
    runs = [(run[0].start, run[-1].end) for run in capitalised if not _is_a_time(run, words)]
    named = [*quotes, *((start, end, request.text[start:end]) for start, end in runs)]
    weak = [
        (mention.start, mention.end, mention.value)
        for mention in request.mentions
        if mention.kind == "name" and mention.weak and span[0] <= mention.start < span[1]
    ]
    weak = weak or [(a, b, request.text[a:b]) for a, b in _unknown(request, words, kinds, known)]
    groups: list[list[Title]] = []
    for start, end, value in sorted(named or weak):
        if not groups or request.folded[groups[-1][-1].found.end : start].strip() not in listed("joiner"):
            groups.append([])
        groups[-1].append(_title(Found(value, start, end, "name"), words, kinds, guess=not named))
    return [title for group in groups for title in _alike(group)]


def _is_a_time(run: list[Term], words: list[Term]) -> bool:
    """ "In March and May" names nobody. "By May" and "May's devices" may."""
    if not all(word.text in listed("calendar") or word.text.isdigit() for word in run) or run[0].text.isdigit():
        return False
    before = (word.text for word in reversed(words) if word.end <= run[0].start)
    lead = next((text for text in before if text not in listed("calendar") and text not in listed("joiner")), "")
    owns = any(word.text == "s" and word.start == run[-1].end + 1 for word in words)
    return lead in listed("timing") and not owns


def _alike(group: list[Title]) -> list[Title]:
    """Names that are listed together are of one kind."""
    kind = next((title.kind for title in group if title.kind), "")
    personal = next((title.personal for title in group if title.personal is not None), None)
    return [replace(title, kind=title.kind or kind, personal=personal) for title in group]


def _capitalised(text: str, words: list[Term], kinds: Container[str], start: int) -> list[list[Term]]:
    runs: list[list[Term]] = []
    between: list[Term] | None = None
    for index, word in enumerate(words):
        before = words[index - 1] if index else None
        gap = text[before.end if before else start : word.start].strip()
        opens = before is None or gap[-1:] in (".", "?", "!")
        following = words[index + 1] if index + 1 < len(words) else None
        leads = following is not None and text[following.start].isupper() and text[word.end : following.start] == " "
        owns = text[word.end : word.end + 2] in ("'s", "’s") or not text[word.end : word.end + 1].isascii()
        if gap and gap not in listed("within_title") and not (gap == "." and before and len(before.text) == 1):
            between = None
        if word.text.isdigit():
            part = between == [] or (leads and (before is None or before.text in listed("plain")))
        else:
            label = word.stem in kinds and (between != [] or text[word.start : word.end].isupper())
            common = word.text in listed("plain") and not (leads and not opens and word.text != "i") and between != []
            part = text[word.start].isupper() and not label and not common and (not opens or owns)
        if part:
            if between is None:
                runs.append([])
            runs[-1].append(word)
            between = []
        elif between is not None:
            between = [*between, word] if word.text in listed("within_title") else None
    return runs


def _unknown(request: Request, words: list[Term], kinds: Container[str], known: Container[str]) -> list[Span]:
    """A name typed without capitals: unknown words that end the clause, where a name would stand."""
    run = list(takewhile(lambda word: word.stem not in known and word.text not in listed("plain"), reversed(words)))
    if not run or len(run) == len(words):
        return []
    lead, span = words[-len(run) - 1], (run[-1].start, run[0].end)
    placed = lead.text in listed("owning") or (lead.stem in kinds and not lead.is_plural)
    return [span] if placed and all(token.is_content for token in request.within(*span)) else []


def _title(found: Found, words: list[Term], kinds: Container[str], *, guess: bool) -> Title:
    before = [word for word in words if word.end <= found.start and word.text not in listed("naming")][-2:]
    after = [word for word in words if found.end <= word.start <= found.end + 1][:1]
    if after and after[0].text == "s":
        after = []
    # In "the TV show Friends" the kind stands two words before the name.
    near = before[-1:] if not before or before[-1].text in listed("plain") else before[::-1]
    kind = next((word.stem for word in (*near, *after) if word.stem in kinds and not word.is_plural), "")
    personal = None
    if before and before[-1].text in listed("agent"):
        personal = True
    elif any(
        word.text in listed("plain") or word.text.isdigit() for word in words if found.start <= word.start < found.end
    ):
        personal = False
    return Title(found, kind, personal, guess)
