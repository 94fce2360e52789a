"""Finds the words that set a condition which no skill of a plan has taken."""

from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from itertools import dropwhile, takewhile

from agent_reach.language.text import has_han
from agent_reach.language.words import in_every_language
from agent_reach.planning.actions import actions, turn_in
from agent_reach.planning.arguments.context import DENIALS, is_region_code
from agent_reach.planning.arguments.finder import longest
from agent_reach.planning.arguments.profile import PEOPLE, THINGS, Field, Profile
from agent_reach.planning.arguments.quantities import units
from agent_reach.planning.arguments.reading import Found, Phrase, Reading
from agent_reach.planning.arguments.request import Request, text_end
from agent_reach.planning.arguments.tokens import Token, is_filler
from agent_reach.planning.spans import Cover, Span

_EXTREMES = frozenset({"highest", "lowest", "newest", "oldest"})
_SCOPES = frozenset({"#place", "#category", "#department"})
_MATTERS = frozenset({"#policy", "#surcharge"})
_LABELS = THINGS | {"#id"}
_CONDITIONS = DENIALS | _EXTREMES | {"only", "state", "condition", "excepted", "qualifier"}


def find_unread(
    request: Request,
    readings: Sequence[tuple[Profile, Reading]],
    span: Span,
    states: Container[str],
    stories: Sequence[Span],
) -> tuple[Phrase, ...]:
    """`states` are the known values that are a field's choices or labels, as opposed to names."""
    if any(profile.takes_whole for profile, _ in readings):
        return ()
    audit = _Audit(request, readings, span)
    audit.excuse(stories)
    merged: list[Span] = []
    found = (*audit.literals(), *audit.known_values(states), *audit.conditions(), *audit.modifiers(), *audit.matters())
    found += (*audit.turns(), *audit.alternatives(), *audit.belongings())
    for start, end in sorted(found):
        start, end = max(start, span[0]), min(end, span[1])
        if merged and not request.text[merged[-1][1] : start].strip():
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return tuple(Phrase(request.text[start:end], start, end) for start, end in merged)


