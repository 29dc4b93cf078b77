"""Data files as people, NumPy and spreadsheets save them."""

import io
import pickle
import re
from contextlib import suppress
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tilehist import Error
from tilehist.cli.datafiles import read_array
from tilehist.cli.datafiles.writers import encode
from tilehist.runtime.elements import ELEMENTS

TABLE = np.array([[1, 2000, 3], [70000, 5, 4000000000]], np.uint32)
CLEAN = "1,2000,3\n70000,5,4000000000\n"
TOTALS_NOTE = "the last row is read as data; if it totals the others, delete it"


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
    "sorted data frame": ",a,b,c\n4,1,2000,3\n2,70000,5,4000000000\n",
    "filtered, numbered columns": "\t0\t1\t2\n7\t1\t2000\t3\n9\t70000\t5\t4000000000\n",
    "two levels of labels": ",,a,b,c\n1,x,1,2000,3\n1,2024-01-02,70000,5,4000000000\n",
    "saved twice": "Unnamed: 0,a,b,c\n4,1,2000,3\n2,70000,5,4000000000\n",
    "write.table": '"a" "b" "c"\n"4" 1 2000 3\n"2" 70000 5 4e+09\n',
    "write.table, no names": '"1",1,2000,3\n"2",70000,5,4e+09\n',
    "write.csv": '"","a","b","c"\n"4",1,2000,3\n"2",70000,5,4e+09\n',
    "ruled data frame": "| |a|b|c|\n|--:|---|---|---|\n|4|1|2000|3|\n|2|70000|5|4000000000|\n",
    "a last separator on rows only": "a,b,c\n" + CLEAN.replace("\n", ",\n"),
    "a centred title": ",Keys,\n" + CLEAN,
    "export details": "Exported,2024-01-02,\n2024 run,,\na,b,c\n" + CLEAN,
    "labels and remarks": "row,a,b,c,remark\nfirst,1,2000,3,\nlast,70000,5,4000000000,fine\n",
    "empty first column": ",1,2000,3\n,70000,5,4000000000\n",
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_a_table_reads_the_same_however_it_is_spelled(content):
    np.testing.assert_array_equal(read(content), TABLE, strict=True)


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (SPELLINGS["labels and remarks"], "skipped column(s) 1, 5"),
        (SPELLINGS["title and header"], "skipped the headings above line 4"),
        (SPELLINGS["empty first column"], "skipped column(s) 1"),
        (SPELLINGS["comments"], "skipped the comments"),
        ("1.0,2.0\n,\n3.0,4.0\n", "skipped 1 empty row(s), from line 2"),
        ("value\n1\n\n2\n \n", "skipped 2 empty row(s), from line 3"),
        (",\n1.0,2.0\n", "skipped 1 empty row(s), from line 1"),
        ("0,1,2\n7,8,9\n4,5,6\n", "line 1 is read as data; if it numbers the columns, delete it"),
        ("a,b\nx,0.1\ny,0.2\nz,4\nSumme,4.3\n", TOTALS_NOTE),
        ("1;20\n3;40\n4;60\n", TOTALS_NOTE),
        ("0\n0.5\n", "line 1 is read as data; if it numbers the columns, delete it"),
    ],
)
def test_what_is_skipped_or_in_doubt_is_said(content, note, capsys):
    read(content, "f64")
    assert f"t.csv: note: {note}\n" in capsys.readouterr().err


@pytest.mark.parametrize(
    "content", [CLEAN, "1\n2\n3\n", "0;0\n" * 4, "inf\n" * 4, "1;2\n3;4\n4;7\n"]
)
def test_a_clean_table_gets_no_note(content, capsys):
    read(content, "f64")
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("label", ["Total", "SUM:", '"Grand total"', "Subtotal"])
def test_a_row_of_totals_is_not_taken_for_data(label):
    content = f"name,a,b\nsummer,1,2\n{label},1,2\nwinter,3,4\n"
    assert "this looks like a row of totals; put # before it" in refusal(content)
    assert read(content.replace(label, f"#{label}")).tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("content", "element", "one", "several"),
    [
        ("score\n0,05\n0,25\n", "f32", [0.05, 0.25], [[0, 5], [0, 25]]),
        ("1,5\n-2,25\n", "f64", [1.5, -2.25], [[1, 5], [-2, 25]]),
        ("count\n1 234\n5 678\n", "ui32", [1234, 5678], [[1, 234], [5, 678]]),
        ("1,000,000\n2,500,000\n", "ui32", [1000000, 2500000], [[1, 0, 0], [2, 500, 0]]),
    ],
)
def test_a_number_is_never_cut_in_silence(content, element, one, several):
    message = refusal(content, element)
    assert "each line could be one number or several" in message
    for declaration, expected in zip(re.findall("'(sep=.)'", message), (one, several), strict=True):
        np.testing.assert_allclose(read(f"{declaration}\n{content}", element), expected, 1e-7)


def test_a_header_or_the_tile_settles_what_a_comma_means():
    assert read("a,b\n1,5\n2,25\n", "f32").tolist() == [[1, 5], [2, 25]]
    assert read("1,5\n2,25\n", "f32", (None, 2)).tolist() == [[1, 5], [2, 25]]
    assert read('"x"\n"1" 100,5\n"2" 200,25\n', "f32").tolist() == [100.5, 200.25]
    assert read("100 200\n300 400\n", "f32").tolist() == [[100, 200], [300, 400]]
    assert read("1\xa0234\n5\xa0678\n").tolist() == [1234, 5678]


