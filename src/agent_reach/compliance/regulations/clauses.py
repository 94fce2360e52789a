"""A regulation's pages into numbered clauses, without its titles, table of contents and running heads."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import regex

from agent_reach.compliance.regulations.wording import compiled, pattern, plain
from agent_reach.language.text import has_han

MAX_CLAUSES = 2_000
MAX_CLAUSE_CHARS = 30_000
ITEM = regex.compile(
    r"(?:\((?:(?P<han>[一二三四五六七八九十]{1,3})|(?P<digit>[0-9]{1,2})|(?P<roman>ii+|iv|vi+|ix)|(?P<letter>[a-zA-Z]))\)[、.]?"
    r"|(?P<closed>[0-9]{1,2})\)|(?P<letter>[a-zA-Z])(?:\)|\.(?= ))|(?P<circled>[①-⑳])"
    r"|(?P<dotted>[0-9]{1,2})[.、](?![0-9])"
    r"|(?P<listed>[一二三四五六七八九十]{1,3})、|(?P<bullet>[-*+](?= )|[•·●○■□◆▪]))\s*"
)
"""A sub-item's marker. The name of the group is its family."""

_NUMBER = (
    r"(?P<article>«article»)|(?P<decimal>(?:[A-Z]\.)?[0-9]{1,3}(?:\.[0-9]{1,4}){1,6}|[A-Z]\.[0-9]{1,3})(?![0-9]|\.[0-9])"
    r"|(?P<whole>[0-9]{1,4})(?=[.、](?![0-9])|\s)|(?P<han>[一二三四五六七八九十]{1,3})(?=、)"
)
_MARKUP = regex.compile(r"\*\*|__(?=\w)|(?<=\w)__|`|^\s*(?:> ?)+(?![0-9=])|<!--.{0,500}?-->|\\(?=[.()*_#-])")
_CELL_EDGE = regex.compile(r"\|(?!\S)|(?<!\S)\||(?<=^\|.{0,2000})\|")
_RULED = regex.compile(r"[\s|:=_*—-]*")
_LEADERS = regex.compile(r"(?:[.·…_-] ?){4}\s*[0-9ivx]{1,4}$|……\s*[0-9]{1,4}$|\]\(#[^)]{0,200}\)$")
_CLOSED = regex.compile(r"[.。;:!?][\"”)]?$|; (?:and|or)$")
_NARROWEST_WRAP = 50


@dataclass
class Clause:
    id: str
    lines: list[str] = field(default_factory=list)
    """Paragraphs and sub-items, as they were written."""
    family: str = ""
    lead: str = ""
    """What the clause above says, if that ends in a colon."""

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def clauses_of(pages: Sequence[str]) -> list[Clause]:
    """Raises `ValueError` past a limit."""
    lines = list(_without_contents(_without_furniture(pages)))
    clauses = list(_without_titles(_Reader(lines).clauses))
    if len(clauses) > MAX_CLAUSES:
        raise _too_many()
    seen: Counter[str] = Counter()
    for clause in clauses:
        seen[clause.id] += 1
        clause.id += f" ({seen[clause.id]})" if seen[clause.id] > 1 else ""
    return clauses


def is_title(line: str) -> bool:
    """Short, and no sentence."""
    text = plain(line)
    is_short = len(text) <= 30 if has_han(text) else len(text) <= 100 and len(text.split()) <= 10
    return is_short and not _CLOSED.search(text) and not demands(text)


def demands(text: str) -> bool:
    said = r"«must»|«not»|«at_least»|«at_most»|[≥≤±<>]|[0-9]\s?«UNIT»|«stating»"
    return compiled(said).search(text) is not None


def _too_many() -> ValueError:
    return ValueError(f"it has more than {MAX_CLAUSES:,} clauses; split it")


def _without_furniture(pages: Sequence[str]) -> Iterator[str]:
    split = [[_tidy(line) for line in page.split("\n")] for page in pages]
    edges = [{*filled[:3], *filled[-3:]} for filled in ([line for line in lines if line] for lines in split)]
    repeats = Counter(shape for edge in edges for shape in set(map(_shape, edge)))
    for lines, edge in zip(split, edges, strict=True):
        for line in lines:
            text = plain(line)
            is_repeated = line in edge and repeats[_shape(line)] >= max(2, len(pages) / 2)
            is_running = is_repeated and not (
                demands(text) or _CLOSED.search(text) or ITEM.match(text) or _number(text)
            )
            if not is_running and not pattern("page_number").fullmatch(text):
                yield line


