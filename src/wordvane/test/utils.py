"""Temporary files and a toy corpus."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from wordvane.errors import MissingError

# The index words of the nine titles in Deerwester et al. (1990), "Indexing by latent semantic
# analysis".
common_texts = [
    ["human", "interface", "computer"],
    ["survey", "user", "computer", "system", "response", "time"],
    ["eps", "user", "interface", "system"],
    ["system", "human", "system", "eps"],
    ["user", "response", "time"],
    ["trees"],
    ["graph", "trees"],
    ["graph", "minors", "trees"],
    ["graph", "minors", "survey"],
]


def get_tmpfile(suffix: str) -> str:
    """A path with this name in a new temporary folder."""
    return os.path.join(tempfile.mkdtemp(), suffix)


@contextmanager
def temporary_file(name: str = "") -> Iterator[str]:
    """Like `get_tmpfile`, but the folder is removed afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        yield os.path.join(folder, name)


def datapath(fname: str | os.PathLike[str]) -> str:
    """Programs pass their own files through this, which leaves a full path as it is."""
    if not os.path.isabs(fname):
        raise MissingError(
            f"wordvane does not ship gensim's test data; give a full path to {fname}"
        )
    return os.fspath(fname)
