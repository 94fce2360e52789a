"""Runs the job's code. What that prints goes to stdout, and our report to stderr."""

import ast
import base64
import json
import math
import os
import re
import resource
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

_SOURCE = "<code>"
_PLOTS = re.compile("plt|plot|hist|pylab|seaborn|scatter")
"""Matplotlib takes as long to import as all else, so code that cannot be drawing goes without."""
_OPEN_FILES = 64
_MOST_LISTED = 100


def warm() -> None:
    """Fills the cache with bytecode and, last of all, the list of fonts."""
    job = _job()
    from . import charts, frames

    drawn = charts.Charts(None)
    frames.exercise()
    drawn.keep_open_figures()
    charts.keep_font_list(Path(job["font_list"]))


def run() -> None:
    job = _job()
    limits = job["limits"]
    _limit(limits)
    report = os.fdopen(os.dup(2), "w")
    os.dup2(os.open("/tmp/.stderr", os.O_WRONLY | os.O_CREAT), 2)
    folder, error, drawn = Path.cwd(), "", None
    try:
        from . import frames

        names = frames.preloaded(job["inputs"])
        if _PLOTS.search(job["code"]):
            from . import charts

            drawn = charts.Charts(Path(job["font_list"]))
            names["plt"] = drawn.pyplot
        _execute(job["code"], names)
        if drawn:
            drawn.keep_open_figures()
    except BaseException as raised:
        error = _described(raised, job["code"], limits)
    with suppress(OSError, ValueError):
        sys.stdout.flush()
    files = {} if error else _files(folder, limits["files_mb"] << 20)
    told = {"error": error, "files": files, "missing_glyphs": "".join(drawn.missing) if drawn else ""}
    report.write(json.dumps(told, ensure_ascii=False).encode(errors="replace").decode())
    report.flush()
    os._exit(0)


def _job() -> dict[str, Any]:
    job: dict[str, Any] = json.loads(Path(__file__).with_name("job.json").read_bytes())
    sys.path += job["packages"]
    # Where they are installed, pandas would use them, and they start threads.
    sys.modules.update(dict.fromkeys(("pyarrow", "numexpr")))  # type: ignore[arg-type]
    return job


def _limit(limits: dict[str, Any]) -> None:
    """Hard limits, which a process with no privilege cannot raise again."""
    for kind, most in (
        (resource.RLIMIT_AS, limits["memory_mb"] << 20),
        (resource.RLIMIT_CPU, math.ceil(limits["time_s"]) + 5),
        (resource.RLIMIT_FSIZE, limits["disk_mb"] << 20),
        (resource.RLIMIT_NOFILE, _OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ):
        allowed = resource.getrlimit(kind)[1]
        least = most if allowed == resource.RLIM_INFINITY else min(most, allowed)
        resource.setrlimit(kind, (least, least))


def _execute(code: str, names: dict[str, Any]) -> None:
    """As a notebook would: the value of a last bare expression is shown."""
    tree = ast.parse(code, _SOURCE)
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    names |= {"__name__": "__main__", "display": print, "exit": sys.exit}
    try:
        exec(compile(tree, _SOURCE, "exec"), names)
        if isinstance(last, ast.Expr):
            value = eval(compile(ast.Expression(last.value), _SOURCE, "eval"), names)
            if value is not None and not _is_drawing(value):
                print(value)
    except SystemExit as stop:
        if stop.code:
            raise


def _is_drawing(value: Any) -> bool:
    if isinstance(value, dict):
        return _is_drawing(list(value.values()))
    if isinstance(value, list | tuple) or (type(value).__name__ == "ndarray" and value.dtype == "O"):
        return any(_is_drawing(item) for item in getattr(value, "flat", value))
    return type(value).__module__.startswith(("matplotlib", "mpl_toolkits"))


def _described(error: BaseException, code: str, limits: dict[str, Any]) -> str:
    """The error and the line of the code that led to it. The frames of libraries would only mislead a model."""
    ours = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == _SOURCE]
    traceback.clear_frames(error.__traceback__)
    number = ours[-1] if ours else getattr(error, "lineno", None)
    said = f"over the limit of {limits['memory_mb']} MB" if isinstance(error, MemoryError) else str(error)[:500]
    lines = code.split("\n")
    where = f"\nat line {number}: {lines[number - 1].strip()[:200]}" if number and number <= len(lines) else ""
    return f"{'MemoryError' if isinstance(error, MemoryError) else type(error).__name__}: {said}{where}"


def _files(folder: Path, room: int) -> dict[str, str | None]:
    """`None` for what is no plain file, or is too large."""
    found: dict[str, str | None] = {}
    for path in sorted(folder.iterdir(), key=lambda one: (one.lstat().st_mtime_ns, one.name))[:_MOST_LISTED]:
        found[path.name] = None
        with suppress(OSError):
            if not path.is_symlink() and path.is_file() and (size := path.stat().st_size) <= room:
                found[path.name] = base64.b64encode(path.read_bytes()).decode()
                room -= size
    return found