class _Audit:
    def __init__(self, request: Request, readings: Sequence[tuple[Profile, Reading]], span: Span) -> None:
        self._request, self._span = request, span
        self._profiles = [profile for profile, _ in readings]
        self._readings = readings
        self._tokens = request.within(*span)
        self._read = Cover(len(request.text))
        self._fields = [f for profile, reading in readings for f in profile.fields if f.name in reading.values]
        self._names_one = any(f.shape in ("id", "pattern") and not f.keys & PEOPLE for f in self._fields)
        """The request is about one thing, named by its id, so a description of that thing narrows nothing."""
        for _, reading in readings:
            found = (*reading.values.values(), *(each for listed in reading.others.values() for each in listed))
            for start, end in reading.spans or [(each.start, each.end) for each in found]:
                self._read.add(start, end)

    def excuse(self, stories: Sequence[Span]) -> None:
        """The story of a thing that is named by its id narrows nothing, unless it names another."""
        for start, end in stories if self._names_one else ():
            codes = (each for each in self._request.mentions if each.kind == "code" and start <= each.start < end)
            if not any(self._is_open(code.start, code.end) for code in codes):
                self._read.add(start, end)

    def _is_open(self, start: int, end: int) -> bool:
        return self._span[0] <= start < self._span[1] and not self._read.touches(start, end)

    def _is_own(self, token: Token) -> bool:
        """Whether one of the skills uses the word itself."""
        return any(token.keys & profile.keys for profile in self._profiles)

    def _is_purpose(self, start: int, end: int) -> bool:
        """Whether the words are in a skill's name or description, as they stand or in the other language."""
        tokens = self._request.within(start, end)
        return bool(tokens) and any(
            all(_said(token, profile.purpose.keys) for token in tokens)
            or profile.purpose.says(self._request.folded[start:end])
            for profile in self._profiles
        )

    def _is_worded(self, start: int, end: int) -> bool:
        return any(profile.wording.says(self._request.folded[start:end]) for profile in self._profiles)

    def literals(self) -> Iterator[Span]:
        request = self._request
        for mention in request.mentions:
            start, end = mention.start, mention.end
            if mention.kind == "name":
                yield from self._name(start, end, weak=mention.weak)
            elif mention.kind != "reason" and (not mention.weak or mention.kind == "date"):
                described = not request.folded[start:end].isdigit() and self._is_purpose(start, end)
                if self._is_open(start, end) and not described:
                    yield start, end
                elif mention.kind == "date":
                    yield from self._listed_month(end)

    def _listed_month(self, end: int) -> Iterator[Span]:
        """The "May" of "in March and May", which is elsewhere an everyday word."""
        joiner, word = (*self._request.after(end, 2), None, None)[:2]
        if joiner and word and "joiner" in joiner.parts and word.text in in_every_language("chains", "calendar"):
            ends = not any(each.parts & {"speaker", "subject"} for each in self._request.after(word.end, 1))
            if ends and self._is_open(word.start, word.end):
                yield word.start, word.end

    def known_values(self, states: Container[str]) -> Iterator[Span]:
        request = self._request
        for start, end, key in longest(request.hits, len(request.text)):
            if not self._span[0] <= start < self._span[1] or len(key) == 1 or is_filler(key):
                continue
            if key in states and self._is_asked_about(start, end):
                continue
            rest = (token for token in request.within(start, end) if self._is_open(token.start, token.end))
            if not all("filler" in each.parts or self._is_purpose(*each[:2]) or self._labels(each) for each in rest):
                yield start, end

    def _is_asked_about(self, start: int, end: int) -> bool:
        """ "Has T1 shipped?" and "T1还没发货" ask about one thing's state. "T1已发货的商品" narrows."""
        if not self._names_one or any(profile.writes for profile in self._profiles):
            return False
        before, after = self._request.before(start, 12), self._request.after(end, 6)
        if after and (after[0].is_content or "attributive" in after[0].parts):
            return False
        opens = bool(before) and ("auxiliary" in before[-1].parts or "copula" in before[0].parts)
        return opens or any(token.parts & {"whether", "unmet", "idiom"} for token in (*before, *after))

    def _labels(self, token: Token) -> bool:
        return any(_said(token, field.keys) for field in self._fields)

    def _name(self, start: int, end: int, *, weak: bool) -> Iterator[Span]:
        request, tokens = self._request, self._request.within(start, end)
        if weak:
            following, label = request.following(end), request.previous(start)
            placed = bool((following and "attributive" in following.parts) or (label and label.keys & PEOPLE))
            placed |= bool(label and "target" in label.parts and any(each.writes for each in self._profiles))
            if placed and self._is_open(start, end) and not any(map(self._is_own, tokens)):
                yield start, end
            return
        if any("greeting" in token.parts for token in request.before(start, 1)):
            return
        if is_region_code(request, start, end) and any("#place" in field.keys for field in self._fields):
            return
        for token in tokens:
            named = any(token.keys & field.keys for profile in self._profiles for field in profile.fields)
            is_verb = token is tokens[0] and len(tokens) > 2 and request.previous(start) is None
            meant = named or ((token.is_glossed or is_verb) and self._is_own(token)) or self._is_purpose(*token[:2])
            if self._is_open(token.start, token.end) and not meant:
                yield token.start, token.end

    def turns(self) -> Iterator[Span]:
        """What follows a free text that was cut short: "because it is late, but only if it has not shipped"."""
        request = self._request
        for profile, reading in self._readings:
            for field in profile.fields:
                found, is_reason = reading.values.get(field.name), "#reason" in field.keys
                if found is None or found.how != "text" or not (is_reason or profile.writes):
                    continue
                rest = request.within(found.end, self._span[1])
                stop = text_end(rest, 0)
                end = rest[stop - 1].end if stop else found.end
                unquoted = found.value == request.text[found.start : found.end]
                if unquoted and turn_in(request.folded[found.start : end], is_reason=is_reason) is not None:
                    words = [each for each in rest[:stop] if "pause" not in each.parts and self._is_open(*each[:2])]
                    yield from ((first.start, end) for first in words[:1])

    def alternatives(self) -> Iterator[Span]:
        """A write is not made for both of "L1 or L2"."""
        for profile, reading in self._readings:
            for name, more in reading.others.items() if profile.writes else ():
                between = self._request.within(reading.values[name].end, more[-1].start)
                yield from ((token.start, more[-1].end) for token in between if "alternative" in token.parts)

    def belongings(self) -> Iterator[Span]:
        """What a value only leads to: a person's manager on a read, or a device's repairs on a write."""
        goal = self._profiles[-1] if self._profiles else None
        for profile, reading in self._readings:
            for field in profile.fields:
                if goal is None or (found := reading.values.get(field.name)) is None or found.how == "text":
                    continue
                is_target = goal.writes and field.shape in ("id", "pattern")
                is_person = field.shape in ("id", "pattern", "text") and (field.keys | profile.purpose.keys) & PEOPLE
                for noun in self._owned(field, found) if is_target or is_person else ():
                    if not self._is_open(*noun[:2]) or any(noun.keys & p.wording.keys for p in self._profiles):
                        continue
                    if goal.writes:
                        strange = not actions(noun.text) and not any(_names(noun, each.keys) for each in goal.fields)
                    else:
                        strange = not noun.keys & goal.keys and ("#relation" in noun.keys or self._owns_more(noun))
                    if strange:
                        yield noun.start, noun.end

    def _owned(self, field: Field, found: Found) -> Iterator[Token]:
        """The noun in "X's noun", "X的noun" and "the noun of device X"."""
        after, labels = self._request.after(found.end, 3), _LABELS | field.name_keys
        if len(after) > 1 and (after[0].text == "'s" or "attributive" in after[0].parts) and after[1].is_content:
            # One Chinese character is half a word, whose other half happens to be listed.
            yield after[1]._replace(end=after[-1].end) if len(after[1].text) == 1 else after[1]
        elif after and ("#relation" in after[0].keys or (len(after) == 1 and _is_plural(after[0]))):
            yield after[0]
        before = self._request.before(found.start, 6)
        lead = list(dropwhile(lambda token: token.keys & labels or "article" in token.parts, before))
        if len(lead) > 2 and "partitive" in lead[0].parts and lead[1].is_content:
            yield lead[1]

    def _owns_more(self, noun: Token) -> bool:
        """Whether what is asked for comes after it, as in "Ann's tutor's orders"."""
        after = self._request.after(noun.end, 6)
        return any(each.is_content and each.keys & self._profiles[-1].purpose.keys - PEOPLE for each in after)

    def matters(self) -> Iterator[Span]:
        """The rules of a thing, or its fee, where the skills tell only how it stands: "refund policy for T1"."""
        for token in self._tokens:
            asked = token.keys & _MATTERS
            if not asked or not self._is_open(token.start, token.end) or self._labels(token):
                continue
            # A skill that is about prices tells of fees. An amount in its reply is not enough.
            if not any(asked & p.keys or (token.keys & p.wording.keys) or not p.fields for p in self._profiles):
                yield token.start, token.end

    def conditions(self) -> Iterator[Span]:
        """Negations, exceptions, filters and superlatives."""
        for token in self._tokens:
            if not token.parts & _CONDITIONS or "idiom" in token.parts or not self._is_open(token.start, token.end):
                continue
            if self._describes_the_one(token):
                continue
            if token.parts & (DENIALS | {"only", "state", "condition"}):
                following = self._request.after(token.end, 6)
                if not self._is_met(token, following):
                    yield token.start, _scope_end(token, following)
            elif token.parts & _EXTREMES:
                yield from self._extreme(token)
            elif not any(_said(token, profile.wording.keys) for profile in self._profiles) and not self._labels(token):
                yield token.start, token.end

    def _describes_the_one(self, token: Token) -> bool:
        """ "Is T1 paid?" and "T1还没到" set no condition. "Paid invoices of T1" and "T1未发货的商品" do."""
        if not self._names_one or not token.parts & {"qualifier", "state", "unmet", "newest"}:
            return False
        following = self._request.after(token.end, 3)
        if any(each.parts & {"attributive", "condition"} for each in following):
            return False
        if any(profile.writes for profile in self._profiles) and "unmet" not in token.parts:
            return False
        return "qualifier" not in token.parts or not any(each.is_content for each in following[:1])

    def _extreme(self, token: Token) -> Iterator[Span]:
        """A superlative is read where a skill uses one of the same direction, about the same thing."""
        request = self._request
        following = [each for each in request.after(token.end, 4) if "filler" not in each.parts]
        if "newest" in token.parts and has_han(token.text) and not any(map(self._is_own, following[:2])):
            return  # "最近" also means "lately"
        if self._labels(token):
            return
        if not any(token.parts & _EXTREMES & profile.wording.parts for profile in self._profiles):
            yield token.start, token.end
            return
        if "newest" in token.parts and (end := self._singled_out(token)):
            yield token.start, end
        measure = request.previous(token.start) if has_han(token.text) else request.following(token.end)
        measured = measure and measure.keys.intersection(units().values())
        if measure and measured and not any(measure.keys & profile.wording.keys for profile in self._profiles):
            yield min(token.start, measure.start), max(token.end, measure.end)

    def _singled_out(self, token: Token) -> int | None:
        """The end of "最近一笔" or "last order", which ask for one where the skill gives several."""
        if token.end in self._articles and not self._read.touches(token.end, self._articles[token.end]):
            return self._articles[token.end]
        noun, further = (*self._request.after(token.end, 2), None, None)[:2]
        if noun is None or not noun.is_content or (further and further.is_content):
            return None
        plurals = [noun.text + ending for ending in in_every_language("grammar", "plurals")]
        return noun.end if any(p.purpose.says(plural) for p in self._profiles for plural in plurals) else None

    @cached_property
    def _articles(self) -> dict[int, int]:
        return {each.start: each.end for each in self._request.mentions if each.weak and each.unit == "#count"}

    def _is_met(self, token: Token, following: Sequence[Token]) -> bool:
        """Whether a word such as "not" or "only" asks for nothing beyond what the skills do or have read."""
        head = next((each for each in following if "filler" not in each.parts), None)
        taken = any(self._read.touches(each.start, each.end) for each in following[:3])
        if head and not taken and self._is_worded(token.start, head.end):
            return True
        lead = self._request.previous(token.start)
        if token.parts & DENIALS:
            told = lead is not None and "speaker" in lead.parts and "negation" in token.parts
            story = bool(following) and following[0].is_content and not any(map(self._is_own, following))
            return told and story and not any(self._read.touches(each.start, each.end) for each in following)
        if "state" in token.parts:
            modifies = any("attributive" in each.parts or self._is_own(each) for each in following[1:3])
            return taken or not (modifies or (lead is not None and "only" in lead.parts))
        if "only" in token.parts:
            if head is None:
                return lead is not None and (self._read.touches(lead.start, lead.end) or self._is_own(lead))
            return taken or self._is_purpose(head.start, head.end)
        return taken or any(_said(token, profile.purpose.keys) for profile in self._profiles)

    def modifiers(self) -> Iterator[Span]:
        """Unknown words that narrow one of the skills' nouns: "gift orders", "团购的订单", "orders with a voucher"."""
        if self._names_one:
            return
        choices = (f for profile in self._profiles for f in profile.fields if f.closed and f not in self._fields)
        unchosen = frozenset[str]().union(*(field.name_keys for field in choices))
        for token in self._tokens:
            if token.parts & {"attributive", "pronoun"}:
                yield from self._with_no_noun(token)
            if "indefinite" in token.parts:
                yield from (each[:2] for each in self._request.after(token.end, 1) if self._is_unknown(each))
            ours = token.is_content and any(token.keys & profile.purpose.keys for profile in self._profiles)
            # "Unit price" names a measure and narrows nothing, but "华东地区" narrows whatever the skill is about.
            measures = token.keys.intersection(units().values()) - {"#days"}
            if (ours and not measures) or (token.keys & _SCOPES and has_han(token.text)):
                yield from self._before_noun(token)
            elif token.is_content and token.keys & unchosen:
                yield from self._before_noun(token)  # "sensibly priced", where the price is one of some choices
            if ours:
                yield from self._after_noun(token)
                yield from self._within_noun(token)

    def _with_no_noun(self, mark: Token) -> Iterator[Span]:
        """ "团购的" and "the gift ones", said on their own, narrow what was asked for."""
        before, after = self._request.before(mark.start, 4), self._request.after(mark.end, 2)
        if before and self._is_unknown(before[0]) and all("filler" in each.parts for each in after):
            alone = len(before) < 4 and all(each.parts & {"filler", "only"} for each in before[1:])
            if alone or mark.text.endswith(tuple(in_every_language("grammar", "plurals"))):
                yield before[0].start, mark.end

    def _is_unknown(self, token: Token) -> bool:
        return token.is_content and len(token.text) > 1 and not self._is_own(token) and self._is_open(*token[:2])

    def _before_noun(self, noun: Token) -> Iterator[Span]:
        before = list(dropwhile(lambda token: "newest" in token.parts, self._request.before(noun.start, 5)))
        linked = bool(before) and "attributive" in before[0].parts
        word, lead = (*dropwhile(lambda token: "relating" in token.parts, before[linked:]), None, None)[:2]
        if word is None or not self._is_unknown(word) or (has_han(noun.text) and not (linked or noun.is_glossed)):
            return
        is_verb = not linked and not noun.keys & _SCOPES and (lead is None or "preverb" in lead.parts)
        hyphenated = lead is not None and self._request.folded[lead.end : word.start] == "-"
        if not is_verb and not (hyphenated and lead and self._read.touches(lead.start, lead.end)):
            yield lead.start if hyphenated and lead else word.start, word.end

    def _within_noun(self, noun: Token) -> Iterator[Span]:
        """Nothing parts the words of "欧洲市场", of which the skill knows only the second."""
        if noun.is_glossed or not has_han(noun.text) or any(profile.writes for profile in self._profiles):
            return
        pairs = (noun.text[at : at + 2] for at in range(len(noun.text) - 1))
        known = next((at for at, pair in enumerate(pairs) if any(pair in p.keys for p in self._profiles)), 0)
        lead = self._request.previous(noun.start)
        is_verb = noun.text[0] == noun.text[1:2] or (lead is not None and "preverb" in lead.parts)
        if known >= 2 and not is_verb and self._is_open(noun.start, noun.start + known):
            yield noun.start, noun.start + known

    def _after_noun(self, noun: Token) -> Iterator[Span]:
        following = self._request.after(noun.end, 6)
        if not following or not following[0].parts & {"narrowing", "owning"}:
            return
        rest = list(
            dropwhile(lambda token: "filler" in token.parts and "narrowing" in following[0].parts, following[1:])
        )
        if rest and self._is_unknown(rest[0]):
            # In "buses that leave from Oslo" the unknown word only leads up to a value.
            lead = list(dropwhile(lambda token: token.parts & {"origin", "target", "locative"}, rest[1:]))
            if not any(self._read.touches(token.start, token.end) for token in lead[:1]):
                yield following[0].start, list(takewhile(self._is_unknown, rest))[-1].end


def _scope_end(token: Token, following: Sequence[Token]) -> int:
    """Where the words end that a "not" or an "only" governs."""
    end = token.end
    for each in following:
        if end > token.end and each.parts & {"opener", "only"}:
            break
        end = each.end
        if "attributive" in each.parts:
            break
    return end


def _is_plural(token: Token) -> bool:
    plurals = tuple(in_every_language("grammar", "plurals"))
    return token.is_content and token.text.endswith(plurals) and token.text not in token.keys


def _names(noun: Token, keys: frozenset[str]) -> bool:
    """A serial number is not any other id."""
    return bool(noun.keys & keys - {"#id"})


def _said(token: Token, keys: frozenset[str]) -> bool:
    shared = token.keys & keys
    return any(key[0] == "#" for key in shared) or (bool(shared) and 2 * len(shared) >= len(token.keys))
