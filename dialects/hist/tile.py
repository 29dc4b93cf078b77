"""The tile type."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr, IntAttr
from xdsl.ir import Attribute, ParametrizedAttribute, SSAValue, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.common.types import ELEMENT_OF_TYPE, type_of_element
from tilehist.runtime import limits
from tilehist.runtime.elements import ELEMENTS, Element

Extents = tuple[int | None, int | None]
"""Rows and columns. None is `?`, a size known at run time."""


def _encode(extents: Sequence[int | None]) -> ArrayAttr[IntAttr]:
    return ArrayAttr(IntAttr(DYNAMIC_INDEX if size is None else size) for size in extents)


def _decode(extents: ArrayAttr[IntAttr]) -> Extents:
    rows, cols = (None if size.data == DYNAMIC_INDEX else size.data for size in extents)
    return rows, cols


def _spell(extents: Extents, separator: str) -> str:
    return separator.join("?" if size is None else str(size) for size in extents)


@irdl_attr_definition
class TileType(ParametrizedAttribute, TypeAttribute):
    """
    A row-major matrix, of which the top-left `valid` region holds data.

    `!hist.tile<8x128xui16, valid = [2, 100]>` stores 8 x 128 elements and counts 2 x 100.
    Without `valid`, the whole tile is valid. Any size may be `?`, known at run time.
    Elements are `ui8` to `ui64`, `si8` to `si64`, `f16`, `bf16`, `f32` or `f64`.
    """

    name = "hist.tile"

    storage_extents: ArrayAttr[IntAttr]
    valid_extents: ArrayAttr[IntAttr]
    element_type: Attribute

    @staticmethod
    def of(element: Element, storage: Extents, valid: Extents | None = None) -> TileType:
        return _tile_type(type_of_element(element), storage, valid)

    @property
    def element(self) -> Element:
        return ELEMENT_OF_TYPE[self.element_type]

    @property
    def storage(self) -> Extents:
        return _decode(self.storage_extents)

    @property
    def has_valid_region(self) -> bool:
        return bool(self.valid_extents.data)

    @property
    def valid(self) -> Extents:
        return _decode(self.valid_extents) if self.has_valid_region else self.storage

    @property
    def extents(self) -> tuple[int | None, ...]:
        """The two or four sizes that the type spells."""
        return (*self.storage, *self.valid) if self.has_valid_region else self.storage

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        def parse_size() -> int | None:
            if parser.parse_optional_punctuation("?"):
                return None
            return parser.parse_integer(allow_boolean=False, allow_negative=False)

        with parser.in_angle_brackets():
            start = parser.pos
            shape, element_type = parser.parse_ranked_shape()
            if len(shape) != 2:
                parser.raise_error(f"a tile has 2 dimensions, found {len(shape)}", start)
            valid = None
            if parser.parse_optional_punctuation(","):
                parser.parse_keyword("valid")
                parser.parse_punctuation("=")
                sizes = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parse_size)
                if len(sizes) != 2:
                    parser.raise_error(f"`valid` has 2 sizes, found {len(sizes)}", start)
                valid = (sizes[0], sizes[1])
        rows, cols = (None if size == DYNAMIC_INDEX else size for size in shape)
        try:
            return _tile_type(element_type, (rows, cols), valid).parameters
        except VerifyException as error:  # Point at the type, not at the op around it.
            parser.raise_error(str(error), start)

    def print_parameters(self, printer: Printer) -> None:
        valid = f", valid = [{_spell(self.valid, ', ')}]" if self.has_valid_region else ""
        printer.print_string(f"<{_spell(self.storage, 'x')}x{self.element}{valid}>")

    def verify(self) -> None:
        if self.element_type not in ELEMENT_OF_TYPE:
            raise VerifyException(
                f"a tile's element must be one of {', '.join(ELEMENTS)}; found {self.element_type}"
            )
        for axis, stored, valid in zip(("rows", "columns"), self.storage, self.valid, strict=True):
            if stored is not None and valid is not None and valid > stored:
                raise VerifyException(f"the tile has {valid} valid {axis} but stores only {stored}")
        check_tile_size(self.storage)
        check_tile_size(self.valid)


def check_tile_size(extents: Extents) -> None:
    rows, cols = extents
    if (rows or 1) * (cols or 1) > limits.TILE_ELEMENTS:
        raise VerifyException(
            f"a tile holds at most {limits.TILE_ELEMENTS:,} elements, "
            f"found {_spell(extents, ' x ')}"
        )


@lru_cache(1024)
def _tile_type(element_type: Attribute, storage: Extents, valid: Extents | None) -> TileType:
    # A valid region that is the whole tile has one spelling: none. Only `?` columns can differ.
    if valid is None or (valid == storage and storage[1] is not None):
        return TileType(_encode(storage), _encode(()), element_type)
    return TileType(_encode(storage), _encode(valid), element_type)


def tile_type(value: SSAValue) -> TileType:
    assert isinstance(value.type, TileType)
    return value.type


def element_of(value: SSAValue) -> Element:
    return tile_type(value).element
