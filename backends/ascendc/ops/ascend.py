"""One call of the Ascend C API for each op. A register is declared on the line that fills it."""

from xdsl.ir import Operation, SSAValue

from tilehist.backends.ascendc.writer import (
    Writer,
    element_type,
    governed_type,
    statements,
    unsigned_type,
)
from tilehist.dialects.ascend import arithmetic, compute, kernel, memory
from tilehist.dialects.ascend.base import Half, LocalType, is_mask, local_bits
from tilehist.dialects.ascend.hardware import BLOCK_BYTES
from tilehist.dialects.common.types import bits_of

# Calls of the form `Name<T>(results..., operands...)`.
_PLAIN: dict[type[Operation], str] = {
    compute.DuplicateOp: "Duplicate",
    arithmetic.AddOp: "Add",
    arithmetic.SubOp: "Sub",
    arithmetic.MulOp: "Mul",
    arithmetic.DivOp: "Div",
    arithmetic.MinOp: "Min",
    arithmetic.MaxOp: "Max",
    arithmetic.AndOp: "And",
    arithmetic.OrOp: "Or",
    arithmetic.XorOp: "Xor",
    arithmetic.SelectOp: "Select",
    compute.BroadcastOp: "Duplicate",
    compute.UnsqueezeOp: "Unsqueeze",
    compute.PermuteOp: "Gather",
    compute.InterleaveOp: "Interleave",
    compute.DeinterleaveOp: "DeInterleave",
}


def _produce(op: Operation, writer: Writer, function: str, *operands: str) -> None:
    declaration = writer.declare(*op.results)
    inputs = ", ".join(operands) or writer.arguments(op.operands)
    writer.line(declaration, f"Reg::{function}({writer.arguments(op.results)}, {inputs});")


def _address(writer: Writer, pointer: SSAValue, offset: SSAValue | None, bits: int) -> str:
    """A pointer to lanes of `bits`: the API wants a register and its address to agree in type."""
    address = writer.address(pointer, offset)
    return (
        address if bits == local_bits(pointer) else f"(__ubuf__ {unsigned_type(bits)}*)({address})"
    )


@statements(*_PLAIN)
def _plain(op: Operation, writer: Writer) -> None:
    kind = op.results[0].type
    _produce(op, writer, _PLAIN[type(op)] + ("" if is_mask(kind) else f"<{element_type(kind)}>"))


@statements(compute.HistogramsOp)
def _histograms(op: compute.HistogramsOp, writer: Writer) -> None:
    writer.copy([op.result], [op.counters])
    bins = f"Reg::HistogramsBinType::BIN{int(op.half.data is Half.HIGH)}"
    how = f"Reg::HistogramsType::{op.counting.data.name}"
    arguments = writer.arguments([op.result, op.source, op.mask])
    writer.line(f"Reg::Histograms<uint8_t, uint16_t, {bins}, {how}>({arguments});")


@statements(compute.CreateMaskOp)
def _create_mask(op: compute.CreateMaskOp, writer: Writer) -> None:
    call = f"Reg::CreateMask<{governed_type(op.result.type)}, Reg::MaskPattern::ALL>()"
    writer.assign(op.result, call)


@statements(compute.UpdateMaskOp)
def _update_mask(op: compute.UpdateMaskOp, writer: Writer) -> None:
    count = f"{writer.target(op.rest, 'left')} = {writer[op.count]};"
    call = f"Reg::UpdateMask<{governed_type(op.result.type)}>({writer[op.rest]})"
    writer.line(count, f"{writer.target(op.result)} = {call};")


@statements(compute.UnpackMaskOp)
def _unpack_mask(op: compute.UnpackMaskOp, writer: Writer) -> None:
    _produce(op, writer, f"UnPack<Reg::HighLowPart::{op.half.data.name}EST>")


