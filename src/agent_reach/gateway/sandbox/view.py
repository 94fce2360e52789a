"""What a job sees of this machine: the interpreter, its packages, shared libraries and fonts, all read-only."""

import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from agent_reach.contracts.values import digest
from agent_reach.gateway.tool import ToolError

_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache", "/usr/share/zoneinfo"),
    *("/etc/alternatives", "/etc/matplotlibrc", "/usr/share/matplotlib"),  # for a distribution's own packages
)
_FONTS = ("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts")
_FONT_FILES = (".ttf", ".ttc", ".otf", ".otc")
_PACKAGES = (
    *("pandas", "matplotlib", "numpy", "PIL", "dateutil", "six", "packaging"),
    *("pyparsing", "cycler", "kiwisolver", "contourpy", "fontTools"),
)


@dataclass(frozen=True)
class View:
    python: str
    packages: list[str]
    """The job's import path."""
    mounts: list[str]
    """As arguments of bwrap."""
    python_key: str
    fonts_key: str
    """Changes when a font or a package is installed or removed."""


def survey(fonts: Sequence[Path] | None, private: Sequence[Path]) -> View:
    """A virtual environment is not mounted, only its packages and elsewhere, so nothing around it shows."""
    python = Path(sys.executable).resolve()
    libraries = [Path(sys.base_prefix, "lib"), python.parent.parent / "lib", Path(sysconfig.get_path("stdlib"))]
    shown = {path: path for path in (*map(Path, _SYSTEM), *libraries, python) if path.exists()}
    homes = _package_folders()
    packages = {Path(f"/packages/{index}"): folder for index, folder in enumerate(homes)}
    folders = [
        path for path in ([Path(one).expanduser() for one in _FONTS] if fonts is None else fonts) if path.is_dir()
    ]
    shown |= packages | {Path(f"/share/fonts/{index}"): folder for index, folder in enumerate(folders)}
    faces = [
        (index, str(path), path.stat().st_size)
        for index, folder in enumerate(folders)
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in _FONT_FILES and path.is_file()
    ]
    return View(
        python=str(python),
        packages=[str(path) for path in packages],
        # The loader finds `$ORIGIN` through this link. The rest of /proc would let root change the kernel's settings.
        mounts=[*_mounts(shown, private), "--symlink", str(python), "/proc/self/exe"],
        python_key=digest(str(python), sys.version, [str(home) for home in homes])[:16],
        fonts_key=digest(faces, [home.stat().st_mtime_ns for home in homes])[:16],
    )


def _package_folders() -> list[Path]:
    origins = [Path(spec.origin) for name in _PACKAGES if (spec := find_spec(name)) and spec.origin]
    return list(dict.fromkeys(path.parents[path.stem == "__init__"].resolve() for path in origins))


def _mounts(shown: dict[Path, Path], private: Sequence[Path]) -> list[str]:
    """A private folder that lies within a shown one is covered with an empty one."""
    mounts = [(inside, ["--ro-bind", str(source), str(inside)]) for inside, source in shown.items()]
    covers = []
    for folder in {path.resolve() for path in private if path.is_dir()}:
        for inside, source in shown.items():
            if folder == source.resolve():
                raise ToolError(f"the code would see all of {folder}; keep packages and fonts in folders of their own")
            if folder.is_relative_to(source.resolve()):
                covers.append(inside / folder.relative_to(source.resolve()))
    mounts += [(cover, ["--size", "4096", "--tmpfs", str(cover)]) for cover in covers]
    return [word for _, words in sorted(mounts, key=lambda mount: len(mount[0].parts)) for word in words]