def test_a_header_that_lacks_one_name():
    content = "a b\n4 10 11\n2 30 31\n"
    assert 'put # before a title, or ""  before a header' in refusal(content)
    assert read(f'"" {content}').tolist() == [[10, 11], [30, 31]]
    assert read(f"# {content}").tolist() == [[4, 10, 11], [2, 30, 31]]


@pytest.mark.parametrize(
    "options", [{}, {"sep": "\t"}, {"sep": ";", "decimal": ","}, {"decimal": ","}]
)
def test_what_pandas_writes(options):
    pd = pytest.importorskip("pandas")
    numbered = pd.DataFrame([[2.5, 1.0], [0.25, -3.0], [1.5, 1234.5]])
    for frame in (numbered, numbered.set_axis(["a", "b"], axis=1)):
        first = frame.iloc[:, 0]
        for table in (frame, frame.sort_values(first.name), frame[first > 1], first.sort_values()):
            np.testing.assert_array_equal(read(table.to_csv(**options), "f64"), table)
        assert "an empty cell" in refusal(frame.reindex([0, 9, 1]).to_csv(**options), "f64")


@pytest.mark.parametrize(
    "options", [{}, {"delimiter": ","}, {"header": "a b", "footer": "end"}, {"fmt": "%12.1f"}]
)
def test_what_savetxt_writes(options):
    for table in (TABLE, TABLE[0], TABLE[:, :2]):
        for element in ("ui32", "f64"):
            np.testing.assert_array_equal(read(saved(np.savetxt, table, **options), element), table)


@pytest.mark.parametrize(
    ("content", "element", "message"),
    [
        ("1,2\n3,256\n", "ui8", "t.csv:2:3: error: '256' does not fit uint8\n3,256\n  ^"),
        ("1,-1\n", "ui64", ":1:3: error: '-1' does not fit uint64"),
        ("0x80\n", "si8", "'0x80' does not fit int8"),
        ("1e999999999\n", "ui8", "does not fit uint8"),
        ("1,1.5\n", "ui8", "'1.5' is not a whole number"),
        ("1,nan\n", "ui8", "'nan' does not fit"),
        ("1;70000\n", "f16", ":1:3: error: '70000' does not fit float16"),
        ("1e400\n", "f64", "does not fit float64"),
        ("0x3c00\n", "f16", "could be a float's bits or its value"),
        ("1.23457E+11\n", "ui64", "has lost its last digits"),
        ("1.000;2\n", "ui32", "could be 1000 or a fraction"),
        ("1,234;2\n", "f32", "could be 1234 or a fraction"),
        ("1,5;2.5\n", "f32", "in a file whose decimal mark is ','"),
        ("1,2,3\n4,5\n", "ui8", ":2:3: error: found 2 value(s) in this row; expected 3"),
        ("1,2\n4,5,6\n", "ui8", ":2:5: error: found 3 value(s) in this row; expected 2"),
        ("1,,3\n4,5,6\n", "ui8", ":1:2: error: an empty cell is not a number"),
        ("l,2,3\n4,5,6\n", "ui8", ":1:1: error: 'l' is not a number"),
        ("a,b\n1,2\n3,x\n", "ui8", ":3:3: error: 'x' is not a number"),
        ("1O\n2\n", "ui8", ":1:1: error: '1O' is not a number"),
        ("value\nabout 1\n2\n", "ui8", ":2:1: error: 'about' is not a number"),
        ("<0.1\n6\n7\n", "f32", ":1:1: error: '<0.1' is not a number"),
        ("a,b\n~5,$6\n7,8\n", "f32", ":2:1: error: '~5' is not a number"),
        ("100,200,300;\n400,500,600;\n", "ui32", ":1:9: error: '300;' is not a number"),
        ("100 200 300|\n400 500 600|\n", "ui32", ":1:9: error: '300|' is not a number"),
        ('value\n1\n""\n2\n', "ui8", ":3:1: error: an empty cell"),
        ("100,200,300\n400\n", "ui32", "each line could be one number or several"),
        (",5,6\n7,8,9\n", "ui8", ":1:1: error: an empty cell"),
        (b"\x1f\x8b\x08\x00", "ui8", "found a gzip file; expected text"),
        ('value\n""\n2\n', "ui8", ":2:1: error: an empty cell"),
        ("a,b\n,0\n1,2\n", "ui8", ":2:1: error: an empty cell"),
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
    assert "it holds the arrays (keys, other)" in refusal(archive, name="t.npz", spec="t.npz:x")
    assert "NumPy cannot read it" in refusal(archive[:-30], name="t.npz")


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
    assert "it is cut short" in refusal(whole[:-4], name="t.npy")
    assert "NumPy cannot read it: EOF" in refusal(whole[:40], name="t.npy")
    assert "more follows its first array" in refusal(whole + whole, name="t.npy")


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e5m2, ml_dtypes.float8_e4m3fn])
def test_a_float8_npy_file(dtype):
    assert "it holds float8" in refusal(saved(np.save, np.ones(3, dtype)), name="t.npy")


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (saved(np.save, TABLE), "a NumPy array"),
        (saved(np.savez, TABLE), "a zip archive"),
        (b"ML\xefR\x0dMLIR22.1.0\0", "MLIR bytecode"),
    ],
    ids=["npy", "npz", "bytecode"],
)
def test_a_file_of_another_kind_in_place_of_a_program(content, kind, tilehist):
    Path("data").write_bytes(content)
    assert tilehist("run data").error.startswith(f"data: error: found {kind}")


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


def test_a_table_in_place_of_a_program(tilehist):
    Path("t.csv").write_text(CLEAN)
    assert "named like a table of data" in tilehist("run t.csv").error
