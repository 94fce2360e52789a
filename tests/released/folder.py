"""`python -m tests.released.folder` keeps a project, and all that this version stores in it, in `folders/`.

Make one whenever a stored format changes. Never make one anew: it stands for what users have on their disks.
"""

import asyncio
import json
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from agent_reach import ReachCenter
from agent_reach.checks import Checks

FOLDERS = Path(__file__).with_name("folders")
CENTURY_S = 100 * 365 * 86400
FILES = {
    "config/settings.yaml": f"""
databases:
  depot: {{url: "sqlite:///depot.db", seed: depot.sql}}
limits: {{approval_ttl_s: {CENTURY_S}, context_ttl_s: {CENTURY_S}}}
""",
    "depot.sql": """
CREATE TABLE vans (van_id TEXT, driver TEXT, phone TEXT);
CREATE TABLE repairs (van_id TEXT, driver TEXT);
INSERT INTO vans VALUES ('V101', '王芳', '13800138000'), ('V102', 'Tom Reed', NULL), ('V103', 'Ada Byron', NULL);
""",
    "agents/depot.yaml": "{agent_id: depot, tools: [find_van, book_repair]}",
    "config/tools/find_van.yaml": r"""
tool_id: find_van
tool_type: sql
description: Find who drives a van
examples: [Who drives van V100?, Which driver has V200?]
database: depot
sql: SELECT van_id, driver, phone FROM vans WHERE van_id = :van_id
returns: one
input_schema: {van_id: {type: string, pattern: 'V\d{3}'}}
""",
    "config/tools/book_repair.yaml": r"""
tool_id: book_repair
tool_type: sql
description: Book a repair for a van
examples: [Book a repair for V100, Send van V200 to the workshop]
database: depot
sql: INSERT INTO repairs VALUES (:van_id, :driver)
unique_by: [van_id]
input_schema: {van_id: {type: string, pattern: 'V\d{3}'}, driver: string}
""",
    "agents/garage.yaml": """
agent_id: garage
handler: garage:order_tyres
skills: [{name: order_tyres, description: Order new tyres, effect: write}]
""",
    "garage.py": """
from agent_reach import Reply


def order_tyres(context, payload):
    return Reply.unknown("the supplier did not answer")
""",
    "agents/graph.yaml": "{agent_id: graph, builtin: graph_kg}",
    "routes.csv": "source,relation,target\nV101,SERVES,North Yard\n",
    "rules.txt": "1. The record shall state the batch number.\n2. Staff shall act with due care.\n",
}


def repair(van_id):
    steps = [{"step_id": 1, "skill": "find_van", "params": {"van_id": van_id}}]
    steps += [{"step_id": 2, "skill": "book_repair", "params": {"van_id": van_id, "driver": "{{step_1.driver}}"}}]
    return {"goal": f"Book a repair for {van_id}", "steps": steps}


def reach(project, *words):
    command = [sys.executable, "-m", "agent_reach", *words, "--json"]
    return json.loads(subprocess.check_output(command, cwd=project))


async def _use(project):
    from reportlab.pdfgen.canvas import Canvas

    record = Canvas(str(project / "record.pdf"), invariant=True)
    record.drawString(72, 720, "Batch number: B2403")
    record.save()
    async with ReachCenter.from_project(project) as center, Checks.on(center) as checks:
        await center.teach([{"text": "Whose wheels are V103?", "skill": "find_van"}])
        await center.knowledge.add_texts([{"id": "tyres", "text": "Winter tyres are fitted in November."}])
        read = await center.route("Who drives van V101?", "yard", "ann")
        written = await center.run(repair("V101"), user="ann", idempotency_key="first repair")
        unknown = await center.run({"steps": [{"step_id": 1, "skill": "order_tyres", "params": {}}]})
        results = {
            "read": read,
            "written": await center.approve(written.run_id, by="bob"),
            "unknown": await center.approve(unknown.run_id, by="bob"),
            "waiting": await center.run(repair("V102"), user="ann"),
        }
        regulation = await checks.regulation(project / "rules.txt")
        check = await checks.finished(await checks.submit(project / "record.pdf", regulation))
        return {
            "results": {name: result.model_dump(mode="json") for name, result in results.items()},
            "events": [event.model_dump(mode="json") for event in await center.events(read.run_id)],
            "check": check.model_dump(mode="json"),
        }


def make(archive):
    with TemporaryDirectory() as scratch:
        project = Path(scratch)
        for name, text in FILES.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text.lstrip(), encoding="utf-8")
        reach(project, "graph", "load", "routes.csv")
        token = reach(project, "token", "issue", "ann")["token"]
        (project / "told.json").write_text(json.dumps(asyncio.run(_use(project)) | {"token": token}), encoding="utf-8")
        with zipfile.ZipFile(archive, "x", zipfile.ZIP_DEFLATED) as packed:
            for path in sorted(project.rglob("*")):
                if "__pycache__" not in path.parts:
                    packed.write(path, path.relative_to(project))


if __name__ == "__main__":
    make(FOLDERS / f"{sys.argv[1] if sys.argv[1:] else version('agent-reach-runtime')}.zip")
