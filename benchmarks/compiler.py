"""
The compiler's own speed: the interpreter, and compile time against ops and against tile size.

    python benchmarks/compiler.py [interpreter] [ops] [sizes] [--targets NAME...]

Each figure is this process's CPU time, the best of a few runs. Compiling covers parsing,
verifying and lowering, and for `scalar`, `host` and `sve2` also LLVM, down to an object file.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tilehist import source
from tilehist.backends.interpreter.machine import Monitor
from tilehist.compiler import pipeline
from tilehist.program import Function
from tilehist.targets import TARGETS, find_target
from tilehist.targets.base import Options

OP_COUNTS = (100, 300, 1000)
SHAPES = ((4, 1 << 10), (4, 1 << 16), (64, 1 << 20), (1 << 10, 1 << 24))


def program(ops: int, rows: int = 4, cols: int = 64) -> str:
    """A running sum of `ops` ops. Each histogram is of the sum so far, so none can be left out."""
    src, idx = f"!hist.tile<{rows}x{cols}xui32>", "!hist.tile<3x1xui8>"
    counts = f"!hist.tile<{rows}x256xui32>"
    lines = [f"%t0 = hist.histogram %src, %idx byte 0 : ({src}, {idx}) -> {counts}"]
    for n in range(1, ops):
        counted = f"hist.histogram %t{n - 1}, %idx byte {n // 2 % 4} : ({counts}, {idx})"
        added = f"hist.add %t{n - 2}, %t{n - 1} : ({counts}, {counts})"
        lines.append(f"%t{n} = {counted if n % 2 else added} -> {counts}")
    heading = f"func.func @sum(%src: {src}, %idx: {idx}) -> {counts} {{"
    return "\n".join([heading, *lines, f"func.return %t{ops - 1} : {counts}", "}"])


def seconds(work: Callable[[], object], runs: int) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(runs))


def compile_to_the_end(text: str, name: str) -> None:
    module, target = source.parse(text), find_target(name)
    pipeline.lower(module, target, Options())
    output = next(kind for kind in ("obj", "bin", "cpp") if kind in target.outputs())
    pipeline.emit(module, target, output, Options())


def interpreter(targets: Sequence[str]) -> None:
    """Interpreted scalar loops on one filtered histogram of 4 x 16,384 u32."""
    monitor, module = Monitor(), source.parse(program(1, 4, 1 << 14))
    function = Function(module, "sum", find_target("scalar"), Options(interpret=True), monitor)
    inputs = [np.random.default_rng(0).integers(0, 1 << 9, (4, 1 << 14), np.uint32), [0, 0, 1]]
    taken = seconds(lambda: function.run(inputs), runs=3)
    print(f"interpreter: {monitor.profile.total() / 3 / taken:,.0f} scalar ops a second")


def table(targets: Sequence[str], programs: dict[str, str], runs: int) -> None:
    print(f"| Seconds to compile | {' | '.join(programs)} |\n|---|{'---:|' * len(programs)}")
    for name in targets:
        compile_to_the_end(program(1), name)  # Imports, and LLVM's start.
        times = (
            seconds(partial(compile_to_the_end, text, name), runs) for text in programs.values()
        )
        print(f"| `{name}` | {' | '.join(f'{taken:.2f}' for taken in times)} |", flush=True)


def ops(targets: Sequence[str]) -> None:
    table(targets, {f"{count:,} ops": program(count) for count in OP_COUNTS}, runs=1)


def sizes(targets: Sequence[str]) -> None:
    table(targets, {f"{r:,} x {c:,}": program(1, r, c) for r, c in SHAPES}, runs=3)


def main() -> None:
    sections = {section.__name__: section for section in (interpreter, ops, sizes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="|".join(sections))
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    args = parser.parse_args()
    if unknown := set(args.sections) - sections.keys():
        parser.error(f"unknown section: {', '.join(sorted(unknown))}")
    for name in args.sections or sections:
        sections[name](args.targets)
        print()


if __name__ == "__main__":
    main()
