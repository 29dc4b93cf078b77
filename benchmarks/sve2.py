"""
Modelled cycles of the sve2 target, beside the scalar target. Nothing here is timed.

QEMU lists the instructions that one whole call executes, and llvm-mca runs that list once through
LLVM's model of each core. The figures are therefore the same on every machine.

    python benchmarks/sve2.py [topk] [ranges] [cycles] [short-rows] [vector-lengths]

It needs the Debian packages qemu-user, gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and llvm-22.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from tilehist import Error, source
from tilehist.backends.llvm.qemu import SYMBOL, QemuFunction
from tilehist.compiler.pipeline import lower
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.dialects.analysis.verification import entry_points
from tilehist.runtime.inputs import bind, results_of
from tilehist.runtime.signature import Signature
from tilehist.targets import find_target
from tilehist.targets.base import Options

ROW = 3840
CORES = ("neoverse-v2", "neoverse-v3", "neoverse-n2")
IN_ORDER_CORE = "cortex-a520"
# zstd's HIST_count_sve2 at commit 7e4937b, built by GCC 12 at -O3 and modelled by this method on
# 3,840 random bytes. It gives plain counts, with no prefix sum. Recorded; not rebuilt here.
ZSTD_CYCLES = (0.59, 0.56, 1.11)


@dataclass(frozen=True, eq=False)
class Workload:
    name: str
    row: np.ndarray
    byte: int
    prefix: int | None = None

    @property
    def text(self) -> str:
        kind = "f" if self.row.dtype.kind == "f" else "ui"
        src = f"!hist.tile<1x{len(self.row)}x{kind}{8 * self.row.itemsize}>"
        prefix, dst = "!hist.tile<1x1xui64>", "!hist.tile<1x256xui32>"
        clause, types = ("", src) if self.prefix is None else ("prefix %p", f"{src}, {prefix}")
        return f"""
            func.func @count(%src: {src}, %p: {prefix}) -> {dst} {{
              %dst = hist.histogram %src byte {self.byte} {clause} : ({types}) -> {dst}
              func.return %dst : {dst}
            }}"""

    @property
    def inputs(self) -> list[np.ndarray]:
        return [self.row, np.array([self.prefix or 0], np.uint64)]

    @property
    def expected(self) -> np.ndarray:
        keys = (float_keys(self.row) if self.row.dtype.kind == "f" else self.row).astype(np.int64)
        if self.prefix is not None:
            keys = keys[keys >> 8 * (self.byte + 1) == self.prefix]
        return np.bincount(keys >> 8 * self.byte & 255, minlength=256).cumsum()


@dataclass(frozen=True, eq=False)
class TopK:
    row: np.ndarray
    k: int

    @property
    def text(self) -> str:
        src, values = (
            f"!hist.tile<1x{n}xf{8 * self.row.itemsize}>" for n in (len(self.row), self.k)
        )
        results = f"{values}, !hist.tile<1x{self.k}xsi64>"
        return f"""
            func.func @top(%src: {src}) -> ({results}) {{
              %k = arith.constant {self.k} : index
              %values, %indices = hist.topk %src, %k : ({src}, index) -> ({results})
              func.return %values, %indices : {results}
            }}"""

    @property
    def inputs(self) -> list[np.ndarray]:
        return [self.row]

    @property
    def expected(self) -> np.ndarray:
        return np.sort(np.argsort(-self.row, kind="stable")[: self.k])


@dataclass(frozen=True, eq=False)
class Ranges:
    row: np.ndarray
    edges: np.ndarray

    @property
    def text(self) -> str:
        src, edges = (f"!hist.tile<1x{len(part)}xf32>" for part in self.inputs)
        dst = f"!hist.tile<1x{len(self.edges) - 1}xui32>"
        return f"""
            func.func @count(%src: {src}, %edges: {edges}) -> {dst} {{
              %dst = hist.count_ranges %src, %edges : ({src}, {edges}) -> {dst}
              func.return %dst : {dst}
            }}"""

    @property
    def inputs(self) -> list[np.ndarray]:
        return [self.row, self.edges]

    @property
    def expected(self) -> np.ndarray:
        return np.histogram(self.row, self.edges)[0]


def float_keys(values: np.ndarray) -> np.ndarray:
    bits = values.view(np.uint32)
    return np.where(values < 0, ~bits, bits | 0x80000000)


def uniform(dtype: type, length: int = ROW) -> np.ndarray:
    return np.random.default_rng(0).integers(
        np.iinfo(dtype).max, size=length, dtype=dtype, endpoint=True
    )


def filtered(dtype: type, byte: int, one_in: int) -> Workload:
    """A row in which exactly one element in `one_in`, at random places, has the prefix."""
    row, bits = uniform(dtype), 8 * (byte + 1)
    prefix = 0x5A5A5A5A >> 32 - 8 * row.itemsize + bits
    row[row >> bits == prefix] ^= 1 << bits
    chosen = np.random.default_rng(1).permutation(ROW)[: ROW // one_in]
    row[chosen] = row[chosen] % (1 << bits) | prefix << bits
    share = "all pass" if one_in == 1 else f"1 in {one_in} passes"
    return Workload(f"u{8 * row.itemsize} byte {byte}, {share}", row, byte, prefix)


def workloads() -> Iterator[Workload]:
    normal = np.random.default_rng(0).standard_normal(ROW, np.float32)
    yield Workload("u8, uniform", uniform(np.uint8), 0)
    yield Workload("u8, below 64", uniform(np.uint8) >> 2, 0)
    yield Workload("u16 top byte, uniform", uniform(np.uint16), 1)
    yield Workload("u32 top byte, uniform", uniform(np.uint32), 3)
    yield Workload("u32 top byte, keys of normal floats", float_keys(normal), 3)
    yield Workload("f32 top byte, normal", normal, 3)
    for dtype, byte in ((np.uint16, 0), (np.uint32, 2), (np.uint32, 0)):
        for one_in in (1, 16, 256):
            yield filtered(dtype, byte, one_in)


def tool(*command: str | Path, given: str | None = None) -> str:
    return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout


@cache
def linked(text: str, target_name: str) -> tuple[QemuFunction, Signature]:
    module, target = source.parse(text), find_target(target_name)
    options = Options(cpu=None if target_name == "sve2" else CORES[0])
    lower(module, target, options)
    (function,) = entry_points(module).values()
    return QemuFunction(module, function, target.cpu(options)), signature_of(function)


def trace(workload: Workload | TopK | Ranges, target: str, vector_bits: int = 128) -> list[str]:
    """The instructions of one call, from the function's first to its return."""
    function, signature = linked(workload.text, target)
    call = bind(signature, workload.inputs)
    one_at_a_time = "-singlestep" if qemu_version() < (8, 1) else "-one-insn-per-tb"
    with tempfile.TemporaryDirectory() as folder:
        log, program = Path(folder, "log"), Path(folder, "program")
        function.run(call, vector_bits, [one_at_a_time, "-d", "exec,nochain", "-D", str(log)])
        np.testing.assert_array_equal(results_of(call)[-1][0], workload.expected)
        steps = re.findall(r"\[\w+/(\w+)/\w+/\w+\] ?(\S*)", log.read_text())
        entry = next(number for number, (_, symbol) in enumerate(steps) if symbol == SYMBOL)
        addresses = [int(address, 16) for address, _ in steps]
        addresses = addresses[entry : addresses.index(addresses[entry - 1] + 4, entry)]
        program.write_bytes(function.executable)
        span = f"--start-address={min(addresses)}", f"--stop-address={max(addresses) + 4}"
        listing = tool(
            "llvm-objdump-22", "-d", "--no-show-raw-insn", "--mattr=+sve2", *span, program
        )
    # The trace is already in order, so a branch may lead anywhere.
    listing = re.sub(r"0x\w+ <.*>", "anywhere", listing)
    code = {int(at, 16): text for at, text in re.findall(r"(?m)^ *(\w+): +\t(.*)", listing)}
    return [code[address] for address in addresses]


