"""The `tilehist` command. Each module of commands adds its own parsers, in `add_commands`."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

import tilehist
from tilehist.cli.commands.arguments import Parser
from tilehist.cli.output.console import run_command, start_quickly

_MODULE_OF_COMMAND = {
    "compile": "compile",
    "run": "run",
    "check": "check",
    "explore": "explore",
    "targets": "targets",
    "asm": "linx",
    "disasm": "linx",
}

_EXAMPLES = """\
examples:
  tilehist compile histogram.mlir --target sve2 --emit asm
  tilehist run histogram.mlir keys.npy
  tilehist check histogram.mlir

`tilehist COMMAND --help` describes one command."""


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        start_quickly()
    words = list(sys.argv[1:] if arguments is None else arguments)

    def body() -> int:
        try:
            args = _parse(words)
        except SystemExit:  # After --help or --version.
            return 0
        return args.handler(args)

    return run_command("tilehist", body)


def _parse(words: list[str]) -> argparse.Namespace:
    parser = Parser(prog="tilehist", description=tilehist.__doc__, epilog=_EXAMPLES)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    if words and words[0] in _MODULE_OF_COMMAND:
        # Loading one command alone starts sooner, and lets options stand between its files.
        import_module(f"{__name__}.commands.{_MODULE_OF_COMMAND[words[0]]}").add_commands(commands)
        return commands.choices[words[0]].parse_intermixed_args(words[1:])
    parser.add_argument("--version", action="version", version=f"tilehist {tilehist.__version__}")
    if "--version" not in words:
        for module in dict.fromkeys(_MODULE_OF_COMMAND.values()):
            import_module(f"{__name__}.commands.{module}").add_commands(commands)
    return parser.parse_args(words)
