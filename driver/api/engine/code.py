"""A plan as code that runs: from the disk if it is there, and otherwise from the compiler."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from tilehist.api.engine.journal import journal
from tilehist.graph.nodes import DType
from tilehist.graph.plan import Plan
from tilehist.runtime import cache
from tilehist.runtime.call import Array, Runner
from tilehist.runtime.inputs import bind, results_of
from tilehist.runtime.locks import compiling, import_late
from tilehist.runtime.native import NativeFunction
from tilehist.runtime.signature import Signature
from tilehist.targets.options import ChoiceKey, chosen


@dataclass(frozen=True)
class Code:
    signature: Signature
    runner: Runner
    dtypes: Sequence[DType]
    """Those of the results, which tell bool from uint8."""
    merges: Sequence[str] | None
    """
    If a row may be cut into slices, how each result is made of theirs: by `add`, `minimum` or
    `maximum`, or side by side (`along`).
    """

    @property
    def native(self) -> NativeFunction | None:
        return self.runner if isinstance(self.runner, NativeFunction) else None

    def __call__(self, inputs: Sequence[Any]) -> list[Array]:
        """Run it with every check of the inputs. A status is the last result."""
        call = bind(self.signature, inputs)
        if any(call.buffers[port.name].size for port in self.signature.results):
            self.runner(call)
        results = results_of(call)
        typed = [result.view(dtype) for result, dtype in zip(results, self.dtypes, strict=False)]
        return typed + results[len(typed) :]


def kept(key: object, choices: ChoiceKey) -> Any:
    return cache.find(repr((key, *chosen(choices))))


def keep(key: object, choices: ChoiceKey, value: object) -> None:
    cache.keep(repr((key, *chosen(choices))), value)


def code_for(key: object, choices: ChoiceKey, plan: Callable[[], Plan], cut: int = 0) -> Code:
    """`key` stands for the plan. Its first `cut` arguments are what slices of rows are cut from."""
    with compiling:
        if (code := kept(key, choices)) is None:
            start = perf_counter()
            compiler = import_late("tilehist.api.engine.compiler")
            code = Code(*compiler.compile_plan(plan(), cut, *chosen(choices)))
            if code.native is not None:
                keep(key, choices, code)
            journal().compile_seconds += perf_counter() - start
        return code
