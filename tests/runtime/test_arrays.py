"""Other libraries' arrays and columns give their own values, or are refused."""

import tracemalloc

import ml_dtypes
import numpy as np
import pytest

import tilehist
from tilehist.runtime.arrays import as_array, as_elements
from tilehist.runtime.elements import ELEMENTS

pd, pa, pl = (pytest.importorskip(name) for name in ("pandas", "pyarrow", "polars"))

COLUMNS = {
    "pandas": lambda v: pd.Series(v, dtype="UInt8"),
    "pandas on Arrow": lambda v: pd.Series(v, dtype="uint8[pyarrow]"),
    "pandas array": lambda v: pd.array(v, "UInt8"),
    "pandas index": lambda v: pd.Index(v, dtype="UInt8"),
    "pandas categories": lambda v: pd.Series(pd.Categorical(v, np.uint8([7, 8, 9]))),
    "pandas frame": lambda v: pd.DataFrame({"a": v}, dtype="UInt8"),
    "Arrow": lambda v: pa.array(v, pa.uint8()),
    "Arrow chunks": lambda v: pa.chunked_array([v[:1], v[1:]], pa.uint8()),
    "Arrow dictionary": lambda v: pa.DictionaryArray.from_arrays([0, 1, 2], pa.array(v, "uint8")),
    "Arrow table": lambda v: pa.table({"a": pa.array(v, pa.uint8())}),
    "Polars": lambda v: pl.Series(v, dtype=pl.UInt8),
    "Polars rows": lambda v: pl.Series([v], dtype=pl.Array(pl.UInt8, 3)),
    "Polars frame": lambda v: pl.DataFrame({"a": pl.Series(v, dtype=pl.UInt8)}),
    "list of columns": lambda v: [pl.Series(v, dtype=pl.UInt8)],
}


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
def test_a_column_has_its_own_type_unless_a_value_is_missing(column):
    found, _ = as_array(column([7, 8, 9]), "x")
    np.testing.assert_array_equal(found.ravel(), np.uint8([7, 8, 9]), strict=True)
    with pytest.raises(tilehist.Error, match=r"x\S* has missing elements.*pass its \.drop"):
        tilehist.histogram(column([7, None, 9]))


def test_nan_is_a_value_and_a_null_among_floats_is_not():
    values = np.float32([1, np.nan])
    for column in (pd.Series(values), pd.Series(values).array, pa.array(values), pl.Series(values)):
        np.testing.assert_array_equal(as_array(column, "x")[0], values, strict=True)
    for column in (pd.array([1, None], "Float32"), pa.array([1.0, None]), pl.Series([1.0, None])):
        with pytest.raises(tilehist.Error, match="missing elements"):
            as_array(column, "x")


def test_true_is_one_however_it_is_stored():
    mask = np.uint8([255, 0, 1, 2]).view(bool)
    assert tilehist.histogram(mask[:2], cumulative=False).tolist() == [1, 1] + [0] * 254
    assert tilehist.argsort(mask, target="scalar").tolist() == [1, 0, 2, 3]
    for rows in ([mask, mask], np.broadcast_to(mask, (2, 4))):
        found = as_elements(rows, ELEMENTS["ui8"], "x")
        assert found.view(np.uint8).tolist() == [[1, 0, 1, 1]] * 2


class Bfloat16Tensor:
    """Like JAX's, which NumPy can take by `__array__` but not by DLPack."""

    values = np.array([1.5, -2], ml_dtypes.bfloat16)

    def __dlpack__(self, **options):
        raise BufferError("unsupported dtype")

    def __array__(self, dtype=None, copy=None):
        return self.values


def test_what_dlpack_declines_is_still_read():
    assert as_array(Bfloat16Tensor(), "x")[1].name == "bf16"
    assert tilehist.histogram(pa.array([True, False, True]))[:2].tolist() == [1, 3]


@pytest.mark.parametrize(("element", "value"), [("f32", 1), ("f64", np.inf), ("f64", 1e30)])
def test_a_list_of_arrays_is_copied_once(element, value):
    rows = [np.full(100_000, value, ELEMENTS[element].numpy_name)] * 8
    for read in (lambda: as_array(rows, "x"), lambda: as_elements(rows, ELEMENTS[element], "x")):
        tracemalloc.start()
        read()
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < 1.1 * 8 * rows[0].nbytes


@pytest.mark.parametrize(
    "rows",
    [[[1, 2**64 - 1]], [np.uint64([2**60 + 1]), np.int64([-1])], [range(2**63 - 1, 2**63 + 1)]],
    ids=["ints", "arrays", "a range"],
)
def test_integers_in_a_list_are_never_rounded(rows):
    assert as_array(rows, "x")[0].tolist() == [[int(n) for n in row] for row in rows]


