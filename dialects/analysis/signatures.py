"""
The attribute `tilehist.signature`, in which a lowered function keeps its tile-level meaning, so
that it runs on the same inputs as its source.
"""

import re
from collections import Counter
from collections.abc import Sequence

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    DictionaryAttr,
    MemRefType,
    StringAttr,
    i8,
)
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute
from xdsl.utils.hints import isa

from tilehist.dialects.analysis.named_sizes import matrix_of, parse_dims
from tilehist.dialects.common.types import INDEX, signless
from tilehist.runtime import limits
from tilehist.runtime.elements import ELEMENTS
from tilehist.runtime.errors import Error, Location
from tilehist.runtime.signature import (
    CHECKED_KINDS,
    Check,
    IndexPort,
    Port,
    Requirement,
    Scratch,
    Shape,
    Signature,
    TilePort,
)
from tilehist.runtime.sizes import Size, names_in

ATTRIBUTE = "tilehist.signature"


def parameter_types(signature: Signature) -> list[Attribute]:
    """The types of the lowered function's parameters."""
    types = [
        INDEX if isinstance(parameter, str) else _buffer_type(signless(parameter.element))
        for parameter in signature.parameters
    ]
    return [*types, _buffer_type(i8)] if signature.scratch else [*types]


def _buffer_type(element: Attribute) -> MemRefType:
    return MemRefType(element, [DYNAMIC_INDEX])


Entries = dict[str, list[str]]
"""A signature as text: the lists `arguments`, `results`, `requires`, `scratch` and `checks`."""


def entries_of(signature: Signature) -> Entries:
    return {
        "arguments": list(map(str, signature.arguments)),
        "results": list(map(str, signature.results)),
        "requires": [f"{r.small} <= {r.large}: {r.complaint}" for r in signature.requirements],
        "scratch": list(map(str, signature.scratch)),
        "checks": list(map(str, signature.checks)),
    }


def attach_signature(function: FuncOp, signature: Signature) -> None:
    """Store it in builtin attributes only, which any MLIR tool accepts."""
    function.attributes[ATTRIBUTE] = DictionaryAttr(
        {
            key: ArrayAttr(StringAttr(item) for item in items)
            for key, items in entries_of(signature).items()
            if items
        }
    )


def signature_of(function: FuncOp) -> Signature | None:
    """The signature of a lowered function; None for one that was not lowered from tiles."""
    attribute = function.attributes.get(ATTRIBUTE)
    if attribute is None:
        return None
    try:
        signature = _parse(attribute)
    except ValueError as error:
        raise Error(f"malformed {ATTRIBUTE}: {error}", function) from None
    kind = function.function_type
    if kind.outputs or parameter_types(signature) != list(kind.inputs):
        raise Error(f"{ATTRIBUTE} does not match the function's type", function)
    return signature


_SIZE = rf"(\d{{1,19}}|[A-Za-z][\w.]*|[a-z]+\([\w.,()]{{1,{limits.FORMULA_CHARACTERS}}}\))"
_PAIR = rf"\[{_SIZE}, {_SIZE}\]"
_TILE = re.compile(rf"([A-Za-z]\w*): ({'|'.join(ELEMENTS)}){_PAIR}(?: valid {_PAIR})?", re.ASCII)
_CHECK = re.compile(rf"({'|'.join(CHECKED_KINDS)}): (.*?)(?: @ (.*):(\d{{1,9}}):(\d{{1,9}}))?")
_INDEX = re.compile(r"([A-Za-z]\w*): index", re.ASCII)
_REQUIREMENT = re.compile(rf"{_SIZE} <= {_SIZE}: (.*)", re.ASCII)
_SCRATCH = re.compile(r"(\d+) \* \(([\w.,()* ]{1,1000}) / ([1-9]\d*) \+ (\d+)\)", re.ASCII)


def _fields(pattern: re.Pattern[str], text: str) -> Sequence[str]:
    if (match := pattern.fullmatch(text)) is None:
        raise ValueError(f"cannot read {text!r}")
    return [field for field in match.groups() if field is not None]


def _number(text: str) -> int:
    if (number := int(text)) >> 63:
        raise ValueError(f"{text} is too large for a size")
    return number


