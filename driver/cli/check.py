"""`tilehist check`: every function on every engine, side by side."""

import argparse
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from tilehist.backends.call import Array
from tilehist.binding import InputError, bind
from tilehist.cli.arguments import Commands, add_file, add_inputs
from tilehist.cli.inputs import (
    Wanted,
    check_one_standard_input,
    naming_inputs,
    read_inputs,
    wanted_by,
)
from tilehist.cli.loading import load_module, target_for
from tilehist.cli.meaning import Result, explain_results
from tilehist.cli.samples import sample_inputs
from tilehist.cli.watching import watching
from tilehist.dialects.errors import Error, Unsupported
from tilehist.dialects.tile_function import is_tile_function
from tilehist.dialects.verification import entry_points
from tilehist.program import Function, choose_function, entry_names
from tilehist.targets import TARGETS, find_target
from tilehist.targets.base import Options, Target

_MOST_INTERPRETED = 1 << 17
"""On more elements than this, interpreting every lowering takes minutes or hours."""

_DESCRIPTION = """\
Runs each function of FILE on every engine that this machine has, and compares the results bit
for bit. Exits with 1 if an engine differs or faults. Without INPUTs it makes seeded data that
passes the function's filters."""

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
    parser.add_argument("--function", metavar="NAME", help="check only this function")
    parser.add_argument(
        "--interpret",
        action="store_true",
        help=f"interpret lowered IR even on more than {_MOST_INTERPRETED:,} elements",
    )
    parser.set_defaults(handler=check_file)


def check_file(args: argparse.Namespace) -> int:
    check_one_standard_input(args.file, *args.inputs)
    module = load_module(args.file)
    names = entry_names(module)
    if args.function is not None:
        names = [choose_function(names, args.function.removeprefix("@"))]
    read: dict[tuple[Wanted, ...], list[Array]] = {}
    failures = 0
    for name in names:
        definition = entry_points(module)[name]
        own = None if is_tile_function(definition) else target_for(module, None)
        first = Function(module, name, own, Options(interpret=True))
        wanted = wanted_by(first, definition)
        with naming_inputs(args.inputs):
            if first.signature is not None and not args.inputs:
                inputs, origin = sample_inputs(definition, first.signature), "generated inputs"
            else:
                read[wanted] = read.get(wanted) or read_inputs(wanted, args.inputs)
                inputs, origin = read[wanted], ", ".join(args.inputs) or "no inputs"
            if first.signature is not None:
                bind(first.signature, inputs)  # A bad input is the user's mistake, not a fault.
            print(f"{'' if name == names[0] else chr(10)}@{name} on {origin}{_shapes(inputs)}")
            comparison = _Comparison(module, definition, inputs, args.interpret)
            comparison.run(own, handwritten=first.signature is None)
        failures += comparison.failed
    return 1 if failures else 0


@dataclass
class _Comparison:
    """One function on its engines. The first engine that runs is the reference."""

    module: ModuleOp
    definition: FuncOp
    inputs: Sequence[Array]
    always_interpret: bool
    reference: list[Result] | None = None
    agreed: int = 0
    failed: int = 0
    skipped: list[str] = field(default_factory=list[str])

    def run(self, own: Target | None, handwritten: bool) -> None:
        if own is None:
            self._try(None, Options())
        for target in [own] if own else _all_targets():
            for options in target.engines_here():
                # What a hand-written function returns may rightly depend on the vector length.
                if handwritten and options.vector_bits not in (None, 128):
                    continue
                # Lowered IR may have been edited, and what faults here could crash natively.
                if not self._try(target, options) and (own or not self.failed):
                    break
        print(self._verdict())

    def _try(self, target: Target | None, options: Options) -> bool:
        """Print one engine's row. Returns whether the target's other engines are worth trying."""
        name = "tile" if target is None else target.name
        function = None
        try:
            with watching() as monitor:
                symbol = self.definition.sym_name.data
                function = Function(self.module, symbol, target, options, monitor)
                too_slow = target is not None and self._too_slow(function, options)
                arrays = None if too_slow else function.run(self.inputs)
        except InputError:
            raise
        except Unsupported as refusal:
            _print_row(name, "", f"refused: {refusal.message}")
            return False
        except Error as fault:
            self.failed += 1
            _print_row(name, function.how if function else "", "FAULT")
            print(textwrap.indent(str(fault), "    "), flush=True)
            return False
        if arrays is None:
            self.skipped.append(name)
            _print_row(name, function.how, "skipped")
        else:
            _print_row(name, function.how, self._judge(function, arrays))
        return True

    def _too_slow(self, function: Function, options: Options) -> bool:
        interpreted = options.interpret or "interpreted" in function.how
        elements = sum(array.size for array in self.inputs)
        return interpreted and elements > _MOST_INTERPRETED and not self.always_interpret

    def _judge(self, function: Function, arrays: list[Array]) -> str:
        if self.reference is None:
            results = explain_results(self.definition, function.signature, self.inputs, arrays)
            self.reference, self.agreed = results, 1
            counts = [r.frequencies().sum(dtype=np.uint64) for r in results if r.counts is not None]
            return f"reference ({sum(map(int, counts)):,} counted)" if counts else "reference"
        for expected, found in zip(self.reference, arrays, strict=True):
            if (difference := _first_difference(expected, found)) is not None:
                self.failed += 1
                return f"DIFFERS: {difference}"
        self.agreed += 1
        return "same"

    def _verdict(self) -> str:
        if self.failed:
            verdict = f"{self.failed} of {self.failed + self.agreed} engines failed"
        elif self.agreed > 1:
            verdict = f"{self.agreed} engines agree"
        else:
            verdict = f"{self.agreed} engine(s) ran, so nothing was compared"
        if self.skipped:
            verdict += (
                f"; {len(self.skipped)} skipped as slow on over {_MOST_INTERPRETED:,} elements"
                " (--interpret runs them)"
            )
        return verdict


def _all_targets() -> list[Target]:
    found: list[Target] = []
    for name in TARGETS:
        try:
            found.append(find_target(name))
        except ImportError:
            continue
    return found


def _first_difference(expected: Result, found: Array) -> str | None:
    wanted, found = np.atleast_2d(expected.values, found)
    bits = f"u{wanted.itemsize}"
    differs = wanted.view(bits) != found.view(bits)
    if not differs.any():
        return None
    place = tuple(np.argwhere(differs)[0].tolist())
    row, column = ", ".join(map(str, place[:-1])), "column" if expected.counts is None else "bin"
    return (
        f"{expected.name}, row {row}, {column} {place[-1]} is {found[place]}, "
        f"expected {wanted[place]} ({np.count_nonzero(differs):,} of {differs.size:,} differ)"
    )


def _shapes(inputs: Sequence[Array]) -> str:
    described = (
        f"{'x'.join(map(str, array.shape))} {array.dtype.name}" if array.ndim else str(array)
        for array in inputs
    )
    return f" ({', '.join(described)})" if inputs else ""


def _print_row(target: str, how: str, outcome: str) -> None:
    print(f"  {target:<7} {how.removeprefix(f'{target}, '):<28} {outcome}", flush=True)
