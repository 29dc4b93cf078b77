"""Running LinxISA assembly, and mutating its text and its bytes."""

import random
import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from tilehist import Error, source
from tilehist.backends.interpreter.machine import Monitor
from tilehist.backends.linx import interface, machine
from tilehist.backends.linx.assembler import Program, assemble
from tilehist.backends.linx.disassembler import disassemble
from tilehist.compiler import pipeline
from tilehist.runtime.inputs import bind, results_of
from tilehist.targets import find_target
from tilehist.targets.base import Options

from support.cases import Case, column

EXAMPLE = (Path(__file__).parents[2] / "examples" / "two_halves.s").read_text()
RETURN = "\nC.BSTART.STD RET\nc.setc.tgt ra\nC.BSTOP\n"


def compiled(text, kind="asm", **options):
    module, target = source.parse(text), find_target("linx")
    pipeline.lower(module, target, Options(**options))
    return pipeline.emit(module, target, kind, Options(**options))


def signature_of(program):
    return interface.signature_from(interface.declared(program.notes.get(0, ())), None)


def run_assembly(text, inputs, monitor=None):
    program = assemble(text, "kernel.s")
    call = bind(signature_of(program), inputs)
    machine.runner(program, monitor or Monitor())(call)
    return results_of(call)


def _seeds():
    src = np.zeros((5, 9), np.uint32)
    looping = Case("", src, 1, prefix=column(range(5), np.uint16), pad="max", dst_shape=(6, 258))
    narrow = Case("", src.astype(np.uint16), 1, valid=(3, 7), counts=np.uint8)
    return [EXAMPLE, compiled(looping.text), compiled(narrow.text, expand_blocks=True)]


_WORDS = re.compile(r"\w+|\s+|.")
_ODD_WORDS = """
    0 -1 255 256 4096 65535 65536 0x7fffffff 99999999999999999999 007 zero ra sp t#1 u#16
    Byte3 U8 FP16 Max TMOV COND DIRECT .reuse last .+2 .-4 .L0 512KB acc << -> /* */ //
"""
_ODD = [*_ODD_WORDS.split(), *"<>[]#;:,@\n\t\0é\u2028٣"]


def _mutate(rng, parts, spare):
    parts = list(parts)
    for _ in range(rng.choice((1, 1, 1, 2, 4))):
        here, there = rng.randrange(len(parts)), rng.randrange(len(parts))
        match rng.randrange(6):
            case 0 if len(parts) > 8:
                del parts[here : here + rng.choice((1, 1, 2, 4))]
            case 1:
                parts.insert(here, parts[there])
            case 2:
                parts[here], parts[there] = parts[there], parts[here]
            case 3:
                parts.insert(here, spare(parts[here]))
            case _:
                parts[here] = spare(parts[here])
    return parts


def _mutate_text(rng, text):
    lines = text.splitlines(keepends=True)
    if rng.random() < 0.3:
        return "".join(_mutate(rng, lines, lambda _: rng.choice(lines)))
    words = _WORDS.findall(text)

    def spare(word):
        alike = [
            other for other in words if other[0] == word[0] or word.isdigit() & other.isdigit()
        ]
        return rng.choice(rng.choice((_ODD, alike, alike)) or _ODD)

    return "".join(_mutate(rng, words, spare))


def _mutate_bytes(rng, code):
    mutant = bytes(_mutate(rng, code, lambda byte: byte ^ 1 << rng.randrange(8)))
    return mutant[: rng.randrange(len(mutant))] if rng.random() < 0.03 else mutant


def _attempt(outcomes, stage, action, *arguments):
    try:
        result = action(*arguments)
    except Error:
        outcomes[f"{stage} refused"] += 1
        return None
    outcomes[f"{stage} done"] += 1
    return result


def _execute(program, signature):
    signature = signature or signature_of(program)
    ports = (*signature.arguments, *signature.results)
    if any(port.shape.rows * port.shape.cols > 1 << 20 for port in ports) or signature.scratch:
        raise Error("too large for this test")
    inputs = [np.ones(p.extents({})[:2], p.element.numpy_name) for p in signature.arguments]
    machine.runner(program, Monitor(step_limit=2_000, warn=lambda _: None))(bind(signature, inputs))


def survive_mutants(kind, seeds):
    """Try one mutant of text or bytes for each seed. Only a `tilehist.Error` is caught."""
    outcomes = Counter()
    originals = [(text, assemble(text)) for text in _seeds()]
    for seed in seeds:
        rng = random.Random(seed)
        text, original = rng.choice(originals)
        try:
            if kind == "text":
                program = _attempt(outcomes, "assembly", assemble, _mutate_text(rng, text))
                signature = None
            else:
                program = Program(_mutate_bytes(rng, original.code))
                signature = signature_of(original)
            if program is None:
                continue
            listing = _attempt(outcomes, "disassembly", disassemble, program.code)
            assert listing is not None or kind == "bytes"
            if listing is not None:
                again = _attempt(outcomes, "reassembly", assemble, listing)
                assert again.code == program.code if again else kind == "bytes"
            _attempt(outcomes, "execution", _execute, program, signature)
        except Exception as error:
            error.add_note(f"mutant {seed} of {kind}")
            raise
    return outcomes


if __name__ == "__main__":
    # For a long run, from tests/: python -m support.linx text|bytes FIRST STOP
    print(dict(survive_mutants(sys.argv[1], range(int(sys.argv[2]), int(sys.argv[3])))))
