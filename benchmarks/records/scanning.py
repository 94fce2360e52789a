"""What scanners do to a page."""

from io import BytesIO

import numpy as np
import pypdfium2
from PIL import Image, ImageFilter
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

RUINS = ("heavy_blur", "low_resolution", "noise", "faint")


def pictures(pdf, dpi):
    with pypdfium2.PdfDocument(pdf) as document:
        for page in document:
            image = page.render(dpi / 72).to_pil().convert("RGB")
            image.info["dpi"] = dpi
            yield image


def bound(scans):
    """A PDF of nothing but these pictures, each a JPEG with its size in points."""
    canvas = Canvas(content := BytesIO(), invariant=True)
    for jpeg, size in scans:
        canvas.setPageSize(size)
        canvas.drawImage(ImageReader(BytesIO(jpeg)), 0, 0, *size)
        canvas.showPage()
    canvas.save()
    return content.getvalue()


def scan(image, rng, *, skew=0.0, turn=0, blur=0.15, noise=4, contrast=0.88, grey=False):
    """`blur` is in points, so that it does the same harm at any resolution."""
    scale = image.info["dpi"] / 72
    image = image.convert("L") if grey else image
    image = image.rotate(skew, Image.Resampling.BILINEAR, fillcolor="white").rotate(turn, expand=True)
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(blur * scale)), np.float32)
    grain = noise * np.random.default_rng(rng.getrandbits(32)).standard_normal(pixels.shape[:2], np.float32)
    pixels = rng.uniform(238, 250) - contrast * (255 - pixels) + (grain if grey else grain[..., None])
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(jpeg := BytesIO(), "JPEG", quality=rng.randint(55, 80))
    return jpeg.getvalue(), (image.width / scale, image.height / scale)


def scanned(pdf, condition, rng, *, turn=0, grey=False):
    def harm():
        if condition == "skewed":
            return {"skew": rng.choice((-1, 1)) * rng.uniform(1.5, 5), "turn": turn}
        return {"skew": rng.uniform(-0.4, 0.4), "blur": rng.uniform(0.42, 0.55) if condition == "blurred" else 0.15}

    return bound(scan(image, rng, grey=grey, **harm()) for image in pictures(pdf, rng.choice((150, 200, 200, 300))))


def ruined(pdf, ruin, rng):
    """Its first page, on which a person would see that there is writing and could not read it."""
    harm = {
        "heavy_blur": {"blur": rng.uniform(2.8, 4)},
        "low_resolution": {"blur": 0.8},
        "noise": {"blur": 1.6, "noise": 95, "contrast": 0.55},
        "faint": {"blur": 1.9, "noise": 5, "contrast": 0.17},
    }[ruin]
    image = next(pictures(pdf, rng.randint(18, 22) if ruin == "low_resolution" else 150))
    return bound([scan(image, rng, grey=True, **harm)])
