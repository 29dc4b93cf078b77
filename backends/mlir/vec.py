"""The `vec` ops in upstream's `arith`, `vector`, `memref` and `llvm` dialects."""

from tilehist.backends.mlir.exporter import UpstreamPrinter, upstream_form
from tilehist.dialects import vec
from tilehist.dialects.common.types import INDEX, bits_of, like


@upstream_form(vec.CompareOp)
def _compare(op: vec.CompareOp, out: UpstreamPrinter) -> str:
    return f"arith.cmpi {op.predicate.data}, {out.names(*op.operands)} : {op.lhs.type}"


@upstream_form(vec.CompareFloatsOp)
def _compare_floats(op: vec.CompareFloatsOp, out: UpstreamPrinter) -> str:
    return f"arith.cmpf {op.predicate.data}, {out.names(*op.operands)} : {op.lhs.type}"


@upstream_form(vec.SIToFPOp, vec.UIToFPOp, vec.FPToSIOp)
def _convert(op: vec.SIToFPOp | vec.UIToFPOp | vec.FPToSIOp, out: UpstreamPrinter) -> str:
    name = op.name.replace("vec.", "arith.")
    return f"{name} {out.names(op.source)} : {op.source.type} to {op.result.type}"


@upstream_form(vec.SelectOp)
def _select(op: vec.SelectOp, out: UpstreamPrinter) -> str:
    return f"arith.select {out.names(*op.operands)} : {op.mask.type}, {op.result.type}"


@upstream_form(vec.ResizeOp)
def _resize(op: vec.ResizeOp, out: UpstreamPrinter) -> str:
    cast = "extui" if bits_of(op.result.type) > bits_of(op.source.type) else "trunci"
    return f"arith.{cast} {out.names(op.source)} : {op.source.type} to {op.result.type}"


@upstream_form(vec.RotateOp)
def _rotate(op: vec.RotateOp, out: UpstreamPrinter) -> str:
    operands, kind = out.names(op.source, op.source, op.amount), op.result.type
    return f"llvm.intr.fshl({operands}) : ({kind}, {kind}, {kind}) -> {kind}"


@upstream_form(vec.ToBitsOp, vec.FromBitsOp)
def _reinterpret(op: vec.ToBitsOp | vec.FromBitsOp, out: UpstreamPrinter) -> str:
    (source,), (result,) = op.operands, op.results
    return f"llvm.bitcast {out.names(source)} : {source.type} to {result.type}"


@upstream_form(vec.StepOp)
def _step(op: vec.StepOp, out: UpstreamPrinter) -> str:
    indices = like(op.result.type, INDEX)
    steps = out.let(f"vector.step : {indices}", indices)
    return f"arith.index_castui {out.names(steps)} : {indices} to {op.result.type}"


@upstream_form(vec.VScaleOp)
def _vscale(op: vec.VScaleOp, out: UpstreamPrinter) -> str:
    return "vector.vscale"


@upstream_form(vec.PrefetchOp)
def _prefetch(op: vec.PrefetchOp, out: UpstreamPrinter) -> str:
    place = f"{out.names(op.base)}[{out.names(op.index)}]"
    return f"memref.prefetch {place}, read, locality<3>, data : {op.base.type}"


@upstream_form(vec.GatherOp)
def _gather(op: vec.GatherOp, out: UpstreamPrinter) -> str:
    kind = op.result.type
    zeros = out.let(f"arith.constant dense<0> : {kind}", kind)
    place = f"{out.names(op.base)}[{out.names(op.start)}] [{out.names(op.positions)}]"
    types = f"{op.base.type}, {op.positions.type}, {op.mask.type}, {kind} into {kind}"
    return f"vector.gather {place}, {out.names(op.mask, zeros)} : {types}"
