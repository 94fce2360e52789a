"""Small digital records, which need no OCR."""

import json

from reportlab.pdfgen.canvas import Canvas

GOOD = ["Batch number: LOT-20417", "Sterilization temperature: 122.0 °C"]
REQUIREMENTS = [
    {"clause_id": "1.1", "required_element": "batch number", "kind": "field", "labels": ["batch number"]},
    {
        "clause_id": "1.2",
        "required_element": "sterilization temperature",
        "validation_rule": "must_be >= 121 ℃ and <= 124 ℃",
        "kind": "value",
        "labels": ["sterilization temperature"],
    },
]
MANUAL = {
    "clause_id": "9",
    "required_element": "Staff are trained",
    "validation_rule": "needs_review",
    "kind": "manual",
}


def record(path, *pages):
    canvas = Canvas(str(path), invariant=True)
    for number, lines in enumerate(pages, 1):
        for row, line in enumerate([f"Production record of line four, sheet {number}", *lines]):
            canvas.drawString(72, 760 - 30 * row, line)
        canvas.showPage()
    canvas.save()
    return path


def rules(path, *extra, base=REQUIREMENTS):
    path.write_text(json.dumps({"requirements": [*base, *extra]}), encoding="utf-8")
    return path
