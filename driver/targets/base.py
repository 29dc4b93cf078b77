"""What a target is: a pipeline, outputs, and a way to run."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import ClassVar

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from tilehist.backends.interpreter.lowered import interpreter
from tilehist.backends.interpreter.machine import Monitor
from tilehist.backends.listing import Line, unmark
from tilehist.passes.lowering import TileLowering
from tilehist.runtime.call import Runner
from tilehist.runtime.errors import Error
from tilehist.targets.options import Options as Options  # The manual imports it from here.

Emitter = Callable[[ModuleOp, Options], str | bytes]


class Way(StrEnum):
    """What an engine runs, and on what."""

    NATIVE = "native"
    INTERPRETED = "interpreted"
    QEMU = "QEMU"
    ENCODED = "encoded bytes"


@dataclass(frozen=True)
class Engine:
    way: Way
    run: Runner
    detail: str = ""
    """What sets it apart from others of its way, such as `256 bits`."""

    @property
    def how(self) -> str:
        return f"{self.way}, {self.detail}" if self.detail else f"{self.way}"


class Target(ABC):
    name: ClassVar[str]
    summary: ClassVar[str]
    tunes_for_cpu: ClassVar[bool] = False
    """Whether the option `cpu` changes the lowered IR, and not only what LLVM makes of it."""
    listed_output: ClassVar[str] = "asm"
    """The kind of output that `listing` gives."""
    histogram_op: ClassVar[str] = ""
    """The name of the op that is the chip's histogram instruction, if it has one."""
    runs_under_qemu: ClassVar[bool] = False

    @abstractmethod
    def lowering(self, options: Options) -> TileLowering:
        """The pass that leaves tile level."""

    def pipeline(self, options: Options) -> Sequence[ModulePass]:
        """Every pass from tile values down, in order. A target adds its own at the end."""
        lowering = self.lowering(options)
        return [*lowering.preparation(), lowering]

    def outputs(self) -> Mapping[str, Emitter]:
        """What `--emit` can write besides `ir`."""
        return {}

    def warnings(self, module: ModuleOp) -> list[str]:
        """Where a lowered module is slower than its author would expect, as printed."""
        return []

    def listing(self, module: ModuleOp, options: Options) -> Sequence[Line]:
        """The final code for people to read. A target that can should give each line's origin."""
        return unmark(str(self.outputs()[self.listed_output](module, options)))

    def concerning(self, options: Options) -> Options:
        """The options without `cpu`, unless this target tunes for it. For trying every target."""
        return options if self.tunes_for_cpu else replace(options, cpu=None)

    def passes_for(self, kind: str) -> Sequence[ModulePass]:
        """The passes that one kind of output needs after the pipeline."""
        return ()

    def engine(
        self, module: ModuleOp, function: FuncOp, options: Options, monitor: Monitor
    ) -> Engine:
        """The best way to run a lowered function on this machine, within `options`."""
        vector_bits = options.vector_bits or 128
        return Engine(Way.INTERPRETED, interpreter(module, function, monitor, vector_bits))

    def engines_here(self) -> Sequence[Options]:
        """The distinct ways in which this machine can run the target; `check` tries each."""
        return [Options(interpret=True)]

    def accepts(self, module: ModuleOp) -> bool:
        try:
            self.lowering(Options()).accept(module.clone())
        except Error:
            return False
        return True
