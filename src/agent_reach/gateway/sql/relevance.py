"""Which tables of a large schema a question needs, found with no call to a model."""

import re
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import pairwise

from agent_reach.gateway.sql.catalog import Relation
from agent_reach.language.text import fold, has_han, split_name
from agent_reach.language.words import LANGUAGES, words

Likeness = Callable[[str, Sequence[str]], list[float]]
"""How near in meaning each text is to a question, up to 1."""

_MOST_MATCHES, _MOST_BETWEEN = 8, 3
_NAME_WEIGHT, _COLUMN_WEIGHT = 0.4, 0.05
_DESCRIBED_COLUMNS = 20


def likeness(router_model: str | None, question: str, texts: Sequence[str]) -> list[float]:
    from agent_reach.embedding.encoders import Encoders, load_encoders

    encoders = Encoders(load_encoders(router_model).multilingual)
    vectors = encoders.encode_cached(texts)[:, encoders.views.meaning]
    return [float(score) for score in vectors @ encoders.encode_multilingual(question)]


def terms(text: str) -> set[str]:
    """Its words in the singular, its pairs of Chinese characters, and the glossary's English for what it names."""
    folded = fold(text)
    found = {_singular(word) for word in split_name(text) if not has_han(word)}
    found |= {a + b for run in re.findall(r"[一-鿿]+", folded) for a, b in pairwise(run)}
    glossary = _glossary()
    found.update(name for name in (glossary if has_han(folded) else ()) if not name.isascii() and name in folded)
    return found.union(*(glossary.get(word, ()) for word in found))


@cache
def _glossary() -> dict[str, set[str]]:
    keys: dict[str, set[str]] = {}
    for language in LANGUAGES:
        for key, names in words(language, "glossary").items():
            for name in (name for name in names if len(name) > 1):
                keys.setdefault(name, set()).add(key)
    return keys


def ranked(question: str, relations: Mapping[str, Relation], alike: Likeness) -> list[str]:
    """The best matches, each followed by the tables that join it to a better one; then those they refer to."""
    asked, tables = terms(question), list(relations.values())
    titles = [f"{_spaced(table.name)} {table.comment}".strip() for table in tables]
    contents = [", ".join(_spaced(name) for name in table.column_names[:_DESCRIBED_COLUMNS]) for table in tables]
    near = alike(question, [*titles, *(f"{title}: {more}" for title, more in zip(titles, contents, strict=True))])
    scores = {}
    for index, table in enumerate(tables):
        named = max(_share(terms(text), asked) for text in (table.name, table.comment))
        columns = sum(terms(one.name) <= asked or _share(terms(one.comment), asked) > 0.5 for one in table.columns)
        meaning = (near[index] + near[index + len(tables)]) / 2
        scores[table.name] = meaning + _NAME_WEIGHT * named + _COLUMN_WEIGHT * min(columns, 3)
    refers = _references(relations)
    links = {name: list(targets) for name, targets in refers.items()}
    for name, targets in refers.items():
        for target in targets:
            links[target].append(name)
    order = sorted(scores, key=scores.__getitem__, reverse=True)
    links = {name: sorted(others, key=scores.__getitem__, reverse=True) for name, others in links.items()}
    chosen: list[str] = []
    for name in order[:_MOST_MATCHES]:
        chosen += [] if name in chosen else [name, *_between(name, set(chosen), links)]
    return list(dict.fromkeys([*chosen, *(target for name in chosen for target in refers[name])]))


def _references(relations: Mapping[str, Relation]) -> dict[str, list[str]]:
    """Where no foreign key is declared, `customer_id` is taken to refer to `customers`."""
    by_stem = {_singular("".join(split_name(name))): name for name in relations}
    found: dict[str, list[str]] = {name: [] for name in relations}
    for name, relation in relations.items():
        for column in relation.columns:
            *stem, last = split_name(column.name) or [""]
            implied = by_stem.get(_singular("".join(stem))) if last == "id" else None
            if (target := column.refers_to[0] if column.refers_to else implied) and target != name:
                found[name].append(target)
    return found


def _between(start: str, ends: set[str], links: Mapping[str, list[str]]) -> list[str]:
    queue, seen = deque([(start, list[str]())]), {start}
    while queue:
        name, path = queue.popleft()
        for other in links[name]:
            if other in ends:
                return path
            if other not in seen and len(path) < _MOST_BETWEEN:
                seen.add(other)
                queue.append((other, [*path, other]))
    return []


def _share(own: set[str], asked: set[str]) -> float:
    return len(own & asked) / len(own) if own else 0


def _spaced(name: str) -> str:
    return " ".join(split_name(name))


def _singular(word: str) -> str:
    return word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s")
