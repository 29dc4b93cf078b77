"""`tilehist.compile` and the programs that it returns."""

import copy
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import tilehist
from tilehist import source
from tilehist.compiler import pipeline
from tilehist.runtime import cpus, llvm
from tilehist.targets import TARGETS, find_target
from tilehist.targets.base import Options

from support import reference
from support.cases import crowded, matching_idx, uniform
from support.engines import prepare, run
from support.selection import Selection

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
LOW_BYTE = EXAMPLES / "low_byte.mlir"
SRC = crowded(np.random.default_rng(1), (2, 128), np.uint16)
IDX = matching_idx(SRC, 0)
COUNTS = reference.thistogram(SRC, IDX, 0, 2, 128)


@cache
def compiled(text_or_path):
    return tilehist.compile(text_or_path, "scalar")


def one_op(op, types, result):
    names = [word.strip(",") for word in op.split() if word.startswith("%")]
    types, result = [f"!hist.tile<{kind}>" for kind in types], f"!hist.tile<{result}>"
    arguments = ", ".join(map(": ".join, zip(names, types, strict=True)))
    return f"""func.func @f({arguments}) -> {result} {{
      %r = {op} : ({", ".join(types)}) -> {result}
      func.return %r : {result}
    }}"""


@pytest.mark.parametrize(
    "given",
    [LOW_BYTE, str(LOW_BYTE), LOW_BYTE.read_text(), "\ufeff// é\r\n" + LOW_BYTE.read_text()],
    ids=["path", "name", "text", "saved-on-windows"],
)
def test_text_or_path(given):
    assert tilehist.compile(given, "scalar", interpret=True)(SRC, IDX).tolist() == COUNTS


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.mlir"], "missing.mlir: error: cannot read it"),
        ([EXAMPLES], "cannot read it"),
        ([b"func.func"], "expected IR text, a path or a ModuleOp, found bytes"),
        (["// nothing\n"], "there is no IR in it"),
        (["module {}"], "there is no public function"),
        (["func.func @f() {\n\n"], "<string>:1:17: error"),
        ([LOW_BYTE, "gpu"], "unknown target 'gpu'; choose one of: host,"),
        ([LOW_BYTE, ["host"]], "target must be a name, found list"),
        ([LOW_BYTE, "sve2", True, 100], "multiple of 128"),
        ([LOW_BYTE, "sve2", True, 256.0], "vector_bits must be an integer, found float"),
        ([LOW_BYTE, "host", False, None, "z80"], "unknown CPU 'z80'"),
    ],
)
def test_mistakes_in_compiling(arguments, message):
    with pytest.raises(tilehist.Error, match=message):
        tilehist.compile(*arguments)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([SRC], r"expected 2 input\(s\) \(src: ui16\[2, 128\]; idx: ui8\[2, 1\]\), found 1"),
        ([SRC[:, :127], IDX], r"src has shape \(2, 127\); expected \(2, 128\)"),
        ([SRC.T, IDX], r"src has shape \(128, 2\)"),
        ([SRC[None], IDX], r"src has shape \(1, 2, 128\)"),
        ([SRC.view(np.int16), IDX], "src has int16 elements; expected uint16"),
        ([SRC, [1, 256]], r"idx\[1\] is 256, which does not fit uint8"),
        ([SRC, "12"], "idx has elements of type"),
        ([None, IDX], "src has elements of type object"),
    ],
)
def test_mistakes_in_calling(inputs, message):
    with pytest.raises(tilehist.Error, match=message):
        compiled(LOW_BYTE)(*inputs)


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


