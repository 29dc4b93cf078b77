from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.passes import ModulePass

from tilehist.runtime.cpus import find_cpu

CPU_ATTRIBUTE = "tilehist.cpu"


@dataclass(frozen=True)
class RecordCpuPass(ModulePass):
    """Notes in the module the CPU that was asked for, so that saved IR is compiled for it too."""

    name = "record-cpu"

    cpu: str = "native"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        find_cpu(self.cpu)
        op.attributes[CPU_ATTRIBUTE] = StringAttr(self.cpu)
