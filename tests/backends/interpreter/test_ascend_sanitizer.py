"""What would bite on the device stops the interpreter. Each test breaks a working kernel."""

import re

import numpy as np
import pytest

import tilehist
from tilehist import source
from tilehist.backends.interpreter.machine import Monitor
from tilehist.dialects.analysis.verification import entry_points
from tilehist.dialects.ascend import kernel
from tilehist.program import Function
from tilehist.targets.base import Options

from support import ascend
from support.cases import Case
from support.engines import run

LONG = Case("long", np.zeros((3, 62_000), np.uint32), 3)
SHORT = Case("short", np.zeros((3, 600), np.uint16), 1)


def run_edited(case, old, new, cores=1, split_rows=False):
    text, count = re.subn(old, new, source.to_text(ascend.lowered(case.text, split_rows)))
    assert count
    return run(text, case.inputs, "ascend", cores=cores)


def test_every_flag_and_barrier_that_runs_is_needed():
    def profile_of(module):
        monitor = Monitor()
        Function(module, *entry_points(module), ascend.TARGET, Options(), monitor).run(LONG.inputs)
        return monitor.profile

    ordering, complaints = (kernel.FlagOp, kernel.BarrierOp), []
    whole = profile_of(ascend.lowered(LONG.text).clone())
    for number in range(sum(isinstance(op, ordering) for op in ascend.lowered(LONG.text).walk())):
        module = ascend.lowered(LONG.text).clone()
        op = [op for op in module.walk() if isinstance(op, ordering)][number]
        op.parent.erase_op(op)
        try:
            assert profile_of(module)[op.name] == whole[op.name]
        except tilehist.Error as error:
            complaints.append(str(error))
    assert len(complaints) > 15
    assert all(re.search("flag|barrier", complaint) for complaint in complaints)


@pytest.mark.parametrize(
    ("pipes", "race"),
    [
        ("mte2 to v", "load_deinterleaved: pipe v reads %slots while pipe mte2 may still be writ"),
        ("v to mte2", "copy_in: pipe mte2 writes %slots while pipe"),
        ("v to mte3", "copy_out: pipe mte3 reads %totals_slots while pipe v may still be writing"),
        ("mte3 to v", "store: pipe v writes %totals_slots while pipe"),
    ],
)
def test_removed_pair_of_flags(pipes, race):
    with pytest.raises(tilehist.Error, match=race):
        run_edited(SHORT, rf"ascend\.(set|wait)_flag {pipes},.*", "")


def test_misaligned_load():
    with pytest.raises(tilehist.Error, match="load_deinterleaved: misaligned: byte 2820 of %slots"):
        run_edited(SHORT, "arith.constant 512 : i32", "arith.constant 514 : i32")


def test_counters_that_are_not_widened_overflow():
    case = Case("", np.zeros((1, 70_000), np.uint32), 3)
    with pytest.raises(tilehist.Error, match=r"histograms: overflow: .* bin 0 would reach 65,536"):
        run_edited(case, "arith.constant 61440 : index", "arith.constant 92160 : index")


def test_an_unmasked_tail_counts_junk():
    (counts,) = run_edited(SHORT, "arith.constant 88 : i32", "arith.constant 256 : i32")
    assert counts[0, 255] == 768
    assert 600 <= counts[0, 0] < 610


def test_cores_must_not_write_the_same_result():
    with pytest.raises(tilehist.Error, match="core 1 writes element 0 of %result0, as another"):
        run_edited(SHORT, "ascend.core_index", "arith.constant 0 : index", cores=2)


ONE_ROW = Case("one-row", np.zeros((1, 4096), np.uint8), 0)


def test_a_core_that_misses_the_barrier():
    only_leader = "scf.if %leads {\n ascend.sync_all \n}\n ascend.barrier all"
    with pytest.raises(tilehist.Error, match=r"core 1 misses an ascend.sync_all, so core 0 would"):
        run_edited(ONE_ROW, "ascend.sync_all", only_leader, cores=2, split_rows=True)


def test_reading_another_cores_slot_without_the_barrier():
    with pytest.raises(tilehist.Error, match=r"%scratch, which was never written"):
        run_edited(ONE_ROW, "ascend.sync_all", "ascend.barrier all", cores=2, split_rows=True)


