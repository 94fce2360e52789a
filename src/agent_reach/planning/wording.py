"""What one clause says, in the terms of the skills that take and give ids."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches

from agent_reach.contracts.schema import Schema, types_of
from agent_reach.language.text import fold, has_han
from agent_reach.language.words import table
from agent_reach.planning.arguments import Found, Request
from agent_reach.planning.spans import Span, overlaps
from agent_reach.planning.terms import Term, listed, stem, stems, terms
from agent_reach.planning.titles import titles_in
from agent_reach.planning.vocabulary import DESCRIBED, PERSON, WHO, Weights

_FILLER = 0.5
_MISSPELT = 0.85
_PICKING = ("each", "first", "most", "newest")
_MOST_TERMS = 60
"""A longer clause is no single question."""


def picks(request: Request, span: Span) -> bool:
    """Whether the clause has a word that could say which of a list it means."""
    return any(term.text in listed(key) for term in terms(request.folded, *span) for key in _PICKING)


class Wording:
    def __init__(self, request: Request, span: Span, kinds: Collection[str], known: Collection[str]) -> None:
        """`known` are the stems that any of the skills uses."""
        self._request, self._known = request, known
        self._ordinals = list(_ordinals(request, span))
        said = list(terms(request.folded, *span))
        short = len(said) <= _MOST_TERMS
        self.titles = titles_in(request, span, kinds, known) if short else []
        self.names = [title.found for title in self.titles]
        outside = (t for t in said if short and not overlaps(t, self.names))
        self.terms = [replace(term, stem=self._meant(term)) for term in outside]
        fillers = {token.start for token in request.within(*span) if "filler" in token.parts}
        if self.terms and self.terms[0].start in fillers and self.terms[0].text in listed("asking"):
            del self.terms[0]  # "show" and "view" are nouns only later in a clause
        self.worth: Weights = {}
        """Of each word that could tell one skill from another, in the clause's order."""
        for term in self.terms:
            if term.text not in listed("plain") and not term.text.isdigit():
                slight = term.start in fillers and term.stem not in kinds
                self.worth[term.stem] = max(_FILLER if slight else 1, self.worth.get(term.stem, 0))
        meant = [word for word, worth in self.worth.items() if word in known and (worth == 1 or word == WHO)]
        backwards = bool(self.terms) and not self.terms[-1].text.isascii()
        self.head = meant[-1 if backwards else 0] if meant else ""
        """What is asked for: English says it first, and Chinese last."""

    def _meant(self, term: Term) -> str:
        if term.text in listed("who"):
            return WHO
        if term.stem in self._known or term.text in listed("plain") or not term.text.isascii() or len(term.text) < 5:
            return term.stem
        if term.text.endswith(tuple(listed("doer"))) and not term.text.endswith(tuple(listed("comparative"))):
            return PERSON
        return next(iter(get_close_matches(term.stem, self._known, 1, _MISSPELT)), term.stem)

    def heard(self, weights: Mapping[str, float]) -> Weights:
        return {word: weights[word] for word in self.worth if word in weights}

    def is_guessed(self, term: Term) -> bool:
        return term.stem not in (WHO, stem(term.text))

    def is_plural(self, word: str) -> bool:
        forms = [term.is_plural for term in self.terms if term.stem == word]
        return bool(forms) and all(forms)

    def marks(self, key: str, words: Weights) -> list[Term]:
        """The words of a list, such as "each", that stand shortly before one of these."""
        marks = []
        for index, term in enumerate(self.terms):
            if term.text in listed(key):
                after = (each.stem for each in self.terms[index + 1 : index + 6] if each.stem in self._known)
                marks += [term] if words.get(next(after, ""), 0) >= DESCRIBED else []
        return marks

    def value_for(self, name: str, field: Schema) -> Found | None:
        """A choice said in another form ("weekly"), or a place in a series ("the second season")."""
        choices = {stem(value.lower()): value for value in field.get("enum", ()) if isinstance(value, str)}
        chosen = (Found(choices[t.stem], t.start, t.end, "known value") for t in self.terms if t.stem in choices)
        return next(self._places(name, field) if "integer" in types_of(field) else chosen, None)

    def is_ordinal(self, term: Term) -> bool:
        return overlaps(term, self._ordinals)

    def _places(self, name: str, field: Schema) -> Iterator[Found]:
        for ordinal in self._ordinals:
            # A Chinese noun may be a single character, as in "第二季".
            first = self._request.folded[ordinal.end : ordinal.end + 1]
            noun = next((term.stem for term in self.terms if term.start >= ordinal.end), None)
            if noun in stems(name) or (has_han(first) and first in fold(f"{name} {field.get('description', '')}")):
                yield ordinal


def _ordinals(request: Request, span: Span) -> Iterator[Found]:
    places = table("chains", "ordinals")
    for term in terms(request.folded, *span):
        if term.text in places:
            yield Found(places[term.text], term.start, term.end, "number")
    for each in request.mentions:
        marked = request.folded.startswith(tuple(listed("ordinal")), each.start, span[1])
        if each.kind == "number" and each.start >= span[0] and marked and each.is_single:
            yield Found(each.value, each.start, each.end, "number")
