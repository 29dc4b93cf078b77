"""
Damaged IR gives a result or a `tilehist.Error`: no traceback, hang, memory blow-up or crash.

pytest tries a few hundred mutants. For a long run: `python tests/test_mutated_ir.py`.
Only IR at tile level is run natively, since lowered IR can do whatever C can.
"""

import argparse
import faulthandler
import gc
import random
import re
import resource
import signal
import sys
import time
import traceback
from collections import Counter
from contextlib import contextmanager, suppress
from functools import cache
from io import StringIO
from itertools import takewhile
from math import prod
from pathlib import Path

import numpy as np
from xdsl.printer import Printer

import tilehist
from tilehist import source
from tilehist.backends.interpreter.machine import Monitor, dtype_of
from tilehist.compiler import pipeline
from tilehist.compiler.function import Function, entry_names
from tilehist.dialects.analysis.tile_function import is_tile_function
from tilehist.dialects.analysis.verification import functions_of
from tilehist.dialects.analysis.warnings import warnings_for
from tilehist.passes.lowering import Unsupported
from tilehist.runtime.arrays import dtype_of_element
from tilehist.runtime.signature import IndexPort
from tilehist.targets import TARGETS, find_target
from tilehist.targets.base import Options

from support.cases import DTYPES, uniform
from support.programs import STYLES, random_program

ROOT = Path(__file__).parent.parent
STEP_LIMIT = 20_000
CPU_SECONDS = 30
MEMORY_GROWTH = 512 << 20
LARGEST_RUN = 1 << 20
"""Functions with larger tiles are compiled, but not called."""

TOKEN = re.compile(r"[%@^#!][\w.]+|(?:[su]?i|b?f)\d+\b|\d+|x(?=[\d?]|[su]?i\d|b?f\d)|[\w.]+|\s+|.")
NUMBERS = [0, 1, 2, 3, 7, 8, 63, 64, 65, 255, 256, 257, 4097, 65536, -1, "?"]
NUMBERS += [2**power + offset for power in (31, 32, 40, 63, 64) for offset in (-1, 0)]
SIGNLESS = ["i1", "i8", "i16", "i32", "i64", "index"]
TYPES = [*DTYPES, *SIGNLESS, "i0", "i7", "i128", "i99999999999"]
TYPES += ["vector<4xi8>", "vector<[4]xi32>", "vector<2x2xi8>", "memref<?xi8>", "tensor<4xi8>"]
STRAYS = [*'"\\(){}[]<>,:=%@#!^?*-\n\t\0é', "->", "//", "loc(", "dense<0>", "{a}", "private"]


@cache
def corpus():
    """Lists of texts: at tile level, written by hand at any level, and lowered."""
    small = [random_program(n, s, max_ops=1 + n % 3).text for s in STYLES for n in range(9)]
    tiles = small + [path.read_text() for path in sorted(ROOT.glob("examples/*.mlir"))]
    files = sorted(ROOT.glob("tests/dialects/*/roundtrip*.mlir"))
    files += [ROOT / "tests/passes/hist/inline-tile-calls.mlir"]
    written = [path.read_text() for path in files]
    lowered = []
    for text in (ROOT / "examples/low_byte.mlir").read_text(), *small[9:36:9]:
        for target in TARGETS:
            module = source.parse(text)
            with suppress(Unsupported):
                pipeline.lower(module, find_target(target), Options())
                lowered.append(source.to_text(module))
    # Parsing takes most of the time, so each target lends only its shortest programs.
    lowered.sort(key=len)
    marks = [f'tilehist.target = "{target}"' for target in TARGETS]
    lowered = [text for mark in marks for text in [t for t in lowered if mark in t][:2]]
    groups = [tiles, written, lowered]
    return [[form for text in group for form in both_forms(text)] for group in groups]


def both_forms(text):
    generic = StringIO()
    Printer(generic, print_generic_format=True).print_op(source.parse(text))
    custom = re.sub(r"\s*//.*", "", text)
    return [custom, custom, generic.getvalue()]


def mutant(seed):
    rng = random.Random(seed)
    (group,) = rng.choices(corpus(), weights=(4, 3, 3))
    # Short texts are chosen more often, so that each gets a like share of the time.
    (original,) = rng.choices(group, weights=[1 / len(text) for text in group])
    text, changes = original, rng.choice((1, 1, 1, 1, 2, 3))
    while changes > 0 or text == original:
        mutate = rng.choice([change_token] * 5 + [change_line, change_bytes])
        text, changes = mutate(text, rng) or text, changes - 1
    return text


def change_token(text, rng):
    """Swap a token for one of its kind. A size or a type may change everywhere, and so agree."""
    tokens = TOKEN.findall(text)
    kinds = list(map(kind_of, tokens))
    kind = rng.choice(("number", "number", "number", "type", "%", "%", rng.choice(kinds)))
    if not (places := [place for place, found in enumerate(kinds) if found == kind]):
        return None
    if kind == "%":  # Rename a use, not a definition, to a value that came shortly before.
        place = rng.choice([p for p in places if tokens.index(tokens[p]) < p] or places)
        choices = [tokens[p] for p in places if p <= place][-12:]
    else:
        place, choices = rng.choice(places), [tokens[p] for p in places]
    old = tokens[place]
    if kind == "number":
        near = [int(old) + 1, abs(int(old) - 1), int(old) * 2] if old != "?" else [4]
        choices = rng.choice((NUMBERS, near, [0, 1, "?"]))
    elif kind == "type":
        choices = rng.choice((TYPES, list(DTYPES) if old in DTYPES else SIGNLESS))
    new = str(rng.choice(choices))
    if kind in ("number", "type") and rng.random() < 0.7:
        return "".join(new if token == old else token for token in tokens)
    return "".join([*tokens[:place], new, *tokens[place + 1 :]])


