"""`tilehist run`: one function, on one engine, on the user's data."""

import argparse
from dataclasses import replace

from tilehist.cli.commands import linx
from tilehist.cli.commands.arguments import (
    Commands,
    add_file,
    add_function,
    add_inputs,
    add_passes,
    names_a_linx_kernel,
)
from tilehist.cli.commands.inputs import (
    check_one_standard_input,
    naming_inputs,
    read_inputs,
    wanted_by,
)
from tilehist.cli.commands.modules import load_module, print_warnings, target_for
from tilehist.cli.commands.options import add_options, add_target, options_of
from tilehist.cli.commands.passes import run_passes
from tilehist.cli.output.progress import watching
from tilehist.cli.output.results import check_destinations, present
from tilehist.compiler.function import Function, choose_function, entry_names
from tilehist.dialects.analysis.verification import entry_points
from tilehist.explore.results import explain_results
from tilehist.runtime.errors import Error
from tilehist.targets.base import Target
from tilehist.targets.compiled import CompiledTarget
from tilehist.targets.options import Options, Stage

_DESCRIPTION = """\
Runs a function of FILE: natively where this machine can run the target, and otherwise in the
interpreter. A terminal gets a summary with a chart, and a pipe gets plain values, a row a line."""

_EXAMPLES = """\
examples:
  tilehist run top_byte.mlir keys.npy --plot keys.png
  tilehist run second_digit.mlir keys.csv 0x12,0x34 --target sve2 --vector-bits 512 -o counts.npy"""


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser(
        "run", help="run a function on data files", description=_DESCRIPTION, epilog=_EXAMPLES
    )
    add_file(parser)
    add_inputs(parser)
    add_passes(parser)
    add_target(parser)
    add_function(parser, "which function, if FILE has several")
    add_options(parser, Stage.LOWERING, Stage.RUNNING)
    parser.add_argument(
        "--profile",
        action="store_true",
        help="interpret, and write how often each kind of op ran to standard error",
    )
    parser.add_argument("--plot", metavar="OUT.png", help="draw the results; needs matplotlib")
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT.npy",
        help="save the result as .npy, .csv, .tsv, .txt or .bin; several results need .npz",
    )
    linx.add_run_options(parser)
    parser.set_defaults(handler=run_file)


def run_file(args: argparse.Namespace) -> int:
    if names_a_linx_kernel(args.file):
        return linx.run_kernel(args)
    if args.argument or args.result or args.scratch:
        raise Error("--argument, --result and --scratch describe a LinxISA kernel (.s or .bin)")
    check_one_standard_input(args.file, *args.inputs)
    module = load_module(args.file)
    run_passes(module, args.passes)
    name = choose_function(entry_names(module), args.function)
    definition, target = entry_points(module)[name], target_for(module, args.target)
    with watching(args.profile) as monitor, naming_inputs(args.inputs):
        options = _options(args, target)
        function = Function(module, name, target, options, monitor, checks_values=True)
        print_warnings(function.warnings)
        signature = function.signature
        if signature is not None and signature.checks:  # The status is no result for users.
            signature = replace(signature, results=signature.results[:-1], checks=())
        check_destinations(args, len(signature.results) if signature else 1)
        inputs = read_inputs(wanted_by(function), args.inputs)
        arrays = function.run(inputs)
    results = explain_results(definition, signature, inputs, arrays)
    present(args, f"@{name} on {function.how}", results)
    return 0


def _options(args: argparse.Namespace, target: Target) -> Options:
    if args.qemu and args.interpret:
        raise Error("give only one of --qemu and --interpret")
    if args.qemu and not target.runs_under_qemu:
        raise Error(f"--qemu runs the target sve2, not {target.name}")
    # Machine code counts no ops.
    interpret = args.interpret or (args.profile and isinstance(target, CompiledTarget))
    return replace(options_of(args), interpret=interpret, qemu=args.qemu and not interpret)