TABLES = {
    "pandas": pd.DataFrame,
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas categories": lambda columns: pd.DataFrame(columns, dtype="category"),
    "Arrow": pa.table,
    "Arrow batch": pa.record_batch,
    "Polars": pl.DataFrame,
    "Polars struct": lambda columns: pl.DataFrame(columns).to_struct(),
    "list of tables": lambda columns: [pl.DataFrame(columns)],
}
LARGE = np.int64([2**53, 2**53 + 1])


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_columns_of_different_types_are_exact_or_refused(table):
    def rows(a, b):
        return as_array(table({"a": a, "b": b}), "x")[0].reshape(2, 2).tolist()

    assert rows(-LARGE, np.uint64([2, 1])) == [[-(2**53), 2], [-(2**53) - 1, 1]]
    assert rows(LARGE, np.uint64([2**63, 1])) == [[2**53, 2**63], [2**53 + 1, 1]]
    assert rows(np.int64([2**60, 3]), np.float32([0.5, 1])) == [[2**60, 0.5], [3, 1]]
    with pytest.raises(tilehist.Error, match=rf"\['a'\] holds {2**53 + 1}, .* of x.*\['b'\]"):
        rows(LARGE, np.float32([0.5, 1]))
    with pytest.raises(tilehist.Error, match=r"no one 64-bit type .*\['a'\] and .*\['b'\]"):
        rows(-LARGE, np.uint64([2**63, 1]))


@pytest.mark.parametrize(
    "mixed", [[2**53 + 1, np.nan], [LARGE, [0.5, 1]], (pl.Series(LARGE), pa.array([0.5, 1]))]
)
def test_integers_beside_floats_are_rounded_only_where_floats_are_asked_for(mixed):
    for read in (lambda: as_array(mixed, "x"), lambda: as_elements(mixed, ELEMENTS["si64"], "x")):
        with pytest.raises(tilehist.Error, match=rf"x\[0\] holds {2**53 + 1}, .* of x\[1\]"):
            read()
    assert as_elements(mixed, ELEMENTS["f64"], "x").flat[0] == 2**53


@pytest.mark.parametrize("dtype", [pl.Int128, pl.Decimal(38, 0), pl.Date], ids=str)
def test_a_column_of_no_element_type_does_not_pass_beside_floats(dtype):
    with pytest.raises(tilehist.Error, match=r"x\['a'\]"):
        as_array(pl.DataFrame({"a": pl.Series([1]).cast(dtype), "b": [0.5]}), "x")


def test_a_table_of_one_type_is_not_copied():
    values = np.zeros((5, 3))
    assert np.shares_memory(as_array(pd.DataFrame(values, copy=False), "x")[0], values)


CATEGORIES = {
    "pandas array": lambda c: c,
    "pandas": pd.Series,
    "pandas index": pd.CategoricalIndex,
    "pandas frame": lambda c: pd.DataFrame({"a": c}),
    "Arrow": pa.array,
    "Arrow chunks": lambda c: pa.chunked_array([pa.array(c)]),
    "Arrow table": lambda c: pa.table({"a": pa.array(c)}),
    "list of columns": lambda c: [c],
}


@pytest.mark.parametrize("column", CATEGORIES.values(), ids=CATEGORIES)
def test_categories_may_have_no_order_but_that_of_their_values(column):
    for categories, ordered in ([1, 2, 3], True), ([3, 2, 1], False):
        found, _ = as_array(column(pd.Categorical([2, 3, 1], categories, ordered)), "x")
        assert found.ravel().tolist() == [2, 3, 1]
    with pytest.raises(tilehist.Error, match=r"order of their own.*(codes|indices)"):
        tilehist.argsort(column(pd.Categorical([1, 2, 3], [3, 2, 1], ordered=True)))


def test_an_enum_has_an_order_of_its_own():
    with pytest.raises(tilehist.Error, match=r"order of their own.*to_physical"):
        tilehist.argsort(pl.Series(["1", "2"], dtype=pl.Enum(["2", "1"])))


def test_a_librarys_error_becomes_ours():
    wide = pl.Series([1], dtype=pl.Int128)
    for value in (wide, wide.to_frame(), [wide], wide.cast(pl.UInt128)):
        with pytest.raises(tilehist.Error, match=r"x must be .*128"):
            tilehist.argsort(value)
    with pytest.raises(tilehist.Error, match=r"x must be .*days"):
        tilehist.argsort(pd.arrays.ArrowExtensionArray(pa.array([2**31 - 1], pa.date32())))


@pytest.mark.parametrize("protocol", ["__array__", "__dlpack__"])
@pytest.mark.parametrize(
    ("raised", "seen"),
    [
        (pl.exceptions.PanicException, tilehist.Error),
        (pa.ArrowKeyError, tilehist.Error),
        (KeyboardInterrupt, KeyboardInterrupt),
    ],
)
def test_a_panic_becomes_our_error_and_ctrl_c_does_not(protocol, raised, seen):
    def fail(*arguments, **options):
        raise raised("the cause")

    with pytest.raises(seen, match="the cause"):
        as_array(type("Column", (), {protocol: fail})(), "x")


@pytest.mark.parametrize("shape", [(0, 5), (3, 0, 5)])
def test_out_may_have_no_rows(shape):
    out = np.empty((*shape[:-1], 256), np.uint32)
    assert tilehist.histogram(np.empty(shape, np.uint8), out=out) is out
