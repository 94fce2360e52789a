"""The router beside semantic-router on the same examples, and what a match costs beside a bare encoder call."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from agent_reach import AgentNode, ReachCenter
from agent_reach.embedding.encoders import load_encoders
from benchmarks.figure import Figure
from benchmarks.overhead import ratio
from benchmarks.routing_sets import ABSENT, WITH_EXAMPLES, Remembering, cases_of, fitted, skills_of

HERE = Path(__file__).resolve().parent
TOP1 = {"clinc150": 94, "banking77": 87.5, "smp2017": 89, "toole": 58}


def measure():
    if ABSENT:
        print(f"routing is skipped: {ABSENT}", file=sys.stderr)
        return
    encoders, errors = load_encoders(None), []
    for name, least in TOP1.items():
        skills, cases = skills_of(name), [case for case in cases_of(name) if case.skill]
        names, seconds = ours(skills, cases, encoders)
        error = missed(names, cases)
        yield Figure(f"{name}: top 1", 100 - error, least=least)
        if name in WITH_EXAMPLES:
            peer = theirs(skills, cases, encoders)
            errors.append((error, missed(peer["names"], cases)))
            yield Figure(f"{name}: top 1 of semantic-router", 100 - errors[-1][1], detail=peer["settings"])
            detail = f"{seconds * 1000:.2f} ms / {peer['seconds'] * 1000:.2f} ms"
            detail += f" ({peer['plain_seconds'] * 1000:.2f} ms when not hybrid)"
            label = f"{name}: time outside the encoders / semantic-router's"
            yield Figure(label, seconds / peer["seconds"], most=1, detail=detail)
            yield asyncio.run(match(name, skills, cases, encoders))
    error, peer_error = np.mean(errors, axis=0)
    detail = f"{error:.1f}% / {peer_error:.1f}%, each set weighing the same"
    yield Figure("errors / semantic-router's", error / peer_error, most=2 / 3, detail=detail)


def missed(names, cases):
    return 100 * np.mean([name != case.skill for name, case in zip(names, cases, strict=True)])


def ours(skills, cases, encoders):
    router = fitted(skills, Remembering(encoders, [case.text for case in cases]))
    started = time.process_time()
    names = [router.route(case.text).candidates[0].offer.name for case in cases]
    return names, (time.process_time() - started) / len(cases)


def theirs(skills, cases, encoders):
    """Each of our three encoders is offered. A route's utterances are the skill's description and examples."""
    routes = {skill.name: [skill.description, *(example.text for example in skill.examples)] for skill in skills}
    requests = [case.text for case in cases]
    texts = [text for utterances in routes.values() for text in utterances] + requests
    vectors = {encoders.multilingual.card.source: encoders.encode_cached(texts)[:, encoders.views.meaning]}
    if pair := encoders.english_pair:
        both = pair.encode_cached(texts)
        vectors[pair.multilingual.card.source] = both[:, pair.views.meaning]
        vectors[pair.english.card.source] = both[:, pair.views.english]
    uv = shutil.which("uv", path=os.pathsep.join([str(HERE.parent / ".tools" / "bin"), *os.get_exec_path()])) or "uv"
    with tempfile.TemporaryDirectory() as scratch:
        given, matrices = Path(scratch, "set.json"), Path(scratch, "vectors.npz")
        given.write_text(json.dumps({"routes": routes, "requests": requests, "wanted": [case.skill for case in cases]}))
        np.savez(matrices, **{name: matrix for name, matrix in vectors.items() if matrix.any(axis=1).all()})
        command = [uv, "run", "--quiet", "--script", HERE / "routing_peer.py", given, matrices]
        # One thread, as ours has: an idle pool's spinning would count as its time.
        environment = os.environ | {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        return json.loads(subprocess.check_output(command, env=environment).splitlines()[-1])


async def match(name, skills, cases, encoders):
    bare, whole = [], []
    async with ReachCenter() as center:
        await center.register(AgentNode(agent_id="bench", skills=skills, handler=lambda context, payload: {}))
        await center.match("warm up")
        for case in cases[:: len(cases) // 200]:
            started = time.process_time()
            encoders.encode_multilingual(case.text)
            encoded = time.process_time()
            await center.match(case.text)
            whole.append(time.process_time() - encoded)
            bare.append(encoded - started)
    return ratio(f"{name}: match / bare multilingual call", whole, bare, most=2.5)
