"""The one place that holds Numba's options and its disk cache.

Compiled code never allocates: Python hands it every array. That spares reference counting and
keeps memory use visible.
"""

import functools
import hashlib
import logging
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

logger = logging.getLogger(__name__)
Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    folder = _cache_folder()
    # Numba reads the folder while it decorates; other libraries' functions keep their own.
    their_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        return cast(Function, numba.njit(nogil=True, cache=bool(folder), **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = their_folder


def inline(function: Function) -> Function:
    """Compile a function that only kernels call, as a part of its caller."""
    return cast(
        Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    )


@functools.cache
def _cache_folder() -> str:
    """A writable folder named after the kernels' sources, or "" if there is none.

    Numba notices edits to a cached function's own file, but not to its callees in other files.
    """
    sources = [Path(__file__), *sorted(Path(__file__).parent.glob("kernels/*.py"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    root = numba.config.CACHE_DIR or platformdirs.user_cache_dir("wordvane", appauthor=False)
    folder = Path(root, digest[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return ""
    return str(folder)


@functools.cache
def _announce_compiling() -> None:
    if folder := _cache_folder():
        logger.info("Compiling for this processor; later runs reuse the result from %s", folder)
    else:
        logger.warning(
            "Compiling for this processor; "
            "set NUMBA_CACHE_DIR to a writable folder to do so only once"
        )


class _CompileListener(event.Listener):
    """Numba sends this event only when its cache misses."""

    def on_start(self, event: event.Event) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith(f"{__package__}."):
            _announce_compiling()

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _CompileListener())
