"""`tilehist check`: every function on every engine, side by side."""

import argparse
from collections.abc import Sequence
from functools import cache

from xdsl.dialects.builtin import ModuleOp

from tilehist.cli.commands.arguments import (
    Commands,
    add_file,
    add_function,
    add_inputs,
    add_passes,
    names_a_linx_kernel,
)
from tilehist.cli.commands.comparison import MOST_INTERPRETED, Comparison
from tilehist.cli.commands.inputs import (
    check_one_standard_input,
    naming_inputs,
    read_inputs,
    wanted_by,
)
from tilehist.cli.commands.modules import load_module, target_for
from tilehist.cli.commands.options import add_options, options_of
from tilehist.cli.commands.passes import run_passes
from tilehist.cli.commands.samples import sample_inputs
from tilehist.compiler.function import Function, choose_function, entry_names
from tilehist.compiler.pipeline import own_target
from tilehist.dialects.analysis.buffer_function import holds_tiles
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.dialects.analysis.tile_function import is_tile_function
from tilehist.dialects.analysis.verification import entry_points
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error
from tilehist.runtime.inputs import bind
from tilehist.targets import TARGETS, find_target
from tilehist.targets.base import Target
from tilehist.targets.options import Options, Stage

_DESCRIPTION = """\
Runs each function of FILE on every engine that this machine has, and compares the results bit
for bit. Exits with 1 if an engine differs or faults. Without INPUTs it makes seeded data that
passes the function's filters. With -p, the reference is FILE before those passes, so they are
checked too."""

_EXAMPLES = """\
examples:
  tilehist check second_digit.mlir
  tilehist check top_byte.mlir keys.npy"""


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser(
        "check",
        help="run on every engine and compare the results",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
    )
    add_file(parser)
    add_inputs(parser)
    add_passes(parser)
    parser.add_argument(
        "--target",
        metavar="T",
        action="append",
        help="check only this target; may be repeated (default: all, or that of lowered IR)",
    )
    add_options(parser, Stage.LOWERING)
    add_function(parser, "check only this function")
    parser.add_argument(
        "--interpret",
        action="store_true",
        help=f"interpret lowered IR even on more than {MOST_INTERPRETED:,} elements",
    )
    parser.set_defaults(handler=check_file)


def check_file(args: argparse.Namespace) -> int:
    check_one_standard_input(args.file, *args.inputs)
    if names_a_linx_kernel(args.file):
        raise Error("a LinxISA kernel has one engine, so there is nothing to compare; use `run`")
    options = options_of(args)
    module = load_module(args.file)
    passed = module.clone() if args.passes else module
    run_passes(passed, args.passes)
    names = entry_names(module)
    if args.function is not None:
        names = [choose_function(names, args.function)]
    read_once, failures = cache(read_inputs), 0
    for name in names:
        definition = entry_points(module)[name]
        targets = _targets(passed, choose_function(entry_names(passed), name), args.target)
        has_tiles = holds_tiles(definition) and (
            is_tile_function(definition) or _suits_every_target(module)
        )
        own = None if has_tiles else targets[0]
        function = Function(module, name, own, Options(interpret=True))
        signature, wanted = function.signature, wanted_by(function)
        with naming_inputs(args.inputs):
            if args.inputs or not wanted:
                inputs = read_once(wanted, tuple(args.inputs))
            elif signature is not None:
                inputs = sample_inputs(definition, signature)
            else:
                raise Error("give INPUTs: they are made up only for functions of tiles", definition)
            if signature is not None:
                bind(signature, inputs)  # A bad input is the user's mistake, not an engine's fault.
            if name != names[0]:
                print()
            print(f"@{name} on {', '.join(args.inputs) or 'generated inputs'} ({_shapes(inputs)})")
            comparison = Comparison(definition, inputs, options)
            if own is None or args.passes:
                comparison.start_from(module, own)
            for target in targets:
                comparison.try_target(passed, target, handwritten=signature is None)
        print(comparison.verdict())
        failures += comparison.failed
    return 1 if failures else 0


def _suits_every_target(module: ModuleOp) -> bool:
    return own_target(module) is None and holds_tiles(module)


def _targets(module: ModuleOp, name: str, requested: list[str] | None) -> list[Target]:
    function = entry_points(module)[name]
    if is_tile_function(function) or (_suits_every_target(module) and signature_of(function)):
        return list(map(find_target, dict.fromkeys(requested or TARGETS)))
    if _suits_every_target(module) and not requested:
        return [target for target in map(find_target, TARGETS) if target.accepts(module)]
    return [target_for(module, target) for target in dict.fromkeys(requested or [None])]


def _shapes(inputs: Sequence[Array]) -> str:
    return ", ".join(
        f"{'x'.join(map(str, array.shape))} {array.dtype.name}" if array.ndim else str(array)
        for array in inputs
    )
