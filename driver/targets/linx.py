from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from tilehist.backends.interpreter.machine import Monitor
from tilehist.backends.linx import emitter, machine
from tilehist.backends.linx.header import header
from tilehist.backends.linx.listing import listing
from tilehist.backends.listing import Line
from tilehist.dialects.analysis.verification import entry_points
from tilehist.passes.linx.convert_hist_to_linx import ConvertHistToLinxPass
from tilehist.passes.linx.forward_linx_tiles import ForwardLinxTilesPass
from tilehist.passes.linx.isel.convert_scf_to_linx import ConvertScfToLinxPass, convert
from tilehist.passes.linx.regalloc.allocate_linx_scalars import AllocateLinxScalarsPass
from tilehist.passes.linx.regalloc.allocate_linx_tiles import AllocateLinxTilesPass
from tilehist.passes.lowering import TileLowering
from tilehist.targets.base import Emitter, Engine, Options, Target, Way


class LinxTarget(Target):
    name = "linx"
    summary = "LinxISA 0.56 tile instructions, with THISTOGRAM"
    histogram_op = "linx.thistogram"

    def lowering(self, options: Options) -> TileLowering:
        return ConvertHistToLinxPass()

    def pipeline(self, options: Options) -> Sequence[ModulePass]:
        return [
            *super().pipeline(options),
            ForwardLinxTilesPass(),
            ConvertScfToLinxPass(),
            AllocateLinxTilesPass(),
            AllocateLinxScalarsPass(),
        ]

    def outputs(self) -> Mapping[str, Emitter]:
        return {
            "asm": _assembly,
            "bin": lambda module, _: emitter.to_bytes(_of_kernels(module)),
            "header": lambda module, _: header(_of_kernels(module)),
        }

    def listing(self, module: ModuleOp, options: Options) -> Sequence[Line]:
        return listing(module)

    def engine(
        self, module: ModuleOp, function: FuncOp, options: Options, monitor: Monitor
    ) -> Engine:
        if options.interpret:
            return super().engine(module, function, options, monitor)
        program, _ = emitter.encode([function])
        return Engine(Way.ENCODED, machine.runner(program, monitor))

    def engines_here(self) -> Sequence[Options]:
        return [Options(interpret=True), Options()]


def _of_kernels(module: ModuleOp) -> ModuleOp:
    """Converting a function that was left for the interpreter raises the reason why it was."""
    for function in entry_points(module).values():
        convert(function, module)
    return module


def _assembly(module: ModuleOp, options: Options) -> str:
    printing = {"expand_blocks": options.expand_blocks, "show_encoding": options.show_encoding}
    return emitter.to_assembly(_of_kernels(module), **printing)
