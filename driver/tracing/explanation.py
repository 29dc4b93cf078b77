"""`explain`: one call, with an account by line of what was compiled and what NumPy did."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import Any

from tilehist.api.engine.journal import listening
from tilehist.graph.nodes import Node
from tilehist.graph.places import Place, here
from tilehist.graph.tile import is_tile
from tilehist.tracing.deferral import Deferral
from tilehist.tracing.pending import Pending, Viewed
from tilehist.tracing.whole import Trace

COMPILED, FUSED, NUMPY, SKIPPED = "compiled", "fused", "NumPy", "skipped"
_TAKEN_IN = "a later kernel takes it in"


@dataclass(eq=False)
class Step:
    place: Place
    name: str
    by: str = COMPILED
    why: str = ""
    seconds: float = 0


@dataclass(eq=False)
class Explanation:
    """What `explain` returns. Print it; `result` is the call's own."""

    title: str
    result: Any = field(repr=False)
    steps: Sequence[Step]
    seconds: float
    compile_seconds: float

    def __str__(self) -> str:
        by_numpy = sum(step.seconds for step in self.steps if step.by == NUMPY)
        heading = f"{self.title}: {_ms(self.seconds - self.compile_seconds)}"
        heading += f", of which NumPy took {_ms(by_numpy)}" * any(s.by == NUMPY for s in self.steps)
        if self.compile_seconds:
            heading += f"; compiling took {self.compile_seconds:.1f} s more, which later calls save"
        lines: dict[tuple[str, int], dict[tuple[str, str], list[Step]]] = {}
        for step in self.steps:
            line = lines.setdefault((step.place.code.co_filename, step.place.line), {})
            line.setdefault((step.by, step.why), []).append(step)
        text = [heading]
        for (file, number), groups in lines.items():
            source = next(iter(groups.values()))[0].place.location.text.strip()
            text.append(f"{os.path.basename(file)}:{number}  {source}")
            for (by, why), steps in groups.items():
                names = ", ".join(dict.fromkeys(step.name for step in steps))
                seconds = sum(step.seconds for step in steps)
                time = _ms(seconds) if seconds else ""
                text.append(f"  {by:8} {time:>10}  {names}" + (why and f": {why}"))
        return "\n".join(text)

    __repr__ = __str__


def _ms(seconds: float) -> str:
    return f"{1e3 * seconds:.2f} ms"


def steps_of(trace: Trace) -> list[Step]:
    """A whole program is one call, so its lines have no times of their own."""
    pairs = zip(trace.plan.steps, trace.plan.notes, strict=True)
    return [
        Step(note.place, dict(step.clauses).get("rule", step.op))
        for step, note in pairs
        if note.place is not None and step.op != "argument"
    ]


class Explaining(Deferral):
    """Notes each of the user's steps. One that is put off gets its time when it is computed."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.steps: list[Step] = []
        self._running: list[Step] = []
        self._put_off: weakref.WeakKeyDictionary[Node, Step] = weakref.WeakKeyDictionary()

    def apply(
        self, function: Any, name: str, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> Any:
        apply = partial(self.decide, function, name, arguments, keywords)
        if self._running or not self._is_open:
            return apply()
        self.steps.append(step := Step(here(), _short(name)))
        with self._timing(step):
            result = apply()
        if is_tile(result) and result.held.array is None and result.held not in self._put_off:
            step.by, step.why, step.seconds = SKIPPED, "nothing reads its result", 0
            self._put_off[result.held] = step
        return result

    def call_numpy(self, call: Callable[[], Any], name: str, why: str) -> Any:
        if self._running and not self._running[-1].why:
            self._running[-1].by, self._running[-1].why = NUMPY, why
        return call()

    def evaluate(self, node: Node, state: Pending) -> Any:
        if (step := self._put_off.get(node)) is None:
            return super().evaluate(node, state)
        step.by, step.why = COMPILED, ""
        if isinstance(node, Viewed) and node.select is not None:
            self._mark(node.base, "only a part of it is selected")
        with self._timing(step):
            return super().evaluate(node, state)

    def take_in(self, node: Node) -> bool:
        if node not in self._put_off or self._put_off[node] not in self._running:
            self._mark(node, _TAKEN_IN)
        return super().take_in(node)

    def by_rule(self, function: Any, name: str, arguments: Sequence[Any], keywords: Any) -> Any:
        result = super().by_rule(function, name, arguments, keywords)
        for node in (x.held for x in arguments if is_tile(x) and not x.held.has_shape):
            self._mark(node, _TAKEN_IN)
        return result

    def _mark(self, node: Node, why: str) -> None:
        step = self._put_off.get(node)
        if step is not None and step.by == SKIPPED:
            step.by, step.why = FUSED, why

    @contextmanager
    def _timing(self, step: Step) -> Generator[None]:
        """The time of steps that this one makes necessary is theirs, and compiling is nobody's."""
        self._running.append(step)
        start = perf_counter()
        try:
            with listening() as heard:
                yield
                compiling, heard.compile_seconds = heard.compile_seconds, 0
                if heard.runs and step.by == NUMPY:
                    step.by, step.why = COMPILED, ""
                elif heard.left_to_numpy:
                    step.by, step.why = NUMPY, heard.left_to_numpy[0]
                heard.runs, heard.left_to_numpy = [], []
            self.compile_seconds += compiling
            step.seconds -= compiling
        finally:
            step.seconds += (seconds := perf_counter() - start)
            self._running.pop()
            if self._running:
                self._running[-1].seconds -= seconds

    compile_seconds: float = 0


def _short(name: str) -> str:
    """The names that refusals use are whole phrases."""
    return "np.asarray" if "np.asarray" in name else name
