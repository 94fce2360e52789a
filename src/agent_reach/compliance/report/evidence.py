"""Cuts the evidence out of a record's pages."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from io import BytesIO

from PIL import Image, ImageDraw

from agent_reach.contracts.compliance import CheckResult
from agent_reach.contracts.page import Box

Picture = Callable[[int], Image.Image]

_OUTLINE = (0, 90, 220)
_CLEARANCE, _AROUND, _LEAST_WIDTH = 3, 24, 360
_ENLARGED, _TALLEST, _WHOLE_PAGE = 1.2, 500, 190
_CROP_PIXELS, _PAGE_PIXELS = 2000, 900


@dataclass(frozen=True)
class Crop:
    jpeg: bytes
    width: float
    height: float
    """In points of the report."""
    is_whole_page: bool


def crops(results: Iterable[CheckResult], picture: Picture, widest: float) -> dict[int, Crop]:
    """By the result's position. Each page is drawn once, and let go before the next."""
    wanted: dict[int, dict[int, Box | None]] = defaultdict(dict)
    for position, result in enumerate(results):
        if result.evidence_page:
            wanted[result.evidence_page][position] = result.region
    return {
        position: crop
        for number in sorted(wanted)
        for position, crop in _of_page(picture, number, wanted[number], widest).items()
    }


def _of_page(picture: Picture, number: int, regions: dict[int, Box | None], widest: float) -> dict[int, Crop]:
    try:
        page = picture(number)
    except ValueError:
        return {}
    dpi = page.info["dpi"]
    scale = float(dpi[0] if isinstance(dpi, tuple | list) else dpi) / 72
    cut = {box: (box and _region(page, scale, box, widest)) or _whole(page) for box in set(regions.values())}
    return {position: cut[box] for position, box in regions.items()}


def _region(page: Image.Image, scale: float, box: Box, widest: float) -> Crop | None:
    """None where the box is not on the page."""
    width, height = page.width / scale, page.height / scale
    left, top, right, bottom = max(box.left, 0), max(box.top, 0), min(box.right, width), min(box.bottom, height)
    if not (left < right and top < bottom):
        return None
    span = min(max(right - left + 2 * _AROUND, _LEAST_WIDTH), width)
    x, y = min(max((left + right - span) / 2, 0), width - span), max(top - _AROUND, 0)
    depth = min(bottom + _AROUND, height) - y
    image = page.crop((int(x * scale), int(y * scale), round((x + span) * scale), round((y + depth) * scale)))
    image = image.convert("RGB")
    outline = (
        max(left - x - _CLEARANCE, 0) * scale,
        max(top - y - _CLEARANCE, 0) * scale,
        min((right - x + _CLEARANCE) * scale, image.width - 1),
        min((bottom - y + _CLEARANCE) * scale, image.height - 1),
    )
    ImageDraw.Draw(image).rectangle(outline, outline=_OUTLINE, width=max(round(scale * 1.2), 1))
    shown = min(_ENLARGED, widest / span, _TALLEST / depth)
    return Crop(_jpeg(image, _CROP_PIXELS), span * shown, depth * shown, is_whole_page=False)


def _whole(page: Image.Image) -> Crop:
    shown = _WHOLE_PAGE / max(page.size)
    return Crop(_jpeg(page.convert("RGB"), _PAGE_PIXELS), page.width * shown, page.height * shown, is_whole_page=True)


def _jpeg(image: Image.Image, most_pixels: int) -> bytes:
    image.thumbnail((most_pixels, most_pixels))
    content = BytesIO()
    image.save(content, "JPEG", quality=88, subsampling=0)
    return content.getvalue()
