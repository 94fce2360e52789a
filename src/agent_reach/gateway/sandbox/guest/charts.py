"""Matplotlib, changed so that every chart ends as a PNG in the job's folder, in fonts that have its glyphs."""

import os
import re
import secrets
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

_CHINESE = "销售趋势图"
_WIDE = re.compile(r"[\u2e80-\U0003ffff]")
_MAINLAND = re.compile(r"\b(SC|CN|GB)\b|Hei")
_DPI = 120


def keep_font_list(kept: Path) -> None:
    (made,) = Path(os.environ["MPLCONFIGDIR"]).glob("fontlist-*.json")
    partial = kept.with_name(f"{secrets.token_hex(8)}.part")
    partial.write_text(f"{made.name}\n{made.read_text()}")
    partial.replace(kept)


class Charts:
    def __init__(self, font_list: Path | None) -> None:
        if font_list:
            _restore(font_list)
        from matplotlib import font_manager, pyplot
        from matplotlib.figure import Figure

        self.pyplot: Any = pyplot
        self.missing: dict[str, None] = {}
        self._fonts: Any = font_manager
        self._folder = Path.cwd()
        self._write: Any = Figure.savefig
        self._saved: set[Any] = set()
        self._fall_back_to(self._chinese_font())
        Figure.savefig = lambda figure, fname, **options: self._save(figure, fname, options)  # type: ignore[method-assign]
        vars(pyplot)["show"] = lambda *_, **__: self.keep_open_figures()

    def keep_open_figures(self) -> None:
        for number in self.pyplot.get_fignums():
            if _parts(figure := self.pyplot.figure(number)) - self._saved:
                self._save(figure, self._unused_name(), {})
        self.pyplot.close("all")

    def _unused_name(self) -> str:
        number = 1
        while os.path.lexists(self._folder / f"chart{number}.png"):
            number += 1
        return f"chart{number}.png"

    def _save(self, figure: Any, target: Any, options: dict[str, Any]) -> None:
        """Whatever folder and format the code has made up."""
        from matplotlib.text import Text

        for text in figure.findobj(Text):
            if _WIDE.search(text.get_text()):
                text.set_parse_math(False)  # between two dollar signs, no font falls back to another
        if not isinstance(target, str | os.PathLike):
            self._write(figure, target, **options)
            target = self._unused_name()
        options = {"dpi": _DPI, "bbox_inches": "tight"} | options | {"format": "png"}
        self._write(figure, self._folder / f"{Path(target).stem}.png", **options)
        self._saved |= _parts(figure)
        # Matplotlib's own warning would do, but models like to turn warnings off.
        for text in figure.findobj(Text):
            if text.get_visible() and not text.get_text().isascii():
                fonts = self._fonts.fontManager._find_fonts_by_props(text.get_fontproperties())
                self.missing |= {c: None for c in text.get_text() if c.isprintable() and not self._has(fonts, c)}

    def _has(self, fonts: list[Any], character: str) -> bool:
        return any(self._fonts.get_font(font).get_char_index(ord(character)) for font in fonts)

    def _chinese_font(self) -> Any:
        manager = self._fonts.fontManager
        families = {entry.name for entry in manager.ttflist if not entry.name.startswith("Last Resort")}
        for name in sorted(families, key=lambda one: (not _MAINLAND.search(one), "Serif" in one, len(one), one)):
            with suppress(OSError, RuntimeError, ValueError):
                font = manager.findfont(self._fonts.FontProperties(family=[name]), fallback_to_default=False)
                if all(self._has([font], character) for character in _CHINESE):
                    return font
        return None

    def _fall_back_to(self, font: Any) -> None:
        """Below rcParams, styles and each text's own font, any of which the code may set to a font that is not here."""
        manager = self._fonts.fontManager
        find = manager._find_fonts_by_props
        if font:
            manager._find_fonts_by_props = lambda *given, **named: list(dict.fromkeys([*find(*given, **named), font]))


def _restore(font_list: Path) -> None:
    """A copy, because matplotlib ignores a cache in a folder that it cannot write to."""
    folder = Path(os.environ["MPLCONFIGDIR"])
    folder.mkdir()
    with font_list.open() as kept, (folder / kept.readline().strip()).open("w") as copy:
        shutil.copyfileobj(kept, copy)


def _parts(figure: Any) -> set[Any]:
    return {part for axes in figure.axes for part in axes.get_children()} | set(figure.texts)