VIEWS = {
    "pitched": lambda a: np.hstack([a, a])[:, :128],
    "strided": lambda a: np.repeat(a, 2, axis=1)[:, ::2],
    "reversed": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "fortran": np.asfortranarray,
    "big-endian": lambda a: a.astype(">u2"),
    "read-only": read_only,
    "unaligned": lambda a: np.frombuffer(b"." + a.tobytes(), a.dtype, offset=1).reshape(a.shape),
    "lists": lambda a: a.tolist(),
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize("kind", ["2x128xui16", "?x?xui16", "?x?xui16, valid = [?, ?]"])
def test_views_read_like_copies(kind, view):
    program = compiled(one_op("hist.histogram %src, %idx byte 0", [kind, "?x1xui8"], "?x256xui32"))
    assert program(view(SRC), IDX).tolist() == COUNTS


@pytest.mark.parametrize("target", ["tile", *TARGETS])
@pytest.mark.parametrize(("valid", "cols"), [("?, ?", 100), ("?, 7", 7)])
def test_a_returned_argument_is_its_valid_region_whatever_the_pitch(valid, cols, target):
    kind = f"!hist.tile<?x?xui16, valid = [{valid}]>"
    text = f"func.func @f(%a: {kind}) -> {kind} {{ func.return %a : {kind} }}"
    (copy,) = run(text, [SRC[:, :100]], target, interpret=True)
    reference.assert_same_bits(copy, SRC[:, :cols])


@pytest.mark.parametrize("target", ["tile", *TARGETS])
def test_sizes_that_break_a_requirement(target):
    text = one_op("hist.histogram %src, %idx byte 0", ["?x?xui16", "?x1xui8"], "2x256xui32")
    function = prepare(text, target, interpret=True)
    with pytest.raises(tilehist.Error, match="idx needs 2 valid rows, found 1"):
        function.run([SRC, IDX[:1]])
    with pytest.raises(tilehist.Error, match="the result needs at least 3 valid rows, found 2"):
        function.run([SRC[[0, 1, 1]], IDX[[0, 1, 1]]])
    assert function.run([SRC, IDX])[0].tolist() == COUNTS


@pytest.mark.parametrize("target", ["tile", "scalar", "sve2", "ascend"])
@pytest.mark.parametrize(("op", "low"), [("topk", -1), ("kth_value", 0)])
def test_k_outside_the_row(op, low, target):
    row = np.array([[4, 7]], np.uint8)
    function = prepare(Selection("", row, 0).text(op), target, interpret=True)
    with pytest.raises(tilehist.Error, match="k is 3, but a row has only 2 elements"):
        function.run([row, 3])
    with pytest.raises(tilehist.Error, match=f"k .*, found {low}"):
        function.run([row, low])


def test_several_functions():
    program = compiled(LOW_BYTE.read_text() + (EXAMPLES / "top_byte.mlir").read_text())
    assert program["low_byte"](SRC, IDX).tolist() == COUNTS
    assert program["top_byte"]([1 << 24]).tolist() == [[0] + [1] * 255]
    with pytest.raises(tilehist.Error, match=r"several functions \(low_byte, top_byte\)"):
        program(SRC, IDX)
    with pytest.raises(tilehist.Error, match="no function 'other'; the module has: low_byte,"):
        program["other"]


@pytest.mark.parametrize("target", ["tile", *TARGETS])
def test_functions_that_call_each_other(target):
    text, a, b = (
        (ROOT / "tests/passes/hist/inline-tile-calls.mlir").read_text(),
        SRC[:, :9],
        SRC[:, -9:],
    )
    counts, same = run(text, [a, b], target, interpret=True)
    assert counts.tolist() == reference.thistogram(np.hstack([a, b]), None, 1, 2, 18)
    reference.assert_same_bits(same, b)


@pytest.mark.parametrize("target", TARGETS)
def test_saved_lowered_ir_runs_like_its_source(target):
    module = source.load(str(LOW_BYTE))
    pipeline.lower(module, find_target(target), Options())
    saved = source.to_text(module)
    assert "hist.histogram" not in saved
    program = tilehist.compile(saved, interpret=True)
    assert f"{target}, interpreted" in repr(program)
    assert program(SRC, IDX).tolist() == COUNTS
    with pytest.raises(tilehist.Error, match="src has shape"):
        program(SRC[:1], IDX)
    with pytest.raises(tilehist.Error, match=f"already lowered for {target}"):
        tilehist.compile(saved, "sve2" if target == "scalar" else "scalar")


def test_saved_ir_keeps_its_run_time_sizes_scratch_and_requirements():
    module = source.load(str(EXAMPLES / "radix_select.mlir"))
    pipeline.lower(module, find_target("scalar"), Options())
    program = tilehist.compile(source.to_text(module))
    assert program(SRC, 5).tolist() == np.sort(SRC)[:, 4:5].tolist()
    with pytest.raises(tilehist.Error, match="k is 129"):
        program(SRC, 129)


def test_a_signature_cannot_claim_more_than_a_result_stores():
    text = """func.func @f(%n: index, %out: memref<?xi8>) attributes {tilehist.signature =
        {arguments = ["n: index"], results = ["out: ui8[1, 4] valid [n, 4]"]}} { func.return }"""
    with pytest.raises(tilehist.Error, match="valid region of out exceeds its storage"):
        tilehist.compile(text, interpret=True)(1 << 30)


def test_wrapping_is_a_warning():
    with pytest.warns(UserWarning, match="a count can reach 300, which wraps in ui8"):
        program = compiled(one_op("hist.histogram %src byte 0", ["1x300xui8"], "1x256xui8"))
    assert program([0] * 300)[0, 255] == 44


@pytest.mark.parametrize("interpret", [False, True])
def test_calls_from_several_threads(interpret):
    program = tilehist.compile(EXAMPLES / "radix_select.mlir", "scalar", interpret)
    rows = uniform(np.random.default_rng(2), (8, 500), np.uint16)
    with ThreadPoolExecutor(4) as pool:
        found = [int(answer[0, 0]) for answer in pool.map(program, rows, [77] * 8)]
    assert found == np.sort(rows)[:, 76].tolist()


def test_errors_survive_the_trip_from_a_worker_process():
    with pytest.raises(tilehist.Error, match="1:1: error: unknown op") as raised:
        tilehist.compile("hist.median()")
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


@pytest.mark.parametrize("options", [{"target": "sve2", "vector_bits": 512}, {"target": "linx"}])
def test_a_copy_keeps_its_engine(options):
    program = tilehist.compile(LOW_BYTE, **options)
    for twin in (pickle.loads(pickle.dumps(program)), copy.copy(program), copy.deepcopy(program)):
        assert repr(twin) == repr(program)
        np.testing.assert_array_equal(twin(SRC, IDX), COUNTS)


def test_one_function_of_a_program_reaches_a_spawned_worker():
    text = LOW_BYTE.read_text()
    program = tilehist.compile(text.replace("@low_byte", "@other") + text, "scalar")["low_byte"]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        np.testing.assert_array_equal(pool.submit(program, SRC, IDX).result(600), COUNTS)


def test_a_pickle_is_compiled_for_the_cpu_that_loads_it(monkeypatch, request):
    sent = pickle.dumps(tilehist.compile(LOW_BYTE))
    monkeypatch.setenv("TILEHIST_CACHE_DIR", "")
    monkeypatch.setattr(llvm, "host_features", frozenset)
    cpus.this_cpu.cache_clear()
    request.addfinalizer(cpus.this_cpu.cache_clear)
    received = pickle.loads(sent)
    assert "native" in repr(received)
    assert "+avx" not in received.emit("llvm")
    np.testing.assert_array_equal(received(SRC, IDX), COUNTS)
