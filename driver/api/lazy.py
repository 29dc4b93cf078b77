"""Telling a Dask array from others, without importing Dask."""

import sys
from typing import Any

from tilehist.runtime.locks import import_late


def is_chunked(x: object) -> bool:
    dask_array = sys.modules.get("dask.array.core")
    return dask_array is not None and isinstance(x, getattr(dask_array, "Array", ()))


def on_chunks() -> Any:
    """The module that has each array function's form for Dask arrays."""
    return import_late("tilehist.api.dask_functions")
