from tilehist.passes.host.convert_hist_to_host import ConvertHistToHostPass
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.lowering import TileLowering
from tilehist.targets.base import Options
from tilehist.targets.compiled import CompiledTarget


class HostTarget(CompiledTarget):
    name = "host"
    summary = "vector code tuned for this CPU, or for the one that --cpu names"
    tunes_for_cpu = True

    def lowering(self, options: Options) -> TileLowering:
        features = self.cpu(options).features
        return ConvertHistToHostPass(next(isa for isa in Isa if isa.features <= features).value)
