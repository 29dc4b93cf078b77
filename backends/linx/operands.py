"""The codes of everything that an operand can name. docs/targets/linx.md gives their sources."""

from functools import cache
from typing import NamedTuple

from tilehist.dialects.linx import isa
from tilehist.dialects.linx.isa import NO_TYPE, DataType, TileResult, TileSource

REGISTERS = dict(enumerate(isa.REGISTERS))
SCALAR_QUEUE_DEPTH = 4
SCALAR_SOURCES = REGISTERS | {
    first + age: f"{queue}#{age + 1}"
    for first, queue in ((24, "t"), (28, "u"))
    for age in range(SCALAR_QUEUE_DEPTH)
}
SCALAR_RESULTS = REGISTERS | {30: "u", 31: "t"}


class Modified(NamedTuple):
    """A right operand or an index, such as `a2.sw<<3`."""

    register: str
    modifier: str = ""
    shift: int = 0

    def __str__(self) -> str:
        return self.register + self.modifier + (f"<<{self.shift}" if self.shift else "")


PLAIN_SOURCES = {code: Modified(register) for code, register in SCALAR_SOURCES.items()}


@cache
def modified_sources(shifts: range, inverse: str) -> dict[int, Modified]:
    """`inverse` is what the last modifier is called: `.neg` in sums, `.not` in bitwise logic."""
    return {
        (shift_code << 7) | (kind << 5) | code: Modified(register, modifier, shift)
        for shift_code, shift in enumerate(shifts)
        for kind, modifier in enumerate(("", ".sw", ".uw", inverse))
        for code, register in SCALAR_SOURCES.items()
    }


_SIZES = {"64": 8, "32": 4, "16": 2, "8": 1}
_NARROW_FLOATS = ("HiF8", "e4m3", "e5m2", "e3m2", "e2m3", "e2m1x2", "e1m2x2", "e8m0", "HiF4x2")
DATA_TYPES = {
    0: DataType("FP64", 8),
    1: DataType("FP32", 4),
    2: DataType("TF32"),
    3: DataType("HF32"),
    4: DataType("FP16", 2),
    5: DataType("BF16", 2),
    **dict(enumerate(map(DataType, _NARROW_FLOATS), 6)),
    **dict(enumerate((DataType(f"S{bits}", size) for bits, size in _SIZES.items()), 16)),
    20: DataType("S4x2"),
    **dict(enumerate((DataType(f"U{bits}", size) for bits, size in _SIZES.items()), 24)),
    28: DataType("U4x2"),
    31: NO_TYPE,
}

# Mode * 32 + Function. The toolchain writes a selector as a binary number, as we do for the rest.
TEPL_OPERATIONS = {code: f"{code:#09b}" for code in range(128)} | {
    **{0: "TADD", 1: "TSUB", 2: "TMUL", 6: "TAND", 7: "TOR", 8: "TXOR", 11: "TMAX", 27: "TCVT"},
    **{32: "TADDS", 33: "TSUBS", 34: "TMULS", 38: "TANDS", 39: "TORS", 40: "TXORS"},
    **{41: "TSHLS", 42: "TSHRS", 59: "TEXPANDS", 104: "THISTOGRAM"},
    **{13: "TCMP", 26: "TSEL", 45: "TCMPS", 64: "TROWSUM", 65: "TROWMAX", 66: "TROWMIN"},
}
TMA_OPERATIONS = {0: "TLOAD", 1: "TSTORE", 2: "TMOV", 4: "MGATHER", 5: "MSCATTER"}

ROW_MAJOR = "NORM.normal"
_LAYOUTS = {0: "NORM", 3: "ND2ZN", 4: "ND2NZ", 8: "DN2ZN", 9: "DN2NZ", 27: "NZ2ND", 28: "NZ2DN"}
LAYOUTS = {
    (canon << 5) | code: f"{layout}.{form}"
    for canon, form in enumerate(("normal", "canon"))
    for code, layout in _LAYOUTS.items()
}
BARE_LAYOUTS = {layout.lower(): f"{layout}.normal" for layout in _LAYOUTS.values()}
PADS = dict(enumerate(("Zero", "Max", "Min", "Null")))

TILE_SOURCES = {
    (reuse << 6) | (number << 4) | age: TileSource(hand, age + 1, bool(reuse))
    for reuse in (0, 1)
    for number, hand in enumerate(isa.HANDS)
    for age in range(isa.HAND_DEPTH)
}

NO_RESULT = TileResult("none", 0)
_TILE_SIZES = (0, *(32 << doublings for doublings in range(15)))
TILE_RESULTS = {7: NO_RESULT} | {
    (size_code << 3) | hand_code: TileResult(hand, size)
    for size_code, size in enumerate(_TILE_SIZES)
    for hand_code, hand in enumerate((*isa.HANDS, "acc", "s"))
}
RESULTS_IN_BYTES = {f"->{tile.hand}<{tile.size}b>": tile for tile in TILE_RESULTS.values()}
