"""From the INPUTs of a command line to a function's arguments."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from tilehist.cli.datafiles import Extents, name_of, path_of, read_array
from tilehist.compiler.function import Function
from tilehist.dialects.common.types import bits_of
from tilehist.runtime.call import Array
from tilehist.runtime.elements import ELEMENTS, Element, unsigned
from tilehist.runtime.errors import Error, Location
from tilehist.runtime.files import STANDARD_STREAM
from tilehist.runtime.inputs import InputError
from tilehist.runtime.signature import IndexPort, Port


@dataclass(frozen=True)
class Wanted:
    """What one argument takes."""

    description: str
    element: Element
    shape: Extents


def wanted_by(function: Function) -> tuple[Wanted, ...]:
    if function.signature is not None:
        return tuple(map(wanted_by_port, function.signature.arguments))
    assert function.handwritten is not None
    return tuple(
        Wanted(str(kind), unsigned(max(8, bits_of(kind))), function.handwritten.shape_of(kind))
        for kind in function.handwritten.argument_types
    )


def read_inputs(wanted: Sequence[Wanted], specs: Sequence[str]) -> list[Array]:
    if len(specs) != len(wanted):
        listed = "; ".join(argument.description for argument in wanted)
        raise Error(f"expected {len(wanted)} input(s) ({listed}), found {len(specs)}")
    pairs = zip(specs, wanted, strict=True)
    return [read_array(spec, argument.element, argument.shape) for spec, argument in pairs]


def check_one_standard_input(*specs: str) -> None:
    if [path_of(spec) for spec in specs].count(STANDARD_STREAM) > 1:
        raise Error("standard input (-) can be read only once")


@contextmanager
def naming_inputs(specs: Sequence[str]) -> Generator[None]:
    """Make the refusal of an input name its file."""
    try:
        yield
    except InputError as error:
        raise Error(error.message, Location(name_of(specs[error.position]))) from None


def wanted_by_port(port: Port) -> Wanted:
    if isinstance(port, IndexPort):
        return Wanted(str(port), ELEMENTS["si64"], ())
    shape = tuple(size if isinstance(size, int) else None for size in port.shape.storage)
    spelled = "x".join("?" if size is None else str(size) for size in shape)
    return Wanted(f"{port.name}: {spelled}x{port.element}", port.element, shape)
