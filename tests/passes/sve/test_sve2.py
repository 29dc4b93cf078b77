"""The sve2 target: the shared cases and its own limits, interpreted and as real code under QEMU."""

from functools import cached_property, lru_cache, partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tilehist
from tilehist import source
from tilehist.backends.interpreter.machine import Monitor
from tilehist.backends.llvm.qemu import QemuFunction
from tilehist.compiler.pipeline import emit, lower
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.dialects.analysis.verification import entry_points
from tilehist.passes.sve.histogram import BATCH, WINDOW
from tilehist.targets import find_target
from tilehist.targets.base import Engine, Options

from support.cases import CASES, Case, column, crowded, random_case, uniform
from support.engines import by_name, check_case, needs, prepare, run, run_on_junk
from support.reference import assert_same_bits
from support.selection import SELECTIONS

SVE2 = find_target("sve2")
VECTOR_BITS = (128, 256, 384, 512, 2048)
EVERY_LENGTH = range(128, 2049, 128)

needs_qemu = needs("qemu-aarch64", "aarch64-linux-gnu-gcc")
engines = pytest.mark.parametrize("engine", ["interpret", pytest.param("qemu", marks=needs_qemu)])


class Lowered:
    """One lowering, and one executable, which must serve every vector length."""

    def __init__(self, text):
        self.module = source.parse(text)
        lower(self.module, SVE2, Options())
        (self.function,) = entry_points(self.module).values()
        self.signature = signature_of(self.function)

    @cached_property
    def linked(self):
        return QemuFunction(self.module, self.function, SVE2.cpu(Options()))

    def check(self, case, engine, lengths=VECTOR_BITS):
        for bits in lengths:
            if engine == "qemu":
                self.engine = Engine(engine, partial(self.linked.run, vector_bits=bits))
            else:
                options = Options(interpret=True, vector_bits=bits)
                self.engine = SVE2.engine(self.module, self.function, options, Monitor())
            assert_same_bits(*run_on_junk(self, case.inputs), case.expected)


lowered = lru_cache(1)(Lowered)


def check(case, engine, lengths=VECTOR_BITS):
    lowered(case.text).check(case, engine, lengths)


@engines
@pytest.mark.parametrize("case", CASES, ids=by_name)
def test_case(case, engine):
    check(case, engine, VECTOR_BITS if engine == "qemu" else (384, 2048))


@engines
@settings(max_examples=8)
@given(seed=st.integers(0, 2**32), bits=st.sampled_from(EVERY_LENGTH))
def test_random_case(seed, bits, engine):
    check(random_case(seed, max_cols=5000), engine, [bits])


def _edges(rng):
    """Rows that end just before, at and just after each of the lowering's boundaries."""
    boundaries = (16, 48, 64, 240, 720, 3840, BATCH, WINDOW)
    lengths = column([0, *(edge + d for edge in boundaries for d in (-1, 0, 1))], np.uint32)
    shape = len(lengths), int(lengths.max())
    yield Case("u8", uniform(rng, shape, np.uint8), 0, lengths=lengths)
    # Every counter of bin 0 takes its largest value, and false zeros join the true ones.
    zeros = np.zeros(shape, np.uint16)
    yield Case("zeros", zeros, 1, lengths=lengths, frequencies=True)
    some = np.where(rng.random(shape) < 0.1, zeros, 0x0100)
    yield Case("filtered-zeros", some, 0, prefix=column([0]), lengths=lengths)


@needs_qemu
@pytest.mark.parametrize("case", list(_edges(np.random.default_rng(3))), ids=by_name)
def test_boundaries_at_every_vector_length(case):
    check(case, "qemu", EVERY_LENGTH)


@needs_qemu
def test_rows_that_end_at_an_inaccessible_page():
    """The runner puts the end of every buffer there."""
    rng = np.random.default_rng(4)
    for dtype in (np.uint8, np.uint64):
        for cols in (15, 241, 1023):
            check(Case("guarded", uniform(rng, (1, cols), dtype), 0, dynamic=True), "qemu")


@engines
def test_a_group_that_only_one_byte_falls_into(engine):
    """Wherever that byte stands, the search for absent groups must not miss it."""
    places = [0, 15, 63, 64, 65, 127, 128, 255, 256, 1023, 1024, 1095, 1098, 1099, 500, 700]
    src = np.full((16, 1100), 0x35, np.uint8)
    src[range(16), places] = np.arange(16) * 17
    check(Case("lone", src, 0), engine)


@engines
@pytest.mark.parametrize(
    ("name", "op", "bits"),
    [
        ("load-past-length", "topk", 128),
        ("short-rows", "topk", 384),
        ("crowded-bin", "kth_value", 256),
        ("f64", "kth_value", 512),
        ("bf16", "argsort", 2048),
        ("si8", "argsort", 128),
    ],
)
def test_selection(name, op, bits, engine):
    (selection,) = (selection for selection in SELECTIONS if selection.name == name)
    selection.check(op, "sve2", sorted=op == "topk", vector_bits=bits, **{engine: True})


