"""From a plan to functions: a kernel for each launch, which calls a function for each stage."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import StringAttr, UnitAttr
from xdsl.ir import BlockArgument, SSAValue
from xdsl.rewriter import Rewriter

from tilehist.dialects import hist
from tilehist.dialects.analysis.buffer_function import BufferFunction
from tilehist.dialects.ascend.functions import KERNEL, ONE_CORE, SCALAR_FUNCTION
from tilehist.passes import builder as b
from tilehist.passes.ascend.device import slices
from tilehist.passes.ascend.device.core import Core
from tilehist.passes.ascend.device.functions import call_closure
from tilehist.passes.ascend.device.pipes import wait_for_all_cores
from tilehist.passes.ascend.device.row_shares import Share, core_count, core_index
from tilehist.passes.ascend.device.scalar_unit import convert_accesses
from tilehist.passes.ascend.launches import Launch, Needs, Sharing, Stage, plan, upper_bound
from tilehist.passes.buffers.arena import Arena
from tilehist.passes.buffers.operands import Operands, Tile, place_in_memory
from tilehist.passes.builder import Editor, Operand, Value
from tilehist.passes.stages import buffer_of, heading, name_results, tile_names

CoreLowering = Callable[[hist.TileOp, Core], None]


def build_kernels(
    source: BufferFunction, needs: dict[hist.TileOp, Needs], lower: CoreLowering, *, may_wait: bool
) -> None:
    """Replace a function's tile ops by calls of their stages, or of several kernels."""
    function, launches = source.function, plan(source, needs, may_wait=may_wait)
    stages = [stage for launch in launches for stage in launch.stages]
    if stages and all(stage.sharing is Sharing.ONE_CORE for stage in stages):
        function.attributes[ONE_CORE] = UnitAttr()
    name_results(source)
    is_one_kernel = may_wait or len(launches) <= 1
    with b.editing(function) as editor:
        builder = _Stages(source, needs, lower)
        builder.borrow_scratch(stages, editor)
        *replaced, end = function.body.ops
        arguments = dict[SSAValue, str]((a, a.name_hint or "argument") for a in function.args)
        with editor.before(end):
            for number, launch in enumerate(launches, 1):
                if may_wait and number > 1:
                    wait_for_all_cores()
                if is_one_kernel:
                    builder.call_all(launch)
                else:
                    name = f"{function.sym_name.data}_kernel{number}"
                    note = f"Launch {number} of {len(launches)}."
                    call_closure(name, KERNEL, note, partial(builder.call_all, launch), arguments)
        # Kernels compute their own sizes, so a function that launches them keeps nothing else.
        for op in reversed(source.ops if is_one_kernel else replaced):
            Rewriter.erase_op(op)