def _tidy(line: str) -> str:
    if len(line) > MAX_CLAUSE_CHARS * 10:
        raise ValueError(f"it has a line of more than {MAX_CLAUSE_CHARS * 10:,} characters; break it into clauses")
    line = regex.sub(r"^\s*\p{Co}", "• ", regex.sub(r"\p{Cf}", "", line))
    return "" if _RULED.fullmatch(line) else " ".join(_CELL_EDGE.sub(" ", _MARKUP.sub("", line)).split())


def _shape(line: str) -> str:
    return str(regex.sub(r"\d+", "0", line))


def _without_contents(lines: Iterator[str]) -> Iterator[str]:
    inside = False
    for line in lines:
        text = plain(line).lstrip("# ")
        if pattern("contents").fullmatch(text):
            inside = True
        elif not _LEADERS.search(text[-250:]) and not (inside and text[-1:].isdigit() and is_title(text)):
            inside = inside and not text
            yield line


def _number(text: str) -> "regex.Match[str] | None":
    return compiled(rf"(?:[-*] )?[【\[]?(?:{_NUMBER})[】\]]?[.、:]?\s*(?:[–—-] )?").match(text)


def _run_together(line: str) -> Iterator[str]:
    """A clause may start in the middle of a line, after a full stop."""
    start = 0
    next_clause = (
        r"(?:(?<=[。;]) ?|(?<=[a-z)][.;]) )(?=(?:«article»|[0-9]{1,3}(?:\.[0-9]{1,3}){1,6}) (?-i:[A-Z\u4e00-\u9fff]))"
    )
    for found in compiled(next_clause).finditer(text := plain(line)):
        if (number := _number(text[found.end() : found.end() + 60])) and not _is_amount(number.string[number.end() :]):
            yield line[start : found.start()]
            start = found.end()
    yield from [line[start:]] if line else []


def _is_amount(rest: str) -> bool:
    """What follows a number shows that it counts something."""
    return compiled("«UNIT»(?![\u4e00-\u9fff]{2})|[~±年月]").match(rest) is not None


def _width(line: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in line[:200])


class _Reader:
    def __init__(self, lines: list[str]) -> None:
        self.clauses: list[Clause] = []
        self._full = max(_NARROWEST_WRAP, 0.75 * min(120, max(map(_width, lines), default=0)))
        self._open: Clause | None = None
        self._previous = ""
        self._item = self._chars = 0
        for line in lines:
            for part in _run_together(line.lstrip("# ")):
                self._take(part, is_heading=bool(regex.match("#{1,6} ", line)))
                self._previous = part
            self._previous = "" if line.startswith("#") else line

    def _take(self, line: str, *, is_heading: bool) -> None:
        text = plain(line)
        division = compiled("«division»|«annex»").match(text)
        if (found := _number(text)) and (is_heading or self._starts_clause(found, text)):
            family = str(found.lastgroup)
            self._start(Clause(_spelled(line[found.start(family) : found.end(family)]), family=family))
            if rest := line[found.end() :]:
                self._add(rest)
        elif not is_heading and self._continues(text):
            self._add(line, joins=True)
        elif (is_heading and not demands(text) and text[-1:] != ":") or (division and is_title(text)):
            is_its_title = is_heading and self._open and not self._open.lines and not division
            self._open = self._open if is_its_title else None
        elif self._open and (self._open.family or self._is_listing(text)):
            self._add(line)
        elif self._open or not pattern("front_matter").fullmatch(text) or demands(text):
            self._start(Clause(""))
            self._add(line)

    def _is_listing(self, text: str) -> bool:
        assert self._open is not None
        first = plain(self._open.lines[0])
        has_lead = first.endswith(":") or pattern("following").search(first[-100:])
        return bool(has_lead and (ITEM.match(text) or not pattern("must").search(text)))

    def _starts_clause(self, found: "regex.Match[str]", text: str) -> bool:
        rest, family = text[found.end() :], found.lastgroup
        is_spaced = text[found.end() - 1] in " :、.】]"
        if pattern("reference").match(rest) and (self._is_unfinished() or not (is_spaced and has_han(rest[:1]))):
            return False
        if family == "article":
            return True
        follows = _follows(self.clauses[-1].id if self.clauses else "", found[family or 0])
        is_amount = _is_amount(rest) and text[found.end(family or 0)] not in ".、"
        if is_amount and (self._is_unfinished() or not follows):
            return False
        if family == "decimal":
            return follows or not self._is_unfinished()
        if ITEM.match(text) and self._open and self._open.lines:
            above, last = self._open.family, plain(self._open.lines[-1])
            is_next = family == "whole" and self._item and int(found["whole"]) == self._item + 1
            if above == "article" or is_next or (last.endswith(":") and (above != family or found[family or 0] == "1")):
                self._item = int(found["whole"] or 0)
                return False
        return bool(ITEM.match(text)) or (
            not self._is_unfinished()
            and (follows or is_title(rest) or not any(one.family for one in self.clauses[-1:]))
            and not (self._open and self._open.family == "article")
        )

    def _is_unfinished(self) -> bool:
        """The line before was wrapped."""
        text = plain(self._previous)
        return bool(self._open and text) and not _CLOSED.search(text) and _width(self._previous) >= self._full

    def _continues(self, text: str) -> bool:
        if not (self._open and self._open.lines and self._previous) or ITEM.match(text):
            return False
        last = plain(self._open.lines[-1][-1000:])
        if _CLOSED.search(last):
            return False
        if last.endswith((",", "、")) or (text[0].islower() and not self._is_listing(text)):
            return True
        if pattern("must").search(text) and pattern("must").search(regex.split("[。;,.]", last)[-1]):
            return self._is_unfinished() and bool(regex.search("[。;,.].", text))
        is_sentence = demands(last) and not ITEM.match(last) and not compiled("«division»|«annex»").match(text)
        return self._is_unfinished() or (is_sentence and not is_title(text))

    def _start(self, clause: Clause) -> None:
        if len(self.clauses) > 5 * MAX_CLAUSES:
            raise _too_many()
        self.clauses.append(clause)
        self._open, self._item, self._chars = clause, 0, 0

    def _add(self, line: str, *, joins: bool = False) -> None:
        assert self._open is not None
        self._chars += len(line) + 1
        if self._chars > MAX_CLAUSE_CHARS:
            name = self._open.id or "a paragraph"
            raise ValueError(f"{name} has more than {MAX_CLAUSE_CHARS:,} characters; break it into clauses")
        if joins:
            last = self._open.lines.pop()
            is_tight = not (last[-1].isascii() and line[0].isascii()) and has_han(last[-3:] + line[:3])
            line = f"{last}{'' if is_tight or regex.search('[a-z]-$', last) else ' '}{line}"
        self._open.lines.append(line)


