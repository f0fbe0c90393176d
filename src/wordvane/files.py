"""Writing files so that a failure damages nothing and leaves nothing behind."""

import errno
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import BufferedRandom
from pathlib import Path
from typing import BinaryIO

from wordvane.errors import OutputError, WordvaneError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before any long work, outputs that cannot be written or would replace an input."""
    taken = dict.fromkeys(inputs, "input")
    for path in outputs:
        with _explained(path):
            if path.is_dir():
                raise OutputError(f"cannot write {path}: it is a folder; give a file's name")
            if path.exists() and not os.access(path, os.W_OK):
                raise OutputError(f"cannot write {path}: it is read-only; choose another name")
            if _is_stream(path):
                continue
            for other, role in taken.items():
                if _same_file(path, other):
                    raise OutputError(
                        f"cannot write {path}: it is also the {role} {other}; choose another name"
                    )
            draft = _draft_beside(path)
            draft.touch()
            draft.unlink()
        taken[path] = "output"


def write_atomically(writers: Mapping[Path, Callable[[BinaryIO], object]]) -> None:
    """Let each writer fill a draft, and put the drafts in place only when all are whole."""
    drafts: dict[Path, Path] = {}
    try:
        for path, write in writers.items():
            with _explained(path):
                if _is_stream(path):
                    with path.open("ab") as stream:
                        write(stream)
                    continue
                drafts[path] = _draft_beside(path)
                with drafts[path].open("xb") as file:
                    if path.exists():
                        shutil.copymode(path, drafts[path])
                    write(file)
                    file.flush()
                    os.fsync(file.fileno())
        for path, draft in drafts.items():
            with _explained(path):
                draft.replace(os.path.realpath(path))
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


@contextmanager
def scratch_file() -> Iterator[BufferedRandom]:
    """A file with no name, which the system removes however the process ends."""
    try:
        with tempfile.TemporaryFile() as file:
            yield file
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise OutputError(
            f"cannot write scratch data in {tempfile.gettempdir()}: {error.strerror}; "
            "free some space or set TMPDIR to another folder"
        ) from error


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if isinstance(error, WordvaneError | BrokenPipeError):
            raise
        cure = "free some space" if error.errno in _NO_ROOM else "check its folder"
        raise OutputError(
            f"cannot write {path}: {error.strerror}; {cure} or choose another path"
        ) from error


def _is_stream(path: Path) -> bool:
    """Pipes, devices and the process's own open files are written to, and never replaced."""
    already_open = path.as_posix().startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return already_open or (path.exists() and not path.is_file())


def _same_file(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)


def _draft_beside(path: Path) -> Path:
    return Path(os.path.realpath(path)).with_name(f".wordvane-{secrets.token_hex(6)}.part")
