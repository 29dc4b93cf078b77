"""What a target is: a pipeline, outputs, and a way to run."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from tilehist.backends.interpreter.lowered import interpreter
from tilehist.backends.interpreter.machine import Monitor
from tilehist.dialects import hist
from tilehist.passes.hist.expand_hist_select import ExpandHistSelectPass
from tilehist.passes.lowering import TileLowering
from tilehist.runtime.arrays import as_integer
from tilehist.runtime.call import Runner
from tilehist.runtime.cpus import CPUS, find_cpu
from tilehist.runtime.errors import Error

MAX_CORES = 1024


@dataclass(frozen=True)
class Options:
    """Choices for compiling and running. A target ignores those that do not concern it."""

    interpret: bool = False
    """Interpret the lowered IR, even where something faster could run it."""
    cpu: str | None = None
    vector_bits: int | None = None
    """The SVE vector length, when interpreted or under QEMU."""
    qemu: bool = False
    cores: int = 1
    """How many Ascend cores share the rows."""
    show_encoding: bool = False
    expand_blocks: bool = False
    """Print LinxISA tile ops as blocks of instructions, not on one line."""

    def __post_init__(self) -> None:
        for name in ("vector_bits", "cores"):
            if (number := getattr(self, name)) is not None:
                object.__setattr__(self, name, as_integer(number, name))  # NumPy's would overflow.
        if self.cpu not in CPUS and self.cpu is not None:
            find_cpu(self.cpu)
        if self.vector_bits is not None and self.vector_bits not in range(128, 2049, 128):
            raise Error(
                f"vector bits must be a multiple of 128 up to 2048, found {self.vector_bits!r}"
            )
        if self.cores not in range(1, MAX_CORES + 1):
            raise Error(f"cores must be from 1 to {MAX_CORES}, found {self.cores!r}")


Emitter = Callable[[ModuleOp, Options], str | bytes]


@dataclass(frozen=True)
class Engine:
    how: str
    """A few words for people, such as `native` or `interpreted, 256 bits`."""
    run: Runner


class Target(ABC):
    name: ClassVar[str]
    summary: ClassVar[str]
    needs_static_shapes: ClassVar[bool] = False
    """Whether a function with `?` sizes is compiled anew for each shape that it is called with."""

    @abstractmethod
    def lowering(self, options: Options) -> TileLowering:
        """The pass that leaves tile level."""

    def pipeline(self, options: Options) -> Sequence[ModulePass]:
        """All passes, in order. They must leave alone what they have already lowered."""
        lowering = self.lowering(options)
        # The lowering would expand by itself; as a pass of its own, the step can be printed.
        return [ExpandHistSelectPass(), lowering] if lowering.expands_select else [lowering]

    def outputs(self) -> Mapping[str, Emitter]:
        """What `--emit` can write besides `ir`."""
        return {}

    def engine(
        self, module: ModuleOp, function: FuncOp, options: Options, monitor: Monitor
    ) -> Engine:
        """The best way to run a lowered function on this machine, within `options`."""
        vector_bits = options.vector_bits or 128
        return Engine("interpreted", interpreter(module, function, monitor, vector_bits))

    def engines_here(self) -> Sequence[Options]:
        """The distinct ways in which this machine can run the target; `check` tries each."""
        return [Options(interpret=True)]

    def lowers(self, kind: type[hist.TileOp]) -> bool:
        return self.lowering(Options()).lowers(kind)

    def accepts(self, op: hist.TileOp) -> bool:
        return self.lowering(Options()).refusal(op) is None
