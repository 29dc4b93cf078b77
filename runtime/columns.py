"""Columns and tables that mean more than their numbers: masked arrays, pandas, Arrow, Polars."""

import sys
from typing import Any

import numpy as np

from tilehist.runtime.errors import Error


def check_columns(value: Any, name: str) -> None:
    """Refuse a column or table whose meaning NumPy would silently drop."""
    _refuse_missing(value, name)
    _refuse_own_order(value, name)
    if _is(value, "polars", "Series") and value.dtype.is_nested() and len(value):
        check_columns(value.struct.unnest() if _is_struct(value) else value.explode(), name)
    for column_name, column in _columns(value, name):
        check_columns(column, column_name)


def columns_to_join(value: Any, name: str) -> list[tuple[str, Any]]:
    """A table's columns with their names, unless its library can hand them over unchanged."""
    table = value.struct.unnest() if _is_struct(value) else value
    if _is(table, "pandas", "DataFrame"):
        is_plain = len(set(table.dtypes)) == 1 and isinstance(table.dtypes.iloc[0], np.dtype)
    else:
        is_plain = _is(table, "polars", "DataFrame") and len(set(table.dtypes)) == 1
    return [] if is_plain else _columns(table, name)


def in_own_type(value: Any) -> Any:
    """pandas hands NumPy objects in place of the numbers in some columns that could hold nulls."""
    if _is_pandas_column(value) and hasattr(value.dtype, "numpy_dtype"):
        return value.to_numpy(value.dtype.numpy_dtype)
    return value


def _refuse_missing(value: Any, name: str) -> None:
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
        return
    if missing:
        kind = "masked" if isinstance(value, np.ndarray) else "missing"
        raise Error(
            f"{name} has {kind} elements, which would be counted like any other; pass its {cure}"
        )


def _refuse_own_order(value: Any, name: str) -> None:
    """Ordered categories rank as they are listed, but NumPy would get only their values."""
    if _is_pandas_column(value) and getattr(value.dtype, "ordered", False):
        differs = not value.dtype.categories.is_monotonic_increasing
        codes = ".cat.codes" if _is(value, "pandas", "Series") else ".codes"
    elif _is(value, "pyarrow", "Array", "ChunkedArray") and getattr(value.type, "ordered", False):
        listed = (np.asarray(chunk.dictionary) for chunk in getattr(value, "chunks", [value]))
        differs = any((values[1:] < values[:-1]).any() for values in listed)
        codes = ".combine_chunks().indices" if hasattr(value, "chunks") else ".indices"
    elif _is(value, "polars", "Series"):
        differs, codes = _is(value.dtype, "polars", "Enum"), ".to_physical()"
    else:
        return
    if differs:
        raise Error(
            f"{name} has categories in an order of their own, which would be ignored; "
            f"pass its {codes} for that order, or its values as plain numbers"
        )


def _is(value: Any, module: str, *classes: str) -> bool:
    """These libraries are slow to import, and if nobody has, the value is none of theirs."""
    library = sys.modules.get(module)
    return isinstance(value, tuple(getattr(library, name, ()) for name in classes))


def _is_pandas_column(value: Any) -> bool:
    is_array = _is(value, "pandas.api.extensions", "ExtensionArray")
    return is_array or _is(value, "pandas", "Series", "Index")


def _is_struct(value: Any) -> bool:
    return _is(value, "polars", "Series") and _is(value.dtype, "polars", "Struct")


def _columns(value: Any, name: str) -> list[tuple[str, Any]]:
    if _is(value, "pandas", "DataFrame"):
        labelled = value.items()
    elif _is(value, "pyarrow", "Table", "RecordBatch"):
        labelled = zip(value.column_names, value.columns, strict=True)
    elif _is(value, "polars", "DataFrame"):
        labelled = value.to_dict().items()
    else:
        return []
    return [(f"{name}[{label!r}]", column) for label, column in labelled]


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
