"""Right answers that owe nothing to the compiler: the manual's pseudocode, and NumPy's sort."""

import math

import numpy as np


def thistogram(src, idx, byte, valid_rows, valid_cols):
    """THISTOGRAM's pseudocode, branch for branch. Returns valid_rows x 256 Python ints."""
    dst = []
    idx = None if idx is None else idx.tolist()
    for row in range(valid_rows):
        counts = [0] * 256
        for value in src[row, :valid_cols].tolist():
            if src.dtype == np.uint16:
                byte1, byte0 = value.to_bytes(2, "big")
                if byte == 1:
                    counts[byte1] += 1
                if byte == 0 and byte1 == idx[row][0]:
                    counts[byte0] += 1
            if src.dtype == np.uint32:
                byte3, byte2, byte1, byte0 = value.to_bytes(4, "big")
                if byte == 3:
                    counts[byte3] += 1
                if byte == 2 and byte3 == idx[0][0]:
                    counts[byte2] += 1
                if byte == 1 and byte3 == idx[0][0] and byte2 == idx[1][0]:
                    counts[byte1] += 1
                if byte == 0 and byte3 == idx[0][0] and byte2 == idx[1][0] and byte1 == idx[2][0]:
                    counts[byte0] += 1
        prefix, out = 0, []
        for k in range(256):
            prefix += counts[k]
            out.append(prefix)
        dst.append(out)
    return dst


def keys(row):
    """Each element's order-preserving key, worked out from its value."""
    bits = 8 * row.itemsize
    half, top = 1 << (bits - 1), (1 << bits) - 1
    if row.dtype.kind == "u":
        return row.tolist()
    if row.dtype.kind == "i":
        return [value + half for value in row.tolist()]
    patterns = row.view(f"u{row.itemsize}").tolist()
    return [
        top if math.isnan(value) else top - pattern if value < 0 else half + pattern % half
        for value, pattern in zip(as_numbers(row).tolist(), patterns, strict=True)
    ]


def histogram(row, byte, prefix=None, cumulative=True):
    """One row of any type, by definition. Returns 256 Python ints."""
    counts = [0] * 256
    for key in keys(row):
        if prefix is None or key >> 8 * (byte + 1) == prefix:
            counts[key >> 8 * byte & 255] += 1
    return np.cumsum(counts).tolist() if cumulative else counts


def as_numbers(array):
    """The same values in a type that NumPy sorts properly, which bfloat16 is not."""
    with np.errstate(invalid="ignore"):
        return array if array.dtype.kind in "iub" else array.astype(np.float64)


def stable_order(row, descending=False):
    """NumPy's stable sort, with the lower index first among equals in both directions."""
    numbers = as_numbers(row)
    if not descending:
        return np.argsort(numbers, kind="stable")
    return (len(row) - 1 - np.argsort(numbers[::-1], kind="stable"))[::-1]


def assert_same_bits(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(*(a.view(f"u{a.itemsize}") for a in (found, expected)))


def assert_same_answer(found, expected):
    """Nested results have the same types and bits, except that any NaN stands for any other."""
    assert type(found) is type(expected)
    if isinstance(expected, tuple | list | dict):
        assert len(found) == len(expected)
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            assert_same_answer(found[key], expected[key])
    elif isinstance(expected, np.ndarray | np.generic) and expected.dtype.kind in "iufV":
        assert found.dtype == expected.dtype
        np.testing.assert_array_equal(is_nan := found != found, expected != expected)
        assert_same_bits(*(np.where(is_nan, np.zeros_like(x), x) for x in (found, expected)))
    else:
        np.testing.assert_array_equal(found, expected, strict=True)
