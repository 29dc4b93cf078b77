"""
Calls that are like earlier ones go straight to their kernel.

Checking the arguments and planning the work take as long as counting 15,000 elements. For a
contiguous array, the outcome depends only on its shape and type, and on the other arguments.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from tilehist.api.kernels import Kernel, Operand
from tilehist.api.pieces import is_one_piece
from tilehist.api.rows import Rows
from tilehist.runtime.call import Array

_KINDS_OF_CALL = 256
_UNCHANGING = (type(None), int, str, type, tuple, np.dtype, np.generic)
"""An argument of another type, such as a tensor that holds k, may stand for another value later."""


class Repeat:
    """One kind of call."""

    run: Callable[[Array], list[Array]] | None = None
    """From the source to the results and scratch, once that is known to be one native call."""
    _is_new = True

    def learn(
        self,
        x: Any,
        kernel: Kernel,
        rows: Rows,
        operands: Sequence[Operand],
        results: Sequence[Any],
        work: int,
        threads: int,
    ) -> None:
        """Take note of a call that ran `kernel` on all `rows` of `x`, and returned `results`."""
        if self._is_new:  # Many shapes come only once.
            self._is_new = False
        elif self is not NO_REPEAT and is_one_piece(work, threads) and rows.are_all_of(x):
            self.run = kernel.bound(rows.view, operands, [(r.shape, r.dtype) for r in results])


NO_REPEAT = Repeat()
"""For calls that are planned afresh each time."""


@lru_cache(_KINDS_OF_CALL, typed=True)
def _repeat(*likeness: object, **options: object) -> Repeat:
    is_fixed = all(isinstance(part, _UNCHANGING) for part in (*likeness, *options.values()))
    return Repeat() if is_fixed else NO_REPEAT


def repeat_for(function: str, x: Any, options: Any, *arguments: object) -> Repeat:
    """`options` and `arguments` must be all else that the call depends on."""
    if type(x) is not np.ndarray:
        return NO_REPEAT
    try:
        return _repeat(function, x.shape, x.dtype, x.flags.num, *arguments, **options)
    except TypeError:  # An argument is a list or an array.
        return NO_REPEAT
