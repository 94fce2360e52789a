import json
from io import BytesIO

import pytest
from reportlab.pdfgen.canvas import Canvas

from agent_reach import ReachCenter

REQUIREMENTS = [
    ("7.1", "batch number", "must_exist", "field", "The record shall state the batch number."),
    ("7.2", "sterilization temperature", "must_be >= 121 ℃", "value", "Sterilization shall be at 121 ℃ or more."),
    ("7.3", "hygiene", "needs_review", "manual", "Staff shall keep <b>good</b> hygiene."),
    ("7.4", "training", "needs_review", "manual", "Staff shall be suitably trained."),
]


@pytest.fixture
def rules():
    """Exported requirements, of which the last two are for a person."""
    names = ("clause_id", "required_element", "validation_rule", "kind", "clause_text")
    requirements = [dict(zip(names, one, strict=True)) | {"labels": [one[1]]} for one in REQUIREMENTS]
    return json.dumps({"language": "en", "requirements": requirements}).encode()


@pytest.fixture
def record():
    """Two A4 pages. The batch number's baseline is 200 points from the top of the second, and 72 from its left."""
    canvas = Canvas(content := BytesIO(), invariant=True)
    canvas.drawString(72, 760, "Sterilization record of disposable syringes, workshop two")
    canvas.drawString(72, 720, "Sterilization temperature: 122 °C")
    canvas.showPage()
    canvas.drawString(72, 760, "Release of the finished goods to the warehouse")
    canvas.drawString(72, 642, "Batch number: B20260412")
    canvas.save()
    return content.getvalue()


@pytest.fixture
def serve_checks(start_server):
    def start(settings=None, **options):
        return start_server(ReachCenter(compliance={}, **options), {"drain_s": 1} | (settings or {}))

    return start