@statements(compute.ArangeOp)
def _arange(op: compute.ArangeOp, writer: Writer) -> None:
    # The API has only a signed form.
    signed, declaration = f"int{bits_of(op.result.type)}_t", writer.declare(op.result)
    arguments = f"(Reg::RegTensor<{signed}>&){writer[op.result]}, {signed}({writer[op.start]})"
    writer.line(declaration, f"Reg::Arange<{signed}>({arguments});")


@statements(arithmetic.ShiftLeftOp, arithmetic.ShiftRightOp)
def _shift(op: arithmetic.BinaryOp, writer: Writer) -> None:
    # The API takes only signed distances.
    distances = f"(Reg::RegTensor<int{bits_of(op.rhs.type)}_t>&){writer[op.rhs]}"
    name = "ShiftLeft" if isinstance(op, arithmetic.ShiftLeftOp) else "ShiftRight"
    _produce(op, writer, name, writer[op.lhs], distances, writer[op.mask])


@statements(arithmetic.ComparesOp, arithmetic.CompareOp)
def _compare(op: arithmetic.ComparesOp | arithmetic.CompareOp, writer: Writer) -> None:
    name = "Compares" if isinstance(op, arithmetic.ComparesOp) else "Compare"
    mode = f"AscendC::CMPMODE::{op.relation.data.name}"
    _produce(op, writer, f"{name}<{element_type(op.operands[0].type)}, {mode}>")


@statements(compute.ReduceOp)
def _reduce(op: compute.ReduceOp, writer: Writer) -> None:
    _produce(op, writer, f"Reduce<Reg::ReduceType::{op.reduction.data.name}>")


@statements(memory.MemoryBarrierOp)
def _memory_barrier(op: memory.MemoryBarrierOp, writer: Writer) -> None:
    writer.line("Reg::LocalMemBar<Reg::MemType::VEC_ALL, Reg::MemType::VEC_ALL>();")


@statements(memory.LoadOp, memory.LoadDeinterleavedOp)
def _load(op: memory.LoadOp | memory.LoadDeinterleavedOp, writer: Writer) -> None:
    bits = bits_of(op.results[0].type)
    how = "" if isinstance(op, memory.LoadOp) else f", Reg::LoadDist::DIST_DINTLV_B{bits}"
    address = _address(writer, op.pointer, op.offset, bits)
    _produce(op, writer, f"LoadAlign<{unsigned_type(bits)}{how}>", address)


@statements(memory.StoreOp)
def _store(op: memory.StoreOp, writer: Writer) -> None:
    address = _address(writer, op.pointer, op.offset, bits_of(op.source.type))
    arguments = f"{address}, {writer[op.source]}, {writer[op.mask]}"
    writer.line(f"Reg::StoreAlign<{element_type(op.source.type)}>({arguments});")


@statements(memory.GatherOp)
def _gather(op: memory.GatherOp, writer: Writer) -> None:
    address = _address(writer, op.pointer, None, op.word_bits)
    _produce(op, writer, "Gather", address, writer[op.indices], writer[op.mask])


@statements(memory.OpenStreamOp)
def _open_stream(op: memory.OpenStreamOp, writer: Writer) -> None:
    writer.line(writer.declare(op.stream), "Reg::ClearSpr<AscendC::SpecialPurposeReg::AR>();")


@statements(memory.SqueezeOp)
def _squeeze(op: memory.SqueezeOp, writer: Writer) -> None:
    _produce(op, writer, f"Squeeze<{element_type(op.source.type)}, Reg::GatherMaskMode::STORE_REG>")


@statements(memory.AppendOp)
def _append(op: memory.AppendOp, writer: Writer) -> None:
    how = f"{element_type(op.source.type)}, Reg::PostLiteral::POST_MODE_UPDATE"
    writer.line(f"Reg::StoreUnAlign<{how}>({writer.arguments(op.operands)});")


@statements(memory.FlushOp)
def _flush(op: memory.FlushOp, writer: Writer) -> None:
    element = element_type(op.pointer.type)
    writer.line(f"Reg::StoreUnAlignPost<{element}>({writer.arguments(op.operands)});")


