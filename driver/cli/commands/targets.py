"""`tilehist targets`: what each target takes and gives, and how it runs on this machine."""

import argparse
import shutil
import textwrap

from tilehist import source
from tilehist.cli.commands.arguments import Commands
from tilehist.compiler.function import Function
from tilehist.dialects import hist
from tilehist.targets import DEFAULT_TARGET, TARGETS, find_target
from tilehist.targets.base import Target

# An engine describes itself once it has a function, and every target takes this one.
_PROBE = """
func.func @probe(%src: !hist.tile<1x64xui16>) -> !hist.tile<1x256xui32> {
  %dst = hist.histogram %src byte 1 : (!hist.tile<1x64xui16>) -> !hist.tile<1x256xui32>
  func.return %dst : !hist.tile<1x256xui32>
}
"""


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser(
        "targets",
        help="list the targets, their outputs and ops, and what runs here",
        description="Lists each target's outputs, the ops it supports, and how it runs here.",
        epilog="example:\n  tilehist targets",
    )
    parser.set_defaults(handler=list_targets)


def list_targets(args: argparse.Namespace) -> int:
    print("\n\n".join(_describe(find_target(name)) for name in TARGETS))
    return 0


def _describe(target: Target) -> str:
    probe = source.parse(_PROBE)
    # Vector lengths and numbers of cores are the user's to choose, so one of each kind will do.
    choices = {(options.interpret, options.qemu): options for options in target.engines_here()}
    engines = (Function(probe, "probe", target, options) for options in choices.values())
    ways = dict.fromkeys(str(function.way) for function in engines)
    facts = {
        "emits": ", ".join(["ir", *target.outputs()]),
        "ops": ", ".join(kind.name for kind in hist.TILE_OPS),
        "runs here": ", ".join(ways),
    }
    default = " (default)" if target.name == DEFAULT_TARGET else ""
    lines = [f"{target.name}{default}: {target.summary}"]
    width = min(100, max(40, shutil.get_terminal_size().columns))
    for label, text in facts.items():
        start = f"  {label:<11}"
        lines += textwrap.wrap(
            text, width, initial_indent=start, subsequent_indent=" " * len(start)
        )
    return "\n".join(lines)