def _size(text: str) -> Size:
    return _number(text) if text.isdigit() else text


def _tile_port(text: str) -> TilePort:
    text, _, dims = text.partition(" as ")
    name, element, *sizes = _fields(_TILE, text)
    shape = Shape(*map(_size, sizes[:2] + sizes[-2:]))
    port = TilePort(name, ELEMENTS[element], shape, parse_dims(dims[1:-1]) if dims else ())
    if port.dims and shape != matrix_of(port.dims):
        raise ValueError(f"the tile {name} is not the matrix of {dims}")
    return port


def parse_check(text: str) -> Check:
    kind, complaint, *place = _fields(_CHECK, text)
    return Check(kind, complaint, Location(place[0], *map(int, place[1:])) if place else None)  # pyright: ignore[reportArgumentType]


def _port(text: str) -> Port:
    return IndexPort(match[1]) if (match := _INDEX.fullmatch(text)) else _tile_port(text)


def _requirement(text: str) -> Requirement:
    small, large, complaint = _fields(_REQUIREMENT, text)
    return Requirement(_size(small), _size(large), complaint)


def _scratch(text: str) -> Scratch:
    item_bytes, product, divisor, extra = _fields(_SCRATCH, text)
    factors = tuple(map(_size, product.split(" * ")))
    return Scratch(_number(item_bytes), factors, _number(divisor), _number(extra))


def _parse(attribute: Attribute) -> Signature:
    if not isinstance(attribute, DictionaryAttr):
        raise ValueError("expected a dictionary")
    entries = entries_of(Signature((), ()))
    for key, items in attribute.data.items():
        if key not in entries or not isa(items, ArrayAttr[StringAttr]):
            raise ValueError(f"'{key}' is not one of its lists of strings")
        entries[key] = [item.data for item in items]
    return from_entries(entries)


def from_entries(entries: Entries) -> Signature:
    """Raises a `ValueError` that says what is wrong with them."""
    signature = Signature(
        tuple(map(_port, entries["arguments"])),
        tuple(map(_tile_port, entries["results"])),
        tuple(map(_requirement, entries["requires"])),
        tuple(map(_scratch, entries["scratch"])),
        tuple(map(parse_check, entries["checks"])),
    )
    _check_sizes(signature)
    _check_ports(signature)
    return signature


def _check_sizes(signature: Signature) -> None:
    """Each run-time size comes from one extent of one argument, or is a name in their shapes."""
    used = [
        *(size for port in signature.results for size in port.shape.sizes),
        *(size for rule in signature.requirements for size in (rule.small, rule.large)),
        *(size for piece in signature.scratch for size in piece.factors),
    ]
    given = Counter[Size]()
    for port in signature.arguments:
        if isinstance(port, IndexPort):
            given[port.name] += 1
        elif not port.dims:
            given.update({port.shape.rows, port.shape.valid_rows})
            given.update({port.shape.cols, port.shape.valid_cols})
    given.update({dim for port in signature.arguments for dim in getattr(port, "dims", ())})
    if any(isinstance(size, str) and size.endswith(")") for size in given):
        raise ValueError("an argument's size cannot be a formula")
    for size in (*given, *sorted(names_in(*used))):
        if isinstance(size, str) and given[size] != 1:
            raise ValueError(f"one argument must give the size '{size}', found {given[size]}")


def _check_ports(signature: Signature) -> None:
    ports = (*signature.arguments, *signature.results)
    if signature.checks and [port.shape.sizes for port in signature.results[-1:]] != [(1,) * 4]:
        raise ValueError("with checks, the last result must be a 1 x 1 status")
    if len({port.name for port in ports}) < len(ports):
        raise ValueError("two of its arguments or results have one name")
    for port in ports:
        if isinstance(port, TilePort):
            rows, cols, valid_rows, valid_cols = port.shape.sizes
            for stored, valid in ((rows, valid_rows), (cols, valid_cols)):
                if isinstance(stored, int) and isinstance(valid, int) and valid > stored:
                    raise ValueError(f"the valid region of {port.name} exceeds its storage")
            if any(isinstance(n, int) and n > limits.TILE_ELEMENTS for n in port.shape.sizes):
                raise ValueError(f"a tile holds at most {limits.TILE_ELEMENTS:,} elements")
