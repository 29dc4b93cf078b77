"""`tilehist compile`: lower a file for a target, and write one of its outputs."""

import argparse
import sys
from functools import partial
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tilehist.cli.commands.arguments import Commands, add_file, add_passes
from tilehist.cli.commands.modules import load_module, print_warnings, target_for
from tilehist.cli.commands.options import add_options, add_target, options_of
from tilehist.cli.commands.passes import run_passes
from tilehist.compiler import pipeline
from tilehist.runtime.files import STANDARD_STREAM, check_spares_inputs, write_whole
from tilehist.source import to_text
from tilehist.targets.options import Options, Stage

_KIND_OF_SUFFIX = {
    ".ll": "llvm",
    ".s": "asm",
    ".o": "obj",
    ".h": "header",
    ".bin": "bin",
    ".cpp": "cpp",
    ".asc": "cpp",
}

_EXAMPLES = """\
examples:
  tilehist compile histogram.mlir --target scalar --emit ir
  tilehist compile histogram.mlir --target sve2 --emit obj -o histogram.o"""


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser(
        "compile",
        help="lower IR for a target, and write IR, assembly, an object or source",
        description="Lowers FILE for a target, and writes one of the target's outputs.",
        epilog=_EXAMPLES,
    )
    add_file(parser)
    add_passes(parser)
    add_target(parser)
    parser.add_argument(
        "--emit",
        metavar="KIND",
        help="ir, mlir, llvm, asm, obj, header, bin or cpp (default: as OUT's suffix says, or ir)",
    )
    parser.add_argument(
        "-o", "--output", metavar="OUT", default=STANDARD_STREAM, help="default: standard output"
    )
    add_options(parser, Stage.LOWERING, Stage.PRINTING)
    parser.add_argument(
        "--print-after-all",
        action="store_true",
        help="write the IR after each pass to standard error",
    )
    parser.add_argument(
        "--print-pipeline",
        action="store_true",
        help="write the passes that would run, as -p takes them, in place of the output",
    )
    parser.set_defaults(handler=compile_file)


def compile_file(args: argparse.Namespace) -> int:
    kind = args.emit or _KIND_OF_SUFFIX.get(Path(args.output).suffix, "ir")
    check_spares_inputs(args.output, [args.file])
    options = options_of(args)
    after_pass = partial(_print_after, options) if args.print_after_all else None
    module = load_module(args.file)
    run_passes(module, args.passes, after_pass)
    target = target_for(module, args.target)
    pipeline.check_output(target, kind, options)
    if args.print_pipeline:
        steps = [*target.pipeline(options), *target.passes_for(kind)]
        print(",".join(filter(None, [args.passes, *(str(step.spec()) for step in steps)])))
        return 0
    pipeline.lower(module, target, options, after_pass)
    print_warnings(target.warnings(module))
    write_whole(args.output, pipeline.emit(module, target, kind, options, after_pass))
    return 0


def _print_after(options: Options, step: str, module: ModuleOp) -> None:
    text = to_text(module, print_debuginfo=options.print_debuginfo)
    print(f"// ----- IR after {step} -----\n{text}", file=sys.stderr)
