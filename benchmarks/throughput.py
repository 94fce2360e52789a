"""One-step requests from 100 clients at once, beside the bare encoders on the same cores."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from statistics import median

from agent_reach.cli.setup import EXAMPLE
from agent_reach.embedding.encoders import load_encoders
from benchmarks.figure import Figure

CLIENTS, ROUND_S, ROUNDS = 100, 6, 3
TOKEN = "benchmark"
TEXTS = {"Chinese": "帮我查一下订单T{}现在到哪了", "English": "Where is order T{} right now?"}
_numbers = count(20_000)


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(EXAMPLE, Path(scratch, "shop"))
        with (folder / "config/settings.yaml").open("a") as settings:
            settings.write("\nserver: {limits: {requests_per_minute: 1000000}}\n")
        log, environment = Path(scratch, "log"), os.environ | {"REACH_API_TOKEN": TOKEN}
        with log.open("w") as lines:
            command = [sys.executable, "-m", "agent_reach", "serve", "--port", "0", "-p", folder]
            server = subprocess.Popen(command, env=environment, stdout=lines, stderr=lines)
        try:
            while not (found := re.search(r"127\.0\.0\.1:(\d+)", log.read_text())):
                assert server.poll() is None, log.read_text()
                time.sleep(0.2)
            for language, text in TEXTS.items():
                yield from _figures(language, text, int(found[1]))
        finally:
            server.terminate()
            server.wait()


def _figures(language, text, port):
    rounds = [(_bare(text, language), *asyncio.run(_served(text, port))) for _ in range(ROUNDS)]
    bare, served = median(one[0] for one in rounds), median(one[1] for one in rounds)
    detail = f"{served:.1f} requests a second; {bare:.1f} texts"
    yield Figure(f"throughput / bare encoders, {language}", served / bare, least=0.6, detail=detail)
    yield Figure(f"errors, {language}", sum(one[2] for one in rounds), most=0)


def _bare(text, language):
    """What routing encodes for such a text, on a thread for each core."""
    encoders = load_encoders(None)
    encode = (encoders.english_pair if language == "English" else encoders).encode
    ends = time.monotonic() + ROUND_S / 2

    def work(_):
        done = 0
        while time.monotonic() < ends:
            encode(text.format(next(_numbers)))
            done += 1
        return done

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return sum(threads.map(work, range(os.cpu_count()))) / (ROUND_S / 2)


async def _served(text, port):
    """Raw HTTP, since the clients share the cores. No text repeats, so no cache helps."""
    started, outcomes = time.monotonic(), []

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while time.monotonic() < started + ROUND_S:
            body = json.dumps({"input": text.format(next(_numbers))}).encode()
            head = f"POST /v1/runs HTTP/1.1\r\nHost: reach\r\nAuthorization: Bearer {TOKEN}\r\n"
            writer.write(f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
            length = re.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))[1]
            result = json.loads(await reader.readexactly(int(length)))
            outcomes.append(result.get("status") == "done" and len(result["outcomes"]) == 1)
        writer.close()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return sum(outcomes) / (time.monotonic() - started), outcomes.count(False)
