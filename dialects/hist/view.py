"""The op that makes a tile of a buffer."""

from collections.abc import Sequence

from xdsl.dialects.builtin import IndexType, MemRefType
from xdsl.ir import SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.common.types import as_memref, signless
from tilehist.dialects.hist.tile import TileType, element_of, tile_type


@irdl_op_definition
class ViewOp(IRDLOperation):
    """
    The tile that lies in a flat memref of its elements' bits, from an offset on.

    `sizes` gives one index for each `?` in the tile's type. Nothing is copied: an op that takes
    the view reads the buffer as it is at that moment, and one with `into %view` writes it.

    ```mlir
    %chunk = hist.view %bytes[%start] sizes(%count) : memref<?xi8> to !hist.tile<1x?xui8>
    ```
    """

    name = "hist.view"

    buffer = operand_def(MemRefType)
    offset = opt_operand_def(IndexType)
    sizes = var_operand_def(IndexType)
    tile = result_def(TileType)

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(Pure())
    assembly_format = (
        "$buffer (`[` $offset^ `]`)? (`sizes` `` `(` $sizes^ `)`)? attr-dict"
        " `:` type($buffer) `to` type($tile)"
    )

    def __init__(
        self, buffer: SSAValue, offset: SSAValue | None, sizes: Sequence[SSAValue], kind: TileType
    ) -> None:
        super().__init__(operands=[buffer, offset, sizes], result_types=[kind])

    @property
    def extents(self) -> list[int | SSAValue]:
        """Rows, columns, valid rows and valid columns."""
        sizes = iter(self.sizes)
        stated = [next(sizes) if size is None else size for size in tile_type(self.tile).extents]
        return stated[:2] + stated[-2:]

    def verify_(self) -> None:
        kind, bits = as_memref(self.buffer.type), signless(element_of(self.tile))
        assert kind is not None
        if kind.get_num_dims() != 1 or kind.element_type != bits:
            raise VerifyException(f"the buffer must be a flat memref of {bits}, found {kind}")
        if len(self.sizes) != (unknown := tile_type(self.tile).extents.count(None)):
            raise VerifyException(f"its type needs {unknown} size(s), found {len(self.sizes)}")
