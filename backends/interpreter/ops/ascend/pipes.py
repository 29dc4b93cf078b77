"""
Which work of a core's pipes is known to come before which.

The interpreter runs ops one at a time, but on the device the pipes run side by side. So each pipe
stamps its accesses with its *epoch*, and knows, for every pipe, up to which epoch that one has
finished. Only flags and barriers add to this knowledge. Two accesses to the same bytes, one of
them a write, race unless the later one's pipe knows that the earlier one is finished. The
scalar unit keeps its own accesses in order, and the vector unit one function after another.
"""

import numpy as np

from tilehist.backends.interpreter.machine import Fault
from tilehist.dialects.ascend.base import Pipe
from tilehist.dialects.ascend.hardware import BLOCK_BYTES, EVENTS, LOCAL_MEMORY_BYTES
from tilehist.dialects.common.types import signed
from tilehist.runtime.call import Array

_PIPES = (Pipe.S, Pipe.V, Pipe.MTE2, Pipe.MTE3)
_NUMBER = {pipe: number for number, pipe in enumerate(_PIPES)}


class Pipes:
    def __init__(self) -> None:
        self._epoch = np.ones(len(_PIPES), np.int64)
        self._known = np.zeros((len(_PIPES), len(_PIPES)), np.int64)
        self._raised: dict[tuple[Pipe, Pipe, int], Array] = {}
        blocks = (len(_PIPES), LOCAL_MEMORY_BYTES // BLOCK_BYTES)
        self._last_read, self._last_write = np.zeros(blocks, np.int64), np.zeros(blocks, np.int64)

    def set_flag(self, source: Pipe, target: Pipe, event: int) -> None:
        if event >= EVENTS:
            raise Fault(f"flags are numbered 0 to {EVENTS - 1}, found {signed(event, 64)}")
        if (source, target, event) in self._raised:
            raise Fault(f"flag {event} from {source} to {target} is set twice without a wait")
        finished = self._known[_NUMBER[source]].copy()
        finished[_NUMBER[source]] = self._end_epoch(source)
        self._raised[source, target, event] = finished

    def wait_flag(self, source: Pipe, target: Pipe, event: int) -> None:
        finished = self._raised.pop((source, target, event), None)
        if finished is None:
            raise Fault(
                f"flag {signed(event, 64)} from {source} to {target} is not set, "
                "so the device would wait for ever"
            )
        known = self._known[_NUMBER[target]]
        np.maximum(known, finished, out=known)
        if target is Pipe.S:
            # The scalar unit issues all work, so what it waits for, later work waits for.
            np.maximum(self._known[:, 1:], finished[1:], out=self._known[:, 1:])

    def barrier(self, pipe: Pipe) -> None:
        if pipe is Pipe.ALL:
            self._known[:] = self._epoch
            self._epoch += 1
        else:
            self._known[_NUMBER[pipe], _NUMBER[pipe]] = self._end_epoch(pipe)

    def epoch(self, pipe: Pipe) -> int:
        return int(self._epoch[_NUMBER[pipe]])

    def require_finished(self, pipe: Pipe, other: Pipe, epoch: int, complaint: str) -> None:
        """Raise `complaint` unless `pipe` knows that `other` has finished this epoch."""
        if epoch <= self._known[_NUMBER[pipe], _NUMBER[other]] or pipe is other is Pipe.S:
            return
        barrier = "an ascend.memory_barrier" if pipe is Pipe.V else f"a barrier on {pipe}"
        remedy = barrier if pipe is other else f"a flag from {other} to {pipe}"
        raise Fault(f"{complaint}; it needs {remedy}")

    def access_local(
        self, pipe: Pipe, name: str, span: slice, *, writes: bool, in_place: bool = False
    ) -> None:
        """A write is `in_place` if it follows from its pipe's own read, and so cannot pass it."""
        number = _NUMBER[pipe]
        blocks = slice(span.start // BLOCK_BYTES, -(-span.stop // BLOCK_BYTES))
        earlier = [(self._last_write, True)]
        if writes:
            earlier.append((self._last_read, False))
        for stamps, wrote in earlier:
            latest = stamps[:, blocks].max(axis=1)
            for other in np.flatnonzero(latest > self._known[number]).tolist():
                if wrote or other != number or not in_place:
                    complaint = race(pipe, writes, name, _PIPES[other], wrote)
                    self.require_finished(pipe, _PIPES[other], latest[other], complaint)
        (self._last_write if writes else self._last_read)[number, blocks] = self._epoch[number]

    def check_idle(self) -> None:
        """What must hold when a kernel ends."""
        for source, target, event in self._raised:
            raise Fault(f"the kernel ends with flag {event} from {source} to {target} still set")
        copying = int(self._last_read[_NUMBER[Pipe.MTE3]].max())
        if copying > self._known[_NUMBER[Pipe.S], _NUMBER[Pipe.MTE3]]:
            raise Fault("the kernel ends while pipe mte3 may still be copying; it needs a barrier")

    def _end_epoch(self, pipe: Pipe) -> int:
        self._epoch[_NUMBER[pipe]] += 1
        return self.epoch(pipe) - 1


def race(pipe: Pipe, writes: bool, name: str, other: Pipe, wrote: bool) -> str:
    now, before = "writes" if writes else "reads", "writing" if wrote else "reading"
    return f"pipe {pipe} {now} {name} while pipe {other} may still be {before} it"
