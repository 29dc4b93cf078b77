"""Columns and tables that can hold missing values: NumPy's masked arrays, pandas, Arrow, Polars."""

import sys
from typing import Any

import numpy as np

from tilehist.runtime.errors import Error


def refuse_missing(value: Any, name: str) -> None:
    """NumPy would turn a missing value into NaN, and with it a column of integers into floats."""
    if _is(value, "numpy.ma", "MaskedArray"):
        missing, cure = np.ma.is_masked(value), ".compressed() or .filled(value)"
    elif _is_pandas_column(value):
        missing, cure = _pandas_has_missing(value), ".dropna() or .fillna(value)"
    elif _is(value, "pyarrow", "Array", "ChunkedArray"):
        missing, cure = _arrow_has_missing(value), ".drop_null() or .fill_null(value)"
    elif _is(value, "polars", "Series"):
        missing, cure = value.has_nulls(), ".drop_nulls() or .fill_null(value)"
    else:
        missing, cure = False, ""
    if missing:
        kind = "masked" if isinstance(value, np.ndarray) else "missing"
        raise Error(
            f"{name} has {kind} elements, which would be counted like any other; pass its {cure}"
        )
    for column in _columns(value):
        refuse_missing(column, name)


def in_own_type(value: Any) -> Any:
    """pandas hands NumPy objects in place of the numbers in some columns that could hold nulls."""
    if _is(value, "pandas", "DataFrame") and any(hasattr(t, "numpy_dtype") for t in value.dtypes):
        return np.column_stack([in_own_type(column) for column in _columns(value)])
    if _is_pandas_column(value) and hasattr(value.dtype, "numpy_dtype"):
        return value.to_numpy(value.dtype.numpy_dtype)
    return value


def _is(value: Any, module: str, *classes: str) -> bool:
    """These libraries are slow to import, and if nobody has, the value is none of theirs."""
    library = sys.modules.get(module)
    return isinstance(value, tuple(getattr(library, name, ()) for name in classes))


def _is_pandas_column(value: Any) -> bool:
    is_array = _is(value, "pandas.api.extensions", "ExtensionArray")
    return is_array or _is(value, "pandas", "Series", "Index")


def _columns(value: Any) -> list[Any]:
    if _is(value, "pandas", "DataFrame"):
        return [column for _, column in value.items()]
    if _is(value, "pyarrow", "Table", "RecordBatch"):
        return value.columns
    if _is(value, "polars", "DataFrame"):
        return value.get_columns()
    if _is(value, "polars", "Series") and value.dtype.is_nested() and len(value):
        return [value.struct.unnest() if hasattr(value.dtype, "fields") else value.explode()]
    return []


def _pandas_has_missing(column: Any) -> bool:
    # In a column of NumPy's floats, pandas calls NaN missing. To us it is a value like any other.
    marker = getattr(column.dtype, "na_value", np.nan)
    if column.dtype.kind == "f" and isinstance(marker, float):
        return False
    return column.dtype != object and column.isna().any()


def _arrow_has_missing(column: Any) -> bool:
    # `null_count` overlooks those among the values of a dictionary or of runs.
    is_encoded = hasattr(column.type, "value_type")
    return bool(np.asarray(column.is_null()).any() if is_encoded else column.null_count)