def histsegs(case, bits):
    monitor = Monitor()
    prepare(case.text, "sve2", monitor, interpret=True, vector_bits=bits).run(case.inputs)
    return monitor.profile["sve.histseg"]


def test_long_vectors_do_proportionally_less_work():
    case = Case("even", uniform(np.random.default_rng(5), (1, 11_520), np.uint16), 1)
    for bits in VECTOR_BITS:
        # Each of the 16 groups needs one HISTSEG for each register.
        least = 16 * case.src.size / (bits // 8)
        assert least <= histsegs(case, bits) < 1.05 * least


def test_absent_groups_and_empty_vectors_are_skipped():
    src = uniform(np.random.default_rng(6), (1, 3840), np.uint16)
    whole = histsegs(Case("even", src, 1), 128)
    assert histsegs(Case("four-groups", src >> 2, 1), 128) < whole / 3
    assert histsegs(Case("sparse", src, 0, column([7])), 128) < whole / 8
    assert histsegs(Case("none", src >> 1, 0, column([255])), 128) == 0


def test_saved_ir_runs_like_its_source():
    src = crowded(np.random.default_rng(7), (2, 500), np.float32)
    case = Case("saved", src, 3, dynamic=True)
    saved = emit(Lowered(case.text).module, SVE2, "ir", Options())
    assert_same_bits(tilehist.compile(saved, vector_bits=384)(src), case.expected)


def by_hand(op, *operands, result="vector<[16]xi8>"):
    names = ", ".join(f"%x{n}" for n in range(len(operands)))
    arguments = ", ".join(f"%x{n}: {kind}" for n, kind in enumerate(operands))
    return f"""func.func @f({arguments}) -> {result} {{
      %r = {op} {names} : ({", ".join(operands)}) -> {result}
      func.return %r : {result}
    }}"""


@pytest.mark.parametrize("bits", EVERY_LENGTH)
def test_histseg_follows_the_manual(bits):
    operand1, operand2 = np.random.default_rng(bits).integers(250, 256, (2, bits // 8), np.uint8)
    expected = [
        sum(operand1[16 * b + s] == operand2[16 * b + i] for i in range(16))
        for b in range(bits // 128)
        for s in range(16)
    ]
    text = by_hand("sve.histseg", "vector<[16]xi8>", "vector<[16]xi8>")
    (found,) = run(text, [operand1, operand2], "sve2", vector_bits=bits)
    assert found.tolist() == expected


def test_engines_say_how_they_run():
    how = partial(prepare, CASES[0].text, "sve2")
    assert how(vector_bits=256).how == "sve2, interpreted, 256 bits"
    assert how(interpret=True, qemu=True).how == "sve2, interpreted, 128 bits"


@needs_qemu
def test_check_includes_qemu():
    found = [prepare(CASES[0].text, "sve2", **vars(o)).how for o in SVE2.engines_here()]
    assert {"sve2, QEMU, 512 bits", "sve2, interpreted, 384 bits"} <= set(found)
    assert len(set(found)) == len(found)


def test_a_missing_tool_names_its_package(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not any(options.qemu for options in SVE2.engines_here())
    with pytest.raises(tilehist.Error, match="apt install qemu-user gcc-aarch64-linux-gnu"):
        check_case(CASES[0], "sve2", qemu=True)


@needs_qemu
@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        ("echo no such CPU >&2; exit 3", r"could not run the program \(exit status 3\): no such"),
        ("printf abc", "gave 3 bytes of results; expected 1,024"),
    ],
)
def test_a_failing_emulator_is_reported(script, complaint, monkeypatch, tmp_path):
    (fake := tmp_path / "qemu-aarch64").write_text(f"#!/bin/sh\n{script}\n")
    fake.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    with pytest.raises(tilehist.Error, match=complaint):
        check_case(CASES[0], "sve2", qemu=True)


@needs_qemu
def test_an_unusable_temporary_folder_is_reported(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    with pytest.raises(tilehist.Error, match="cannot use a temporary folder"):
        check_case(CASES[0], "sve2", qemu=True)


@needs_qemu
def test_a_read_past_the_end_stops_the_program():
    text = """func.func @f(%src: memref<?xi8>, %result0: memref<?xi8>) attributes {
        tilehist.signature = {arguments = ["src: ui8[1, 5]"], results = ["result0: ui8[1, 1]"]}} {
      %first = arith.constant 0 : index
      %at = arith.constant AT : index
      %byte = memref.load %src[%at] : memref<?xi8>
      memref.store %byte, %result0[%first] : memref<?xi8>
      func.return
    }"""
    src = np.arange(5, dtype=np.uint8)
    assert run(text.replace("AT", "4"), [src], "sve2", qemu=True)[0].tolist() == [[4]]
    with pytest.raises(tilehist.Error, match="Segmentation fault"):
        run(text.replace("AT", "5"), [src], "sve2", qemu=True)
