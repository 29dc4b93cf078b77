"""One function of a module, made ready to run on one engine."""

from collections.abc import Sequence
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue
from xdsl.rewriter import Rewriter

from tilehist.backends.interpreter.lowered import interpreter
from tilehist.backends.interpreter.machine import Monitor
from tilehist.backends.interpreter.tiles import peak_bytes, tile_interpreter
from tilehist.compiler.handwritten import HandwrittenFunction
from tilehist.compiler.pipeline import lower, with_own_cpu
from tilehist.dialects.analysis.buffer_function import holds_tiles
from tilehist.dialects.analysis.calls import functions_of, reachable_from
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.dialects.analysis.tile_function import TileFunction, analyze, is_tile_function
from tilehist.dialects.analysis.verification import entry_points
from tilehist.passes.hist.hist_split_checks import TWIN_SUFFIX, HistSplitChecksPass, checks_in
from tilehist.runtime import cache
from tilehist.runtime.call import Array, Call
from tilehist.runtime.errors import Error, error_like
from tilehist.runtime.inputs import bind, check_memory, checked, results_of
from tilehist.runtime.native import NativeFunction
from tilehist.runtime.signature import Signature
from tilehist.targets.base import Engine, Target, Way
from tilehist.targets.options import Options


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
        is_built_in: bool = False,
        checks_values: bool = False,
    ) -> None:
        """
        Native code is kept on disk under `cache_key`, which must stand for all the rest.

        A built-in program holds nothing that a user wrote, so it is not verified after each pass.
        With `checks_values`, a function that has checks runs as its twin, and raises their errors.
        """
        options = with_own_cpu(module, options)
        self.target, self.options, self._monitor = target, options, monitor or Monitor()
        self.module = module
        self.warnings: list[str] = []
        """The target's, about the lowered function."""
        self.engine: Engine | None = None
        self.handwritten: HandwrittenFunction | None = None
        if checks_values:
            module, name = _checked_form(module, name)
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
            for check in checks_in(functions_of(module)[name]):
                Rewriter.erase_op(check)
        else:
            module = _copy_of(module, [name])
        lower(module, target, options, verifies=not is_built_in)
        function, self.warnings = entry_points(module)[name], target.warnings(module)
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
        except Error:
            raise
        except MemoryError:
            raise error_like(MemoryError, "there is not enough memory for this call") from None

    def _run(self, inputs: Sequence[Any]) -> list[Array]:
        if self.handwritten is not None:
            return self.handwritten.run(inputs)
        assert self.signature is not None
        assert self.engine is not None
        call = bind(self.signature, inputs)
        if not _has_only_empty_results(call):  # Billions of empty rows would still take their time.
            self.engine.run(call)
        return checked(self.signature, results_of(call))


def _has_only_empty_results(call: Call) -> bool:
    results = call.signature.results
    return bool(results) and not any(call.buffers[port.name].size for port in results)


def _tile_engine(function: TileFunction, monitor: Monitor) -> Engine:
    interpret = tile_interpreter(function, monitor)

    def run(call: Call) -> None:
        check_memory(peak_bytes(function, call.sizes))
        interpret(call)

    return Engine(Way.INTERPRETED, run)


def _checked_form(module: ModuleOp, name: str) -> tuple[ModuleOp, str]:
    """The function's twin if it has or needs one, and otherwise the function."""
    if is_tile_function(function := functions_of(module)[name]):
        inlined = analyze(function).function
        if checks_in(inlined):
            HistSplitChecksPass().apply(Context(), module := ModuleOp([inlined.clone()]))
    return module, _twin_of(module, name) or name


def _twin_of(module: ModuleOp, name: str) -> str | None:
    if (twin := functions_of(module).get(name + TWIN_SUFFIX)) is None:
        return None
    signature = analyze(twin).signature if is_tile_function(twin) else signature_of(twin)
    return twin.sym_name.data if signature and signature.checks else None


def copy_for(module: ModuleOp, *names: str) -> ModuleOp:
    """A copy of a module, without the functions that the named ones and their twins never reach."""
    return _copy_of(module, [*names, *filter(None, (_twin_of(module, name) for name in names))])


def _copy_of(module: ModuleOp, names: Sequence[str]) -> ModuleOp:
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
    twins = {_twin_of(module, name) for name in names}
    return [name for name in names if name not in twins]


def choose_function(names: Sequence[str], wanted: str | None) -> str:
    """The wanted function, or the only one."""
    if wanted is None and len(names) > 1:
        raise Error(f"the module has several functions; name one of: {', '.join(names)}")
    if wanted is not None and wanted not in names:
        raise Error(f"there is no function {wanted!r}; the module has: {', '.join(names)}")
    return names[0] if wanted is None else wanted
