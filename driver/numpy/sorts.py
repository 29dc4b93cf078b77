"""`sort` and `argsort`."""

from typing import Any, Unpack

import numpy as np

from tilehist.api import selecting
from tilehist.api.dispatch import array_function
from tilehist.targets.options import Choices


@array_function
def argsort(
    a: Any, axis: Any = -1, *, threads: int | None = None, **options: Unpack[Choices]
) -> Any:
    return selecting.argsort(a, axis=axis, threads=threads, **options)


@array_function
def sort(a: Any, axis: Any = -1, *, threads: int | None = None, **options: Unpack[Choices]) -> Any:
    order = argsort(a, axis, threads=threads, **options)
    return np.take_along_axis(
        a if type(a).__module__.endswith("tile") else np.asarray(a), order, axis
    )
