from collections.abc import Sequence
from dataclasses import replace

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from tilehist.backends.interpreter.machine import Monitor
from tilehist.passes.cpu.add_c_entries import AddCEntriesPass
from tilehist.passes.lowering import TileLowering
from tilehist.passes.sve.convert_hist_to_sve import ConvertHistToSvePass
from tilehist.runtime.cpus import CPUS, Cpu, find_cpu
from tilehist.runtime.errors import Error
from tilehist.targets.base import Engine, Options, Target, Way
from tilehist.targets.compiled import CompiledTarget

# LLVM's generic schedule is for in-order cores, and spills in the counting loop.
_ANY_SVE2 = replace(CPUS["armv9-a"], tune="neoverse-v2")
_CHECKED_BITS = (128, 256, 384, 512, 2048)


class Sve2Target(CompiledTarget):
    name = "sve2"
    summary = "Arm SVE2's HISTSEG, in one binary for every vector length"
    histogram_op = "sve.histseg"
    runs_under_qemu = True

    def lowering(self, options: Options) -> TileLowering:
        return ConvertHistToSvePass()

    def cpu(self, options: Options) -> Cpu:
        # When programs are only run, a CPU without SVE2 was named for another target.
        named = _ANY_SVE2 if options.cpu is None else find_cpu(options.cpu)
        return named if "sve2" in named.features else _ANY_SVE2

    def output_cpu(self, options: Options) -> Cpu:
        if options.cpu is not None and "sve2" not in find_cpu(options.cpu).features:
            able = ", ".join(name for name, cpu in CPUS.items() if "sve2" in cpu.features)
            raise Error(f"the CPU {options.cpu} has no SVE2; choose one of: {able}")
        return replace(self.cpu(options), always_linux=True)

    def runs_natively(self, module: ModuleOp, options: Options) -> bool:
        # A chip has its own vector length, so choosing one asks for emulation.
        emulated = options.qemu or options.vector_bits is not None
        return not emulated and super().runs_natively(module, options)

    def engine(
        self, module: ModuleOp, function: FuncOp, options: Options, monitor: Monitor
    ) -> Engine:
        if self.runs_natively(module, options):
            return super().engine(module, function, options, monitor)
        bits = options.vector_bits or 128
        if options.qemu and not options.interpret:
            from tilehist.backends.llvm.qemu import QemuFunction

            AddCEntriesPass().apply(Context(), module)  # Run what a C program would call.
            linked = QemuFunction(module, function, self.cpu(options))
            return Engine(Way.QEMU, lambda call: linked.run(call, bits), f"{bits} bits")
        interpreted = Target.engine(self, module, function, options, monitor)
        return replace(interpreted, detail=f"{bits} bits")

    def engines_here(self) -> Sequence[Options]:
        from tilehist.backends.llvm.qemu import missing_packages

        engines = [Options(interpret=True, vector_bits=bits) for bits in _CHECKED_BITS]
        if not missing_packages():
            engines += [Options(qemu=True, vector_bits=bits) for bits in _CHECKED_BITS]
        return [*engines, Options()] if _ANY_SVE2.runs_here else engines
