"""Where a run's results go: files, a pipe, or a terminal."""

import argparse
import shutil
import sys
from collections.abc import Sequence

from tilehist.cli.datafiles import path_of
from tilehist.cli.datafiles.writers import check_holds, encode, lines_of
from tilehist.cli.output import chart, plot
from tilehist.explore.results import Result
from tilehist.runtime.files import check_spares_inputs, check_writable, write_whole


def check_destinations(args: argparse.Namespace, results: int) -> None:
    """Refuse `-o` and `--plot` before the run, which may be long."""
    if args.output is not None:
        check_holds(args.output, results)
    if args.plot is not None:
        plot.check_possible(args.plot)
    for path in (args.output, args.plot):
        if path is not None:
            check_writable(path)
            check_spares_inputs(path, [args.file, *map(path_of, args.inputs)])


def present(args: argparse.Namespace, title: str, results: Sequence[Result]) -> None:
    files: dict[str, str | bytes] = {}
    if args.output is not None:
        files[args.output] = encode(args.output, {r.name: r.values for r in results})
    if args.plot is not None:
        files[args.plot] = plot.draw(args.plot, title, results)
    for path, content in files.items():
        write_whole(path, content)

    if sys.stdout.isatty():
        width = shutil.get_terminal_size().columns
        print(chart.summary(title, results, width, sys.stdout.encoding))
    elif args.output is None:
        for position, result in enumerate(results):
            sys.stdout.write("\n" if position else "")
            sys.stdout.writelines(lines_of(result.values, " "))