@cache
def kind_of(token):
    if token.isdigit() or token == "?":
        return "number"
    if token in TYPES:
        return "type"
    return token.rpartition(".")[0] if token[0].isalpha() else token[0]


def change_line(text, rng):
    lines = text.splitlines(keepends=True)
    line = lines[place := rng.randrange(len(lines))]
    foreign = rng.choice(rng.choice(rng.choice(corpus())).splitlines(keepends=True))
    if rng.random() < 0.6:
        del lines[place]
    lines.insert(rng.randrange(len(lines) + 1), rng.choice((line, line, foreign, "")))
    return "".join(lines)


def change_bytes(text, rng):
    start = rng.randrange(len(text))
    stop = start + rng.choice((0, 1, 1, 2, 5, 20, len(text)))
    repeated = text[start : start + rng.randint(1, 9)] * rng.choice((2, 100))
    return text[:start] + rng.choice(("", repeated, rng.choice(STRAYS))) + text[stop:]


def exercise(text, seed):
    """Take the text as far as it goes, and say how far that was."""
    stage = "refused by the parser or the verifier"
    with suppress(tilehist.Error):
        module = source.parse(text)
        stage = "verified, then refused"
        source.to_text(module)
        warnings_for(module)
        rng = random.Random(seed)
        name = rng.choice(entry_names(module))
        wanted = pipeline.own_target(module) or rng.choice(["scalar"] * 3 + list(TARGETS))
        target = pipeline.choose_target(module, wanted)
        at_tile_level = is_tile_function(functions_of(module)[name])
        if at_tile_level:
            with suppress(tilehist.Error):
                call(Function(module, name, None, Options()))
        if at_tile_level and rng.random() < 0.6:  # Lowering costs as much as 50 other mutants.
            return "verified, and given to the tile interpreter only"
        if at_tile_level and rng.random() < 0.1:
            call(
                Function(
                    module, name, find_target(rng.choice(["host", "scalar", "scalar"])), Options()
                )
            )
            return "compiled from tile level, and run natively"
        if rng.random() < (0.25 if at_tile_level else 1):
            with suppress(tilehist.Error):
                export(module.clone(), target)
        monitor = Monitor(step_limit=STEP_LIMIT)
        function = Function(module, name, target, Options(interpret=True), monitor)
        stage = "lowered, then refused or stopped while interpreted"
        stage = "interpreted to the end" if call(function) else "lowered, but too large to call"
    return stage


def export(module, target):
    pipeline.lower(module, target, Options())
    # The other outputs are LLVM's own work on the `llvm` one.
    for kind in ["llvm"] if "llvm" in target.outputs() else target.outputs():
        pipeline.emit(module, target, kind, Options())


def call(function):
    if function.handwritten is not None:
        shapes = [
            ([9 if size is None else size for size in function.handwritten.shape_of(kind)], kind)
            for kind in function.handwritten.argument_types
        ]
        if any(prod(size or 1 for size in shape) > LARGEST_RUN for shape, _ in shapes):
            return False
        function.run([np.ones(shape, dtype_of(kind)) for shape, kind in shapes])
        return True
    signature = function.signature
    sizes = {name: 2 if name.endswith("rows") else 9 for name in signature.run_time_sizes}
    tiles = [port for port in signature.parameters if not isinstance(port, str)]
    extents = [port.extents(sizes) for port in tiles]
    if any((rows or 1) * (cols or 1) > LARGEST_RUN for rows, cols, _, _ in extents):
        return False
    rng = np.random.default_rng(0)
    function.run(
        [
            1
            if isinstance(port, IndexPort)
            else uniform(rng, port.extents(sizes)[:2], dtype_of_element(port.element))
            for port in signature.arguments
        ]
    )
    return True


class Hang(BaseException):
    """Not an `Exception`, which the parser would turn into a message."""


@contextmanager
def bounded():
    def stop(number, frame):
        raise Hang(f"still running after {CPU_SECONDS} s")

    def peak():
        unit = 1 if sys.platform == "darwin" else 1024
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit

    before, handler = peak(), signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
    assert peak() - before < MEMORY_GROWTH, f"memory grew by {peak() - before:,} bytes"


def run_mutants(seeds):
    """Counts the outcomes. Each failure is printed, with its mutant."""
    tally = Counter()
    for seed in seeds:
        text = mutant(seed)
        try:
            with bounded():
                outcome = exercise(text, seed)
        except (Exception, Hang):
            outcome = "failures"
            print(f"--- seed {seed}\n{text}\n{traceback.format_exc(limit=-4)}", file=sys.stderr)
        tally[outcome] += 1
    return tally


def test_mutants_give_results_or_errors():
    tally = run_mutants(range(500))
    assert not tally["failures"]
    assert tally["interpreted to the end"] >= 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop early")
    args = parser.parse_args()
    faulthandler.enable()
    gc.set_threshold(100_000)  # IR is many small objects, and collecting takes a third of the time.
    deadline = time.monotonic() + args.seconds
    seeds = range(args.first, args.first + args.count)
    tally = run_mutants(takewhile(lambda _: time.monotonic() < deadline, seeds))
    for what, count in [*sorted(tally.items()), ("mutants", tally.total())]:
        print(f"{count:7}  {what}")
    return int("failures" in tally)


if __name__ == "__main__":
    sys.exit(main())