class _Stages:
    def __init__(
        self, source: BufferFunction, needs: Mapping[hist.TileOp, Needs], lower: CoreLowering
    ) -> None:
        self._source, self._needs, self._lower = source, needs, lower
        self._names = tile_names(source)
        self._operands: dict[hist.TileOp, Operands] = {}
        self._partials: dict[hist.TileOp, Tile] = {}
        self._written = {buffer_of(tile) for op in source.ops for tile in op.outputs}

    def borrow_scratch(self, stages: Sequence[Stage], editor: Editor) -> None:
        """Also names each piece of the scratch that has only one use."""
        arena, shapes = Arena(self._source, editor), self._source.shapes
        *_, end = self._source.function.body.ops
        uses: dict[SSAValue, set[str]] = {}
        for stage in (stage for stage in stages if not stage.combines):
            op, name = stage.op, self._result_name(stage.op)
            scratch = tuple(arena.borrow(piece, end) for piece in self._needs[op].scratch)
            unread = next((tile for tile in op.outputs if not op.is_read(tile)), None)
            places = {value: place_in_memory(value) for value in op.operands}
            self._operands[op] = Operands(places, scratch, unread)
            named = [(buffer.memref, f"{name}_work") for buffer in scratch]
            if stage.has_partial_results:
                # It is never released: the plan knows of no other use.
                buffer = arena.borrow(slices.partial_results(op, shapes), end)
                cols = arena.size(op.written(shapes, op.outputs[0]).valid_cols, end)
                element, one = hist.element_of(op.outputs[0]), b.index(1)
                self._partials[op] = Tile(element, buffer, one, cols, one, cols)
                named.append((buffer.memref, f"partial_{name}"))
            for buffer in scratch:
                arena.release(buffer, end)
            for memory, use in (*named, *((buffer_of(t), self._names[t]) for t in op.outputs)):
                uses.setdefault(memory, set()).add(use)
        arena.finish()
        self._written.update(uses)
        for memory, names in uses.items():
            if len(names) == 1 and not isinstance(memory, BlockArgument):
                (memory.name_hint,) = names
            if isinstance(view := memory.owner, memref.ViewOp):
                b.as_value(view.byte_shift).named(f"{memory.name_hint}_at")
                if isinstance(total := view.byte_shift.owner, arith.AddiOp):
                    b.as_value(total.rhs).named("piece_bytes")

    def call_all(self, launch: Launch) -> None:
        core = core_index()
        for stage in launch.stages:
            op, result = stage.op, next(filter(stage.op.is_read, stage.op.outputs))
            verb = "combine" if stage.combines else op.short_name()
            remark = ", for each slice" * stage.has_partial_results
            note = heading(op, self._names, remark + ", from its slices' results" * stage.combines)
            name = "_".join(filter(None, [verb, result.name_hint]))
            body = partial(self._build, stage, launch.takes_turns)
            runs = core == 0 if stage.sharing is Sharing.ONE_CORE else b.Constant(1, b.I1)
            with b.located_at(op), b.noted(note), b.when(runs):
                call = call_closure(name, SCALAR_FUNCTION, note, body, self._parameters(op))
            if stage.is_bottleneck:
                call.attributes[ONE_CORE] = StringAttr(self._complaint(op))

    def _build(self, stage: Stage, takes_turns: bool) -> None:
        op, operands, partial = stage.op, self._operands[stage.op], self._partials.get(stage.op)
        share = Share(core_index(), core_count(), takes_turns, stage.sharing is Sharing.TEAMS)
        if stage.sharing is Sharing.SLICES:
            with slices.own_slice(op, operands, share, partial) as own:
                self._run(op, *own)
        else:
            if stage.combines and partial is not None:
                op, operands = slices.combination(op, operands, share, partial)
            self._run(op, operands, Share.alone() if stage.sharing is Sharing.ONE_CORE else share)

    def _run(self, op: hist.TileOp, operands: Operands, share: Share) -> None:
        shapes = self._source.shapes
        core = Core(operands, share, lambda t: upper_bound(self._source, shapes[t].valid_cols))
        self._lower(op, core)
        convert_accesses(core, self._written)
        core.finish()

    def _result_name(self, op: hist.TileOp) -> str:
        return self._names[next(filter(op.is_read, op.outputs))]

    def _parameters(self, op: hist.TileOp) -> dict[SSAValue, str]:
        """All that the op's stages may use, by name: each buffer, and then its sizes."""
        parameters: dict[SSAValue, str] = {}

        def add_number(number: Operand, name: str) -> None:
            if isinstance(number, Value) and number.known is None:
                parameters.setdefault(number.ssa, number.named(name).ssa.name_hint or name)

        def add_tile(tile: Tile, name: str) -> None:
            parameters.setdefault(tile.buffer.memref, name)
            add_number(tile.buffer.offset, f"{name}_start")
            sizes = tile.valid_rows, tile.valid_cols, tile.rows, tile.cols
            for size, word in zip(sizes, ("rows", "cols", "height", "pitch"), strict=True):
                add_number(size, f"{name}_{word}")

        for value, place in self._operands[op].places.items():
            if isinstance(place, Tile):
                add_tile(place, self._names[value])
            else:
                add_number(place, "size")
        if op in self._partials:
            add_tile(self._partials[op], f"partial_{self._result_name(op)}")
        return parameters | {buffer.memref: "work" for buffer in self._operands[op].scratch}

    def _complaint(self, op: hist.TileOp) -> str:
        needs = self._needs[op]
        is_loops = needs.is_scalar and not op.by_rows
        reason = "it does not go by rows" if is_loops else "its result is one row"
        remedy = "; --split-rows (split_rows=True) shares that" * needs.has_teams
        return f"{op.name} runs on one core, since {reason}{remedy}"
