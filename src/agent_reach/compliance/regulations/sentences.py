"""One sentence into the elements that it requires. Every word must be accounted for, or its part is left unread."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import regex

from agent_reach.compliance.regulations import limits
from agent_reach.compliance.regulations.elements import SHAPES, Element, Elements
from agent_reach.compliance.regulations.vocabulary import Preset, Vocabulary, joined
from agent_reach.compliance.regulations.wording import SLOTS, compiled, each_pattern, pattern
from agent_reach.contracts.compliance import Kind
from agent_reach.language.text import HAN, language_of
from agent_reach.language.words import words

MAX_CHARS = 600
_MEASURES = ("temperature", "duration", "number")
QUOTED = regex.compile(r'“[^“”\n]{1,300}”|"[^"\n]{1,300}"|「[^「」\n]{1,300}」|(?<!\w)[‘\'][^\'\n]{1,300}\'(?!\w)')
_SLOT = regex.compile("[\ue000-\uefff]")
_IDLE_SPACE = regex.compile(r"(?<![A-Za-z0-9]) | (?![A-Za-z0-9])")
_HAN_SPACE = regex.compile(f"(?<=[{HAN}]) (?=[{HAN}0-9])|(?<=[0-9]) (?=[{HAN}])")


@dataclass(frozen=True)
class Unread:
    wording: str
    page: int | None = None
    is_item: bool = False
    """It is one item of a list of what the record must hold."""
    is_open: bool = True
    """A better reader might make a rule of it."""


Finding = Element | Unread


class Sentence:
    """Quotations, limits, pages and users' phrases are each set aside as one private character."""

    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.text = text
        self.language = language_of(QUOTED.sub(" ", text))
        self._vocabulary, self._elements = vocabulary, Elements(vocabulary, self.language)
        self._aside: dict[str, tuple[str, Any]] = {}
        self._page: int | None = None
        self._verb: str | None = None
        """Of the list that is being read, if one is."""
        self._last: Element | None = None
        masked = pattern("idle", self.language).sub("", self._masked(text)) if len(text) <= MAX_CHARS else ""
        self._timing = pattern("timing", self.language).search(masked)
        self.masked: str = pattern("timing", self.language).sub("", masked)

    def findings(self) -> list[Finding]:
        if demand := self._behind_a_bar():
            self.masked = demand
            found = self._findings()
            is_marks = all(isinstance(one, Element) and one.kind in ("signature", "stamp") for one in found)
            return found if is_marks else [Unread(self.text, is_open=False)]
        found = self._findings()
        # "After sterilization" leaves a signature the same, and makes a temperature another one.
        if self._timing and any(isinstance(one, Element) and one.form in _MEASURES for one in found):
            return [*found, Unread(self._timing[0].strip(", "), is_open=False)]
        return found

    def _behind_a_bar(self) -> str | None:
        """What "not valid unless signed" demands: "shall be signed"."""
        for form in each_pattern("gated", self.language) if self.has("gate", self.masked) else ():
            if found := form.fullmatch(self.masked):
                parts = {name: said or "" for name, said in found.groupdict().items()}
                parts["record"] = parts["record"] or self._elements.title("record", "")
                demands = words(self.language, "regulations")["demands"]
                return next(str(demand).format_map(parts) for name, demand in demands.items() if parts.get(name))
        return None

    def _findings(self) -> list[Finding]:
        if not self.masked or self.has("condition", self.masked):
            return [Unread(self.text, is_open=False)]
        found: list[Finding] = []
        for segment in self._segments():
            read = self._statement(segment)
            if read is None:
                # What follows may lean on it: "Labels must be kept dry, and show the batch number".
                if not found or self.has("must", segment):
                    presets = [] if self.has("not", self.masked) else pattern("RULE").findall(segment)
                    rest = self.masked[self.masked.index(segment) :]
                    return [*found, *(self._preset(self._aside[one][1]) for one in presets), self._unread(rest)]
                read, self._verb = [self._unread(segment)], None
            found += read
            self._last = read[-1] if isinstance(read[-1], Element) else None
        return found

    def has(self, key: str, text: str) -> bool:
        return pattern(key, self.language).search(text) is not None

    def set_aside(self, kind: str, text: str | None = None) -> list[Any]:
        return [self._aside[slot][1] for slot in pattern(kind).findall(self.masked if text is None else text)]

    def _masked(self, text: str) -> str:
        if self._vocabulary.rules:
            rules = self._vocabulary.rules
            text = self._vocabulary.phrases.sub(lambda one: self._keep("RULE", one[0], rules[one[0].lower()]), text)
        text = QUOTED.sub(
            lambda one: self._keep("QUOTE", one[0], self._shown(one[0][1:-1]).strip().rstrip(".。,")), text
        )
        text = pattern("page", self.language).sub(self._keep_page, _HAN_SPACE.sub("", text))
        text = limits.set_aside(text, partial(self._keep, "LIMIT"))
        return _IDLE_SPACE.sub("", text) if self.language == "zh" else text

    def _keep_page(self, found: "regex.Match[str]") -> str:
        if ordinal := found.groupdict().get("ordinal"):
            return self._keep("PAGE", found[0], words("en", "regulations")["ordinals"].index(ordinal.lower()) + 1)
        page = limits.number(found["number"]) if found["number"] else 1
        return self._keep("PAGE", found[0], int(page)) if page == int(page) and 0 < page < 1_000_000 else found[0]

    def _keep(self, kind: str, wording: str, meaning: Any) -> str:
        slot = chr(SLOTS[kind] + len(self._aside))
        self._aside[slot] = (self._shown(wording), meaning)
        return slot

    def _shown(self, masked: str) -> str:
        return str(_SLOT.sub(lambda slot: self._aside[slot[0]][0], masked))

    def _unquoted(self, masked: str) -> str:
        return str(pattern("QUOTE").sub(lambda slot: self._aside[slot[0]][1], masked))

    def _unread(self, masked: str, *, is_item: bool = False) -> Unread:
        return Unread(self._shown(masked), self._page, is_item)

    def _segments(self) -> Iterator[str]:
        """Cut where a new predicate starts, and not between the items of a list."""
        text, start, has_predicate = self.masked, 0, False
        joints = list(compiled("(?P<strong>«strong_joint»)|«joint»", self.language).finditer(text))
        cut = None
        for before, after in zip([None, *joints], [*joints, None], strict=True):
            piece = text[before.end() if before else 0 : after.start() if after else len(text)]
            is_strong = bool(before and before["strong"])
            opens = (is_strong or self.language == "en") and pattern("opening", self.language).match(piece)
            cut = before if is_strong and has_predicate else cut
            if opens or self.has("predicate", piece):
                cut = cut if cut and self.has("must", piece) else before
                if has_predicate and cut:
                    yield text[start : cut.start()]
                    start = cut.end()
                has_predicate, cut = True, None
            if after and (has_predicate or start) and compiled(r"«LIMIT»|«PAGE»\)?$").search(piece):
                yield text[start : after.start()]
                start, has_predicate = after.end(), False
        yield text[start:]

    def _statement(self, segment: str) -> list[Finding] | None:
        pages = set(self.set_aside("PAGE", segment))
        if len(pages) > 1 or not segment:
            return None
        for key in ("signed", "stamped", "containing", "limited"):
            for form in each_pattern(key, self.language):
                parts = found.groupdict() if (found := form.fullmatch(segment)) else None
                if parts is None or self.has("narrowed", parts.get("record") or ""):
                    continue
                before = self._page
                self._page = min(pages) if pages else None if parts.get("record") else before
                if (read := self._read(key, parts, segment)) and not self._is_misread(read, parts, segment):
                    return [replace(one, page=one.page or self._page) for one in read]
                self._page = before
        if found := compiled("«record»? ?«must»? ?(?P<rule>«RULE»)", self.language).fullmatch(segment):
            return [self._preset(self._aside[found["rule"]][1])]
        if self._verb is not None and not self.has("predicate", segment):
            # A page that is named after an item is that item's alone.
            if pages or compiled(r"«PAGE»\)?«joint»$").search(self.masked.partition(segment)[0]):
                self._page = min(pages, default=None)
            return [replace(one, page=self._page) for one in self._items(segment)]
        return None

    def _is_misread(self, read: list[Finding], parts: dict[str, Any], segment: str) -> bool:
        """A word such as 记录 or "list" looked like a verb, and was not one."""
        if any(isinstance(one, Element) for one in read):
            return bool(parts.get("items") and self.has("must", parts["items"]))
        return not self.has("must", segment) or self.has("must", parts.get("items") or "")

    def _read(self, key: str, parts: dict[str, Any], segment: str) -> list[Finding] | None:
        if key == "containing":
            if self.has("not", parts["items"]) or self.has("must", parts["items"]):
                return None
            if self.has("retention", segment) and self.has("LIMIT", segment):
                return None
            if kind := next((kind for kind in SHAPES if parts.get(kind)), None):
                name = self._elements.bare(parts["items"])
                return (
                    [shown] if (shown := self._elements.named(kind, name, self._elements.title(kind, name))) else None
                )
            self._verb = "" if parts.get("stranger") else parts.get("verb") or ""
            found = self._items(parts["items"])
            is_elsewhere = self._is_about_the_process(found, segment) or self._is_handed_over(found, parts)
            return None if is_elsewhere or (parts.get("stranger") and self._may_be_a_thing(found, parts)) else found
        if key == "limited":
            name, bounds = (parts.get("name") or "").strip(), self._aside[parts["limit"]][1]
            if treated := parts.get("treated"):
                name = words(self.language, "regulations").get("treatments", {}).get(treated.lower(), treated)
                if not self._vocabulary.process(name):
                    return None
            if not name and self._last and self._last.kind in ("field", "value"):
                name = self._last.name
            process = self._vocabulary.process_in(parts.get("process") or parts.get("record") or self._last_measured())
            name = joined(process, name) if process and self._is_bare_quantity(name) else name
            return [value] if (value := self._elements.value(name, bounds)) else None
        self._verb = None
        return self._signers(key == "signed", parts, segment)

    def _is_about_the_process(self, found: list[Finding], segment: str) -> bool:
        """As in "The operator shall maintain the temperature", which no entry of a temperature settles."""
        fields = [one for one in found if isinstance(one, Element) and one.kind == "field"]
        if all(one.form in ("date", "batch_number") for one in fields):
            return False
        verbs = segment
        for one in fields:
            verbs = verbs.replace(one.wording, " ")
        return self.has("handling", verbs) and not compiled("«paper»|«PAGE»", self.language).search(self.masked)

    def _is_handed_over(self, found: list[Finding], parts: dict[str, Any]) -> bool:
        """As in 报告应提交批准人: the person gets the record, and is no field of it."""
        is_person = any(
            isinstance(one, Element) and one.kind == "field" and self._elements.is_role(one.name, surely=True)
            for one in found
        )
        return is_person and bool(parts.get("any_verb") or self.has("handing", parts.get("verb") or ""))

    def _may_be_a_thing(self, found: list[Finding], parts: dict[str, Any]) -> bool:
        """The subject is in no list. A carton too may "bear" a number, but only a document has a curve or a table."""
        if self._vocabulary.head(self._elements.bare(parts["stranger"])) or self.has("LIMIT", parts["items"]):
            return True
        is_worded = any(isinstance(one, Element) and one.kind in ("field", "text") for one in found)
        is_worn = parts.get("worn") is not None or pattern("wears", self.language).fullmatch(parts["verb"] or "")
        return is_worded and bool(is_worn)

    def _signers(self, signs: bool, parts: dict[str, Any], segment: str) -> list[Finding] | None:
        found: list[Finding] = []
        who = parts.get("who") or ""
        if pattern("QUOTE").fullmatch(who) and not self._vocabulary.term(label := self._unquoted(who)):
            known = self._vocabulary.labelled(label)
            return [Element(label, "signature", label, (label, *known))] if signs and label else None
        who = self._unquoted(who)
        # "…must be reviewed and signed" means a certain signer, and does not say which.
        if not who and (
            self.has("act", segment) or (signs and self._last is None and not self.masked.startswith(segment))
        ):
            return None
        kind: Kind = "signature" if signs else "stamp"
        for name in map(self._elements.bare, pattern("joint", self.language).split(who)):
            title = self._elements.title(kind, name)
            element = self._elements.named(
                kind, name, self._elements.title("or_stamp", title) if parts.get("stamp") else title
            )
            if parts.get("dated") and element:
                element = replace(element, wording=self._elements.title("dated", element.wording), form="date")
            is_stray = bool(found) and not self._elements.is_role(name)
            if element is None or is_stray or not all(map(self._is_plain_signer, pattern("or").split(name))):
                found.append(self._unread(segment))
            elif name and pattern("record", self.language).fullmatch(name):
                return None
            else:
                found.append(element)
        return found

    def _items(self, text: str) -> list[Finding]:
        text = compiled("«etcetera»$", self.language).sub("", compiled("^«PAGE»|«PAGE»$").sub("", text))
        phrases = [phrase.strip() for phrase in self._split(text) if phrase.strip()]
        if len(phrases) > 1 and self.has("or", phrases[-1]) and self.language == "en" and ", or " in text:
            return [Unread(self._shown(text), is_open=False)]
        found = [
            one for phrase in phrases for one in self._item(phrase, f",{phrase}" in text and self.language == "zh")
        ]
        for at in range(len(found) - 2, -1, -1):
            found[at] = self._sharing(found[at], found[at + 1], backward=True)
        for at in range(1, len(found)):
            found[at] = self._sharing(found[at], found[at - 1], backward=False)
        return found

    def _split(self, text: str) -> list[str]:
        """Not inside brackets, nor between a signature and its date."""
        kept = r"(?:\([^()]*\)|«dated_signature»)(*SKIP)(*FAIL)|«joint»"
        return list(compiled(kept, self.language).split(text))

    def _item(self, phrase: str, may_be_a_verb: bool) -> list[Finding]:
        bare = self._elements.bare(phrase)
        if pattern("RULE").fullmatch(bare):
            return [self._preset(self._aside[bare][1])]
        if found := pattern("text", self.language).fullmatch(bare):
            said = tuple(self._aside[quote][1] for quote in found.captures("quote"))
            return [Element(" / ".join(said), "text", said[0], said)] if all(said) else [self._unread(phrase)]
        if found := pattern("with_limit", self.language).fullmatch(bare):
            value = self._elements.value(found["name"], self._aside[found["limit"]][1])
            return [value or self._unread(phrase, is_item=True)]
        bare = self._unquoted(compiled(r" ?\(«PAGE»\)$").sub("", bare))
        is_filled = (
            bool(self._verb)
            and not may_be_a_verb
            and self.has("must", self.masked)
            and not pattern("shows", self.language).match(self._verb or "")
        )
        if found := compiled(r"«quality»(?P<core>.+)|(?P<core>.+?) ?\(.+\)", self.language).fullmatch(bare):
            core = self._elements.read(found["core"], is_filled=is_filled)
            return [*([core] if core else []), Unread(self._shown(phrase), is_open=False)]
        return [self._elements.read(bare, is_filled=is_filled) or self._unread(phrase, is_item=True)]

    def _sharing(self, one: Finding, beside: Finding, *, backward: bool) -> Finding:
        """Neighbours share words: "temperature and pressure charts", "操作人和复核人签名", "灭菌温度和压力"."""
        if not isinstance(beside, Element) or not beside.name or (isinstance(one, Element) and one.kind != "field"):
            return one
        name, vocabulary = self._elements.bare(one.wording), self._vocabulary
        head, theirs = vocabulary.head(name), vocabulary.head(beside.name)
        if beside.kind in ("chart", "signature") and backward == beside.wording.startswith(beside.name):
            is_quantity = (head.kind == "quantity" and head is not theirs) if head else self._is_noun(one)
            if is_quantity if beside.kind == "chart" else self._is_signer(name):
                shared = self._elements.named(beside.kind, name, beside.wording.replace(beside.name, name))
                return replace(shared, form=beside.form) if shared else one
        if not backward and beside.kind in ("field", "value") and self._is_bare_quantity(name):
            process = vocabulary.process_in(beside.name)
            if process and theirs and theirs.form in _MEASURES:
                return self._elements.read(joined(process, name)) or one
        return one

    def _last_measured(self) -> str:
        """Its process goes for the next quantity too: "灭菌温度应不低于121℃，时间应不少于30分钟"."""
        last = self._last
        return last.name if last and last.form in _MEASURES else ""

    def _is_plain_signer(self, name: str) -> bool:
        name = self._elements.bare(name)
        return self._vocabulary.term(name) is not None or not self.has("beyond", name)

    def _is_signer(self, name: str) -> bool:
        return self._elements.is_role(name) and not self.has("personal_name", name)

    def _is_noun(self, one: Finding) -> bool:
        """Unknown, and neither a document nor a picture."""
        is_thing = pattern("record", self.language).fullmatch(one.wording) or self.has("attachment", one.wording)
        return isinstance(one, Unread) and one.is_open and not is_thing

    def _is_bare_quantity(self, name: str) -> bool:
        term = self._vocabulary.term(name)
        is_measure = term is not None and (term.kind == "quantity" or "time" in term.names or "duration" in term.names)
        return is_measure and not self._vocabulary.process_in(name)

    def _preset(self, preset: Preset) -> Element:
        return Element(preset.required_element, preset.kind or "field", preset=preset)
