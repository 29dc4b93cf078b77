"""
Random programs of several tile ops give the tile interpreter's bits on every engine.

pytest tries a few. For a long run: `python tests/test_random_programs.py --count 2000`.
"""

import argparse
import gc
import random
import sys
import time
import traceback
from collections import Counter
from dataclasses import asdict, replace
from io import StringIO

import pytest
from xdsl.printer import Printer

from tilehist import source
from tilehist.backends.interpreter.machine import Monitor
from tilehist.dialects import hist
from tilehist.passes.hist.expansions import EXPANSIONS
from tilehist.passes.scalar_ops import SCALAR_LOWERINGS
from tilehist.targets import TARGETS, find_target
from tilehist.targets.base import Options

from support import any_op, ascend
from support.engines import prepare, run, run_on_junk
from support.programs import STYLES, RandomProgram, random_program
from support.reference import assert_same_bits

HOST_CPUS = (None, None, "x86-64-v4", "x86-64-v3", "x86-64")


def rotation(seed, targets):
    """One interpreter of each target, and one compiled engine, chosen by the seed."""
    interpreters, compiled = [], []
    for target in targets:
        here = find_target(target).engines_here()
        if target == "host":  # Each family of CPUs has its own lowering.
            here = [replace(options, cpu=cpu) for options in here for cpu in HOST_CPUS]
        interpreters.append([(target, options) for options in here if options.interpret])
        compiled.append([(target, options) for options in here if not options.interpret])
    rng = random.Random(seed)
    return [
        rng.choice(engines)
        for engines in (*interpreters, rng.choice([c for c in compiled if c] or interpreters))
    ]


def compare(program, expected, target, options):
    """Returns how the engine describes itself. Raises if it differs."""
    function = prepare(program.text, target, **asdict(options))
    results = run_on_junk(function, program.inputs)
    for found, wanted in zip(results, expected, strict=True):
        assert_same_bits(found, wanted)
    return function.how


@pytest.mark.parametrize("seed", range(6))
def test_every_target_agrees(seed):
    program = random_program(seed, max_ops=3)
    expected = run(program.text, program.inputs, "tile")
    for target, options in rotation(seed, TARGETS):
        compare(program, expected, target, options)


@pytest.mark.parametrize("seed", range(100, 116))
def test_steps_of_selection_agree_on_inconsistent_operands(seed):
    program = random_program(seed, "steps", max_ops=3)
    expected = run(program.text, program.inputs, "tile")
    for target, options in rotation(seed, ["scalar"]):
        compare(program, expected, target, options)


GUESSED = [kind for kind in hist.TILE_OPS if any_op.is_guessable(kind)]


def one_op(kind, seed):
    return RandomProgram(kind.name, *any_op.random_function(kind, seed))


def sums_floats(program):
    """Some targets refuse that."""
    ops = source.parse(program.text).walk()
    return any(op.sums_floats for op in ops if isinstance(op, hist.TileOp))


@pytest.mark.parametrize("kind", GUESSED, ids=lambda kind: kind.name)
def test_each_op_agrees_and_shares_its_rows(kind):
    programs = (one_op(kind, seed) for seed in range(10))
    program = next(each for each in programs if not sums_floats(each))
    expected = run(program.text, program.inputs, "tile")
    module = source.parse(program.text)
    (op,) = (op for op in module.walk() if isinstance(op, kind))
    generic = StringIO()
    Printer(generic, print_generic_format=True).print_op(module)
    assert source.to_text(source.parse(generic.getvalue())) == program.text

    compare(program, expected, "scalar", Options(interpret=True))
    monitors = [Monitor() for _ in range(3)]
    for found, wanted in zip(
        ascend.interpret(program.text, program.inputs, 3, monitors=monitors), expected, strict=True
    ):
        assert_same_bits(found, wanted)
    work = [monitor.profile.total() for monitor in monitors]
    assert min(work) > max(work) / 10 or not op.by_rows or len(program.inputs[0]) < 3


def test_each_op_has_what_its_tier_needs():
    composites = {kind for kind in hist.TILE_OPS if kind.TIER is hist.Tier.COMPOSITE}
    assert composites == EXPANSIONS.keys()
    assert set(hist.TILE_OPS) - composites <= SCALAR_LOWERINGS.keys()


def check_buffer_level(program, expected):
    """The optimised IR on views of buffers, printed and read back, means the same."""
    module = source.parse(program.text)
    for step in find_target("host").lowering(Options()).preparation():
        step.apply(source.new_context(), module)
    for found, wanted in zip(
        run(source.to_text(module), program.inputs, "tile"), expected, strict=True
    ):
        assert_same_bits(found, wanted)


@pytest.mark.parametrize("style", ["loose", "general", "chains"])
@pytest.mark.parametrize("seed", range(200, 208))
def test_general_ops_agree_at_buffer_level_and_below(seed, style):
    program = random_program(seed, style)
    expected = run(program.text, program.inputs, "tile")
    check_buffer_level(program, expected)
    target, options = rotation(seed, [("scalar", "sve2")[seed % 2]])[0]
    compare(program, expected, target, options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop early")
    parser.add_argument("--targets", nargs="+", default=list(TARGETS))
    parser.add_argument("--styles", nargs="+", choices=STYLES, help="by default, all")
    args = parser.parse_args()
    gc.set_threshold(100_000)  # IR is many small objects, and collecting takes a third of the time.
    tally, deadline = Counter(), time.monotonic() + args.seconds
    for seed in range(args.first, args.first + args.count):
        if time.monotonic() > deadline:
            break
        program = random_program(seed, args.styles and args.styles[seed % len(args.styles)])
        if not args.styles and seed % 3 == 0:
            program = one_op(GUESSED[seed // 3 % len(GUESSED)], seed)
        expected = run(program.text, program.inputs, "tile")
        check_buffer_level(program, expected)
        tally["programs"] += 1
        for target, options in rotation(seed, args.targets):
            if sums_floats(program) and not find_target(target).lowering(options).has_floats:
                continue
            try:
                tally[compare(program, expected, target, options)] += 1
            except Exception:
                tally["differences"] += 1
                print(f"seed {seed}, {target}, {options}\n{program.text}", file=sys.stderr)
                traceback.print_exc(limit=-3)
    for what, count in sorted(tally.items()):
        print(f"{count:7}  {what}")
    return int("differences" in tally)


if __name__ == "__main__":
    sys.exit(main())
