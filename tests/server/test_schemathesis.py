import asyncio
import os
from pathlib import Path

import pytest
from reportlab.pdfgen.canvas import Canvas

SCHEMATHESIS = Path(__file__).parents[2] / ".tools/bin/schemathesis"
OPTIONS = os.environ.get("REACH_FUZZ", "--phases fuzzing --max-examples 12").split()
CONFIG = """
[parameters]
"path.run_id" = "{run_id}"
"path.check_id" = "{check_id}"
"""


@pytest.mark.skipif(not SCHEMATHESIS.exists(), reason="`make test` installs Schemathesis")
async def test_schemathesis_finds_no_server_error(serve_orders, tmp_path):
    running = await serve_orders({"limits": {"requests_per_minute": 1_000_000}}, compliance={})
    token, ann = await running.token("root", "admin"), await running.client()
    # A run and a check that exist, so that the generated bodies get past the look-up.
    run_id = (await ann.post("/v1/runs", json={"input": "Refund order T10086"})).json()["run_id"]
    root, canvas = await running.client("root", "admin"), Canvas(None)
    canvas.drawString(72, 720, "Sterilization record of disposable syringes")
    kept = await root.put("/v1/regulations/gmp.txt", content=b"7.3 Staff shall behave sensibly.")
    check = await ann.post("/v1/checks", params={"regulation": kept.json()["name"]}, content=canvas.getpdfdata())
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(run_id=run_id, check_id=check.json()["check_id"]))
    process = await asyncio.create_subprocess_exec(
        SCHEMATHESIS,
        *("run", f"{running.url}/openapi.json", "--header", f"Authorization: Bearer {token}"),
        *("--checks", "not_a_server_error", "--seed", "7", *OPTIONS),
        *("--request-timeout", "120", "--suppress-health-check", "all", "--no-color"),
        cwd=tmp_path,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    report = (await process.communicate())[0].decode()
    assert process.returncode == 0, report[-6000:]
    assert " passed" in report, report
