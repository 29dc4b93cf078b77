"""Ascend kernels, lowered once, then run in the interpreter or as C++ on the functional model."""

import ctypes
import re
import subprocess
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from tilehist import source
from tilehist.backends.interpreter.machine import Monitor
from tilehist.backends.interpreter.ops.ascend.launch import kernel_interpreter
from tilehist.compiler import pipeline
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.dialects.analysis.verification import entry_points
from tilehist.targets import find_target
from tilehist.targets.base import Options

from support.engines import run_on_junk

MODEL = Path(__file__).parent / "ascend_model"
TARGET = find_target("ascend")
COMPILER = ["g++", "-std=c++17", "-fno-strict-aliasing", "-Wall", "-Werror", f"-I{MODEL}"]


def lowered(text, split_rows=False):
    return _lowered(text, split_rows)


@cache
def _lowered(text, split_rows):
    module = source.parse(text)
    pipeline.lower(module, TARGET, Options(split_rows=split_rows))
    return module


def emitted(text, split_rows=False, kind="cpp"):
    return pipeline.emit(lowered(text, split_rows), TARGET, kind, Options())


def for_the_model(code):
    """The one thing in Ascend C that is not C++ is the launch."""
    return re.sub(r"(\w+)<<<(.*)>>>", r"model::launch(\1, \2)", code)


def _entry(text, split_rows):
    return next(iter(entry_points(lowered(text, split_rows)).values()))


def _run(text, split_rows, inputs, runner):
    signature, engine = signature_of(_entry(text, split_rows)), SimpleNamespace(run=runner)
    return run_on_junk(SimpleNamespace(signature=signature, engine=engine), inputs)


def interpret(text, inputs, cores=1, split_rows=False, monitors=None):
    module, monitors = lowered(text, split_rows), monitors or [Monitor()] * cores
    runner = kernel_interpreter(module, _entry(text, split_rows), monitors)
    return _run(text, split_rows, inputs, runner)


class ModelError(Exception):
    """What the model threw."""


class Compiled:
    """The emitted C++ of many programs as one library, called through their launchers."""

    def __init__(self, texts, directory, edit=lambda code: code, split=()):
        """Those in `split` are compiled with that option."""
        programs = [*((text, False) for text in texts), *((text, True) for text in split)]
        self._numbers = {program: n for n, program in enumerate(dict.fromkeys(programs))}
        parts = [
            '#include <stddef.h>\n#include <stdint.h>\n#include "kernel_operator.h"',
            'extern "C" const char* complaint() { return model::complaint; }',
        ]
        for program, number in self._numbers.items():
            name, code = _entry(*program).sym_name.data, for_the_model(edit(emitted(*program)))
            code = re.sub(rf"\b{name}_(launch|scratch_bytes)\b", rf"\g<1>{number}", code)
            parts.append(f"namespace program{number} {{\n{code}}}")
        path = directory / "kernels.cpp"
        path.write_text("\n".join(parts))
        library = path.with_suffix(".so")
        command = [*COMPILER, "-shared", "-fPIC", path]
        done = subprocess.run([*command, "-o", library], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[:4000]
        self._library = ctypes.CDLL(library)
        self._library.complaint.restype = ctypes.c_char_p

    def launch(self, text, parameters, cores=1, split_rows=False):
        words = [p.ctypes.data if isinstance(p, np.ndarray) else p for p in parameters]
        launch = self._library[f"launch{self._numbers[text, split_rows]}"]
        launch(None, cores, *map(ctypes.c_uint64, words))
        if complaint := self._library.complaint():
            raise ModelError(complaint.decode())

    def run(self, text, inputs, cores=1, split_rows=False):
        scratch_bytes = self._library[f"scratch_bytes{self._numbers[text, split_rows]}"]
        scratch_bytes.restype = ctypes.c_size_t

        def runner(call):
            sizes = [ctypes.c_int64(call.sizes[name]) for name in call.signature.run_time_sizes]
            assert scratch_bytes(*sizes) == call.signature.scratch_bytes(call.sizes)
            unused_scratch = [] if call.signature.scratch else [0]
            self.launch(text, [*call.parameters, *unused_scratch], cores, split_rows)

        return _run(text, split_rows, inputs, runner)
