from dataclasses import dataclass

from tilehist.passes.convert_hist_to_scf import ConvertHistToScfPass


@dataclass(frozen=True)
class ConvertHistToHostPass(ConvertHistToScfPass):
    """Lowers tile ops for this machine's CPU."""

    name = "convert-hist-to-host"
    target = "host"
