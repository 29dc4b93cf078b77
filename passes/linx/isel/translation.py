"""One function of `func`, `scf`, `arith` and `memref` ops, as scalar LinxISA."""

from collections.abc import Callable, Sequence

from xdsl.dialects import arith, func, memref, scf
from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerAttr, StringAttr, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from tilehist.dialects import linx
from tilehist.dialects.analysis.calls import Functions
from tilehist.dialects.analysis.subset import check_runnable
from tilehist.dialects.common.types import as_memref, as_vector, bits_of
from tilehist.dialects.linx import isa
from tilehist.dialects.linx.places import MAX_FRAME_BYTES
from tilehist.dialects.linx.types import UNALLOCATED
from tilehist.passes.linx.isel.instructions import Address, Instructions, Word
from tilehist.passes.linx.isel.integers import Integers, Test
from tilehist.passes.linx.isel.stack_buffers import stack_offsets
from tilehist.runtime.errors import Error

_NOT_INNERMOST = (scf.ForOp, scf.WhileOp, func.CallOp, linx.CarryingOp, linx.BlockOp)


def translate(function: FuncOp, functions: Functions) -> Block:
    """A new body for the function, which itself stays as it is. Calls are inlined."""
    if function.function_type.outputs:
        raise Error("a LinxISA kernel gives nothing back; it writes to its buffers", function)
    entry = Block(arg_types=function.function_type.inputs)
    _Translation(function, functions, entry).run()
    _erase_unused(entry)
    return entry


def _is_linx(kind: Attribute) -> bool:
    return isinstance(kind, linx.RegisterType | linx.TileType)


