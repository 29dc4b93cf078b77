"""Compiled programs, called with NumPy arrays."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Unpack

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from tilehist import source
from tilehist.backends.interpreter.lowered import interpreter
from tilehist.backends.interpreter.machine import Monitor
from tilehist.backends.interpreter.tiles import peak_bytes, tile_interpreter
from tilehist.dialects.analysis.buffer_function import holds_tiles
from tilehist.dialects.analysis.calls import reachable_from
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.dialects.analysis.tile_function import TileFunction, analyze, is_tile_function
from tilehist.dialects.analysis.verification import entry_points, functions_of, verify
from tilehist.dialects.analysis.warnings import warnings_for
from tilehist.handwritten import HandwrittenFunction
from tilehist.pipeline import (
    check_output,
    choose_target,
    emit,
    lower,
    with_own_cpu,
)
from tilehist.runtime import cache
from tilehist.runtime.binding import bind, check_memory, results_of
from tilehist.runtime.call import Array, Call
from tilehist.runtime.errors import Error
from tilehist.runtime.locks import compiling, import_late
from tilehist.runtime.native import NativeFunction
from tilehist.runtime.signature import Signature
from tilehist.targets import DEFAULT_TARGET
from tilehist.targets.base import Engine, Target, Way
from tilehist.targets.options import (
    NamedChoices,
    Options,
    Stage,
    check_known,
    chosen,
    options_at,
    shows_options,
)
from tilehist.webpage import Page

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
        module = _read(text_or_path)
        for warning in warnings_for(module):
            warnings.warn(warning, stacklevel=2)
        return _program(module, entry_names(module), target, checked)


def _program(module: ModuleOp, names: Sequence[str], target: str, options: Options) -> Program:
    found = choose_target(module, target)
    key = repr((source.to_text(module), found.name, options))
    return Program(
        {name: Function(module, name, found, options, cache_key=key + name) for name in names}
    )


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
        first = next(iter(self._functions.values()))
        assert first.target is not None
        options = replace(first.options, **printing)
        check_output(first.target, kind, options)
        with compiling:
            module = _copy_for(first.module, *self._functions)
            lower(module, first.target, options)
            return emit(module, first.target, kind, options)

    def __reduce__(self) -> tuple[object, ...]:
        # The IR travels, not the machine code, which another CPU might be unable to run.
        first = next(iter(self._functions.values()))
        assert first.target is not None
        with compiling:
            text = source.to_text(first.module)
        return _unpickle, (text, tuple(self._functions), first.target.name, first.options)

    def __copy__(self) -> Program:
        return self  # Like a function, it never changes.

    def __deepcopy__(self, memo: object) -> Program:
        return self

    def explore(self, *inputs: Any) -> Page:
        """
        The page of `tilehist explore`, which a notebook shows and whose `save(path)` writes it.

        With inputs, it shades lines by how often they ran, and charts the results.
        """
        first = next(iter(self._functions.values()))
        assert first.target is not None
        module = _copy_for(first.module, *self._functions)
        notebook = import_late("tilehist.explore.notebook")
        return notebook.explore_program(module, first.target.name, first.options, inputs)

    def _repr_html_(self) -> str:
        return self.explore()._repr_html_()  # pyright: ignore[reportPrivateUsage]

    def __repr__(self) -> str:
        described = (f"@{name}: {function.how}" for name, function in self._functions.items())
        return f"<tilehist.Program {'; '.join(described)}>"


class Function:
    """One function of a module on one engine. With no target, that is the tile interpreter."""

    signature: Signature | None
    """None for a low-level function that was written by hand."""
    engine_name: str
    """For people, such as `native` or `interpreted, 256 bits`."""

    def __init__(
        self,
        module: ModuleOp,
        name: str,
        target: Target | None,
        options: Options,
        monitor: Monitor | None = None,
        *,
        cache_key: str | None = None,
    ) -> None:
        """Native code is kept on disk under `cache_key`, which must stand for all the rest."""
        options = with_own_cpu(module, options)
        self.target, self.options, self._monitor = target, options, monitor or Monitor()
        self.module = module
        self.engine: Engine | None = None
        self.handwritten: HandwrittenFunction | None = None
        function = functions_of(module)[name]

        if target is None:
            if not is_tile_function(function):
                self._interpret_views(function)
                return
            tiles = analyze(function)
            self.signature, self.engine_name = tiles.signature, Way.INTERPRETED
            self.engine = _tile_engine(tiles, self._monitor)
            return
        if cache_key is not None and (kept := cache.find(cache_key)) is not None:
            self.signature, self.engine = kept[0], Engine(Way.NATIVE, kept[1])
            self.engine_name = self.engine.how
            return
        if is_tile_function(function):
            module = ModuleOp([analyze(function).function.clone()])
        else:
            module = _copy_for(module, name)
        lower(module, target, options)
        function = entry_points(module)[name]
        self.signature = signature_of(function)
        if self.signature is None:
            self.handwritten = HandwrittenFunction(module, function, target, options, self._monitor)
            self.engine_name = self.handwritten.way
        else:
            self.engine = target.engine(module, function, options, self._monitor)
            if cache_key is not None and self.native is not None:
                cache.keep(cache_key, (self.signature, self.native))
            self.engine_name = self.engine.how

    def _interpret_views(self, function: FuncOp) -> None:
        if not any(map(holds_tiles, functions_of(self.module).values())):
            raise Error("the tile interpreter runs only functions that hold tile ops", function)
        self.signature, self.engine_name = signature_of(function), Way.INTERPRETED
        module, monitor = self.module, self._monitor
        if self.signature is None:
            self.handwritten = HandwrittenFunction(module, function, None, self.options, monitor)
        else:
            self.engine = Engine(Way.INTERPRETED, interpreter(module, function, monitor, 128))

    @property
    def how(self) -> str:
        """The target and the engine, in a few words."""
        return f"{self.target.name if self.target else 'tile'}, {self.engine_name}"

    @property
    def way(self) -> Way:
        engine = self.engine or self.handwritten
        assert engine is not None
        return engine.way

    @property
    def native(self) -> NativeFunction | None:
        """The machine code of a function that was lowered from tiles, if that is what runs."""
        run = self.engine and self.engine.run
        return run if isinstance(run, NativeFunction) else None

    def run(self, inputs: Sequence[Any]) -> list[Array]:
        try:
            return self._run(inputs)
        except MemoryError:
            raise Error("there is not enough memory for this call") from None

    def _run(self, inputs: Sequence[Any]) -> list[Array]:
        if self.handwritten is not None:
            return self.handwritten.run(inputs)
        assert self.signature is not None
        assert self.engine is not None
        call = bind(self.signature, inputs)
        if not _has_only_empty_results(call):  # Billions of empty rows would still take their time.
            self.engine.run(call)
        return results_of(call)


def only_function(program: Program) -> Function:
    (function,) = program._functions.values()  # pyright: ignore[reportPrivateUsage]
    return function


def _has_only_empty_results(call: Call) -> bool:
    results = call.signature.results
    return bool(results) and not any(call.buffers[port.name].size for port in results)


def _tile_engine(function: TileFunction, monitor: Monitor) -> Engine:
    interpret = tile_interpreter(function, monitor)

    def run(call: Call) -> None:
        check_memory(peak_bytes(function, call.sizes))
        interpret(call)

    return Engine(Way.INTERPRETED, run)


def _copy_for(module: ModuleOp, *names: str) -> ModuleOp:
    """A copy of a module, without the functions that the named ones never reach."""
    functions = functions_of(module)
    needed = {found for name in names for found in reachable_from(name, functions)}
    ops = [op for op in module.ops if not isinstance(op, FuncOp) or op.sym_name.data in needed]
    values: dict[SSAValue, SSAValue] = {}
    copy = ModuleOp([op.clone(values) for op in ops], dict(module.attributes))
    copy.location = module.location
    return copy


def entry_names(module: ModuleOp) -> list[str]:
    if not (names := list(entry_points(module))):
        raise Error("there is no public function to run", module)
    return names


def choose_function(names: Sequence[str], wanted: str | None) -> str:
    """The wanted function, or the only one."""
    if wanted is None and len(names) > 1:
        raise Error(f"the module has several functions; name one of: {', '.join(names)}")
    if wanted is not None and wanted not in names:
        raise Error(f"there is no function {wanted!r}; the module has: {', '.join(names)}")
    return names[0] if wanted is None else wanted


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
