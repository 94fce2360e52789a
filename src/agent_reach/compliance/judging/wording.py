"""How a record's words are compared with a requirement's labels, and with the lists of each language."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from agent_reach.language.text import HAN, Respelling, fold, has_han
from agent_reach.language.words import any_of, in_every_language

_TOKEN = re.compile(r"[a-z]+|\d+|[^\W_]|[#%℃]")
_BETWEEN = r"[\s.\-_/'’,:、()]{0,3}"


_FOLDS = Respelling(fold, "−–—﹣〜º˚⁰¹²³⁴⁵⁶⁷⁸⁹⁻…", "----~°°⁰¹²³⁴⁵⁶⁷⁸⁹⁻…")


def folded(text: str) -> str:
    """In one case, width and script. Each character keeps its place."""
    return text.translate(_FOLDS)


@cache
def listed(key: str, shape: str = "{}") -> re.Pattern[str]:
    """A list of judging.toml as one pattern, in the place of `{}`."""
    pattern = shape.replace("{}", f"(?:{any_of('judging', key).pattern})")
    # A Chinese character ends an English word, but is no punctuation.
    return re.compile(pattern.replace(r"\W", rf"[^\w{HAN}]"), re.ASCII)


def says(key: str, text: str) -> bool:
    return listed(key).search(text) is not None


def without(text: str, *keys: str) -> str:
    for key in keys:
        text = listed(key).sub(" ", text)
    return text.strip()


def has_content(text: str) -> bool:
    return any(map(str.isalnum, text))


def is_blank(text: str) -> bool:
    """Whether folded text only holds a value's place."""
    core = text.strip(" _-/\\.,;:…()[]<>【】*。")
    return not has_content(core) or bool(listed("blank").fullmatch(core)) or says("elsewhere", core)


@lru_cache(maxsize=20_000)
def is_label(text: str) -> bool:
    """Whether a cell's folded text names a field, and so is no value."""
    if re.match(r"[^:]*[^\d\s:]\s*:", text):
        return True
    core = re.sub(r"\([^)]*\)|\[[^]]*]|/\s*[a-z°℃%]{1,3}$", "", text).strip(" _.#*")
    if len(core) > 40 or re.search(r"\d\d", core):
        return False
    return any(listed(key, "{}$").search(core) for key in ("label_end", "signer", "signature", "stamp", "measured"))


def respellings(label: str) -> set[str]:
    """With its words cut short or turned about: "batch no", "date of sterilization"."""
    spellings = {label}
    for group in in_every_language("judging", "abbreviations"):
        alike = group.split(",")
        if " " in label or has_han(label):
            pattern = re.compile(rf"(?<![a-z])(?:{'|'.join(alike)})$")
            spellings |= {pattern.sub(word, label) for word in alike}
    if parts := listed("noun", "([a-z]+) ({})").fullmatch(label):
        spellings |= {
            f"{parts[2]} of {parts[1]}",
            f"{parts[2]}, {parts[1]}",
            f"{parts[2]} {re.sub('ation$', 'ed', parts[1])}",
        }
    return spellings


class Labels:
    """The words by which a record may name an element."""

    def __init__(self, labels: Iterable[str]) -> None:
        self.words = sorted({folded(one).strip() for one in labels if has_content(one)}, key=lambda w: (-len(w), w))
        self._pattern = re.compile("|".join(map(_spelled, self.words)) or "(?!)")
        self._pieces = [_pairs(word) for word in self.words]

    def search(self, text: str) -> re.Match[str] | None:
        return self._pattern.search(text)

    def all_in(self, text: str) -> list[re.Match[str]]:
        return list(self._pattern.finditer(text))

    def without(self, text: str) -> str:
        return self._pattern.sub(" ", text)

    def parted(self) -> list[tuple[str, str]]:
        """The subject and the noun of each that has both, as "sterilization temperature" does."""
        found = map(listed("noun", "(.+?)[ -]?({})").fullmatch, self.words)
        return [(one[1], one[2]) for one in found if one]

    def likeness(self, text: str, shortest: int = 1) -> float:
        """The greatest share of one label that is found, in order and in one place, in the text.

        Labels of fewer letters than `shortest` are left out. A Chinese character counts as two.
        """
        best = 0.0
        packed = _packed(text)
        for word, pieces in zip(map(_packed, self.words), self._pieces, strict=True):
            if len(word) * (2 if has_han(word) else 1) < shortest:
                continue
            for start in {packed.find(piece) - offset for offset, piece in pieces if piece in packed}:
                there = packed[max(start, 0) : start + len(word)].rjust(len(word) if start < 0 else 0)
                best = max(best, sum(a == b for a, b in zip(word, there, strict=False)) / len(word))
        return best


def _packed(text: str) -> str:
    return re.sub(r"[\W_]", "", text)


def _pairs(word: str) -> list[tuple[int, str]]:
    packed, size = _packed(word), 1 if has_han(word) else 3
    return [(start, packed[start : start + size]) for start in range(len(packed) - size + 1)]


def _spelled(word: str) -> str:
    tokens = _TOKEN.findall(word)
    body = _BETWEEN.join(re.sub(r"(?<=..)i[sz](?=[aei])", "i[sz]", token) for token in tokens)
    first, last = tokens[0], tokens[-1]
    before = r"(?<!\d)" if first.isdigit() else "(?<![a-z])" if first.isascii() else ""
    after = r"(?!\d)" if last.isdigit() else "(?:['’]?s)?(?![a-z])" if last.isascii() and last.isalpha() else ""
    return before + body + after
