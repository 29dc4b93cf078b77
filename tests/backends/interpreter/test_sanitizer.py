"""The interpreter stops at what hardware would get silently wrong, and names the op."""

import numpy as np
import pytest

import tilehist
from tilehist.backends.interpreter.machine import Monitor

from support.engines import prepare

SIGNATURE = '{arguments = ["a: ui8[2, 4] valid [2, 3]", "n: index"], results = ["out: ui8[1, 2]"]}'
FILL = "memref.store %one, %out[%c0] : memref<?xi8>\nmemref.store %one, %out[%c1] : memref<?xi8>"


def run(body, n=0, monitor=None):
    """Interprets a lowered function whose body starts on line 6."""
    text = f"""func.func @f(%a: memref<?xi8>, %n: index, %out: memref<?xi8>)
        attributes {{tilehist.signature = {SIGNATURE}}} {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %one = arith.constant 1 : i8
        {body}
        func.return
    }}"""
    function = prepare(text, "scalar", monitor, interpret=True)
    return function.run([np.ones((2, 4), np.uint8), n])


LOAD = "%x = memref.load %a[%n] : memref<?xi8>"
LANES = "%x = vector.load %a[%n] : memref<?xi8>, vector<3xi8>"
MASK = "%m = vector.create_mask %n : vector<8xi1> %z = vector.broadcast %one : i8 to vector<8xi8> "
MASKED = "memref<?xi8>, vector<8xi1>, vector<8xi8>"
LOCAL = "%b = memref.alloca() : memref<16xi8> "
NARROW = "%by = arith.index_cast %n : index to i8 "

FAULTS = {
    "read-past-the-end": (
        LOAD,
        6,
        8,
        "memref.load: read out of bounds: element 8 of %a, which has 8",
    ),
    "read-outside-the-valid-region": (
        LOAD,
        2,
        3,
        "read of element 3 of %a, which was never written",
    ),
    "read-before-the-start": (
        "%i = arith.subi %c1, %n : index %x = memref.load %a[%i] : memref<?xi8>",
        1,
        2,
        "read out of bounds: element -1 of %a",
    ),
    "write-past-the-end": (
        "memref.store %one, %out[%n] : memref<?xi8>",
        1,
        2,
        "memref.store: write out of bounds: element 2 of %out, which has 2",
    ),
    "write-to-an-input": (
        "scf.for %i = %c0 to %n step %c1 { memref.store %one, %a[%i] : memref<?xi8> }",
        0,
        1,
        "write to %a, which is an input",
    ),
    "unwritten-stack": (
        LOCAL
        + "memref.store %one, %b[%c0] : memref<16xi8> %x = memref.load %b[%n] : memref<16xi8>",
        0,
        1,
        "read of element 1 of %b, which was never written",
    ),
    "vector-past-the-end": (LANES, 4, 6, "vector.load: read out of bounds: element 8"),
    "vector-over-a-gap": (LANES, 0, 1, "vector.load: read of element 3 of %a"),
    "active-lane-reads": (
        MASK + f"%x = vector.maskedload %a[%c0], %m, %z : {MASKED} into vector<8xi8>",
        3,
        4,
        "vector.maskedload: read of element 3 of %a",
    ),
    "active-lane-writes": (
        MASK + f"vector.maskedstore %out[%c0], %m, %z : {MASKED}",
        2,
        3,
        "vector.maskedstore: write out of bounds: element 2",
    ),
    "view-too-long": (
        LOCAL + "%v = memref.view %b[%c0][%n] : memref<16xi8> to memref<?xi32>",
        4,
        5,
        "memref.view: bytes 0 to 20 exceed the 16 of %b",
    ),
    "view-of-negative-size": (
        LOCAL + "%size = arith.subi %c0, %n : index "
        "%v = memref.view %b[%c0][%c0, %size] : memref<16xi8> to memref<?x?xi8>",
        0,
        1,
        "memref.view: -1 cannot be a size",
    ),
    "view-misaligned": (
        LOCAL + "%v = memref.view %b[%n][%c1] : memref<16xi8> to memref<?xi32>",
        4,
        2,
        "offset 2 is misaligned for 4-byte elements",
    ),
    "column-spills-into-the-next-row": (
        "%b = memref.alloca() : memref<2x4xi8> memref.store %one, %b[%c0, %n] : memref<2x4xi8>",
        3,
        4,
        "index 4 is out of bounds for dimension 1",
    ),
    "shift-by-the-width": (
        NARROW + "%x = arith.shli %one, %by : i8",
        7,
        8,
        "arith.shli: a shift by 8 is undefined for 8 bits",
    ),
    "lane-shift-by-the-width": (
        NARROW + "%v = vector.broadcast %by : i8 to vector<2xi8> "
        "%x = arith.shrui %v, %v : vector<2xi8>",
        7,
        8,
        "arith.shrui: a shift by 8 is undefined",
    ),
    "division-by-zero": ("%x = arith.remui %c1, %n : index", 1, 0, "arith.remui: division by zero"),
    "missing-lane": (
        "%v = vec.step : vector<4xi8> %x = vector.extract %v[%n] : i8 from vector<4xi8>",
        3,
        4,
        "lane 4 is out of bounds for 4 lanes",
    ),
    "step-of-zero": (
        "scf.for %i = %c0 to %c1 step %n {}",
        1,
        0,
        "the step must be positive, found 0",
    ),
}


@pytest.mark.parametrize(("body", "good", "bad", "message"), FAULTS.values(), ids=FAULTS)
def test_fault_begins_exactly_at_the_boundary(body, good, bad, message):
    assert run(f"{body}\n{FILL}", good)[0].tolist() == [[1, 1]]
    with pytest.raises(tilehist.Error, match=message) as raised:
        run(f"{body}\n{FILL}", bad)
    assert raised.value.location.line == 6


def test_unwritten_result():
    with pytest.raises(tilehist.Error, match=r"%out\[0, 1\] was never written"):
        run(FILL.splitlines()[0])


def test_profile_counts_each_op():
    monitor = Monitor()
    run(f"scf.for %i = %c0 to %n step %c1 {{ {FILL} }}", 5, monitor)
    assert (monitor.profile["memref.store"], monitor.profile["scf.for"]) == (10, 1)


def test_step_limit_stops_a_loop_of_unknown_length():
    counting = f"""%end = scf.while (%i = %c0) : (index) -> index {{
        %more = arith.cmpi ne, %i, %n : index
        scf.condition(%more) %i : index
    }} do {{
    ^bb0(%i: index):
        %next = arith.addi %i, %c1 : index
        scf.yield %next : index
    }}
    {FILL}"""
    run(counting, 200, Monitor(step_limit=1000))
    with pytest.raises(tilehist.Error, match="stops at its limit of 1,000 steps"):
        run(counting, 300, Monitor(step_limit=1000))


@pytest.mark.parametrize(
    "endless",
    [
        "scf.for %i = %c0 to %n step %c1 { scf.for %j = %c0 to %n step %c1 {} }",
        "%yes = arith.constant true "
        "scf.while () : () -> () { scf.condition(%yes) } do { scf.yield }",
    ],
)
def test_a_loop_that_must_pass_the_limit_stops_before_it_starts(endless):
    monitor = Monitor()
    with pytest.raises(tilehist.Error, match=r"limit .* steps"):
        run(endless, 100_000, monitor)
    assert monitor.profile.total() < 20
