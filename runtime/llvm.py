"""The only module that touches llvmlite, which has no types."""

# pyright: basic

import os
import threading
from functools import cache
from typing import Any

from tilehist.runtime.errors import Error

# LLVM's state is not safe to copy in the middle of a compilation, so a fork waits for it.
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


@cache
def _llvm() -> Any:
    from llvmlite import binding

    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    return binding


def process_triple() -> str:
    with _lock:
        return _llvm().get_process_triple()


def host_cpu_name() -> str:
    with _lock:
        return _llvm().get_host_cpu_name()


def host_features() -> frozenset[str]:
    with _lock:
        try:
            features = _llvm().get_host_cpu_features()
        except RuntimeError:  # Some systems cannot say; the baseline is always right.
            return frozenset()
        return frozenset(name for name, present in features.items() if present)


class CompiledModule:
    """LLVM text, optimised for one machine. Use it for one of its three outputs."""

    def __init__(self, text: str, triple: str, cpu: str, features: str, *, jit: bool) -> None:
        with _lock:
            llvm = _llvm()
            self._context = llvm.create_context()
            try:
                self._module = llvm.parse_assembly(text, self._context)
                self._module.verify()
            except RuntimeError as error:
                raise Error(f"LLVM rejects this program: {error}") from None
            self._machine = llvm.Target.from_triple(triple).create_target_machine(
                cpu=cpu,
                features=features,
                opt=2,
                reloc="default" if jit else "pic",
                codemodel="jitdefault" if jit else "small",
                jit=jit,
            )
            self._module.data_layout = str(self._machine.target_data)
            # The passes have already chosen vectors and unrolling; more would only cost time.
            tuning = llvm.create_pipeline_tuning_options(speed_level=2)
            tuning.loop_vectorization = tuning.slp_vectorization = False
            tuning.loop_unrolling = tuning.loop_interleaving = False
            passes = llvm.create_pass_builder(self._machine, tuning)
            passes.getModulePassManager().run(self._module, passes)
        self._engine: Any = None

    def assembly(self) -> str:
        with _lock:
            return self._machine.emit_assembly(self._module)

    def object_file(self) -> bytes:
        with _lock:
            return self._machine.emit_object(self._module)

    def address_of(self, symbol: str) -> int:
        """Load the code into this process. It stays there while this object lives."""
        with _lock:
            if self._engine is None:
                self._engine = _llvm().create_mcjit_compiler(self._module, self._machine)
                self._engine.finalize_object()
            return self._engine.get_function_address(symbol)

    def __del__(self) -> None:
        # The module must go before its context, whatever order the collector would choose.
        with _lock:
            for name in ("_engine", "_module", "_context"):
                if (resource := getattr(self, name, None)) is not None:
                    resource.close()
