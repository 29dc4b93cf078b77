"""Ascend kernels, lowered once, then run in the interpreter or as C++ on the functional model."""

import ctypes
import subprocess
from functools import cache
from pathlib import Path
from types import SimpleNamespace

from tilehist import pipeline, source
from tilehist.backends.interpreter.machine import Monitor
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.dialects.analysis.verification import entry_points
from tilehist.targets import find_target
from tilehist.targets.base import Engine, Options

from support.engines import run_on_junk

MODEL = Path(__file__).parent / "ascend_model"
TARGET = find_target("ascend")
COMPILER = ["g++", "-std=c++17", "-fno-strict-aliasing", "-Wall", "-Werror", f"-I{MODEL}"]

_BY_WORDS = """
template <typename... P, size_t... n>
void call(void (*kernel)(P...), const uint64_t* words, int64_t cores, std::index_sequence<n...>)
{ model::launch(kernel, cores, 0, nullptr)((P)words[n]...); }
template <typename... P>
const char* by_words(void (*kernel)(P...), const uint64_t* words, int64_t cores)
{ call(kernel, words, cores, std::index_sequence_for<P...>()); return model::complaint; }
"""


@cache
def lowered(text):
    module = source.parse(text)
    pipeline.lower(module, TARGET, Options())
    return module


def emitted(text):
    return pipeline.emit(lowered(text), TARGET, "cpp", Options())


def _entry(text):
    return next(iter(entry_points(lowered(text)).values()))


def _run(text, inputs, engine):
    signature = signature_of(_entry(text))
    return run_on_junk(SimpleNamespace(signature=signature, engine=engine), inputs)


def interpret(text, inputs, cores=1, monitor=None):
    options = Options(cores=cores)
    engine = TARGET.engine(lowered(text), _entry(text), options, monitor or Monitor())
    return _run(text, inputs, engine)


class ModelError(Exception):
    """What the model threw."""


class Compiled:
    """The emitted C++ of many programs, as one library."""

    def __init__(self, texts, directory, edit=lambda code: code):
        self._numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
        parts = ['#include "kernel_operator.h"', _BY_WORDS]
        for text, number in self._numbers.items():
            kernel = f"program{number}::{_entry(text).sym_name.data}"
            parts += [
                f"namespace program{number} {{\n{edit(emitted(text))}}}",
                f'extern "C" const char* launch{number}(const uint64_t* words, int64_t cores)',
                f"{{ return by_words({kernel}, words, cores); }}",
            ]
        path = directory / "kernels.cpp"
        path.write_text("\n".join(parts))
        library = path.with_suffix(".so")
        command = [*COMPILER, "-shared", "-fPIC", path]
        done = subprocess.run([*command, "-o", library], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[:4000]
        self._library = ctypes.CDLL(library)

    def launch(self, text, parameters, cores=1):
        launch = self._library[f"launch{self._numbers[text]}"]
        launch.restype = ctypes.c_char_p
        words = [p if isinstance(p, int) else p.ctypes.data for p in parameters]
        if complaint := launch((ctypes.c_uint64 * len(words))(*words), ctypes.c_int64(cores)):
            raise ModelError(complaint.decode())

    def run(self, text, inputs, cores=1):
        engine = Engine("model", lambda call: self.launch(text, call.parameters, cores))
        return _run(text, inputs, engine)
