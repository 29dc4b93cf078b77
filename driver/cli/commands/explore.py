"""`tilehist explore`: a web page that shows a program at every step of its lowering."""

import argparse
import os
import sys
from pathlib import PurePath

from tilehist import source
from tilehist.cli.commands.arguments import (
    Commands,
    add_file,
    add_function,
    add_inputs,
    names_a_linx_kernel,
)
from tilehist.cli.commands.inputs import (
    check_one_standard_input,
    naming_inputs,
    read_inputs,
    wanted_by,
)
from tilehist.cli.commands.options import add_options, options_of
from tilehist.cli.datafiles import path_of
from tilehist.compiler.function import choose_function, entry_names
from tilehist.explore.page import explore, reference_for
from tilehist.explore.sources import ir_source
from tilehist.explore.webpage import is_page
from tilehist.runtime import limits
from tilehist.runtime.errors import Error, Location
from tilehist.runtime.files import (
    STANDARD_STREAM,
    check_spares_inputs,
    check_writable,
    display_name,
    read_text,
)
from tilehist.targets.options import Stage

_DESCRIPTION = """\
Writes one web page, which needs no network. It shows FILE beside the IR after each pass and the
final code, for each target. With INPUTs, it shades lines by how often they ran, and charts the
results."""

_EXAMPLES = """\
examples:
  tilehist explore radix_select.mlir -o page.html
  tilehist explore topk.mlir scores.npy 8 --target sve2 -o page.html"""


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser(
        "explore",
        help="write a web page that shows each step of the lowering",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
    )
    add_file(parser)
    add_inputs(parser)
    parser.add_argument(
        "-o",
        "--output",
        metavar="PAGE.html",
        help="default: FILE's name with .html, in this folder; it replaces only an earlier page",
    )
    parser.add_argument(
        "--target",
        metavar="T",
        action="append",
        default=[],
        help="show only this target; may be repeated (default: all, or that of lowered IR)",
    )
    add_options(parser, Stage.LOWERING)
    add_function(parser, "which function takes the INPUTs")
    parser.set_defaults(handler=explore_file)


def explore_file(args: argparse.Namespace) -> int:
    check_one_standard_input(args.file, *args.inputs)
    if names_a_linx_kernel(args.file):
        raise Error("a LinxISA kernel has no steps to show; `disasm` prints its instructions")
    options, name = options_of(args), display_name(args.file)
    text = read_text(args.file, limits.SOURCE_BYTES)
    names = entry_names(source.parse(text, name))
    output = args.output
    if output is None:
        output = args.file if args.file == STANDARD_STREAM else f"{PurePath(args.file).stem}.html"
    if output != STANDARD_STREAM:
        check_writable(output)
        check_spares_inputs(output, [args.file, *map(path_of, args.inputs)])
        if args.output is None and os.path.exists(output) and not is_page(output):
            advice = "name the file to write with -o"
            raise Error(f"it exists, and is not a page of tilehist's; {advice}", Location(output))
    shown, call = ir_source(text, PurePath(name).name), None
    with naming_inputs(args.inputs):
        if args.inputs or args.function:
            function = choose_function(names, args.function)
            wanted = wanted_by(reference_for(shown, function, options))
            call = function, read_inputs(wanted, args.inputs)
        page = explore(shown, options, targets=args.target, call=call, before_target=_announce)
    page.save(output)
    if args.output is None and output != STANDARD_STREAM:
        print(f"wrote {output}", file=sys.stderr)
    return 0


def _announce(target: str) -> None:
    """A large program takes a few seconds for each target."""
    if sys.stderr.isatty():
        print(f"compiling for {target}", file=sys.stderr)
