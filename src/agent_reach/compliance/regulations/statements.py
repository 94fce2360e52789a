"""A clause into sentences that can be read alone: a sub-item gets the words that lead into it."""

from collections.abc import Iterator

import regex

from agent_reach.compliance.regulations.clauses import ITEM, Clause, demands, is_title
from agent_reach.compliance.regulations.sentences import MAX_CHARS, QUOTED, Finding, Sentence, Unread
from agent_reach.compliance.regulations.vocabulary import Vocabulary, joined
from agent_reach.compliance.regulations.wording import compiled, pattern, plain
from agent_reach.language.text import has_han, language_of

_END = regex.compile(
    rf"(?:{QUOTED.pattern})(?:(?<=[.。].)(?P<end>)(?= [A-Z])|(*SKIP)(*FAIL))|\([^()]{{4,200}}\)(*SKIP)(*FAIL)"
    r"|[。;!?](?: (?:and|or)\b)?|(?<!\b(?i:no|e\.g|i\.e|vs|approx|fig|sec|art|[a-z](?<! [°C]|°C)))\.(?= |$)|\.$"
    r"|:(?![0-9/])"
)
_RUN_IN = regex.compile(r"[【\[(]([^】\])]{2,40})[】\])] ?(?=.)|(\p{Han}{2,12}) (?=\p{Han})")


def findings_of(clause: Clause, vocabulary: Vocabulary) -> list[Finding]:
    """Never none."""
    pieces = [piece for line in (*clause.lead.splitlines(), *clause.lines) for piece in _pieces(plain(line))]
    found = list(_read(pieces, vocabulary))
    if any(pattern("alternative").search(text) for _, text in pieces):
        return [Unread(clause.text, is_open=False)]
    return found or [Unread(clause.text or clause.id, is_open=False)]


def _pieces(line: str) -> Iterator[tuple[str | None, str]]:
    """Each with the family of its marker: "" where a line starts with none, and `None` further along a line."""
    if (run_in := _RUN_IN.match(line)) and not ITEM.match(line) and is_title(run_in[1] or run_in[2]):
        rest = line[run_in.end() :]
        is_subject = run_in[2] and pattern("comparing").match(rest)
        line = (
            line
            if is_subject or not pattern("must").search(rest) or compiled("«condition»|«scope»").search(run_in[0])
            else rest
        )
    start = 0
    for end in [*(found.end() for found in _END.finditer(line)), len(line)]:
        text, family = line[start:end].strip(), None if start else ""
        if marker := ITEM.match(text):
            text, family = text[marker.end() :], marker.lastgroup
        if text.strip(".。;: "):
            yield family, text
        start = end


def _read(pieces: list[tuple[str | None, str]], vocabulary: Vocabulary) -> Iterator[Finding]:
    leads: list[tuple[str, str | None]] = []
    """The family of each open lead's own marker, and its stem: `None` where it makes its items conditional."""
    level, label = "", ""
    for at, (family, text) in enumerate(pieces):
        if family:
            level = family
            leads = leads[: next((n for n, (own, _) in enumerate(leads) if own == family), len(leads))]
        after = pieces[at + 1] if at + 1 < len(pieces) else None
        text, label = label + text, ""
        language, stem = language_of(text), leads[-1][1] if leads else ""
        body = compiled("«trailing»[.。;!?]*$", language).sub("", text) if len(text) <= MAX_CHARS else text
        is_lead = text.endswith(":") or bool(after and after[0] and pattern("following").search(text))
        if stem is None or len(text) > MAX_CHARS:
            yield Unread(body, is_open=False)
            leads += [(level, None)] if is_lead and stem is not None else []
        elif (
            after
            and is_lead
            and after[0] is None
            and is_title(body[:-1])
            and not compiled("«must»|«not»").search(after[1])
        ):
            label = text + ("" if has_han(text) else " ")
        elif after and not stem and family is not None and _is_heading(body.rstrip(":"), text, after):
            continue
        elif after and is_lead:
            own, is_understood = _stem(body, vocabulary)
            leads.append((level, own))
            yield from [] if is_understood else [Unread(body, is_open=False)]
        else:
            is_whole = not stem or (pattern("must").search(body) and not pattern("page").search(stem))
            sentence = Sentence(body if is_whole else joined(stem, body), vocabulary)
            yield from sentence.findings()


def _is_heading(body: str, text: str, after: tuple[str | None, str]) -> bool:
    """As in "7.2 Sterilization. The record must…"."""
    if not is_title(body) or compiled("«condition»|«scope»").search(body) or pattern("following").search(body):
        return False
    if pattern("page").search(body) or compiled("«holds» «determiner»", "en").match(body):
        return False
    if body == text or text.endswith(":"):
        return bool(demands(after[1]) or after[0])
    is_short = len(body) <= 4 if has_han(body) else len(body.split()) <= 2 or body.istitle()
    return text.endswith((".", "。")) and (
        is_short or bool(pattern("record").fullmatch(body) and len(body.split()) < 4 and not has_han(body))
    )


def _stem(lead: str, vocabulary: Vocabulary) -> tuple[str | None, bool]:
    """The words that each item goes on from, and whether they are all that the lead says."""
    language = language_of(lead)
    if found := pattern("lead", language).fullmatch(lead):
        is_conditional = compiled("«condition»|«not»", language).search(found["stem"])
        return (None, False) if is_conditional else (found["stem"], True)
    if compiled("«condition»|«not»|«or»", language).search(lead) or Sentence(lead, vocabulary).set_aside("PAGE"):
        return None, False
    return "", pattern("neutral_lead", language).fullmatch(lead) is not None
