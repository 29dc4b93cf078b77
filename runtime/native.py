"""Running compiled code in this process."""

import ctypes
from collections.abc import Callable

from tilehist.runtime.call import Array, Call
from tilehist.runtime.interrupts import run_interruptibly
from tilehist.runtime.llvm import LoadedObject

ENTRY = "from_python"
"""The symbol that is called. It takes array objects and 64-bit integers."""
_MANY_ELEMENTS = 1 << 24
"""So many take tenths of a second to sort, and longer to count than a thread takes to start."""


class NativeFunction:
    """A compiled function of buffers and indices that returns nothing. Calls release the GIL."""

    unchecked: Callable[..., None]
    """Takes NumPy arrays for buffers and ints for indices, and trusts every one of them."""

    def __init__(self, object_file: bytes, is_buffer: tuple[bool, ...]) -> None:
        self._parts = (object_file, is_buffer)
        self._code = LoadedObject(object_file)
        kinds = [ctypes.py_object if buffer else ctypes.c_int64 for buffer in is_buffer]
        self.unchecked = ctypes.CFUNCTYPE(None, *kinds)(self._code.address_of(ENTRY))

    def __call__(self, call: Call) -> None:
        self.entry_for(sum(buffer.size for buffer in call.buffers.values()))(*call.parameters)

    def entry_for(self, elements: int) -> Callable[..., None]:
        """`unchecked`, in a form that Ctrl-C can leave if the buffers have many `elements`."""
        return self.unchecked if elements < _MANY_ELEMENTS else self._interruptibly

    def _interruptibly(self, *parameters: Array | int) -> None:
        # The thread holds `self`, so the code stays loaded for as long as it runs.
        run_interruptibly([lambda: self.unchecked(*parameters)], 1)

    def __reduce__(self) -> tuple[type["NativeFunction"], tuple[bytes, tuple[bool, ...]]]:
        # This is for the kernel cache, whose keys name the CPU. The code suits no other machine.
        return NativeFunction, self._parts
