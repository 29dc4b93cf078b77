"""Data files as people, NumPy and spreadsheets save them."""

import io
import pickle
from contextlib import suppress
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tilehist import Error
from tilehist.cli.datafiles import read_array
from tilehist.cli.datafiles.writing import encode
from tilehist.runtime.elements import ELEMENTS

TABLE = np.array([[1, 2000, 3], [70000, 5, 4000000000]], np.uint32)
CLEAN = "1,2000,3\n70000,5,4000000000\n"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(content, element="ui32", shape=(None, None), name="t.csv", spec=None):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_array(spec or name, ELEMENTS[element], shape)


def refusal(*arguments, **options):
    with pytest.raises(Error) as caught:
        read(*arguments, **options)
    return str(caught.value)


def saved(save, *arrays, **named):
    stream = io.BytesIO()
    save(stream, *arrays, **named)
    return stream.getvalue()


SPELLINGS = {
    "clean": CLEAN,
    "no last newline": CLEAN.strip(),
    **{f"separator {mark!r}": CLEAN.replace(",", mark) for mark in [*";\t| ", ", ", "   ", ",\t"]},
    **{f"newline {mark!r}": CLEAN.replace("\n", mark) for mark in ["\r\n", "\r", "\n\n", ",\n"]},
    **{name: CLEAN.encode(name) for name in ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]},
    "legacy code page": ("größe,b,c\n" + CLEAN).encode("cp1252"),
    "title and header": "Keys of 2024; run 7\n\na,b,c\n" + CLEAN + ",,\n",
    "ruled table": "| a | b | c |\n|---|---|---|\n| 1 | 2000 | 3 |\n| 70000 | 5 | 4000000000 |\n",
    "declared separator": "sep=:\n" + CLEAN.replace(",", ":"),
    "comments": "# 1,2,3\n1,2000,3  # first\n// none\n70000,5,4000000000\n",
    "quotes": '"1","2000","3"\n"70000", "5",="4000000000"\n',
    "hexadecimal": "0x1,0X7D0,3\n0x11170,05,0xee6b_2800\n",
    "whole floats": saved(np.savetxt, TABLE),
    "thousands": '1,"2,000",3\n"70,000",5,"4,000,000,000"\n',
    "thousands with dots": "1;2.000;3\n70.000;5;4.000.000.000\n",
    "thousands with spaces": "1;2\xa0000;3\n70 000;5;4'000'000'000\n",
    "data frame": ",0,1,2\n0,1,2000,3\n1,70000,5,4000000000\n",
    "labels and remarks": "row,a,b,c,remark\nfirst,1,2000,3,\nlast,70000,5,4000000000,fine\n",
    "empty first column": ",1,2000,3\n,70000,5,4000000000\n",
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_a_table_reads_the_same_however_it_is_spelled(content):
    np.testing.assert_array_equal(read(content), TABLE, strict=True)


def test_what_is_skipped_is_said(capsys):
    read(SPELLINGS["labels and remarks"])
    notes = capsys.readouterr().err
    assert "t.csv: note: skipped column(s) 1, 5" in notes
    assert "t.csv: note: skipped 1 line(s) of headings above line 2" in notes


