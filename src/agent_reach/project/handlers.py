"""The function behind an agent: the project's own, its tools, or both."""

import inspect
import traceback
from functools import reduce
from pathlib import Path

from agent_reach.contracts.agent import Handler
from agent_reach.errors import suggest
from agent_reach.project.findings import Place
from agent_reach.project.modules import ProjectModules


def import_handler(reference: str, modules: ProjectModules, place: Place) -> Handler | None:
    """`None` once a fault or a lack is recorded."""
    name, _, attribute = reference.partition(":")
    if not all(part.isidentifier() for part in (*name.split("."), *attribute.split("."))):
        place.fault("handler", f"{reference!r} is not module:function; for run() in code/orders.py, code.orders:run")
        return None
    try:
        module = modules.load(name)
    except (Exception, SystemExit) as error:  # importing runs the user's code
        _report_import(error, name, modules, place)
        return None
    with place.checking("handler"):
        return _function(module, name, attribute)
    return None


def _report_import(error: BaseException, name: str, modules: ProjectModules, place: Place) -> None:
    root = place.findings.root
    missing = (error.name or "") if isinstance(error, ModuleNotFoundError) else ""
    own = missing.startswith(modules.package)
    if missing and f"{name}.".startswith(f"{missing.removeprefix(f'{modules.package}.')}."):
        remedy = f"create {name.replace('.', '/')}.py in the project, or install its package"
        (place.fault if own else place.lack)("handler", f"there is no module {name!r}; {remedy}")
    elif missing and not own:
        place.lack("handler", f"{name} needs the package {missing!r}, which is not installed; install it")
    else:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if root in Path(frame.filename).parents]
        line = f" at {Path(frames[-1].filename).relative_to(root)} line {frames[-1].lineno}" if frames else ""
        cause = f"{type(error).__name__}: {error}".replace(f"{modules.package}.", "")
        place.fault("handler", f"importing {name} failed{line} with {cause}; correct the module")


def _function(module: object, name: str, attribute: str) -> Handler:
    try:
        function = reduce(getattr, attribute.split("."), module)
    except AttributeError:
        functions = [key for key, value in vars(module).items() if inspect.isfunction(value)]
        raise ValueError(f"{name} has no {attribute!r}: {suggest(attribute, functions)}") from None
    if callable(function):
        try:
            inspect.signature(function).bind({}, {})
        except TypeError:
            pass
        else:
            return function
    raise ValueError(f"{attribute} must be a function of two arguments: def {attribute}(context, payload)")
