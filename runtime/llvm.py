"""The only module that calls llvmlite, which has no types."""

# pyright: basic

import weakref
from collections import deque
from collections.abc import Generator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from tilehist.runtime.errors import Error
from tilehist.runtime.locks import compiling
from tilehist.runtime.symbols import undefined_symbols

_dropped: deque[ExitStack] = deque()
"""Loaded code that nobody can call any more. Freeing it takes locks, which a finaliser may not."""


@cache
def _binding() -> Any:
    from llvmlite import binding

    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    return binding


@contextmanager
def _llvm() -> Generator[Any]:
    with compiling:
        while _dropped:
            _dropped.pop().close()
        yield _binding()


@cache
def process_triple() -> str:
    with _llvm() as llvm:
        return llvm.get_process_triple()


def host_cpu_name() -> str:
    with _llvm() as llvm:
        return llvm.get_host_cpu_name()


def host_features() -> frozenset[str]:
    with _llvm() as llvm:
        try:
            features = llvm.get_host_cpu_features()
        except RuntimeError:  # Some systems cannot say; the baseline is always right.
            return frozenset()
        return frozenset(name for name, present in features.items() if present)


@dataclass(frozen=True)
class CompiledModule:
    """LLVM text for one machine. Each output compiles it, and leaves nothing behind in LLVM."""

    text: str
    triple: str
    cpu: str
    features: str
    jit: bool
    """Whether the object is for `LoadedObject`, and not for a linker."""

    def assembly(self) -> str:
        with self._optimized() as (machine, module):
            return machine.emit_assembly(module)

    def object_file(self) -> bytes:
        with self._optimized() as (machine, module):
            return machine.emit_object(module)

    @contextmanager
    def _optimized(self) -> Generator[tuple[Any, Any]]:
        with _llvm() as llvm, ExitStack() as resources:
            own = resources.enter_context
            try:
                module = own(llvm.parse_assembly(self.text, own(llvm.create_context())))
                module.verify()
            except RuntimeError as error:
                raise Error(f"LLVM rejects this program: {error}") from None
            machine = own(_machine(llvm, self.triple, self.cpu, self.features, jit=self.jit))
            module.data_layout = str(own(machine.target_data))
            # The passes have already chosen vectors and unrolling; more would only cost time.
            tuning = own(llvm.create_pipeline_tuning_options(speed_level=2))
            tuning.loop_vectorization = tuning.slp_vectorization = False
            tuning.loop_unrolling = tuning.loop_interleaving = False
            builder = own(llvm.create_pass_builder(machine, tuning))
            passes = builder.getModulePassManager()
            resources.callback(_free_pass_manager, llvm, passes)
            passes.run(module, builder)
            yield machine, module


class LoadedObject:
    """
    The object file of a `jit` module, loaded into this process for as long as this lives.

    LLVM trusts the bytes, so check any that were kept in a file before loading them.
    """

    def __init__(self, code: bytes) -> None:
        with _llvm() as llvm, ExitStack() as resources:
            try:
                llvm.check_jit_execution()  # LLVM itself would carry on, and the call would crash.
            except OSError as error:
                raise Error(
                    "this process may not make memory executable, as under systemd's "
                    f"MemoryDenyWriteExecute or SELinux (errno {error.errno}), so compiled code "
                    "cannot run; pass interpret=True, or --interpret to a command"
                ) from None
            own = resources.enter_context
            empty = own(llvm.parse_assembly("", own(llvm.create_context())))
            machine = own(_machine(llvm, process_triple(), "", "", jit=True))
            self._engine = own(llvm.create_mcjit_compiler(empty, machine))
            # LLVM would leave the calls unlinked and say nothing. Its search needs an engine first.
            if missing := [s for s in undefined_symbols(code) if not llvm.address_of_symbol(s)]:
                raise Error(
                    f"compiled code calls {', '.join(sorted(missing))}, which this process does "
                    "not provide; pass interpret=True, or --interpret to a command"
                )
            self._engine.add_object_file(own(llvm.ObjectFileRef.from_data(code)))
            self._engine.finalize_object()
            weakref.finalize(self, _dropped.append, resources.pop_all()).atexit = False

    def address_of(self, symbol: str) -> int:
        with compiling:
            return self._engine.get_function_address(symbol)


def _machine(llvm: Any, triple: str, cpu: str, features: str, *, jit: bool) -> Any:
    return llvm.Target.from_triple(triple).create_target_machine(
        cpu=cpu,
        features=features,
        opt=2,
        reloc="default" if jit else "pic",
        codemodel="jitdefault" if jit else "small",
        jit=jit,
    )


def _free_pass_manager(llvm: Any, passes: Any) -> None:
    # In llvmlite 0.50, `close` finds a base class's empty method first, and 80 KiB are lost.
    llvm.NewPassManager._dispose(passes)
    passes.detach()
