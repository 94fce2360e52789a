"""Finds a font that has Chinese glyphs and that reportlab can embed: no PDF writer ships one."""

import os
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path

from agent_reach.errors import ComplianceError

_FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts"),
    *("${WINDIR}/Fonts", "${LOCALAPPDATA}/Microsoft/Windows/Fonts"),
)
_LIKELY = ("wqy-microhei", "wqy-zenhei", "msyh", "deng", "simhei", "simsun", "arial unicode", "stheiti light")
_NEEDED = "灭菌记录核查报告签审复Az09"
_ADVICE = (
    "run `apt install fonts-wqy-microhei`, or set `compliance.font` to a TrueType file (.ttf or .ttc) with Chinese"
)


def chinese_font(given: str | os.PathLike[str] | None = None) -> Path:
    if given is not None:
        path = Path(given).expanduser()
        register(path)
        if not _has_chinese(path):
            raise ComplianceError(f"{path}: the font has no Chinese glyphs; {_ADVICE}")
        return path
    for path in sorted(installed(), key=_likeliest_first):
        if _has_chinese(path):
            return path
    raise ComplianceError(f"no font here has Chinese glyphs that a PDF can embed; {_ADVICE}")


def installed() -> Iterator[Path]:
    for folder in _FOLDERS:
        files = Path(os.path.expanduser(os.path.expandvars(folder))).rglob("*")  # noqa: PTH111
        yield from (path for path in files if path.suffix.lower() in (".ttf", ".ttc"))


@cache
def register(path: Path) -> str:
    """The name by which reportlab then knows the font."""
    from reportlab.pdfbase import pdfmetrics, ttfonts

    name = f"reach-{sha256(os.fsencode(path)).hexdigest()[:12]}"
    try:
        with path.open("rb") as file:
            pdfmetrics.registerFont(ttfonts.TTFont(name, file))
    except OSError as error:
        raise ComplianceError(f"{path}: the font cannot be read ({error.strerror}); {_ADVICE}") from None
    except Exception as error:  # its parser raises whatever a damaged table leads to
        raise ComplianceError(f"{path}: a PDF cannot embed this font ({error}); {_ADVICE}") from None
    return name


def has_glyph(name: str, character: str) -> bool:
    """In a registered font. An empty glyph is none: WenQuanYi Micro Hei has such for ℃ and Ⅴ."""
    from reportlab.pdfbase.pdfmetrics import getFont

    face = getFont(name).face
    glyph = face.charToGlyph.get(ord(character))
    return bool(glyph) and (character == " " or face.glyphPos[glyph] < face.glyphPos[glyph + 1])


@cache
def _has_chinese(path: Path) -> bool:
    from reportlab.pdfbase.ttfonts import TTFontFile

    try:
        with path.open("rb") as file:
            glyphs = TTFontFile(file).charToGlyph
    except Exception:
        return False
    # A last-resort font draws one box for them all.
    return len({glyphs.get(ord(character), 0) for character in _NEEDED} - {0}) == len(_NEEDED)


def _likeliest_first(path: Path) -> tuple[int, Path]:
    stem = path.stem.lower()
    return _LIKELY.index(stem) if stem in _LIKELY else len(_LIKELY), path
