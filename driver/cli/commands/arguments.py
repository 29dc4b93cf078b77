"""What the commands' parsers share."""

import argparse
import re
from typing import Any, NoReturn, Protocol

from tilehist.runtime.errors import Error


class Parser(argparse.ArgumentParser):
    """Prints examples as they are written, and reports a mistake like any other."""

    def __init__(self, **settings: Any) -> None:
        settings.setdefault("formatter_class", argparse.RawDescriptionHelpFormatter)
        # An abbreviation that works today would break when a later option shares it.
        super().__init__(allow_abbrev=False, **settings)
        # Data such as -1.5,2 or -inf is an input, where argparse would allow only one number.
        self._negative_number_matcher = re.compile(r"-(\.?\d|inf|nan)")

    def error(self, message: str) -> NoReturn:
        raise Error(f"{message}; see `{self.prog} --help`")


class Commands(Protocol):
    """What `add_subparsers` returns."""

    def add_parser(self, name: str, **settings: Any) -> argparse.ArgumentParser: ...


def add_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="IR of any level; - is standard input")


def names_a_linx_kernel(path: str) -> bool:
    return path.lower().endswith((".s", ".bin"))


def add_function(parser: argparse.ArgumentParser, help: str) -> None:
    """The name may be written as in IR, with its `@`."""
    parser.add_argument(
        "--function", metavar="NAME", type=lambda name: name.removeprefix("@"), help=help
    )


def add_passes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-p",
        "--passes",
        metavar="PASSES",
        default="",
        help="passes to run before the target's own, written as for tilehist-opt",
    )


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        metavar="INPUT",
        nargs="*",
        default=[],
        help="one per argument: a .npy file, FILE.npz:MEMBER, CSV or text, raw binary, or numbers "
        "such as 5, 0x12,0x34 or '1,2;3,4'; raw:FILE and text:FILE force a format",
    )
