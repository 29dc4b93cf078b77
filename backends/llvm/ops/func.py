from xdsl.dialects import func

from tilehist.backends.llvm.exporter import Writer, return_type, translation


@translation(func.CallOp)
def _call(op: func.CallOp, out: Writer) -> list[str]:
    kind = return_type(op.result_types)
    call = f"call {kind} @{out.symbols[op.callee.string_value()]}({out.typed(*op.arguments)})"
    if not op.results:
        out.do(call)
        return []
    returned = out.let(call)
    if len(op.results) == 1:
        return [returned]
    return [out.let(f"extractvalue {kind} {returned}, {n}") for n in range(len(op.results))]