_QUERIES: dict[type[Operation], str] = {
    kernel.CoreIndexOp: "GetBlockIdx()",
    kernel.CoreCountOp: "GetBlockNum()",
    kernel.StreamBytesOp: "GetSpr<AscendC::SpecialPurposeReg::AR>()",
}


@statements(*_QUERIES)
def _query(op: kernel.QueryOp, writer: Writer) -> None:
    writer.assign(op.result, f"AscendC::{_QUERIES[type(op)]}")


@statements(kernel.LocalBufferOp)
def _local_buffer(op: kernel.LocalBufferOp, writer: Writer) -> None:
    # The vendor's debug build aborts on a tensor that is not a multiple of 32 bytes.
    count = (op.end + -op.end % BLOCK_BYTES - op.start) * 8 // local_bits(op.result)
    place = f"AscendC::TPosition::VECCALC, {op.start}, {count}"
    target = writer.target(op.result, "buffer")
    is_new = target != writer[op.result]
    writer.line(
        f"{target}({place});" if is_new else f"{target} = {writer.type_of(op.result)}({place});"
    )


@statements(kernel.AdvanceOp)
def _advance(op: kernel.AdvanceOp, writer: Writer) -> None:
    writer.assign(op.result, f"{writer.operand(op.pointer)}[{writer[op.offset]}]", "part")


@statements(kernel.CopyInOp, kernel.CopyOutOp)
def _copy(op: kernel.CopyOp, writer: Writer) -> None:
    local, distant = writer[op.pointer], writer.address(op.memory, op.offset)
    if isinstance(op, kernel.CopyInOp):
        writer.line(f"CopyToUb({local}, {distant}, {writer[op.count]});")
    else:
        writer.line(f"CopyToGm({distant}, {local}, {writer[op.count]});")


@statements(kernel.GetValueOp)
def _get_value(op: kernel.GetValueOp, writer: Writer) -> None:
    memory = writer[op.memory]
    tensor = memory if isinstance(op.memory.type, LocalType) else f"GmTensor({memory})"
    writer.assign(op.result, f"{tensor}.GetValue({writer[op.offset]})", "value")


@statements(kernel.ReadGlobalOp)
def _read_global(op: kernel.ReadGlobalOp, writer: Writer) -> None:
    function = f"AscendC::ReadGmByPassDCache<{element_type(op.memory.type)}>"
    writer.assign(op.result, f"{function}({writer.address(op.memory, op.offset)})", "value")


@statements(kernel.SetValueOp)
def _set_value(op: kernel.SetValueOp, writer: Writer) -> None:
    if isinstance(op.memory.type, LocalType):
        function, place = f"{writer[op.memory]}.SetValue", writer[op.offset]
    else:
        function = f"AscendC::WriteGmByPassDCache<{element_type(op.memory.type)}>"
        place = writer.address(op.memory, op.offset)
    writer.line(f"{function}({place}, {writer[op.value]});")


@statements(kernel.SetFlagOp, kernel.WaitFlagOp)
def _flag(op: kernel.FlagOp, writer: Writer) -> None:
    verb, event = "Set" if isinstance(op, kernel.SetFlagOp) else "Wait", writer[op.event]
    pipes = f"AscendC::HardEvent::{op.source.data.name}_{op.target.data.name}"
    number = f"EVENT_ID{event}" if event.isdigit() else f"int32_t({event})"
    writer.line(f"AscendC::{verb}Flag<{pipes}>({number});")


@statements(kernel.BarrierOp)
def _barrier(op: kernel.BarrierOp, writer: Writer) -> None:
    writer.line(f"AscendC::PipeBarrier<PIPE_{op.pipe.data.name}>();")


@statements(kernel.SyncAllOp)
def _sync_all(op: kernel.SyncAllOp, writer: Writer) -> None:
    writer.line("AscendC::SyncAll();")
