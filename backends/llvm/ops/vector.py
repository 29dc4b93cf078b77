from xdsl.dialects import vector

from tilehist.backends.llvm.exporter import Writer, llvm_type, translation
from tilehist.backends.llvm.ops.memref import alignment
from tilehist.dialects.common.types import INDEX, integer, is_scalable, lanes_of, like


@translation(vector.LoadOp)
def _load(op: vector.LoadOp, out: Writer) -> str:
    address = out.address(op.base, op.indices)
    return out.let(f"load {llvm_type(op.result.type)}, ptr {address}, align {alignment(op.base)}")


@translation(vector.StoreOp)
def _store(op: vector.StoreOp, out: Writer) -> None:
    address = out.address(op.base, op.indices)
    out.do(f"store {out.typed(op.vector)}, ptr {address}, align {alignment(op.base)}")


def _masked_pointer(op: vector.MaskedLoadOp | vector.MaskedStoreOp, out: Writer) -> str:
    # With no active lane, the address may lie past the buffer.
    return f"ptr align {alignment(op.base)} {out.address(op.base, op.indices, inbounds=False)}"


@translation(vector.MaskedLoadOp)
def _masked_load(op: vector.MaskedLoadOp, out: Writer) -> str:
    pointer = _masked_pointer(op, out)
    return out.intrinsic("masked.load", op.result.type, pointer, op.mask, op.pass_thru)


@translation(vector.MaskedStoreOp)
def _masked_store(op: vector.MaskedStoreOp, out: Writer) -> None:
    value, pointer = out.typed(op.value_to_store), _masked_pointer(op, out)
    out.do(f"call void @llvm.masked.store({value}, {pointer}, {out.typed(op.mask)})")


@translation(vector.CreateMaskOp)
def _create_mask(op: vector.CreateMaskOp, out: Writer) -> str:
    kind = op.mask_vector.type
    active = out.intrinsic("smax", INDEX, op.mask_dim_sizes[0], "i64 0")
    if is_scalable(kind):
        return out.intrinsic("get.active.lane.mask", kind, "i64 0", f"i64 {active}")
    # Comparing lane numbers in the narrowest type that holds them takes the fewest registers.
    lanes = lanes_of(kind)
    number = integer(8 if lanes < 128 else 16)
    numbers = llvm_type(like(kind, number))
    capped = out.intrinsic("umin", INDEX, f"i64 {active}", f"i64 {lanes}")
    bound = _splat(f"{number} {out.let(f'trunc i64 {capped} to {number}')}", numbers, lanes, out)
    steps = out.intrinsic("stepvector", like(kind, number))
    return out.let(f"icmp slt {numbers} {steps}, {bound}")


def _splat(scalar: str, kind: str, lanes: int | str, out: Writer) -> str:
    first = out.let(f"insertelement {kind} poison, {scalar}, i64 0")
    return out.let(f"shufflevector {kind} {first}, {kind} poison, <{lanes} x i32> zeroinitializer")


@translation(vector.BroadcastOp)
def _broadcast(op: vector.BroadcastOp, out: Writer) -> str:
    kind = op.vector.type
    lanes = f"{'vscale x ' * is_scalable(kind)}{lanes_of(kind)}"
    return _splat(out.typed(op.source), llvm_type(kind), lanes, out)


@translation(vector.ShuffleOp)
def _shuffle(op: vector.ShuffleOp, out: Writer) -> str:
    picks = [f"i32 {lane}" for lane in op.mask.get_values()]
    mask = f"<{len(picks)} x i32> <{', '.join(picks)}>"
    return out.let(f"shufflevector {out.typed(op.v1, op.v2)}, {mask}")


@translation(vector.BitcastOp)
def _bitcast(op: vector.BitcastOp, out: Writer) -> str:
    return out.let(f"bitcast {out.typed(op.source)} to {llvm_type(op.result.type)}")


@translation(vector.ExtractOp)
def _extract(op: vector.ExtractOp, out: Writer) -> str:
    (lane,) = op.get_mixed_position()
    position = f"i64 {lane}" if isinstance(lane, int) else out.typed(lane)
    return out.let(f"extractelement {out.typed(op.vector)}, {position}")


@translation(vector.ReductionOp)
def _reduction(op: vector.ReductionOp, out: Writer) -> str:
    kind = {"minui": "umin", "maxui": "umax"}.get(op.kind.data, op.kind.data)
    return out.intrinsic(f"vector.reduce.{kind}", op.dest.type, op.vector)
