"""Running compiled code in this process."""

import ctypes
from collections.abc import Callable

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from tilehist.backends.llvm.exporter import compile_text, export, llvm_type
from tilehist.dialects.common.types import as_memref
from tilehist.runtime.call import Call
from tilehist.runtime.cpus import Cpu
from tilehist.runtime.errors import Error
from tilehist.runtime.llvm import LoadedObject

# NumPy's C ABI puts an array's data pointer directly after the object header.
_DATA_OFFSET = object.__basicsize__
_MOST_PARAMETERS = 1024
"""The limit of ctypes."""


class NativeFunction:
    """A compiled function of buffers and indices that returns nothing. Calls release the GIL."""

    unchecked: Callable[..., None]
    """Takes NumPy arrays for buffers and ints for indices, and trusts every one of them."""

    def __init__(self, module: ModuleOp, function: FuncOp, cpu: Cpu) -> None:
        if not cpu.runs_here:
            raise Error(f"this machine cannot run code for {cpu.name}")
        if len(function.args) > _MOST_PARAMETERS:
            message = f"a native call takes at most {_MOST_PARAMETERS} buffers and sizes"
            raise Error(f"{message}, found {len(function.args)}", function)
        text = export(module, cpu, {function.sym_name.data: "kernel"}) + _thunk(function)
        self._code = LoadedObject(compile_text(text, cpu, jit=True).object_file())
        kinds = [ctypes.py_object if as_memref(a.type) else ctypes.c_int64 for a in function.args]
        self.unchecked = ctypes.CFUNCTYPE(None, *kinds)(self._code.address_of("from_python"))

    def __call__(self, call: Call) -> None:
        self.unchecked(*call.parameters)


def _thunk(function: FuncOp) -> str:
    """An entry that takes array objects: asking NumPy for an address costs more than a kernel."""
    parameters: list[str] = []
    loads: list[str] = []
    arguments: list[str] = []
    for n, argument in enumerate(function.args):
        if as_memref(argument.type) is None:
            parameters.append(f"i64 %a{n}")
            loads.append(f"  %v{n} = {_narrow(llvm_type(argument.type), f'%a{n}')}")
        else:
            parameters.append(f"ptr %a{n}")
            loads.append(f"  %p{n} = getelementptr i8, ptr %a{n}, i64 {_DATA_OFFSET}")
            loads.append(f"  %v{n} = load ptr, ptr %p{n}")
        arguments.append(f"{llvm_type(argument.type)} %v{n}")
    return "\n".join(
        [
            f"define void @from_python({', '.join(parameters)}) #0 {{",
            *loads,
            f"  call void @kernel({', '.join(arguments)}) noinline",
            "  ret void",
            "}\n",
        ]
    )


def _narrow(kind: str, value: str) -> str:
    return f"{'bitcast' if kind == 'i64' else 'trunc'} i64 {value} to {kind}"