def _spelled(number: str) -> str:
    number = unicodedata.normalize("NFKC", number)
    return number.replace(" ", "") if has_han(number) else number


def _follows(before: str, number: str) -> bool:
    """7.3, 7.2.1, 8 and 8.1 may each come after 7.2."""
    old, new = ([int(part) for part in regex.findall("[0-9]+", one)] for one in (before, number))
    old += [0] * len(new)
    at = next((at for at, part in enumerate(new) if part != old[at]), None)
    return at is not None and new[at] == old[at] + 1 and all(part <= 1 for part in new[at + 1 :])


def _without_titles(clauses: list[Clause]) -> Iterator[Clause]:
    is_numbered, has_begun, loose = any(clause.family for clause in clauses), False, 0
    last_seen = {clause.id: at for at, clause in enumerate(clauses)}
    leads: dict[str, str] = {}
    for at, clause in enumerate(clauses):
        after = clauses[at + 1] if at + 1 < len(clauses) else None
        is_parent = bool(after and after.family) and after is not None and _is_under(after, clause)
        clause.lead = leads.get(clause.id.rpartition(".")[0], "")
        if is_parent and clause.family and plain(clause.text).endswith(":"):
            leads[clause.id] = f"{clause.lead}\n{clause.lines.pop()}".strip()[-MAX_CLAUSE_CHARS // 10 :]
            if all(map(is_title, clause.lines)):
                continue
        if (
            all(map(is_title, clause.lines))
            and not clause.lead
            and not any(ITEM.match(plain(one)) for one in clause.lines)
        ):
            is_listed = last_seen[clause.id] > at and not has_begun
            if is_parent or is_listed or (not clause.family and (after or has_begun) and (is_numbered or after)):
                continue
        elif not clause.family and is_numbered and not has_begun and not demands(plain(clause.text)):
            continue
        if not clause.family:
            loose += 1
            clause.id = f"0.{loose}" if is_numbered else str(loose)
        has_begun = has_begun or bool(clause.family) or not is_numbered
        yield clause


def _is_under(clause: Clause, above: Clause) -> bool:
    if clause.family != above.family:
        return above.family != "decimal" or clause.family == "whole"
    return clause.id.startswith(f"{above.id}.")