def kernel_of(*lines, buffer="{address = 0, count = 256}"):
    body = "\n".join(lines)
    return f"""
    func.func @by_hand(%memory: memref<256xi8>) {{
      %c0 = arith.constant 0 : index
      %c7 = arith.constant 7 : index
      %c256 = arith.constant 256 : index
      %start = arith.constant 0 : i32
      %local = ascend.local_buffer {buffer} : !ascend.local<i8>
      {body}
      func.return
    }}"""


def copy(way, offset="%c0", count="%c256"):
    types = "!ascend.local<i8>, memref<256xi8>, index, index"
    return f"ascend.copy_{way} %local, %memory, {offset}, {count} : {types}"


LOAD = "%0 = ascend.load %local, %start : (!ascend.local<i8>, i32) -> vector<256xi8>"
ALL = "ascend.barrier all"
LANES = "%all = ascend.create_mask : vector<256xi1>"
STORE = (
    "ascend.store %local, %start, %0, %all : !ascend.local<i8>, i32, vector<256xi8>, vector<256xi1>"
)
READ = "%byte = ascend.read_global %memory, %c0 : (memref<256xi8>, index) -> i8"
SQUEEZE = "ascend.squeeze %0, %all : (vector<256xi8>, vector<256xi1>) -> vector<256xi8>"
FLUSH = "ascend.flush %local, %stream : !ascend.local<i8>, !ascend.stream"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (kernel_of(LOAD, buffer="{address = 253920, count = 32}"), "ends at byte 254,176"),
        (kernel_of(copy("in"), buffer="{address = 0, count = 64}"), "write out of bounds"),
        (kernel_of(copy("in", "%c7")), "read out of bounds: element 256 of %memory"),
        (kernel_of(copy("in", count="%c0")), "a copy moves from 1 element"),
        (kernel_of(copy("in", count="%c7"), ALL, copy("out")), "byte 7 of %local, which was never"),
        (kernel_of("ascend.wait_flag v to s, %c0"), "would wait for ever"),
        (kernel_of(*["ascend.set_flag v to s, %c0"] * 2), "set twice"),
        (kernel_of(LANES, LOAD, STORE, LOAD.replace("%0", "%1")), "needs an ascend.memory_barrier"),
        (
            kernel_of(
                *(copy("in"), ALL, copy("out")),
                "%other = ascend.local_buffer {address = 256, count = 256} : !ascend.local<i8>",
                copy("in").replace("%local", "%other"),
            ),
            "pipe mte2 reads %memory while pipe mte3 may still be writing it",
        ),
        (
            kernel_of(copy("in"), ALL, copy("out"), copy("out")),
            "pipe mte3 writes %memory while pipe mte3 .* needs a barrier on mte3",
        ),
        (
            kernel_of(copy("in"), ALL, copy("out"), READ),
            "pipe s reads %memory while pipe mte3 may still be writing it",
        ),
        (
            kernel_of(
                READ, "ascend.set_value %memory, %c7, %byte : memref<256xi8>, index, i8", copy("in")
            ),
            "pipe mte2 reads %memory while pipe s may still be writing it",
        ),
        (
            kernel_of(
                *(copy("in"), ALL, copy("out"), ALL),
                "%0 = ascend.get_value %memory, %c0 : (memref<256xi8>, index) -> i8",
            ),
            "stale",
        ),
        (
            kernel_of(LANES, LOAD, "%s = ascend.open_stream", f"%1 = {SQUEEZE}", f"%2 = {SQUEEZE}"),
            "must alternate",
        ),
        (
            kernel_of("%stream = ascend.open_stream", FLUSH, "%0 = ascend.stream_bytes"),
            "needs a flag from v to s",
        ),
    ],
    ids=lambda parameter: "" if "\n" in parameter else parameter,
)
def test_fault_in_a_handwritten_kernel(text, complaint):
    with pytest.raises(tilehist.Error, match=complaint):
        run(text, [np.zeros(256, np.uint8)], "ascend")


def test_a_memory_barrier_orders_a_store_and_a_load():
    text = kernel_of(LANES, LOAD, STORE, "ascend.memory_barrier", LOAD.replace("%0", "%1"))
    run(text, [np.zeros(256, np.uint8)], "ascend")
