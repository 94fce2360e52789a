"""Word's automatic numbers, which a DOCX file does not hold as text, typed into a copy of it."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import regex

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_HAN_DIGITS = "零一二三四五六七八九"
_ROMAN = (("c", 100), ("xc", 90), ("l", 50), ("xl", 40), ("x", 10), ("ix", 9), ("v", 5), ("iv", 4), ("i", 1))
_LEVELS = 9


def type_numbers(path: Path, copy: Path) -> bool:
    """Whether it has any. Raises `ValueError`."""
    import docx

    try:
        document = docx.Document(str(path))
        parts = [one.target_part for one in document.part.rels.values() if one.reltype.endswith("/numbering")]
        if not parts:
            return False
        lists, typed = _Lists(parts[0].element, document.styles.element), False
        for paragraph in list(document.element.body.iter(f"{_W}p")):
            if number := lists.next_number(paragraph):
                run = paragraph.add_r()
                run.text, typed = f"{number} ", True
                paragraph.insert(int(paragraph.pPr is not None), run)
        if typed:
            document.save(str(copy))
    except (KeyError, AttributeError, TypeError, ValueError):
        raise ValueError("its automatic numbering is damaged; save it again, or as PDF") from None
    return typed


def _value(element: Any, path: str) -> str | None:
    found = None if element is None else element.find("/".join(_W + tag for tag in path.split("/")))
    return None if found is None else str(found.get(f"{_W}val"))


class _Lists:
    def __init__(self, numbering: Any, styles: Any) -> None:
        self._abstract = {one.get(f"{_W}abstractNumId"): one for one in numbering.findall(f"{_W}abstractNum")}
        self._lists = {one.get(f"{_W}numId"): one for one in numbering.findall(f"{_W}num")}
        self._styles = {one.get(f"{_W}styleId"): one for one in styles.findall(f"{_W}style")}
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str | None, int]] = set()

    def next_number(self, paragraph: Any) -> str:
        list_id, depth = self._inherited(paragraph, "numId"), self._inherited(paragraph, "ilvl")
        if (own := self._lists.get(list_id)) is None or paragraph.find(f"{_W}pPr/{_W}rPr/{_W}del") is not None:
            return ""
        abstract = _value(own, "abstractNumId")
        levels = [*self._abstract[abstract].iter(f"{_W}lvl"), *own.iter(f"{_W}lvl")]
        by_depth = {int(level.get(f"{_W}ilvl")): level for level in levels}
        linked = (
            at for at, level in by_depth.items() if paragraph.style and _value(level, "pStyle") == paragraph.style
        )
        at = int(depth) if depth else next(linked, 0)
        if at not in by_depth:
            return ""
        counts = self._counts[abstract]
        counts[at] = counts[at] + 1 if at in counts else int(_value(by_depth[at], "start") or 1)
        restart = _value(own.find(f"{_W}lvlOverride[@{_W}ilvl='{at}']"), "startOverride")
        if restart and (list_id, at) not in self._begun:
            counts[at] = int(restart)
        self._begun.add((list_id, at))
        for deeper in range(at + 1, _LEVELS):
            if at < int(_value(by_depth.get(deeper), "lvlRestart") or _LEVELS):
                counts.pop(deeper, None)
        if _value(by_depth[at], "numFmt") == "bullet":
            return "•"
        is_legal = by_depth[at].find(f"{_W}isLgl") is not None

        def shown(found: "regex.Match[str]") -> str:
            level = by_depth.get(int(found[1]) - 1)
            count = counts.setdefault(int(found[1]) - 1, int(_value(level, "start") or 1))
            return _formatted(count, "" if is_legal else _value(level, "numFmt") or "")

        return str(regex.sub("%([1-9])", shown, (_value(by_depth[at], "lvlText") or "")[:100]))

    def _inherited(self, paragraph: Any, tag: str) -> str | None:
        element, style = paragraph, paragraph.style
        for _ in range(20):
            if (value := _value(element, f"pPr/numPr/{tag}")) is not None or style not in self._styles:
                return value
            element, style = self._styles[style], _value(self._styles[style], "basedOn")
        return None


def _formatted(count: int, style: str) -> str:
    if not 0 < count < 1000:
        return str(count)
    if style.startswith(("chinese", "japanese", "taiwanese", "ideographDigital")):
        places = zip(f"{count:03}", ("百", "十", ""), strict=True)
        text = "".join(_HAN_DIGITS[int(digit)] + (scale if int(digit) else "") for digit, scale in places).strip("零")
        return text.removeprefix("一") if 10 <= count < 20 else text
    if style.endswith("Letter"):
        text = chr(ord("a") + (count - 1) % 26) * ((count - 1) // 26 + 1)
    elif style.endswith("Roman"):
        text = ""
        for letters, worth in _ROMAN:
            times, count = divmod(count, worth)
            text += letters * times
    else:
        return chr(ord("①") + count - 1) if style.startswith("decimalEnclosedCircle") and count <= 20 else str(count)
    return text.upper() if style.startswith("upper") else text
