"""The project's own Python functions, as its files name them."""

import inspect
import traceback
from collections.abc import Callable
from operator import attrgetter
from pathlib import Path
from typing import Any

from agent_reach.contracts.agent import Handler
from agent_reach.errors import suggest
from agent_reach.project.findings import Place
from agent_reach.project.modules import ProjectModules


def import_handler(reference: str, modules: ProjectModules, place: Place) -> Handler | None:
    """`None` once a fault or a lack is recorded."""
    if (function := import_function(reference, modules, place, "handler")) is None:
        return None
    try:
        inspect.signature(function).bind({}, {})
    except (TypeError, ValueError):
        name = reference.partition(":")[2]
        place.fault("handler", f"{name} must be a function of two arguments: def {name}(context, payload)")
        return None
    return function


def import_function(
    reference: str, modules: ProjectModules, place: Place, key: str, fits: Callable[[Any], bool] = callable
) -> Callable[..., Any] | None:
    """What `module:function` names. `None` once a fault or a lack of `key` is recorded."""
    name, _, attribute = reference.partition(":")
    if not all(part.isidentifier() for part in (*name.split("."), *attribute.split("."))):
        place.fault(key, f"{reference!r} is not module:function; for run() in code/orders.py, code.orders:run")
        return None
    try:
        module = modules.load(name)
    except (Exception, SystemExit) as error:  # importing runs the user's code
        _report_import(error, name, modules, place, key)
        return None
    try:
        function: Callable[..., Any] = attrgetter(attribute)(module)
    except AttributeError:
        functions = [each for each, value in vars(module).items() if inspect.isfunction(value)]
        place.fault(key, f"{name} has no {attribute!r}: {suggest(attribute, functions)}")
        return None
    if fits(function):
        return function
    place.fault(key, f"{attribute} is not a {'function' if fits is callable else key}; name one")
    return None


def _report_import(error: BaseException, name: str, modules: ProjectModules, place: Place, key: str) -> None:
    root = place.findings.root
    missing = (error.name or "") if isinstance(error, ModuleNotFoundError) else ""
    own = missing.startswith(modules.package)
    if missing and f"{name}.".startswith(f"{missing.removeprefix(f'{modules.package}.')}."):
        remedy = f"create {name.replace('.', '/')}.py in the project, or install its package"
        (place.fault if own else place.lack)(key, f"there is no module {name!r}; {remedy}")
    elif missing and not own:
        place.lack(key, f"{name} needs the package {missing!r}, which is not installed; install it")
    else:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if root in Path(frame.filename).parents]
        line = f" at {Path(frames[-1].filename).relative_to(root)} line {frames[-1].lineno}" if frames else ""
        cause = f"{type(error).__name__}: {error}".replace(f"{modules.package}.", "")
        place.fault(key, f"importing {name} failed{line} with {cause}; correct the module")
