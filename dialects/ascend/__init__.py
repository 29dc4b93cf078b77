"""
Kernels for the vector cores of the Ascend 950 (Atlas 350), one op for each call of Ascend C.

A *register* is a vector of 256 bytes, read as unsigned: `vector<256xi8>`, `vector<128xi16>`,
`vector<64xi32>` or `vector<32xi64>`. `vector.bitcast` reinterprets one, at no cost. A *mask* has
an `i1` for each lane of the register that it governs.

Register ops stand in *vector functions*, which carry the attribute `ascend.vector_function`. The
*kernel* that calls them copies data between global memory (flat memrefs) and the core's local
memory. Its pipes run side by side, ordered only by flags and barriers.

A kernel may call functions with the attribute `ascend.scalar_function`, whose results are new
values for their last parameters. A public function is a kernel, unless it holds only calls of
functions with the attribute `ascend.kernel`. The host then launches those, one after another.
"""

from xdsl.ir import Dialect

from tilehist.dialects.ascend import arithmetic, base, compute, kernel, memory

ASCEND = Dialect(
    "ascend",
    [
        compute.HistogramsOp,
        compute.CreateMaskOp,
        compute.UpdateMaskOp,
        compute.UnpackMaskOp,
        compute.DuplicateOp,
        compute.ArangeOp,
        compute.InterleaveOp,
        compute.DeinterleaveOp,
        compute.ReduceOp,
        compute.BroadcastOp,
        compute.UnsqueezeOp,
        compute.PermuteOp,
        arithmetic.AddOp,
        arithmetic.SubOp,
        arithmetic.MulOp,
        arithmetic.DivOp,
        arithmetic.ShiftLeftOp,
        arithmetic.ShiftRightOp,
        arithmetic.MinOp,
        arithmetic.MaxOp,
        arithmetic.AndOp,
        arithmetic.OrOp,
        arithmetic.XorOp,
        arithmetic.ComparesOp,
        arithmetic.CompareOp,
        arithmetic.SelectOp,
        memory.LoadOp,
        memory.LoadDeinterleavedOp,
        memory.StoreOp,
        memory.GatherOp,
        memory.OpenStreamOp,
        memory.SqueezeOp,
        memory.AppendOp,
        memory.FlushOp,
        memory.MemoryBarrierOp,
        kernel.CoreIndexOp,
        kernel.CoreCountOp,
        kernel.StreamBytesOp,
        kernel.LocalBufferOp,
        kernel.AdvanceOp,
        kernel.CopyInOp,
        kernel.CopyOutOp,
        kernel.GetValueOp,
        kernel.ReadGlobalOp,
        kernel.SetValueOp,
        kernel.SetFlagOp,
        kernel.WaitFlagOp,
        kernel.BarrierOp,
        kernel.SyncAllOp,
    ],
    [
        base.LocalType,
        base.StreamType,
        base.HalfAttr,
        base.CountingAttr,
        base.RelationAttr,
        base.ReductionAttr,
        base.PipeAttr,
    ],
)
