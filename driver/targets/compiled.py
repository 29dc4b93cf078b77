"""What the targets that go through LLVM have in common."""

from abc import ABC
from collections.abc import Callable, Mapping, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from tilehist.backends.interpreter.machine import Monitor
from tilehist.backends.listing import Line
from tilehist.backends.llvm import outputs
from tilehist.backends.llvm.exporter import can_compile, check_features
from tilehist.backends.llvm.native import compile_native
from tilehist.backends.mlir.exporter import upstream_text
from tilehist.passes.cpu.add_c_entries import AddCEntriesPass
from tilehist.passes.cpu.record_cpu import RecordCpuPass
from tilehist.runtime.cpus import CPUS, Cpu, find_cpu
from tilehist.targets.base import Emitter, Engine, Options, Target, Way


class CompiledTarget(Target, ABC):
    def cpu(self, options: Options) -> Cpu:
        return find_cpu(options.cpu)

    def output_cpu(self, options: Options) -> Cpu:
        """The CPU for code that is written out, not run."""
        return self.cpu(options)

    def pipeline(self, options: Options) -> Sequence[ModulePass]:
        named = [RecordCpuPass(options.cpu)] if options.cpu in CPUS else []
        return [*named, *super().pipeline(options)]

    def outputs(self) -> Mapping[str, Emitter]:
        def for_cpu(write: Callable[[ModuleOp, Cpu], str | bytes]) -> Emitter:
            return lambda module, options: write(module, self.output_cpu(options))

        def assembly(module: ModuleOp, options: Options) -> str:
            write = outputs.assembly_with_encodings if options.show_encoding else outputs.assembly
            return write(module, self.output_cpu(options))

        def mlir(module: ModuleOp, options: Options) -> str:
            cpu = self.output_cpu(options)
            check_features(module, cpu)
            return upstream_text(module, cpu, print_debuginfo=options.print_debuginfo)

        return {
            "llvm": for_cpu(outputs.llvm_text),
            "asm": assembly,
            "obj": for_cpu(outputs.object_file),
            "header": for_cpu(outputs.c_header),
            "bin": for_cpu(outputs.raw_image),
            "mlir": mlir,
        }

    def listing(self, module: ModuleOp, options: Options) -> Sequence[Line]:
        return outputs.listing(module, self.output_cpu(options))

    def passes_for(self, kind: str) -> Sequence[ModulePass]:
        return () if kind in ("ir", "mlir") else [AddCEntriesPass()]

    def runs_natively(self, module: ModuleOp, options: Options) -> bool:
        cpu = self.cpu(options)
        return not options.interpret and cpu.runs_here and can_compile(module, cpu)

    def engine(
        self, module: ModuleOp, function: FuncOp, options: Options, monitor: Monitor
    ) -> Engine:
        if self.runs_natively(module, options):
            return Engine(Way.NATIVE, compile_native(module, function, self.cpu(options)))
        return super().engine(module, function, options, monitor)

    def engines_here(self) -> Sequence[Options]:
        return [Options(interpret=True), Options()]