@pytest.mark.parametrize(
    ("content", "element", "message"),
    [
        ("1,2\n3,256\n", "ui8", "t.csv:2:3: error: '256' does not fit uint8\n3,256\n  ^"),
        ("1,-1\n", "ui64", ":1:3: error: '-1' does not fit uint64"),
        ("0x80\n", "si8", "'0x80' does not fit int8"),
        ("1e999999999\n", "ui8", "does not fit uint8"),
        ("1,1.5\n", "ui8", "'1.5' is not a whole number"),
        ("1,nan\n", "ui8", "'nan' does not fit"),
        ("1,70000\n", "f16", ":1:3: error: '70000' does not fit float16"),
        ("1e400\n", "f64", "does not fit float64"),
        ("0x3c00\n", "f16", "could be a float's bits or its value"),
        ("1.23457E+11\n", "ui64", "has lost its last digits"),
        ("1.000;2\n", "ui32", "could be 1000 or a fraction"),
        ("1,234;2\n", "f32", "could be 1234 or a fraction"),
        ("1,5;2.5\n", "f32", "in a file whose decimal mark is ','"),
        ("1,2,3\n4,5\n", "ui8", ":2:3: error: found 2 value(s) in this row; expected 3"),
        ("1,2\n4,5,6\n", "ui8", ":2:5: error: found 3 value(s) in this row; expected 2"),
        ("1,,3\n4,5,6\n", "ui8", ":1:2: error: a cell is empty"),
        ("l,2,3\n4,5,6\n", "ui8", ":1:1: error: 'l' is not a number"),
        ("a,b\n1,2\n3,x\n", "ui8", ":3:3: error: 'x' is not a number"),
        ("1O\n2\n", "ui8", ":1:1: error: '1O' is not a number"),
        ("value\nabout 1\n2\n", "ui8", "expected 2, as in line 2"),
        ('value\n1\n""\n2\n', "ui8", ":3:1: error: a cell is empty"),
        ("NA\n2\n", "ui8", ":1:1: error: 'NA' is not a number"),
        ("1\n#N/A\n2\n", "ui8", ":2:1: error: '#N/A' is not a number"),
        ("a,b\n", "ui8", "found no row of numbers"),
        (b"\x01\x02\x03", "ui8", "found binary data"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(content, element, message):
    assert message in refusal(content, element)


@pytest.mark.parametrize(
    "content",
    ["1.5,-1234.25,nan,-inf", "1,5;-1.234,25;NaN;-Infinity", "1,5 \u22121234,25 nan -inf"],
)
@pytest.mark.parametrize("element", ["f32", "f64"])
def test_floats(content, element):
    np.testing.assert_array_equal(read(content, element).ravel(), [1.5, -1234.25, np.nan, -np.inf])


def test_64_bit_integers_are_exact():
    assert read("18446744073709551615,9007199254740993.0", "ui64").tolist() == [
        2**64 - 1,
        2**53 + 1,
    ]


def test_one_column_is_a_vector_unless_the_tile_has_that_many_rows():
    assert read("1\n2\n3\n").shape == (3,)
    assert read("1\n2\n3\n", shape=(3, None)).shape == (3, 1)


def test_numbers_on_the_command_line():
    assert read_array("0x12,52", ELEMENTS["ui8"], (2, 1)).tolist() == [0x12, 52]
    Path("5").write_text("6")
    assert read_array("5", ELEMENTS["si64"], ()) == 5


@pytest.mark.parametrize("table", [TABLE, TABLE.astype(">u4"), np.asfortranarray(TABLE)])
@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
def test_numpy_files_are_known_by_their_contents(table, save):
    np.testing.assert_array_equal(read(saved(save, table), name="table"), TABLE)


def test_a_member_of_an_archive():
    archive = saved(np.savez, keys=TABLE, other=TABLE + 1)
    np.testing.assert_array_equal(read(archive, name="t.npz", spec="t.npz:other"), TABLE + 1)
    assert "(keys, other); name one, as in t.npz:keys" in refusal(archive, name="t.npz")
    assert "the file holds: keys, other" in refusal(archive, name="t.npz", spec="t.npz:x")
    assert "not a sound .npz file" in refusal(archive[:-30], name="t.npz")


def test_bfloat16_from_npy_and_text():
    values = np.array([1.5, -2], ml_dtypes.bfloat16)
    for content in (saved(np.save, values), "1.5,-2"):
        found = read(content, "bf16")
        assert found.dtype == values.dtype
        assert found.tobytes() == values.tobytes()


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.npy", saved(np.save, np.array([Trap()]))),
        ("t.npz", saved(np.savez, np.array([Trap()]))),
        ("t.npy", pickle.dumps(Trap())),
        ("t.pkl", pickle.dumps(Trap())),
    ],
    ids=["npy", "npz", "misnamed", "pkl"],
)
def test_pickles_are_never_loaded(name, content):
    assert refusal(content, name=name).startswith(f"{name}: error:")
    assert not Path("sprung").exists()


def test_a_damaged_npy_file():
    whole = saved(np.save, TABLE)
    assert "found 20 bytes of data; expected 24" in refusal(whole[:-4], name="t.npy")
    assert "header is damaged" in refusal(whole[:40], name="t.npy")


@pytest.mark.parametrize(
    ("shape", "expected"),
    [((None, None), (1, 6)), ((2, 3), (2, 3)), ((None, 2), (3, 2)), ((3, None), (3, 2))],
)
def test_raw_binary_takes_the_shape_of_the_tile(shape, expected):
    found = read(TABLE.astype("<u4").tobytes(), shape=shape, name="libkeys.so.1")
    np.testing.assert_array_equal(found, TABLE.reshape(expected), strict=True)


def test_raw_binary_of_the_wrong_size():
    assert "found 7 bytes of raw binary; expected a multiple of 4" in refusal(bytes(7), name="t")
    assert "expected 24 for 2 x 3 uint32" in refusal(bytes(8), shape=(2, 3), name="t")
    assert "a multiple of 12 for ? x 3" in refusal(bytes(8), shape=(None, 3), name="t")


def test_text_or_raw():
    assert read("1 2", "ui8", name="t").tolist() == [1, 2]
    assert read("1 2", "ui8", name="t.bin").tolist() == [[49, 32, 50]]
    assert read("1 2", "ui8", spec="raw:t.csv").tolist() == [[49, 32, 50]]
    assert read("1 2", "ui8", name="t.bin", spec="text:t.bin").tolist() == [1, 2]
    assert read("", "ui8", name="t.bin").shape == (1, 0)
    assert "write raw:t.txt" in refusal("plain prose", name="t.txt")
    assert "save the sheet as CSV" in refusal(b"PK\3\4", name="t.xlsx")


@pytest.mark.parametrize("name", ["o.npy", "o.npz", "o.csv", "o.tsv", "o.txt", "o.bin"])
@pytest.mark.parametrize("element", ["f16", "f32", "f64", "si64"])
def test_what_is_written_reads_back(name, element):
    values = np.array([[0.1, -0.0, 1e-7], [60000, -3.14159265358979, 1.125]])
    values = values.astype(ELEMENTS[element].numpy_name)
    found = read(encode(name, {"result0": values}), element, (2, 3), name)
    assert found.tobytes() == values.tobytes()


@given(
    st.lists(st.sampled_from([*'019,;.\t\n\n "#-ex|', "0x", "nan", "a,b\n", "sep="]), max_size=12),
    st.sampled_from(["ui8", "f16"]),
)
def test_any_text_gives_an_array_or_our_error(pieces, element):
    with suppress(Error):
        assert read("".join(pieces), element).dtype == ELEMENTS[element].numpy_name
