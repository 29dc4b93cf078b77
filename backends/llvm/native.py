"""Compiling a function to be called from Python."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from tilehist.backends.llvm.exporter import compile_text, export, llvm_type
from tilehist.dialects.common.types import as_memref
from tilehist.runtime.cpus import Cpu
from tilehist.runtime.errors import Error
from tilehist.runtime.native import ENTRY, NativeFunction

# NumPy's C ABI puts an array's data pointer directly after the object header.
_DATA_OFFSET = object.__basicsize__


def compile_native(module: ModuleOp, function: FuncOp, cpu: Cpu) -> NativeFunction:
    if not cpu.runs_here:
        raise Error(f"this machine cannot run code for {cpu.name}")
    text = export(module, cpu, {function.sym_name.data: "kernel"}) + _thunk(function)
    is_buffer = tuple(as_memref(argument.type) is not None for argument in function.args)
    return NativeFunction(compile_text(text, cpu, jit=True).object_file(), is_buffer)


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
            f"define void @{ENTRY}({', '.join(parameters)}) #0 {{",
            *loads,
            f"  call void @kernel({', '.join(arguments)}) noinline",
            "  ret void",
            "}\n",
        ]
    )


def _narrow(kind: str, value: str) -> str:
    return f"{'bitcast' if kind == 'i64' else 'trunc'} i64 {value} to {kind}"
