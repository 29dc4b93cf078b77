"""Running a low-level function that was written by hand, and so has no tile signature."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
from xdsl.dialects.builtin import DYNAMIC_INDEX, ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, BuiltinAttribute

from tilehist.backends.interpreter.machine import Machine, Monitor, dtype_of
from tilehist.backends.interpreter.memory import Memory
from tilehist.backends.llvm.native import compile_native
from tilehist.dialects.analysis.subset import check_runnable
from tilehist.dialects.common.types import as_memref, as_vector, bits_of, is_scalable, lanes_of
from tilehist.runtime.arrays import as_array, as_elements
from tilehist.runtime.call import Array, unsigned_dtype
from tilehist.runtime.elements import Kind, unsigned
from tilehist.runtime.errors import Error
from tilehist.runtime.inputs import InputError
from tilehist.targets.base import Options, Target, Way
from tilehist.targets.compiled import CompiledTarget


class HandwrittenFunction:
    """
    Takes one input per argument: integers for a scalar, a vector, or a copy of a buffer.

    It gives back the function's results or, if there are none, what its buffers hold at the end.
    A function of buffers and scalars without results runs as machine code where its target can.
    """

    def __init__(
        self,
        module: ModuleOp,
        function: FuncOp,
        target: Target | None,
        options: Options,
        monitor: Monitor,
    ) -> None:
        check_runnable(function)
        self._module, self._function, self._monitor = module, function, monitor
        self._vector_bits = options.vector_bits or 128
        self._compiled: Callable[..., None] | None = None
        self.way = Way.INTERPRETED
        inputs, outputs = function.function_type.inputs, function.function_type.outputs
        for kind in (*inputs, *outputs):
            if not isinstance(kind, BuiltinAttribute):
                raise Error(f"a value of type {kind} cannot be an input or a result", function)
        simple = not outputs and not any(map(as_vector, inputs))
        if not isinstance(target, CompiledTarget):
            return
        if options.qemu and not options.interpret and target.runs_under_qemu:
            if not simple:
                message = "QEMU runs only functions of buffers and scalars that return nothing"
                raise Error(f"{message}; interpret this one, or call its object from C", function)
            from tilehist.backends.llvm.qemu import QemuFunction

            linked = QemuFunction(module, function, target.cpu(options))
            self._compiled = lambda *given: linked.run_on(given, self._vector_bits)
            self.way = Way.QEMU
        elif simple and target.runs_natively(module, options):
            try:
                native = compile_native(module, function, target.cpu(options))
            except Error as error:
                raise error.with_hint("the interpreter may still run it") from None
            # The code stays loaded only while `native` itself is held.
            self._compiled = lambda *given: native.unchecked(*given)
            self.way = Way.NATIVE

    @property
    def argument_types(self) -> Sequence[Attribute]:
        return self._function.function_type.inputs.data

    def shape_of(self, kind: Attribute) -> tuple[int | None, ...]:
        """The shape of the input for an argument of this type. None is any size."""
        if (buffer := as_memref(kind)) is not None:
            return tuple(None if size == DYNAMIC_INDEX else size for size in buffer.get_shape())
        if as_vector(kind) is not None:
            return (lanes_of(kind) * (self._vector_bits // 128 if is_scalable(kind) else 1),)
        return ()

    def run(self, inputs: Sequence[Any]) -> list[Array]:
        arguments = self._function.args
        if len(inputs) != len(arguments):
            wanted = ", ".join(str(argument.type) for argument in arguments)
            raise Error(f"expected {len(arguments)} input(s) ({wanted}), found {len(inputs)}")
        arrays: list[Array] = []
        names = [f"%{argument.name_hint or argument.index}" for argument in arguments]
        for argument, name, value in zip(arguments, names, inputs, strict=True):
            try:
                arrays.append(self._checked(value, argument.type, name))
            except Error as error:
                raise InputError(error.message, argument.index) from None

        kinds = self.argument_types
        buffers = [array for array, kind in zip(arrays, kinds, strict=True) if as_memref(kind)]
        if self._compiled is not None:
            pairs = zip(arrays, kinds, strict=True)
            self._compiled(*(a if as_memref(kind) else int(a) for a, kind in pairs))
            return buffers
        machine = Machine(self._module, self._monitor, self._vector_bits)
        values = list(map(_interpreter_value, arrays, kinds, names))
        results = machine.run(self._function.sym_name.data, values)
        return list(map(_result_array, results, self._function.function_type.outputs)) or buffers

    def _checked(self, value: Any, kind: Attribute, name: str) -> Array:
        element = unsigned(max(8, bits_of(kind)))
        if isinstance(value, np.ndarray):
            array, found = as_array(value, name)
            if found.kind is Kind.FLOAT or found.bits != element.bits:
                raise Error(f"{name} has {array.dtype} elements; expected {element.numpy_name}")
        else:
            array = as_elements(_twos_complement(value, element.bits), element, name)
        if bits_of(kind) == 1 and (array.view(np.uint8) > 1).any():
            raise Error(f"{name} must hold only 0 and 1")
        shape = self.shape_of(kind)
        if array.size == 1 and not shape:
            array = array.reshape(())
        if len(shape) != array.ndim or any(
            size not in (None, found) for size, found in zip(shape, array.shape, strict=True)
        ):
            expected = ", ".join("any" if size is None else str(size) for size in shape)
            raise Error(f"{name} has shape {array.shape}; expected ({expected})")
        return array.view(unsigned_dtype(element.bits)).astype(dtype_of(kind), order="C")


def _twos_complement(value: Any, bits: int) -> Any:
    """Signless integers may be given as negative numbers."""
    if isinstance(value, list | tuple):
        return [_twos_complement(part, bits) for part in cast(Sequence[Any], value)]
    is_negative = isinstance(value, int) and -(1 << bits - 1) <= value < 0
    return value + (1 << bits) if is_negative else value


def _interpreter_value(array: Array, kind: Attribute, name: str) -> Memory | Array | int:
    if as_memref(kind) is None:
        return array if array.ndim else int(array)
    flat = array.reshape(-1)
    return Memory(name, flat, ~np.zeros_like(flat), array.shape)


def _result_array(value: Any, kind: Attribute) -> Array:
    if isinstance(value, Memory):
        return np.where(value.written, value.data, 0).reshape(value.shape)
    return np.array(value, dtype_of(kind))
