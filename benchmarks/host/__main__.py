"""
Races the host target against its peers, after checking every result: `make bench`.

Each section that is run whole is recorded in figures.json. From that come docs/benchmarks.md, and
the table and the chart of docs/performance.md.
"""

import argparse
import json
import os
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from time import perf_counter

os.environ["POLARS_MAX_THREADS"] = "1"

import report
from report import Results, Section
from timing import OURS, OURS_AVX2, keep_freed_memory

from tilehist.runtime.cpus import this_cpu
from tilehist.targets import find_target
from tilehist.targets.options import Options

_RATES, _TIMES = "10^9 elements per second", "milliseconds"

SECTIONS = {
    "functions": Section("Functions under `jit`", "functions.measure", table="functions.table"),
    "programs": Section("Programs of array functions", "programs.measure", table="programs.table"),
    "histograms": Section("Byte histograms", "histograms.measure", _RATES, are_rates=True),
    "ranges": Section("Histograms over values", "ranges.measure", _TIMES, more="ranges.appendix"),
    "range-memory": Section("Their memory", "ranges.memory", table="overheads.table"),
    "selection": Section("Top-k and the k-th value", "selection.measure_selections", _TIMES),
    "argsort": Section("Argsort", "selection.measure_sorts", _TIMES),
    "arrays": Section("Quantiles and bincount", "arrays.measure", _TIMES),
    "layouts": Section("Other axes and layouts", "layouts.measure", _TIMES),
    "elementwise": Section("Element-wise steps", "elementwise.measure", _TIMES),
    "goals": Section("Goals for ordinary calls", "goals.measure", table="goals.table"),
    "threads": Section("Two threads", "threads.measure", table="threads.table"),
    "overheads": Section("Starting, memory and Dask", "overheads.measure", table="overheads.table"),
}
"""`measure(wanted, cpus)` yields each case whose name matches, with a figure for each contender."""

_FIGURES = Path(__file__).with_name("figures.json")
_DOCS = Path(__file__).parents[2] / "docs"
_PACKAGES = (
    *("numpy", "numba", "opencv-python-headless", "ihist", "torch", "faiss-cpu", "onnxruntime"),
    *("fast-histogram", "boost-histogram", "bottleneck", "polars", "dask", "llvmlite"),
)


def _function(path: str):
    """Peers take seconds to import, so a section's module waits until it is needed."""
    module, name = path.split(".")
    return getattr(import_module(module), name)


def _table(section: Section, results: Results) -> str:
    if section.table:
        return _function(section.table)(results)
    return f"In {section.unit}.\n\n{report.table(results, rates=section.are_rates)}"


def _measure(section: Section, wanted: str, cpus: dict[str, str | None]) -> Results:
    results, start = {}, perf_counter()
    print(f"\n{section.title}" + (f", in {section.unit}" if section.unit else ""))
    for name, row in _function(section.measure)(wanted, cpus):
        results[name] = {who: float(f"{figure:.4g}") for who, figure in row.items()}
        if section.table:
            print(_table(section, {name: row}).splitlines()[-1], flush=True)
        else:
            gain = report.speedup(row, OURS, rates=section.are_rates)
            figures = "  ".join(f"{who} {figure:.3g}" for who, figure in row.items())
            print(f"{name:48} {gain:5.2f}x   {figures}", flush=True)
    print(f"({perf_counter() - start:.0f} s)")
    return results


def _write_pages(recorded: dict[str, dict]) -> None:
    page = (
        "# Benchmark tables\n\n`make bench` writes this page. [Performance](performance.md) has "
        "the summary, the method and the limits.\n"
    )
    panels, setting = {}, None
    for name, section in SECTIONS.items():
        if name not in recorded:
            continue
        results, own = recorded[name]["results"], recorded[name]["setting"]
        page += "" if setting else f"\nMeasured on {own}.\n"
        page += f"\n## {section.title}\n\n"
        page += f"Measured on {own}.\n\n" if own != (setting := setting or own) else ""
        page += _table(section, results)
        if section.more:
            page += _function(section.more)(results, recorded[name]["machine"], _DOCS)
        if not section.table:
            panels[section.title] = {
                case: report.speedup(row, OURS, rates=section.are_rates)
                for case, row in results.items()
            }
    (_DOCS / "benchmarks.md").write_text(page)
    if panels:
        machines = {
            record["machine"] for name, record in recorded.items() if not SECTIONS[name].table
        }
        machine = " and ".join(sorted(machines))
        report.replace_figures(_DOCS / "performance.md", report.summary(panels, machine))
        report.draw(panels, machine, _DOCS / "performance.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"by default all: {', '.join(SECTIONS)}")
    parser.add_argument("--only", metavar="REGEX", help="run the matching cases, and write nothing")
    parser.add_argument("--real-data", action="store_true", help="also download a model's weights")
    parser.add_argument("--pages", action="store_true", help="only write the pages again")
    args = parser.parse_args()
    if unknown := set(args.sections) - SECTIONS.keys():
        parser.error(f"unknown section {min(unknown)}; choose from {', '.join(SECTIONS)}")
    if args.real_data:
        import_module("selection").add_model_weights()
    keep_freed_memory()
    isa = find_target("host").lowering(Options()).isa
    cpus = {OURS: None} | ({OURS_AVX2: "x86-64-v3"} if isa.startswith("avx512") else {})
    machine = f"{this_cpu().name} ({isa}), {os.cpu_count()} cores"
    setting = f"{machine}, with {', '.join(f'{name} {version(name)}' for name in _PACKAGES)}"
    recorded = json.loads(_FIGURES.read_text()) if _FIGURES.exists() else {}
    print(machine)
    for name, section in SECTIONS.items():
        if args.pages or (args.sections and name not in args.sections):
            continue
        results = _measure(section, args.only or "", cpus)
        if args.only is None:
            recorded[name] = {"machine": machine, "setting": setting, "results": results}
            _FIGURES.write_text(json.dumps(recorded, indent=1, ensure_ascii=False) + "\n")
    if args.only is None:
        _write_pages(recorded)


if __name__ == "__main__":
    main()
