"""The rules for operands that several tile ops have."""

from xdsl.ir import SSAValue
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.hist.tile import TileType, element_of, tile_type
from tilehist.runtime.elements import Element, Kind
from tilehist.runtime.sizes import Size


def is_shared(column: SSAValue) -> bool:
    """Whether a per-row operand holds one value for all rows: an index, or a one-row tile."""
    return not isinstance(column.type, TileType) or tile_type(column).valid[0] == 1


def check_unsigned(name: str, tile: SSAValue) -> None:
    if (element := element_of(tile)).kind is not Kind.UNSIGNED:
        raise VerifyException(f"{name} must have unsigned integer elements, found {element}")


def check_integer(name: str, tile: SSAValue, min_bits: int = 0) -> None:
    if (element := element_of(tile)).kind is Kind.FLOAT:
        raise VerifyException(f"{name} must have integer elements, found {element}")
    if element.bits - (element.kind is Kind.SIGNED) < min_bits:
        raise VerifyException(f"{name} must hold {min_bits} bits, found {element}")


def check_element(name: str, tile: SSAValue, expected: Element) -> None:
    if element_of(tile) != expected:
        raise VerifyException(f"{name} must have {expected} elements, found {element_of(tile)}")


def check_byte(byte: int, src: SSAValue) -> None:
    element = element_of(src)
    if not 0 <= byte < element.size:
        raise VerifyException(
            f"a {element} source has bytes 0 to {element.top_byte}, found byte {byte}"
        )


def check_column(shapes: Shapes, name: str, tile: SSAValue, rows: Size) -> None:
    """Column 0 of `tile` is read, down to `rows`."""
    shape = shapes[tile]
    shapes.require(rows, shape.valid_rows, name + " needs {small} valid rows, found {large}")
    if rows != 0:
        shapes.require(1, shape.valid_cols, name + " needs a valid column, found {large}")


def check_per_row(
    shapes: Shapes, name: str, column: SSAValue | None, rows: Size, min_bits: int = 0
) -> None:
    """An operand, if present, holds an integer for each row or one for all rows."""
    if column is None:
        return
    if isinstance(column.type, TileType):
        check_integer(name, column, min_bits)
        check_column(shapes, name, column, 1 if is_shared(column) else rows)
    else:
        shapes.require(0, shapes.number(column), name + " must not be negative, found {large}")


def check_axis(axis: int) -> None:
    if axis not in (0, 1):
        raise VerifyException(f"a tile has axes 0 and 1, found axis {axis}")
