"""
Races the host target against its peers, after checking every result: `make bench`.

A full run rewrites the figures in docs/performance.md, and the chart.
"""

import argparse
import os
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import histograms
import overheads
import report
import selection
from timing import keep_freed_memory

from tilehist.runtime.cpus import find_cpu, this_cpu
from tilehist.targets import find_target
from tilehist.targets.base import Options

_DOCS = Path(__file__).parents[2] / "docs"
_PACKAGES = ("numpy", "numba", "opencv-python-headless", "ihist", "torch", "llvmlite")
_AVX2 = "x86-64-v3"


def _printing(rows: Iterable[tuple[str, dict[str, float]]], *, rates: bool) -> report.Results:
    results = {}
    for name, row in rows:
        figures = "  ".join(f"{contender} {figure:.3g}" for contender, figure in row.items())
        print(
            f"{name:48} {report.speedup(row, report.OURS, rates=rates):5.2f}x   {figures}",
            flush=True,
        )
        results[name] = row
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", metavar="REGEX", help="run the matching cases, and write nothing")
    parser.add_argument(
        "--real-data",
        action="store_true",
        help=f"also download and use the weights of {selection.MODEL}",
    )
    args = parser.parse_args()
    keep_freed_memory()
    cpus = {report.OURS: None} | ({report.OURS_AVX2: _AVX2} if find_cpu(_AVX2).runs_here else {})
    isa = find_target("host").lowering(Options()).isa
    machine = f"{this_cpu().name} ({isa}), {os.cpu_count()} cores"

    print(f"{machine}\nHistograms, in 10^9 elements per second")
    counted = _printing(histograms.measure(args.only or "", cpus), rates=True)
    print("Selection, in milliseconds")
    selected = _printing(selection.measure(args.only or "", cpus, args.real_data), rates=False)
    if args.only:
        return
    around = report.markdown(["Measure", "Result"], overheads.measure())
    print(around)
    packages = ", ".join(f"{package} {version(package)}" for package in _PACKAGES)
    report.replace_figures(
        _DOCS / "performance.md",
        f"Measured on {machine}, with {packages}.\n\n"
        f"### Histograms, in 10^9 elements per second\n\n{report.table(counted, rates=True)}\n"
        f"### Selection and sorting, in milliseconds\n\n{report.table(selected, rates=False)}\n"
        f"### Compiling, calling, threads and memory\n\n{around}",
    )
    report.draw(counted, selected, machine, _DOCS / "performance.png")


if __name__ == "__main__":
    main()
