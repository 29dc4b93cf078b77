"""Running compiled code in this process."""

import ctypes
from collections.abc import Callable

from tilehist.runtime.call import Call
from tilehist.runtime.llvm import LoadedObject

ENTRY = "from_python"
"""The symbol that is called. It takes array objects and 64-bit integers."""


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
        self.unchecked(*call.parameters)

    def __reduce__(self) -> tuple[type["NativeFunction"], tuple[bytes, tuple[bool, ...]]]:
        # This is for the kernel cache, whose keys name the CPU. The code suits no other machine.
        return NativeFunction, self._parts
