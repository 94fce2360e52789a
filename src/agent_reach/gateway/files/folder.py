"""A folder with no way out.

Each name is opened relative to the open folder before it, and never through a link. What is checked is the open
file, so nothing can be swapped in between the check and the use.
"""

import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from agent_reach.gateway.files.paths import Parts
from agent_reach.gateway.tool import ToolError

_DRAFT = ".reach-draft"
"""One name will do under the folder's lock, and so the next write clears what a crash has left."""
_POLL_S = 0.005


@dataclass(frozen=True)
class Folder:
    """Its methods block, and raise `OSError`, or `ValueError` for what they refuse. `stop` ends one early."""

    root: Path
    max_bytes: int

    def read(self, parts: Parts, stop: Event) -> bytes:
        with self._entered(parts[:-1]) as parent:
            _lock(parent, stop, exclusive=False)
            return self._contents(parent, parts[-1], os.O_RDONLY)[0]

    def entries(self, parts: Parts, stop: Event) -> Iterator[tuple[str, os.stat_result]]:
        """Its files and folders, without links and hidden ones."""
        with self._entered(parts) as folder, os.scandir(folder) as found:
            for entry in found:
                _check(stop)
                if _is_text(entry.name):
                    with suppress(FileNotFoundError):
                        status = entry.stat(follow_symlinks=False)
                        if entry.name[0] != "." and stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFDIR):
                            yield entry.name, status

    def put(self, parts: Parts, content: bytes, stop: Event, *, overwrite: bool) -> None:
        self._check_size(len(content))
        with self._entered(parts[:-1], create=True) as parent:
            _lock(parent, stop, exclusive=True)
            mode = None
            if overwrite:
                with suppress(FileNotFoundError), _opened(parent, parts[-1], os.O_RDWR) as (_, status):
                    mode = status.st_mode
            _publish(parent, parts[-1], content, mode, stop)

    def change(self, parts: Parts, changed: Callable[[bytes], bytes], stop: Event) -> int:
        """A file that does not exist starts empty. Gives the new size."""
        with self._entered(parts[:-1], create=True) as parent:
            _lock(parent, stop, exclusive=True)
            old, mode = b"", None
            with suppress(FileNotFoundError):
                old, mode = self._contents(parent, parts[-1], os.O_RDWR)
            content = changed(old)
            self._check_size(len(content))
            _publish(parent, parts[-1], content, mode, stop)
            return len(content)

    @contextmanager
    def _entered(self, names: Parts, *, create: bool = False) -> Iterator[int]:
        if create:
            self.root.mkdir(parents=True, exist_ok=True)
        folder = os.open(self.root, os.O_RDONLY | os.O_DIRECTORY)
        try:
            for name in names:
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(name, dir_fd=folder)
                outer, folder = folder, os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
                os.close(outer)
            yield folder
        except OSError as error:
            if error.errno in (errno.ELOOP, errno.ENOTDIR):
                raise ValueError("it leads through a link, or through a file; no link is followed") from None
            raise
        finally:
            os.close(folder)

    def _contents(self, parent: int, name: str, access: int) -> tuple[bytes, int]:
        with _opened(parent, name, access) as (descriptor, status), open(descriptor, "rb", closefd=False) as file:
            self._check_size(status.st_size)
            content = file.read(self.max_bytes + 1)
            self._check_size(len(content))
            return content, status.st_mode

    def _check_size(self, size: int) -> None:
        if size > self.max_bytes:
            raise ValueError(f"{size} bytes is more than the {self.max_bytes} allowed; split it, or raise `max_bytes`")


@contextmanager
def _opened(parent: int, name: str, access: int) -> Iterator[tuple[int, os.stat_result]]:
    descriptor = os.open(name, access | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, dir_fd=parent)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise ValueError("it is not an ordinary file")
        if status.st_nlink > 1 and not _is_left_as_draft(parent, status):
            raise ValueError("it is a hard link, which may lead out of the folder; put a copy there")
        yield descriptor, status
    finally:
        os.close(descriptor)


def _is_left_as_draft(parent: int, status: os.stat_result) -> bool:
    """A crash just after a new file was published leaves it with two names."""
    with suppress(FileNotFoundError):
        return status.st_nlink == 2 and os.path.samestat(status, os.lstat(_DRAFT, dir_fd=parent))
    return False


def _publish(parent: int, name: str, content: bytes, mode: int | None, stop: Event) -> None:
    """With a `mode` it replaces the file that had it. With none it replaces nothing."""
    _discard_draft(parent)
    try:
        with os.fdopen(os.open(_DRAFT, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=parent), "wb") as draft:
            if mode is not None:
                os.fchmod(draft.fileno(), mode & 0o777)
            draft.write(content)
            draft.flush()
            os.fsync(draft.fileno())
        _check(stop)
        if mode is None:
            os.link(_DRAFT, name, src_dir_fd=parent, dst_dir_fd=parent, follow_symlinks=False)
        else:
            os.replace(_DRAFT, name, src_dir_fd=parent, dst_dir_fd=parent)
    finally:
        _discard_draft(parent)
    try:
        os.fsync(parent)
    except OSError as error:
        raise ToolError(f"the file is written, but may not be on the disk ({error.strerror})", happened=True) from None


def _discard_draft(parent: int) -> None:
    with suppress(OSError):
        os.unlink(_DRAFT, dir_fd=parent)


def _lock(folder: int, stop: Event, *, exclusive: bool) -> None:
    """Held until the folder is closed, against other threads and processes alike."""
    import fcntl

    while True:
        with suppress(BlockingIOError):
            return fcntl.flock(folder, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        stop.wait(_POLL_S)
        _check(stop)


def _check(stop: Event) -> None:
    if stop.is_set():
        raise InterruptedError(errno.EINTR, "the call was cancelled")


def _is_text(name: str) -> bool:
    """A name in another encoding cannot be put into JSON."""
    return name.encode(errors="replace").decode() == name
