"""One function on many engines, printed as a table with a row for each."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from tilehist.cli.output.progress import watching
from tilehist.compiler.function import Function
from tilehist.explore.results import Result, explain_results
from tilehist.passes.lowering import Unsupported
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error
from tilehist.runtime.inputs import InputError
from tilehist.targets.base import Target, Way
from tilehist.targets.options import Options, Stage, options_at

MOST_INTERPRETED = 1 << 17
"""On more elements than this, interpreting every lowering takes minutes or hours."""


@dataclass
class Comparison:
    """The first engine that runs is the reference."""

    definition: FuncOp
    inputs: Sequence[Array]
    asked: Options
    """What the user chose. Here `interpret` means to interpret however long it takes."""
    reference: list[Result] | None = None
    agreed: int = 0
    failed: int = 0
    skipped: int = 0

    def start_from(self, module: ModuleOp, target: Target | None) -> None:
        """Interpret the module for the reference. No target is the tile interpreter."""
        self._try(module, target, Options(interpret=True))

    def try_target(self, module: ModuleOp, target: Target, handwritten: bool = False) -> None:
        """Try the target's engines in turn. Stop at a fault, since machine code could crash."""
        lowering = {o.name: getattr(self.asked, o.name) for o in options_at(Stage.LOWERING)}
        for options in target.engines_here():
            # A hand-written function runs on one core and never under QEMU, and what it returns
            # may rightly depend on the vector length.
            plain = options.cores == 1 and not options.qemu and options.vector_bits in (None, 128)
            if handwritten and not plain:
                continue
            if not self._try(module, target, target.concerning(replace(options, **lowering))):
                return

    def verdict(self) -> str:
        if self.failed:
            verdict = f"{self.failed} of {self.failed + self.agreed} engines failed"
        elif self.agreed > 1:
            verdict = f"{self.agreed} engines agree"
        else:
            verdict = "nothing was compared, since fewer than two engines ran"
        if self.skipped:
            verdict += (
                f"; {self.skipped} skipped as slow on over {MOST_INTERPRETED:,} elements"
                " (--interpret runs them)"
            )
        return verdict

    def _try(self, module: ModuleOp, target: Target | None, options: Options) -> bool:
        """Print one engine's row. Returns False for a refusal or a fault."""
        name = "tile" if target is None else target.name
        function = None
        try:
            with watching() as monitor:
                symbol = self.definition.sym_name.data
                function = Function(module, symbol, target, options, monitor)
                too_slow = target is not None and self._too_slow(function, options)
                arrays = None if too_slow else function.run(self.inputs)
        except InputError:
            raise
        except Unsupported as refusal:
            _print_row(name, "", f"refused: cannot lower {refusal.op.name}: {refusal.reason}")
            return False
        except Error as fault:
            self.failed += 1
            _print_row(name, function.engine_name if function else "", "FAULT")
            print(textwrap.indent(str(fault), "    "), flush=True)
            return False
        if arrays is None:
            self.skipped += 1
            _print_row(name, function.engine_name, "skipped")
        else:
            _print_row(name, function.engine_name, self._judge(function, arrays))
        return True

    def _too_slow(self, function: Function, options: Options) -> bool:
        interpreted = options.interpret or function.way is Way.INTERPRETED
        elements = sum(array.size for array in self.inputs)
        return interpreted and elements > MOST_INTERPRETED and not self.asked.interpret

    def _judge(self, function: Function, arrays: list[Array]) -> str:
        if self.reference is None:
            results = explain_results(self.definition, function.signature, self.inputs, arrays)
            self.reference, self.agreed = results, 1
            counts = [r.series().sum(dtype=np.uint64) for r in results if r.counts is not None]
            return f"reference ({sum(map(int, counts)):,} counted)" if counts else "reference"
        for expected, found in zip(self.reference, arrays, strict=True):
            if (difference := _first_difference(expected, found)) is not None:
                self.failed += 1
                return f"DIFFERS: {difference}"
        self.agreed += 1
        return "same"


def _first_difference(expected: Result, found: Array) -> str | None:
    wanted, found = np.atleast_2d(expected.values, found)
    bits = f"u{wanted.itemsize}"
    differs = wanted.view(bits) != found.view(bits)
    if not differs.any():
        return None
    place = tuple(np.argwhere(differs)[0].tolist())
    row = ", ".join(map(str, place[:-1]))
    column = "column" if expected.by_column else expected.position_noun
    return (
        f"{expected.name}, row {row}, {column} {place[-1]} is {found[place]}, "
        f"expected {wanted[place]} ({np.count_nonzero(differs):,} of {differs.size:,} differ)"
    )


def _print_row(target: str, engine: str, outcome: str) -> None:
    engine = f"{engine:<24} " if engine else ""
    print(f"  {target:<7} {engine}{outcome}", flush=True)
