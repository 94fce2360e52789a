"""A project's own Python, imported apart from that of every other project in the process.

Its modules live in a package made for this one load. Their `import` statements look in the project first, so they
find each other by their plain names, with no change to `sys.path` and no plain name taken in `sys.modules`.
"""

import builtins
import importlib
import itertools
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

_PREFIX = "_reach_project_"
_loads = itertools.count(1)


class ProjectModules:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.package = f"{_PREFIX}{next(_loads)}"

    def load(self, name: str) -> ModuleType:
        """The project's module of that name, or else an installed one."""
        if self.package not in sys.modules:
            self._install()
        return importlib.import_module(f"{self.package}.{name}" if self._owns(name) else name)

    def _install(self) -> None:
        spec = ModuleSpec(self.package, None, is_package=True)
        spec.submodule_search_locations = [str(self._root)]
        package = sys.modules[self.package] = module_from_spec(spec)
        vars(package)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        importlib.invalidate_caches()
        if _FINDER not in sys.meta_path:
            sys.meta_path.insert(0, _FINDER)

    def _owns(self, name: str) -> bool:
        top = name.partition(".")[0]
        path = self._root / top
        if path.with_suffix(".py").is_file() or (path / "__init__.py").is_file():
            return True
        # As in Python itself, a bare folder such as config/ hides no installed package.
        return path.is_dir() and ((spec := find_spec(top)) is None or spec.origin is None)

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,  # noqa: A002
        locals: Mapping[str, Any] | None = None,  # noqa: A002
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        if level or not self._owns(name):
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(f"{self.package}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{self.package}.{name.partition('.')[0]}"]


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Never from cached bytecode, which misses an edit made within the same second."""
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = vars(sys.modules[self.name.partition(".")[0]])["__builtins__"]
        super().exec_module(module)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(_PREFIX) else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


_FINDER = _Finder()
