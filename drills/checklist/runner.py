"""Each row runs in a process of its own, so that one which crashes or hangs takes no other with it."""

import multiprocessing
import os
import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import wait
from time import monotonic

import psutil

from drills.checklist.row import Finding
from drills.checklist.stage import Stage
from drills.servers.together import interrupt_once

_LONGEST_ROW_S = 1800
_FOREIGN = ("REACH_LLM_", "REACH_STORE_URL", "REACH_URL", "REACH_ROUTER_MODEL", "REACH_EMBEDDINGS_", "OTEL_", "CONSUL_")
"""These would send the product to its user's own model, store or collector."""


def findings(rows, options):
    """Gives each row with its finding, as it ends. The rows that need OCR run beside the others, which mostly wait."""
    lanes = [[row for row in rows if row.is_ocr == is_ocr] for is_ocr in (True, False)]
    running = [_Running(lane, options) for lane in lanes if lane]
    try:
        while running:
            wait([one.pipe for one in running], timeout=1)
            for one in [one for one in running if one.has_ended()]:
                running.remove(one)
                yield one.row, one.finding()
                running += [_Running(one.later, options)] if one.later else []
    finally:
        for one in running:
            one.process.terminate()
        for one in running:
            one.process.join()


class _Running:
    def __init__(self, lane, options):
        self.row, *self.later = lane
        self._began, self._figures, self._crash = monotonic(), [], "its process died"
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe(duplex=False)
        self.process = context.Process(target=_measure, args=(self.row, options, theirs))
        self.process.start()
        theirs.close()

    def has_ended(self):
        if monotonic() - self._began > _LONGEST_ROW_S:
            self._crash = f"it had not ended after {_LONGEST_ROW_S} s"
            self.process.terminate()
            return True
        try:
            while self.pipe.poll():
                if isinstance(said := self.pipe.recv(), str):
                    self._crash = said
                else:
                    self._figures.append(said)
        except EOFError:
            return True
        return False

    def finding(self):
        self.process.join()
        return Finding(tuple(self._figures), self._crash, monotonic() - self._began)


def _measure(row, options, pipe):
    """Sends each figure, and then why it crashed, or an empty text."""
    interrupt_once()
    for name in [name for name in os.environ if name.startswith(_FOREIGN)]:
        del os.environ[name]
    os.environ["no_proxy"] = ",".join(filter(None, ["127.0.0.1", os.getenv("no_proxy") or os.getenv("NO_PROXY")]))
    try:
        with Stage(options, row.guard if options.without_guards else None) as stage:
            for figure in row.measure(stage):
                pipe.send(figure)
        pipe.send("")
    except KeyboardInterrupt:
        pass
    except Exception as error:
        print(f"Row {row.number}: {traceback.format_exc()}", file=sys.stderr)
        pipe.send(f"{type(error).__name__}: {error}".splitlines()[0])
    finally:
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
