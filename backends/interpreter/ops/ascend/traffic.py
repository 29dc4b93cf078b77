"""Who has touched each byte of global memory since the launch, or the last `ascend.sync_all`."""

from collections import defaultdict

import numpy as np

from tilehist.backends.interpreter.machine import Fault
from tilehist.backends.interpreter.memory import Memory
from tilehist.backends.interpreter.ops.ascend.pipes import Pipes, race
from tilehist.dialects.ascend.base import Pipe
from tilehist.runtime.call import Array

_PAGE_BYTES = 1 << 14
"""Records are kept only for the pages that are touched. The size changes no result."""
_SEVERAL = -1
"""In the rows below, core `n` is `n + 1`, and 0 is nobody."""

# A page has a column for each byte. Two rows name cores, and the rest hold the epoch of the last
# access of each kind: a pipe, and whether it writes.
_READER, _WRITER = 0, 1
_EPOCH_ROWS = {(Pipe.MTE2, False): 2, (Pipe.MTE3, True): 3, (Pipe.S, False): 4, (Pipe.S, True): 5}


def address_of(memory: Memory) -> int:
    return memory.data.ctypes.data


class Traffic:
    """Catches two accesses to one byte, one of them a write, that nothing keeps in order."""

    def __init__(self) -> None:
        shape = (2 + len(_EPOCH_ROWS), _PAGE_BYTES)
        self._pages: defaultdict[int, Array] = defaultdict(lambda: np.zeros(shape, np.int32))

    def forget(self) -> None:
        self._pages.clear()

    def access(
        self, core: int, pipes: Pipes, pipe: Pipe, memory: Memory, span: range, *, writes: bool
    ) -> None:
        """Record that a pipe of a core reads or writes these elements."""
        if not memory.writable:
            return
        base, size, me = address_of(memory), memory.data.itemsize, core + 1
        start, stop = base + span.start * size, base + min(span.stop, len(memory.data)) * size
        while start < stop:
            number, first = divmod(start, _PAGE_BYTES)
            page = self._pages[number][:, first : first + stop - start]
            for row in (_WRITER, _READER)[: 1 + writes]:
                if (foreign := (page[row] != 0) & (page[row] != me)).any():
                    element = (start + int(foreign.argmax()) - base) // size
                    now, before = "writes" if writes else "reads", ("reads", "writes")[row]
                    raise Fault(
                        f"core {core} {now} element {element} of {memory.name}, as another core "
                        f"{before} it; an ascend.sync_all or a new launch must come between"
                    )
            latest = page.max(axis=1).tolist()
            for (other, wrote), row in _EPOCH_ROWS.items():
                if latest[row] and (writes or wrote):
                    complaint = race(pipe, writes, memory.name, other, wrote)
                    pipes.require_finished(pipe, other, latest[row], complaint)
            page[_EPOCH_ROWS[pipe, writes]] = pipes.epoch(pipe)
            if writes:
                page[_WRITER] = me
            else:
                page[_READER] = np.where((page[_READER] == 0) | (page[_READER] == me), me, _SEVERAL)
            start += page.shape[1]