class _Translation:
    def __init__(self, function: FuncOp, functions: Functions, entry: Block) -> None:
        self._function, self._functions = function, functions
        registers: list[SSAValue] = []
        for old, new in zip(function.args, entry.args, strict=True):
            if as_vector(old.type) or _is_linx(old.type):
                raise Error(
                    f"a LinxISA kernel takes memrefs and integers, not {old.type}", function
                )
            kind = linx.AddressOp if as_memref(old.type) else linx.ArgumentOp
            entry.add_op(op := kind.create(operands=[new], result_types=[UNALLOCATED]))
            op.location, new.name_hint = function.location, old.name_hint
            suffix = "address" if kind is linx.AddressOp else "value"
            op.rd.name_hint = old.name_hint and f"{old.name_hint}_{suffix}"
            registers.append(op.rd)
        entry.add_op(frame := linx.FrameOp.create(result_types=[UNALLOCATED]))
        frame.location = function.location
        self._frame, self._frame_bytes, self._frame_in_use = frame, 0, 0
        self._code = Instructions(entry, function.location)
        self._integers = Integers(self._code)
        self._buffers: dict[SSAValue, Address] = {}
        self._own: dict[SSAValue, SSAValue] = {}
        """The copy of each register and tile that was already in the function."""
        self._bind(function.args, registers, are_clean=False)

    def run(self) -> None:
        self._call(self._function)
        if self._frame_bytes > MAX_FRAME_BYTES:
            message = f"a frame holds at most {MAX_FRAME_BYTES:,} bytes of buffers"
            raise Error(f"{message}, but this needs {self._frame_bytes:,}", self._function)
        self._frame.properties["bytes"] = IntegerAttr(self._frame_bytes, i64)
        self._code.add(func.ReturnOp())

    def _word(self, value: SSAValue) -> Word:
        """A value of any type, as it passes to or from a region."""
        if value in self._buffers:
            return self._code.resolve(self._buffers[value])
        return self._own[value] if _is_linx(value.type) else self._integers.unsigned(value)

    def _bind(
        self, values: Sequence[SSAValue], words: Sequence[Word], *, are_clean: bool = True
    ) -> None:
        for value, word in zip(values, words, strict=True):
            if _is_linx(value.type):
                self._own[value] = self._code.real_register(word)
            elif as_memref(value.type):
                self._buffers[value] = Address(word)
            else:
                self._integers.define(value, word, is_clean=are_clean)
            if not isinstance(word, int) and word.name_hint is None:
                word.name_hint = value.name_hint

    def _statements(self, block: Block) -> Sequence[SSAValue]:
        """Translate all but the terminator, and return its operands."""
        *body, terminator = block.ops
        for op in body:
            self._code.location = op.location
            self._statement(op)
        self._code.location = terminator.location
        return terminator.operands

    def _results(self, block: Block) -> list[Word]:
        return list(map(self._word, self._statements(block)))

    def _statement(self, op: Operation) -> None:
        if any(map(as_vector, op.result_types)):
            raise Error(f"target linx has no vector registers, which {op.name} needs", op)
        match op:
            case scf.ForOp():
                self._for(op)
            case scf.WhileOp():
                self._while(op)
            case scf.IfOp():
                self._if(op)
            case func.CallOp():
                callee = self._functions[op.callee.string_value()]
                check_runnable(callee, has_floats=False)
                self._bind(callee.args, list(map(self._word, op.operands)))
                self._bind(op.results, self._call(callee))
            case arith.SelectOp() if op.lhs in self._buffers:
                self._bind(op.results, [self._integers.choose(*map(self._word, op.operands))])
            case _ if op.dialect_name() == linx.LINX.name:
                self._linx(op)
            case _ if not (self._memory(op) or self._integers.translate(op)):
                raise Error(f"target linx has no instruction for {op.name}", op)
            case _:
                pass

    def _call(self, function: FuncOp) -> list[Word]:
        offsets, size = stack_offsets(function)
        below = self._frame_in_use
        for buffer, offset in offsets.items():
            self._buffers[buffer] = Address(self._frame.rd, below + offset)
        self._frame_in_use += size
        self._frame_bytes = max(self._frame_bytes, self._frame_in_use)
        results = self._results(function.body.block)
        self._frame_in_use = below
        return results

    def _linx(self, op: Operation) -> None:
        if isinstance(op, linx.PointerOp):
            size = bits_of(op.buffer.type) // 8
            address = self._code.advance(*self._element(op.buffer, [op.position]), size)
            self._bind(op.results, [self._code.resolve(address)])
        elif isinstance(op, linx.NumberOp | linx.ParameterOp):
            self._bind(op.results, [self._word(op.operands[0])])
        elif op.regions or isinstance(op, linx.FixedOp):
            raise Error(f"{op.name} cannot stand among scf, arith and memref ops", op)
        else:
            self._code.add(op.clone(self._own))

    def _memory(self, op: Operation) -> bool:
        """Returns whether `op` is one of those on memrefs that are known here."""
        code, low = self._code, self._integers.low
        match op:
            case memref.LoadOp():
                size = bits_of(op.res.type) // 8
                self._bind(op.results, [code.load(*self._element(op.memref, op.indices), size)])
            case memref.StoreOp():
                size = bits_of(op.value.type) // 8
                code.store(low(op.value), *self._element(op.memref, op.indices), size)
            case memref.ViewOp():
                self._buffers[op.result] = code.advance(
                    *self._element(op.source, [op.byte_shift]), 1
                )
            case memref.CastOp():
                self._buffers[op.dest] = self._buffers[op.source]
            case memref.ExtractAlignedPointerAsIndexOp():
                self._bind(op.results, [self._word(op.source)])
            case _:
                return isinstance(op, memref.AllocaOp | memref.AllocOp | memref.DeallocOp)
        return True

    def _element(self, buffer: SSAValue, indices: Sequence[SSAValue]) -> tuple[Address, Word]:
        """An address and an index. The address takes whatever a loop does not change."""
        code, low, kind = self._code, self._integers.low, as_memref(buffer.type)
        assert kind is not None
        address, size = self._buffers[buffer], bits_of(kind) // 8
        if len(indices) == 1 and isinstance(total := indices[0].owner, arith.AddiOp):
            if isinstance(distance := low(total.rhs), int) and not code.is_invariant(distance):
                start = code.resolve(code.advance(address, low(total.lhs), size))
                return Address(start), distance  # Its neighbours will share this address.
            for fixed, rest in ((total.rhs, total.lhs), (total.lhs, total.rhs)):
                if code.is_invariant(low(fixed)) and code.is_invariant(address.base):
                    return code.advance(address, low(fixed), size), low(rest)
        if DYNAMIC_INDEX in kind.get_shape()[1:]:
            message = (
                "a LinxISA kernel gets only a buffer's address, so only its first size may be ?"
            )
            raise Error(message, self._function)
        position: Word = 0
        for index, extent in zip(indices, kind.get_shape(), strict=True):
            position = code.compute(
                "add", code.compute("mul", position, max(extent, 0)), low(index)
            )
        return address, position

    def _if(self, op: scf.IfOp) -> None:
        if any(isinstance(kind, linx.TileType) for kind in op.result_types):
            raise Error("a branch cannot give a tile, whose place would depend on the arm", op)
        test = self._integers.test(op.cond)
        operands = self._registers([test.left, test.right])
        arms = [Block(), Block()]
        for arm, region in zip(arms, op.regions, strict=True):
            with self._code.inside(arm, repeats=False):
                words = self._results(region.block) if region.blocks else []
                self._code.add(linx.YieldOp.create(operands=self._registers(words)))
        branch = linx.IfOp.create(
            operands=operands,
            result_types=[UNALLOCATED] * len(op.results),
            properties={"relation": StringAttr(test.relation)},
            regions=list(map(Region, arms)),
        )
        self._bind(op.results, self._code.add(branch).results)

    def _for(self, op: scf.ForOp) -> None:
        start, stop, step = map(self._integers.signed, (op.lb, op.ub, op.step))
        counter, *carried = op.body.block.args

        def run(arguments: Sequence[SSAValue]) -> tuple[Test, list[Word]]:
            self._bind([counter], arguments[:1], are_clean=False)
            self._bind(carried, arguments[1:])
            words = self._results(op.body.block)
            following = self._code.compute("add", arguments[0], step)
            if not isinstance(following, int):
                following.name_hint = following.name_hint or counter.name_hint
            return Test("lt", following, stop), [following, *words]

        initial = [start, *map(self._word, op.iter_args)]
        self._bind(op.results, self._loop(op, Test("lt", start, stop), initial, run)[1:])

    def _while(self, op: scf.WhileOp) -> None:
        """The test is built twice, before the loop and at its end, so each run has one branch."""

        def test(words: Sequence[Word]) -> tuple[Test, list[Word]]:
            self._bind(op.before_region.block.args, words)
            condition, *passed = self._statements(op.before_region.block)
            return self._integers.test(condition), list(map(self._word, passed))

        def run(arguments: Sequence[SSAValue]) -> tuple[Test, list[Word]]:
            self._bind(op.after_region.block.args, arguments)
            return test(self._results(op.after_region.block))

        self._bind(op.results, self._loop(op, *test(list(map(self._word, op.operands))), run))

    def _loop(
        self,
        op: Operation,
        entry: Test,
        initial: Sequence[Word],
        run: Callable[[Sequence[SSAValue]], tuple[Test, list[Word]]],
    ) -> Sequence[SSAValue]:
        relation, left, right = entry
        if (
            isinstance(left, int)
            and isinstance(right, int)
            and isa.RELATIONS[relation](left, right)
        ):
            relation, left, right = "eq", 0, 0
        body = Block(arg_types=[UNALLOCATED if isinstance(w, int) else w.type for w in initial])
        nested = (inner for region in op.regions for inner in region.walk())
        is_innermost = not any(isinstance(inner, _NOT_INNERMOST) for inner in nested)
        with self._code.inside(body, repeats=True, hoists=is_innermost):
            again, words = run(body.args)
            self._code.add(
                linx.RepeatOp.create(
                    operands=self._registers([again.left, again.right, *words]),
                    properties={"relation": StringAttr(again.relation)},
                )
            )
        loop = linx.WhileOp.create(
            operands=self._registers([left, right, *initial]),
            result_types=body.arg_types,
            properties={"relation": StringAttr(relation)},
            regions=[Region(body)],
        )
        return self._code.add(loop).results

    def _registers(self, words: Sequence[Word]) -> list[SSAValue]:
        return list(map(self._code.register, words))


def _erase_unused(block: Block) -> None:
    for op in list(reversed(block.ops)):
        for region in op.regions:
            _erase_unused(region.block)
        if isinstance(op, linx.ScalarOp) and op.rd.first_use is None:
            block.erase_op(op)
