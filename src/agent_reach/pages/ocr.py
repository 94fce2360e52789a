"""RapidOCR's two networks: one finds runs of text, and one reads a run.

They are run directly, since RapidOCR's own pipeline may download, logs, and gives no confidence for a character.
"""

import os
import re
import threading
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from agent_reach import extras
from agent_reach.errors import ConfigError
from agent_reach.pages.pixels import Pixels

Quad = NDArray[np.float32]
"""Four corners, clockwise from the top left."""

_HEIGHT = 48
_MOST_WIDTH = 4000
_MOST_PIXELS = 3_200_000
_CELSIUS = re.compile("[°º˚]℃C?|℃C(?![A-Za-z])")
"""The reader often sees the sign and one of its halves."""
_running = threading.Lock()
"""A run takes every core, and finding takes hundreds of megabytes, so two at once would gain nothing."""


class Character(NamedTuple):
    text: str
    confidence: float
    at: float
    """As a share of the run's length."""


@cache
def _network(job: str) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    path = files("rapidocr") / "models" / f"PP-OCRv6_{job}_small.onnx"
    if not path.is_file():
        raise ConfigError(f"rapidocr lacks its model {path.name}; {extras.remedy('compliance')}.")
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.enable_mem_pattern = False
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


@cache
def _alphabet() -> list[str]:
    return ["", *_network("rec").get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


def _run(job: str, image: Pixels) -> Any:
    colour = np.dstack([image] * 3) if image.ndim == 2 else image[:, :, ::-1]
    given = np.ascontiguousarray(colour.transpose(2, 0, 1)[None], np.float32) / np.float32(127.5) - 1
    with _running:
        network = _network(job)
        return network.run(None, {network.get_inputs()[0].name: given})[0]


def find(image: Pixels, factor: float) -> list[Quad]:
    """Looks at the image scaled by `factor`."""
    from rapidocr.ch_ppocr_det.utils import DBPostProcess

    factor = min(factor, (_MOST_PIXELS / image.shape[0] / image.shape[1]) ** 0.5)
    size = [max(32, round(side * factor / 32) * 32) for side in image.shape[1::-1]]
    odds = _run("det", cv2.resize(image, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC))
    outline = DBPostProcess(thresh=0.3, box_thresh=0.5, max_candidates=3000, unclip_ratio=1.6, use_dilation=True)
    return [quad.astype(np.float32) for quad in outline(odds, image.shape[:2])[0]]


def sides(quad: Quad) -> tuple[float, float]:
    return float(np.linalg.norm(quad[1] - quad[0])), float(np.linalg.norm(quad[3] - quad[0]))


def cut(image: Pixels, quad: Quad) -> Pixels:
    wide, high = (max(2, round(side)) for side in sides(quad))
    matrix = cv2.getPerspectiveTransform(quad, np.array([[0, 0], [wide, 0], [wide, high], [0, high]], np.float32))
    return np.asarray(
        cv2.warpPerspective(image, matrix, (wide, high), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    )


def recognise(strip: Pixels, stretch: float = 1) -> list[Character]:
    """One strip at a time: a batch is padded to its longest, which costs more than it saves."""
    width = min(_MOST_WIDTH, max(8, round(_HEIGHT * stretch * strip.shape[1] / strip.shape[0])))
    how = cv2.INTER_AREA if strip.shape[0] > _HEIGHT else cv2.INTER_CUBIC
    strip = cv2.resize(strip, (width, _HEIGHT), interpolation=how)
    padded = cv2.copyMakeBorder(strip, 0, 0, 0, 16 + -width % 8, cv2.BORDER_CONSTANT, value=(127, 127, 127))
    odds = _run("rec", padded)[0]
    best, alphabet = odds.argmax(axis=1).tolist(), _alphabet()
    step = padded.shape[1] / len(best) / width
    found: list[Character] = []
    for index, code in enumerate(best):
        sure = float(odds[index, code])
        if code and index and code == best[index - 1]:
            found[-1] = found[-1]._replace(confidence=max(sure, found[-1].confidence))
        elif code:
            found.append(Character(alphabet[code], sure, min(1, (index + 0.5) * step)))
    return found


def spelled(characters: list[Character]) -> str:
    return _CELSIUS.sub("℃", "".join(one.text for one in characters).strip())


def confidence(characters: list[Character]) -> float:
    """The mean, except that a long line hides neither one doubtful digit or Han character, nor many letters."""
    if not (seen := [one for one in characters if one.text.strip()]):
        return 0
    weighty = (one.confidence + 0.2 for one in seen if one.text.isdigit() or "\u4e00" <= one.text <= "\u9fff")
    letters = np.percentile([one.confidence for one in seen if one.text.isalnum()] or [1], 15) + 0.12
    return min([sum(one.confidence for one in seen) / len(seen), float(letters), *weighty])
