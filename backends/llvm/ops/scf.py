from collections.abc import Sequence

from xdsl.dialects import scf
from xdsl.ir import SSAValue

from tilehist.backends.llvm.exporter import Writer, llvm_type, translation


class _LoopHeader:
    """A block whose phis take one value on entry, and one from an edge that is written later."""

    def __init__(self, out: Writer, phis: Sequence[SSAValue], initial: Sequence[SSAValue]) -> None:
        self._out = out
        self._label, entry = out.fresh("loop"), out.label
        out.do(f"br label %{self._label}")
        out.start(self._label)
        self._first_phi = len(out.lines)
        for phi, value in zip(phis, initial, strict=True):
            out.do(f"{out.define(phi)} = phi {llvm_type(phi.type)} [{out[value]}, %{entry}]")
        self._exit = out.fresh("done")

    def leave_unless(self, condition: str) -> None:
        body = self._out.fresh("body")
        self._out.do(f"br i1 {condition}, label %{body}, label %{self._exit}")
        self._out.start(body)

    def repeat_with(self, values: Sequence[str]) -> None:
        out = self._out
        for line, value in enumerate(values, self._first_phi):
            out.lines[line] += f", [{value}, %{out.label}]"
        out.do(f"br label %{self._label}")
        out.start(self._exit)


@translation(scf.ForOp)
def _for(op: scf.ForOp, out: Writer) -> list[str]:
    counter, *carried = op.body.block.args
    header = _LoopHeader(out, [counter, *carried], [op.lb, *op.iter_args])
    header.leave_unless(out.let(f"icmp slt {out.typed(counter)}, {out[op.ub]}"))
    yielded = [out[value] for value in out.block(op.body.block)]
    header.repeat_with([out.let(f"add nsw {out.typed(counter)}, {out[op.step]}"), *yielded])
    return [out[value] for value in carried]


@translation(scf.WhileOp)
def _while(op: scf.WhileOp, out: Writer) -> list[str]:
    test, body = op.before_region.block, op.after_region.block
    header = _LoopHeader(out, test.args, op.arguments)
    proceed, *passed = (out[value] for value in out.block(test))
    header.leave_unless(proceed)
    out.alias(body.args, passed)
    header.repeat_with([out[value] for value in out.block(body)])
    return passed


@translation(scf.IfOp)
def _if(op: scf.IfOp, out: Writer) -> list[str]:
    labels, join = [out.fresh("then"), out.fresh("else")], out.fresh("join")
    out.do(f"br i1 {out[op.cond]}, label %{labels[0]}, label %{labels[1]}")
    incoming: list[list[str]] = []
    for label, region in zip(labels, op.regions, strict=True):
        out.start(label)
        yielded = out.block(region.block) if region.blocks else ()
        incoming.append([f"[{out[value]}, %{out.label}]" for value in yielded])
        out.do(f"br label %{join}")
    out.start(join)
    return [
        out.let(f"phi {llvm_type(kind)} {then}, {otherwise}")
        for kind, then, otherwise in zip(op.result_types, *incoming, strict=True)
    ]
