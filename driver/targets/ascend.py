from collections.abc import Mapping, Sequence
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from tilehist.backends.ascendc.emitter import ascend_c_listing, emit_ascend_c, emit_header
from tilehist.backends.interpreter.machine import Monitor
from tilehist.backends.interpreter.ops.ascend.launch import kernel_interpreter
from tilehist.backends.listing import Line
from tilehist.dialects.analysis.calls import functions_of
from tilehist.dialects.analysis.verification import entry_points
from tilehist.dialects.analysis.warnings import report
from tilehist.dialects.ascend.functions import ONE_CORE, bottlenecks, waits_for_other_cores
from tilehist.passes.ascend.convert_hist_to_ascend import ConvertHistToAscendPass
from tilehist.passes.ascend.verify_ascend_limits import VerifyAscendLimitsPass
from tilehist.passes.lowering import TileLowering
from tilehist.targets.base import Emitter, Engine, Options, Target, Way


class AscendTarget(Target):
    name = "ascend"
    summary = "Ascend C kernels on the register histogram of the Atlas 350"
    listed_output = "cpp"
    histogram_op = "ascend.histograms"

    def lowering(self, options: Options) -> TileLowering:
        return ConvertHistToAscendPass(options.split_rows)

    def pipeline(self, options: Options) -> Sequence[ModulePass]:
        return [*super().pipeline(options), VerifyAscendLimitsPass()]

    def outputs(self) -> Mapping[str, Emitter]:
        return {
            "cpp": lambda module, options: emit_ascend_c(module),
            "header": lambda module, options: emit_header(module),
        }

    def warnings(self, module: ModuleOp) -> list[str]:
        found: list[str] = []
        for name, function in entry_points(module).items():
            culprits: list[tuple[Operation, str]] = [*bottlenecks(function, functions_of(module))]
            if not culprits and ONE_CORE in function.attributes:
                culprits = [(function, f"@{name} runs on one core, since no op has rows to share")]
            found += (report(op, "warning", message) for op, message in culprits)
        return list(dict.fromkeys(found))

    def listing(self, module: ModuleOp, options: Options) -> Sequence[Line]:
        return ascend_c_listing(module)

    def engine(
        self, module: ModuleOp, function: FuncOp, options: Options, monitor: Monitor
    ) -> Engine:
        cores = "1 core" if options.cores == 1 else f"{options.cores} cores"
        if waits_for_other_cores(function, functions_of(module)):
            cores += ", rows split"
        runner = kernel_interpreter(module, function, [monitor] * options.cores)
        return Engine(Way.INTERPRETED, runner, cores)

    def engines_here(self) -> Sequence[Options]:
        several = Options(interpret=True, cores=3)
        return [Options(interpret=True), several, replace(several, split_rows=True)]
