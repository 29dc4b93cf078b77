"""
Kernels for the vector cores of the Ascend 950 (Atlas 350), one op for each call of Ascend C.

A *register* is a vector of 256 bytes, read as unsigned: `vector<256xi8>`, `vector<128xi16>`,
`vector<64xi32>` or `vector<32xi64>`. `vector.bitcast` reinterprets one, at no cost. A *mask* has
an `i1` for each lane of the register that it governs.

Register ops stand in *vector functions*, which carry the attribute `ascend.vector_function`. The
*kernel* that calls them copies data between global memory (flat memrefs) and the core's local
memory. Its pipes run side by side, ordered only by flags and barriers.
"""

from xdsl.ir import Dialect

from tilehist.dialects.ascend import base, compute, kernel, memory

ASCEND = Dialect(
    "ascend",
    [
        compute.HistogramsOp,
        compute.CreateMaskOp,
        compute.UpdateMaskOp,
        compute.UnpackMaskOp,
        compute.DuplicateOp,
        compute.ArangeOp,
        compute.AddOp,
        compute.MinOp,
        compute.OrOp,
        compute.XorOp,
        compute.ComparesOp,
        compute.SelectOp,
        compute.InterleaveOp,
        compute.DeinterleaveOp,
        memory.LoadOp,
        memory.LoadDeinterleavedOp,
        memory.StoreOp,
        memory.GatherOp,
        memory.OpenStreamOp,
        memory.SqueezeOp,
        memory.AppendOp,
        memory.FlushOp,
        kernel.CoreIndexOp,
        kernel.CoreCountOp,
        kernel.StreamBytesOp,
        kernel.LocalBufferOp,
        kernel.AdvanceOp,
        kernel.CopyInOp,
        kernel.CopyOutOp,
        kernel.GetValueOp,
        kernel.SetFlagOp,
        kernel.WaitFlagOp,
        kernel.BarrierOp,
    ],
    [
        base.LocalType,
        base.StreamType,
        base.HalfAttr,
        base.CountingAttr,
        base.RelationAttr,
        base.PipeAttr,
    ],
)
