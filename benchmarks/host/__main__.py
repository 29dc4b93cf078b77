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
import layouts
import overheads
import report
import selection
from report import Results
from timing import OURS, OURS_AVX2, keep_freed_memory

from tilehist.runtime.cpus import this_cpu
from tilehist.targets import find_target
from tilehist.targets.base import Options

_DOCS = Path(__file__).parents[2] / "docs"
_PACKAGES = (
    "numpy",
    "numba",
    "opencv-python-headless",
    "ihist",
    "torch",
    "faiss-cpu",
    "onnxruntime",
    "llvmlite",
)


def _printing(rows: Iterable[tuple[str, dict[str, float]]], *, rates: bool) -> Results:
    results = {}
    for name, row in rows:
        figures = "  ".join(f"{contender} {figure:.3g}" for contender, figure in row.items())
        print(
            f"{name:48} {report.speedup(row, OURS, rates=rates):5.2f}x   {figures}",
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
    isa = find_target("host").lowering(Options()).isa
    cpus = {OURS: None} | ({OURS_AVX2: "x86-64-v3"} if isa.startswith("avx512") else {})
    machine = f"{this_cpu().name} ({isa}), {os.cpu_count()} cores"
    wanted = args.only or ""

    print(f"{machine}\nHistograms, in 10^9 elements per second")
    counted = _printing(histograms.measure(wanted, cpus), rates=True)
    print("Selection and sorting, in milliseconds")
    selected = _printing(selection.measure(wanted, cpus, args.real_data), rates=False)
    print("Layouts, in milliseconds")
    strided = _printing(layouts.measure(wanted, cpus), rates=False)
    if args.only:
        return
    around = report.markdown(["Measure", "Result"], overheads.measure())
    print(around)
    _record(machine, counted, selected, strided, around)


def _record(
    machine: str, counted: Results, selected: Results, strided: Results, around: str
) -> None:
    sorts = {name: row for name, row in selected.items() if name.startswith("argsort")}
    sections = {
        "Histograms": (counted, True),
        "Selection": ({name: row for name, row in selected.items() if name not in sorts}, False),
        "Argsort": (sorts, False),
        "Layouts": (strided, False),
    }
    packages = ", ".join(f"{package} {version(package)}" for package in _PACKAGES)
    figures, panels = f"Measured on {machine}, with {packages}.\n\n", {}
    for title, (results, rates) in sections.items():
        unit = "10^9 elements per second" if rates else "milliseconds"
        figures += f"### {title}, in {unit}\n\n{report.table(results, rates=rates)}\n"
        panels[title] = {
            name: report.speedup(row, OURS, rates=rates) for name, row in results.items()
        }
    figures += f"### Compiling, calling, threads and memory\n\n{around}"
    report.replace_figures(_DOCS / "performance.md", figures)
    report.draw(panels, machine, _DOCS / "performance.png")


if __name__ == "__main__":
    main()