@cache
def qemu_version() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", tool("qemu-aarch64", "--version").split()[2])[:2]))


def cycles(instructions: Sequence[str], core: str) -> int:
    # Calls are followed in the trace, so they need none of llvm-mca's allowance for a callee.
    options = ["-iterations=1", "-call-latency=1", "-all-views=false", "-summary-view"]
    machine = ["-mtriple=aarch64", f"-mcpu={core}"]
    report = tool("llvm-mca-22", *machine, *options, given="\n".join(instructions))
    return int(re.findall(r"Total Cycles: +(\d+)", report)[0])


def print_table(title: str, heading: Sequence[str], rows: Iterator[Sequence[str]]) -> None:
    print(f"{title}\n\n| {' | '.join(heading)} |\n|{'---|' * len(heading)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def cycles_table() -> None:
    def figures(workload: Workload, target: str, cores: Sequence[str] = CORES) -> str:
        instructions = trace(workload, target)
        return " / ".join(f"{cycles(instructions, core) / ROW:.2f}" for core in cores)

    def rows() -> Iterator[Sequence[str]]:
        yield "u8, uniform: zstd, recorded", " / ".join(map(str, ZSTD_CYCLES)), ""
        for workload in workloads():
            yield workload.name, figures(workload, "sve2"), figures(workload, "scalar")
        first = next(workloads())
        in_order = (figures(first, target, [IN_ORDER_CORE]) for target in ("sve2", "scalar"))
        yield f"{first.name}, on {IN_ORDER_CORE}", *in_order

    title = f"Modelled cycles per element, one row of {ROW:,}, 128 bits: {' / '.join(CORES)}"
    print_table(title, ["Input", "sve2", "scalar"], rows())


def short_rows_table() -> None:
    lengths = (16, 64, 128, 256, 1024)
    short = [Workload("", uniform(np.uint16, length), 1) for length in lengths]
    rows = (
        [target, *(str(cycles(trace(workload, target), CORES[0])) for workload in short)]
        for target in ("sve2", "scalar")
    )
    title = f"Modelled cycles per call, u16 top byte, 128 bits: {CORES[0]}"
    print_table(title, ["Elements", *map(str, lengths)], rows)


def vector_lengths_table() -> None:
    lengths = (128, 256, 384, 512, 1024, 2048)
    rows = (
        [f"{size:,}", *(f"{len(trace(workload, 'sve2', bits)) / size:.2f}" for bits in lengths)]
        for size in (ROW, 16 * ROW)
        for workload in [Workload("", uniform(np.uint16, size), 1)]
    )
    title = "Instructions executed per element, u16 top byte"
    print_table(title, ["Row", *(f"{bits} bits" for bits in lengths)], rows)


def topk_table() -> None:
    def figures(workload: TopK, target: str) -> str:
        instructions = trace(workload, target)
        return " / ".join(f"{cycles(instructions, core) / len(workload.row):.2f}" for core in CORES)

    normal = np.random.default_rng(0).standard_normal(8000)
    rows = (
        [name, *(figures(TopK(normal.astype(dtype), 128), target) for target in ("sve2", "scalar"))]
        for name, dtype in (("f16", np.float16), ("f32", np.float32))
    )
    title = f"Modelled cycles per element, top 128 of 8,000, 128 bits: {' / '.join(CORES)}"
    print_table(title, ["Normal values", "sve2", "scalar"], rows)


def ranges_table() -> None:
    def figures(workload: Ranges, target: str) -> Iterator[str]:
        instructions = trace(workload, target)
        yield " / ".join(f"{cycles(instructions, core) / ROW:.2f}" for core in CORES)
        yield f"{len(instructions) / ROW:.1f}"

    normal = np.random.default_rng(0).standard_normal(ROW, np.float32)
    cases = {
        "Equal": Ranges(normal, np.linspace(-4, 4, 101, dtype=np.float32)),
        "Logarithmic": Ranges(np.exp(normal), np.geomspace(0.01, 100, 101, dtype=np.float32)),
    }
    rows = (
        [name, *figures(case, "sve2"), *figures(case, "scalar")] for name, case in cases.items()
    )
    title = f"Per element, 100 bins of {ROW:,} f32, 128 bits: {' / '.join(CORES)}"
    heading = ["Bins", "sve2: modelled cycles", "Instructions", "scalar", "Instructions"]
    print_table(title, heading, rows)


TABLES = {
    "topk": topk_table,
    "ranges": ranges_table,
    "cycles": cycles_table,
    "short-rows": short_rows_table,
    "vector-lengths": vector_lengths_table,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("tables", nargs="*", metavar="TABLE", help="by default, all")
    wanted = parser.parse_args().tables or list(TABLES)
    if unknown := set(wanted) - set(TABLES):
        parser.error(f"unknown table {min(unknown)!r}; choose from: {', '.join(TABLES)}")
    if not all(map(shutil.which, ("llvm-mca-22", "llvm-objdump-22"))):
        sys.exit("error: the model needs llvm-mca-22; on Debian or Ubuntu: apt install llvm-22")
    try:
        for name in wanted:
            TABLES[name]()
    except Error as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
