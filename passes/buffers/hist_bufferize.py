from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith
from xdsl.dialects.builtin import FunctionType, ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from tilehist.dialects import hist
from tilehist.dialects.analysis.buffer_function import buffer_functions
from tilehist.dialects.analysis.signatures import attach_signature, parameter_types
from tilehist.dialects.analysis.tile_function import CHECKS_ATTRIBUTE, analyze, tile_functions
from tilehist.passes.buffers.arena import size_from
from tilehist.passes.buffers.hist_stream import can_stream, is_fused
from tilehist.passes.buffers.placement import place_results
from tilehist.passes.buffers.views import view_of
from tilehist.passes.builder import Buffer, building, editing, located_at
from tilehist.passes.hist.hist_split_checks import HistSplitChecksPass
from tilehist.passes.hist.inline_tile_calls import InlineTileCallsPass
from tilehist.runtime.signature import IndexPort, TilePort


@dataclass(frozen=True)
class HistBufferizePass(ModulePass):
    """
    Gives every tile a place in memory. The same ops then read and write views of memrefs.

    A function of tiles becomes one of flat buffers and sizes, with a `tilehist.signature`. Tiles
    between ops lie in pieces of one scratch buffer, and a piece is used again when its tile is no
    longer needed. A slice becomes a view of its source, and a `fused` op gets no buffer.

    With `store_fused=true` it does, for a target that takes no loops around ops. The ops that
    `skip_unread` names, as in `skip_unread=topk`, get no room for a result that nothing reads.
    """

    name = "hist-bufferize"

    store_fused: bool = False
    skip_unread: tuple[str, ...] = ()

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for needed in (InlineTileCallsPass(), HistSplitChecksPass()):  # For when this runs alone.
            needed.apply(ctx, op)
        with building(op):
            for function in buffer_functions(op):
                _pad_what_is_read(function)
                place_results(function, lambda op: not self.store_fused and can_stream(op))
            for function in tile_functions(op):
                _give_results_own_ops(function)
                _pad_what_is_read(function)
                place_results(function, self._is_fused, _pass_buffers(function), self.skip_unread)

    def _is_fused(self, op: hist.TileOp) -> bool:
        return not self.store_fused and is_fused(op)


def _pass_buffers(function: FuncOp) -> dict[SSAValue, Buffer]:
    """Change the parameters to the signature's. Returns the buffer of each returned tile."""
    source, block = analyze(function), function.body.block
    signature, old_arguments = source.signature, block.args
    parameters: dict[str, SSAValue] = {}
    for parameter, kind in zip(signature.parameters, parameter_types(signature), strict=True):
        name = parameter.name if isinstance(parameter, TilePort) else parameter
        parameters[name] = block.insert_arg(kind, len(block.args))
        parameters[name].name_hint = name.replace(".", "_")

    with editing(function) as editor:
        first = next(op for op in block.ops if not isinstance(op, arith.ConstantOp))
        for port, argument in zip(signature.arguments, old_arguments, strict=True):
            new = parameters[port.name]
            if not isinstance(port, IndexPort):
                with editor.before(first), located_at(function):
                    sizes = [size_from(size, parameters) for size in port.shape.sizes]
                    new = view_of(Buffer(new), hist.tile_type(argument), sizes)
                new.name_hint = f"{port.name}_tile"
            argument.replace_all_uses_with(new)
            block.erase_arg(argument)
    for op in list(block.ops):
        if isinstance(op, hist.SizeOp):
            Rewriter.replace_op(op, [], [parameters[op.called.data]])
        elif isinstance(op, hist.RequireOp):
            Rewriter.erase_op(op)
    function.arg_attrs = None  # The signature has all that these said.
    function.attributes.pop(CHECKS_ATTRIBUTE, None)
    assert block.last_op is not None
    block.last_op.operands = []
    function.function_type = FunctionType.from_lists(block.arg_types, [])
    attach_signature(function, signature)
    buffers = (Buffer(parameters[port.name]) for port in signature.results)
    return dict(zip(source.returned, buffers, strict=True))


def _give_results_own_ops(function: FuncOp) -> None:
    """Rewrite `function` so that each returned tile is the result of an op of its own."""
    block = function.body.block
    terminator = block.last_op
    assert isinstance(terminator, ReturnOp)
    seen: set[SSAValue] = set(block.args)
    for position, value in enumerate(terminator.operands):
        if value in seen:
            if isinstance(value.owner, hist.HistogramOp) and hist.tile_type(value).has_valid_region:
                again = value.owner.clone()  # A copy would leave out the padding beyond that.
            else:
                again = hist.CopyOp.of(value.type, src=value)
                again.location = terminator.location
            block.insert_op_before(again, terminator)
            terminator.operands[position] = again.dst
        elif isinstance(value.owner, hist.ElementwiseOp):
            value.owner.fused = None
        seen.add(value)


def _pad_what_is_read(function: FuncOp) -> None:
    """Give `pad zero` to a histogram whose unspecified part another op would read."""
    for op in function.walk():
        if isinstance(op, hist.HistogramOp) and op.results and op.padding is None:
            is_read = any(isinstance(use.operation, hist.TileOp) for use in op.dst.uses)
            if is_read and op.has_spare_valid:
                op.pad = hist.PadAttr(hist.Pad.ZERO)
