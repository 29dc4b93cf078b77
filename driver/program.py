"""Compiled programs, called with NumPy arrays."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Unpack

from xdsl.dialects.builtin import ModuleOp

from tilehist import source
from tilehist.compiler.function import Function, choose_function, copy_for, entry_names
from tilehist.compiler.pipeline import check_output, choose_target, emit, lower
from tilehist.dialects import hist
from tilehist.dialects.analysis.verification import verify
from tilehist.dialects.analysis.warnings import warnings_for
from tilehist.explore.webpage import Page
from tilehist.runtime.errors import Error
from tilehist.runtime.locks import compiling, import_late
from tilehist.targets import DEFAULT_TARGET
from tilehist.targets.base import Target
from tilehist.targets.options import (
    NamedChoices,
    Options,
    Stage,
    check_known,
    chosen,
    options_at,
    shows_options,
)

_PICKLES_KEPT = 8
"""A pool sends its workers the same program again with every task."""


@shows_options
def compile(
    text_or_path: str | os.PathLike[str] | ModuleOp,
    target: str = DEFAULT_TARGET,
    interpret: bool = False,
    vector_bits: int | None = None,
    cpu: str | None = None,
    **options: Unpack[NamedChoices],
) -> Program:
    """
    Compile IR of any level, given as text, as the path of a file, or as an xDSL `ModuleOp`.

    The program runs natively where this machine can run `target`, and is otherwise interpreted;
    `interpret` always interprets the lowered IR. `cpu` names the CPU to tune `host` code for.
    `vector_bits` and `qemu` concern `sve2`, and `cores` concerns `ascend`. A `ModuleOp` is copied,
    and stays as it was.
    """
    in_order = {"target": target, "interpret": interpret, "vector_bits": vector_bits, "cpu": cpu}
    target, checked = chosen(in_order | options)
    with compiling:
        return compiled(_read(text_or_path), target, checked)


def compiled(module: ModuleOp, target: str, options: Options, *, keeps: bool = True) -> Program:
    for warning in warnings_for(module):
        warnings.warn(warning, stacklevel=3)
    program = _program(module, entry_names(module), target, options, keeps=keeps)
    functions = program._functions.values()  # pyright: ignore[reportPrivateUsage]
    for warning in dict.fromkeys(text for each in functions for text in each.warnings):
        warnings.warn(warning, stacklevel=3)
    return program


def _program(
    module: ModuleOp, names: Sequence[str], target: str, options: Options, *, keeps: bool = True
) -> Program:
    """Code that holds the elements of a constant never goes to the disk: they may be secret."""
    found = choose_target(module, target)
    keeps = keeps and not any(isinstance(op, hist.ConstantOp) for op in module.walk())
    key = repr((source.to_text(module), found.name, options))

    def function(name: str) -> Function:
        cache_key = key + name if keeps else None
        return Function(module, name, found, options, cache_key=cache_key, checks_values=True)

    return Program({name: function(name) for name in names})


@lru_cache(_PICKLES_KEPT)
def _unpickle(text: str, names: tuple[str, ...], target: str, options: Options) -> Program:
    with compiling:
        return _program(source.parse(text), names, target, options)


class Program:
    """
    What `compile` returns. Call it with one array per tile argument and one int per index.

    It returns an array, or a tuple for several results. Where the module has several functions,
    `program["name"]` picks one. A program may be called from several threads at once, and
    pickled: the receiver compiles it for its own CPU.
    """

    def __init__(self, functions: dict[str, Function]) -> None:
        self._functions = functions

    @property
    def _made_from(self) -> tuple[ModuleOp, Target, Options]:
        first = next(iter(self._functions.values()))
        assert first.target is not None
        return first.module, first.target, first.options

    def __getitem__(self, name: str) -> Program:
        return Program({name: self._functions[choose_function(list(self._functions), name)]})

    def __call__(self, *inputs: Any) -> Any:
        if len(self._functions) > 1:
            names = ", ".join(self._functions)
            raise Error(f'the module has several functions ({names}); call program["name"](...)')
        (function,) = self._functions.values()
        results = function.run(inputs)
        return results[0] if len(results) == 1 else tuple(results)

    def emit(self, kind: str = "ir", **printing: bool) -> str | bytes:
        """
        What `tilehist compile --emit KIND` writes: bytes for `obj` and `bin`, and otherwise text.

        For `asm`, it takes `show_encoding` and `expand_blocks`; for `ir` and `mlir`,
        `print_debuginfo`.
        """
        check_known(printing, [option.name for option in options_at(Stage.PRINTING)])
        module, target, options = self._made_from
        options = replace(options, **printing)
        check_output(target, kind, options)
        with compiling:
            module = copy_for(module, *self._functions)
            lower(module, target, options)
            return emit(module, target, kind, options)

    def __reduce__(self) -> tuple[object, ...]:
        # The IR travels, not the machine code, which another CPU might be unable to run.
        module, target, options = self._made_from
        with compiling:
            text = source.to_text(module)
        return _unpickle, (text, tuple(self._functions), target.name, options)

    def __copy__(self) -> Program:
        return self  # Like a function, it never changes.

    def __deepcopy__(self, memo: object) -> Program:
        return self

    def explore(self, *inputs: Any) -> Page:
        """
        The page of `tilehist explore`, which a notebook shows and whose `save(path)` writes it.

        With inputs, it shades lines by how often they ran, and charts the results.
        """
        module, target, options = self._made_from
        module = copy_for(module, *self._functions)
        notebook = import_late("tilehist.explore.notebook")
        return notebook.explore_program(module, target.name, options, inputs)

    def _repr_html_(self) -> str:
        return self.explore()._repr_html_()  # pyright: ignore[reportPrivateUsage]

    def __repr__(self) -> str:
        described = (f"@{name}: {function.how}" for name, function in self._functions.items())
        return f"<tilehist.Program {'; '.join(described)}>"


def _read(text_or_path: object) -> ModuleOp:
    if isinstance(text_or_path, ModuleOp):
        verify(text_or_path)
        return text_or_path.clone()
    if isinstance(text_or_path, os.PathLike):
        return source.load(os.fsdecode(text_or_path))  # pyright: ignore[reportUnknownArgumentType]
    if not isinstance(text_or_path, str):
        raise Error(f"expected IR text, a path or a ModuleOp, found {type(text_or_path).__name__}")
    is_path = os.path.isfile(text_or_path) or not any(mark in text_or_path for mark in "\n{(\0")
    return source.load(text_or_path) if is_path and text_or_path else source.parse(text_or_path)
