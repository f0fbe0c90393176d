"""What has been worked out from a matrix, kept only while nobody else can write into it.

Programs write straight into `wv.vectors`, and no check that is cheaper than working a value out
again could notice every such write. So the memo keeps track of who may have the matrix instead.
"""

import sys
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Value = TypeVar("Value")


class Memo:
    def __init__(self) -> None:
        self._values: dict[str, tuple[weakref.ref[NDArray[Any]], object, Any]] = {}
        # By the id of a matrix, the array through which others can reach it.
        self._loans: weakref.WeakValueDictionary[int, NDArray[Any]] = weakref.WeakValueDictionary()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Memo, ()

    def forget(self) -> None:
        self._values = {}  # another thread may be about to add to the old ones

    def lend(self, rows: NDArray[Any]) -> NDArray[Any]:
        """The same memory, as an array that lives as long as anyone has it or a view of it."""
        loan = self._loans.get(id(rows))
        if loan is None:  # views of a plain view would refer to the array under it
            loan = self._loans.setdefault(id(rows), np.asarray(rows.data))
        self.forget()
        return loan

    def take(self, given: NDArray[Any], old: NDArray[Any]) -> NDArray[Any]:
        """The rows to keep for an assigned array, which whoever gave it may still have."""
        self.forget()
        if given is self._loans.get(id(old)) and given.shape == old.shape:  # as in vectors *= 2
            return old
        self._loans[id(given)] = given
        return given

    def is_private(self, owner: Any) -> bool:
        """Whether only `owner.rows` leads to the matrix. The caller must hold no view of it."""
        assigned = self._loans and self._loans.get(id(owner.rows)) is owner.rows
        # The attribute and the call's argument are two references.
        if assigned and owner.rows.flags.owndata and sys.getrefcount(owner.rows) == 2:
            self._loans.pop(id(owner.rows), None)
        return not self._loans

    def of(self, owner: Any, name: str, make: Callable[[], Value], stamp: object = None) -> Value:
        """What `make` gives for the owner's rows, made again when they or the stamp may differ."""
        values = self._values
        if not self.is_private(owner):
            return make()
        entry = values.get(name)
        if entry is None or entry[0]() is not owner.rows or entry[1] != stamp:
            entry = values[name] = weakref.ref(owner.rows), stamp, make()
        return entry[2]
