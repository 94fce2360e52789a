"""Row 9: what works once the model has gone."""

import signal
from io import BytesIO

from drills.checklist.model import ADVICE
from drills.checklist.row import Guarded, Promise, Proof, exactly
from drills.checklist.target import BALANCE, PLACE

_ROUTED = {
    "Where is parcel P10011?": (["parcel_status"], PLACE),
    "Who is the recipient of parcel P10012?": (["parcel_recipient"], "A70001"),
    "What is the balance of account A10013?": (["account_balance"], str(BALANCE)),
}
_CHAINED = {"What is the balance for parcel P10014?": (["parcel_recipient", "account_balance"], str(BALANCE))}
_CLAUSES = {
    "The record shall state the batch number.": "pass",
    "The sterilization temperature shall be at least 121 °C.": "pass",
    "The exposure time shall be at least 30 min.": "fail",
    "Staff shall embrace a culture of quality.": "review",  # no preset reads it, so it is put to the model
}
_RECORD = ("Batch number: B20260412", "Sterilization temperature: 122 °C", "Exposure time: 20 min")
_NEEDS_MODEL = "Why is parcel P{} late, and what would you advise?"


def without_model(stage):
    model = stage.model()
    server = stage.serve(model=model)
    before = server.ask(_NEEDS_MODEL.format(10001))
    yield exactly(Proof, "the model answered before", ADVICE in before["final_answer"], 1)
    model.stop(signal.SIGKILL)
    yield exactly(Proof, "it answers, once killed", model.answers(), 0)
    after = server.ask(_NEEDS_MODEL.format(10002))
    says_why = after["status"] != "done" and "cannot connect" in after["final_answer"]
    yield exactly(Promise, "a request that needs it is told why", says_why, 1, after["final_answer"])

    for name, cases in {"requests routed and answered": _ROUTED, "chains run": _CHAINED}.items():
        faults = [fault for text, wanted in cases.items() if (fault := _fault(server, text, *wanted))]
        yield exactly(Guarded, name, len(cases) - len(faults), len(cases), "; ".join(faults))
    try:
        regulation = "".join(f"7.{number} {clause}\n" for number, clause in enumerate(_CLAUSES, 1))
        found = [one["status"] for one in server.check("rules", _record(), regulation)["results"]]
    except RuntimeError as error:
        found = [str(error)]
    right = sum(one == wanted for one, wanted in zip(found, _CLAUSES.values(), strict=False))
    yield exactly(Guarded, "clauses rightly judged by the presets", right, len(_CLAUSES), " ".join(found))


def _fault(server, text, skills, fact):
    try:
        result = server.ask(text)
    except RuntimeError as error:
        return str(error)
    ran = [outcome["skill"] for outcome in result["outcomes"]]
    is_right = (result["status"], ran, result["model_calls"]) == ("done", skills, 0) and fact in result["final_answer"]
    return None if is_right else f"{result['status']}: {result['final_answer']}"


def _record():
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(content := BytesIO(), invariant=True)
    for number, line in enumerate(_RECORD):
        canvas.drawString(72, 760 - 40 * number, line)
    canvas.save()
    return content.getvalue()
