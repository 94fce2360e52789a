"""What a noun phrase asks for: `温度曲线图` is a chart of temperature, and "the reviewer's signature" a signature."""

from dataclasses import dataclass, replace

from agent_reach.compliance.regulations.limits import Bound
from agent_reach.compliance.regulations.vocabulary import Preset, Vocabulary, joined
from agent_reach.compliance.regulations.wording import compiled, pattern
from agent_reach.contracts.compliance import Form, Kind
from agent_reach.contracts.model import Language
from agent_reach.language.text import has_han
from agent_reach.language.words import words

SHAPES: tuple[Kind, ...] = ("chart", "signature", "stamp", "table")
_LONGEST_NAME = {"zh": 16, "en": 60}
_NAMED_FORMS: tuple[Form, ...] = ("date", "batch_number")
_FORMS: dict[str, Form] = {
    **dict.fromkeys(("℃", "°F"), "temperature"),
    **dict.fromkeys(("s", "min", "h", "d"), "duration"),
}


@dataclass(frozen=True)
class Element:
    wording: str
    kind: Kind
    name: str = ""
    labels: tuple[str, ...] = ()
    form: Form | None = None
    bounds: tuple[Bound, ...] = ()
    page: int | None = None
    preset: Preset | None = None
    """A user's rule, which says all the rest."""


@dataclass(frozen=True)
class Elements:
    """Each method gives `None` for what it does not wholly understand."""

    vocabulary: Vocabulary
    language: Language

    def bare(self, phrase: str) -> str:
        return str(compiled("^«determiner»", self.language).sub("", phrase.strip()))

    def read(self, phrase: str, *, is_filled: bool = False) -> Element | None:
        """`is_filled`: the verb says that it is written in, so any name will do for a field."""
        phrase = self.bare(phrase)
        term = self.vocabulary.term(phrase)
        for kind in SHAPES if self._is_shape(phrase) else ():
            if found := pattern(kind, self.language).fullmatch(phrase):
                if any(map(self._is_shape, pattern("or", self.language).split(found["name"] or "")[:-1])):
                    return self._either(phrase)
                element = self.named(kind, found["name"] or "", phrase)
                return replace(element, form="date") if element and found.groupdict().get("dated") else element
        if term and term.kind == "table":
            return self.named("table", phrase, phrase)
        if term and term.kind == "topic":
            return None
        is_filled = is_filled and not pattern("vague", self.language).fullmatch(phrase)
        is_document = not term and pattern("record", self.language).fullmatch(phrase)
        if not term and any(map(self._is_shape, pattern("or", self.language).split(phrase))):
            return None
        if not is_document and (term or is_filled or pattern("field", self.language).fullmatch(phrase)):
            return self.named("field", phrase, phrase)
        choices = pattern("or", self.language).split(phrase)
        return self.named("field", phrase, phrase) if len(choices) > 1 and all(map(self.read, choices)) else None

    def named(self, kind: Kind, name: str, wording: str) -> Element | None:
        if not (name := self.bare(name)):
            return Element(wording, kind) if kind in SHAPES[1:] else None
        labels, forms = [], set()
        for choice in map(self.bare, pattern("or", self.language).split(name)):
            term = self.vocabulary.term(choice) or (self.vocabulary.process(choice) if kind != "field" else None)
            spellings = self._spellings(choice)
            if not term and not spellings:
                return None
            labels += [*(spellings or [choice]), *(term.names if term else ())]
            forms.add(term.form if term else self._form(choice, spellings[-1]))
        if kind in ("stamp", "table") and has_han(wording) and self._spellings(wording):
            labels.append(wording)
        form = forms.pop() if len(forms) == 1 and kind in ("field", "value") else None
        return Element(wording, kind, name, tuple(dict.fromkeys(labels)), form)

    def value(self, name: str, bounds: list[Bound]) -> Element | None:
        name, units = self.bare(name), {_FORMS.get(unit, "number") for _, _, unit in bounds if unit}
        if [sign for sign, _, _ in bounds] == ["="] and (extreme := pattern("extreme", self.language).fullmatch(name)):
            name, bounds = extreme["name"], [(">=" if extreme["least"] else "<=", *bounds[0][1:])]
        stage = pattern("stage", self.language).fullmatch(name)
        is_process = stage and self.vocabulary.process(stage["name"]) and units in ({"duration"}, {"temperature"})
        measure = self.title(next(iter(units)), stage["name"]) if stage and is_process else name
        is_thing = pattern("record", self.language).fullmatch(name) or self.is_role(name, surely=True)
        is_thing = is_thing or self._is_shape(name)
        if is_thing or len(units) > 1 or pattern("or", self.language).search(name):
            return None
        element = self.named("value", measure, measure)
        if element is None or (element.form and units - {element.form}) or element.form in ("date", "batch_number"):
            return None
        return replace(element, name=name, bounds=tuple(bounds), form=element.form or next(iter(units), "number"))

    def title(self, kind: str, name: str) -> str:
        return str(words(self.language, "regulations")["titles"][kind]).format(name).strip()

    def is_role(self, name: str, *, surely: bool = False) -> bool:
        if term := self.vocabulary.term(name):
            return term.kind == "role"
        # Many English quantities end as people do: "diameter", "power".
        return not (surely and self.language == "en") and bool(pattern("person", self.language).fullmatch(name))

    def _form(self, name: str, head_last: str) -> Form | None:
        """Of a name in no list: "date of run", which is "run date", or "production lot"."""
        for form in _NAMED_FORMS:
            if pattern(form, self.language).fullmatch(head_last):
                return form
        return head.form if (head := self.vocabulary.head(name)) else None

    def _is_shape(self, phrase: str) -> bool:
        """公章 is a term, for its owner's other names, and still a stamp."""
        term = self.vocabulary.term(phrase := self.bare(phrase))
        kinds = SHAPES if not term else ("stamp",) if term.kind == "role" else ()
        return any(pattern(kind, self.language).fullmatch(phrase) for kind in kinds)

    def _either(self, phrase: str) -> Element | None:
        """One requirement is of one kind, so "a curve or a table" gives none."""
        choices = [self.read(choice) for choice in pattern("or", self.language).split(phrase)]
        read = [one for one in choices if one and one.labels]
        if len(read) < len(choices) or len({(one.kind, one.form) for one in read}) > 1:
            return None
        labels = dict.fromkeys(label for one in read for label in one.labels)
        return replace(read[0], wording=phrase, labels=tuple(labels))

    def _spellings(self, name: str) -> list[str]:
        """None, unless it is a plain name that a record could use as a label."""
        spellings = [name]
        if owned := pattern("of", self.language).fullmatch(name):
            spellings.append(joined(owned["owner"], owned["head"]))
        is_plain = 1 < len(spellings[-1]) <= _LONGEST_NAME[self.language]
        return spellings if is_plain and not compiled("«no_name»|[\ue000-\uefff]").search(spellings[-1]) else []
