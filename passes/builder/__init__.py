"""
A small typed builder, so that a lowering reads like its algorithm.

```python
total = Var(Constant(0, I32))
with loop(0, 256) as bin:
    total += counts[bin]
    dst[bin] = total
```

Values have operators, buffers are indexed, and control flow is `with` blocks. Variables become
SSA values, and static sizes fold as the IR is built.
"""

from tilehist.dialects.common.types import INDEX
from tilehist.passes.builder.control import either, loop, otherwise, repeat_while, when
from tilehist.passes.builder.editor import Editor, as_value, editing
from tilehist.passes.builder.functions import building, call_outlined, function, give_back, outlined
from tilehist.passes.builder.memory import Buffer, free, local, on_heap, view
from tilehist.passes.builder.operations import (
    ceil_div,
    maximum,
    minimum,
    round_down,
    sign_extend,
    where,
)
from tilehist.passes.builder.scopes import emit, hoist, located_at, noted
from tilehist.passes.builder.values import (
    I1,
    I8,
    I16,
    I32,
    I64,
    Constant,
    Operand,
    Value,
    binary,
    coerce,
    compare,
    index,
    result,
    table,
)
from tilehist.passes.builder.variables import Var, assign
from tilehist.passes.builder.vectors import (
    bitcast,
    concatenate,
    extract,
    first_lanes,
    from_bits,
    lanes,
    last_lane_everywhere,
    leading_zeros,
    popcount,
    reduce,
    rotate_left,
    running_sums,
    shuffle,
    splat,
    split,
    step,
    take,
    to_bits,
    trailing_zeros,
    vscale,
    zeros,
)

__all__ = [
    "I1",
    "I8",
    "I16",
    "I32",
    "I64",
    "INDEX",
    "Buffer",
    "Constant",
    "Editor",
    "Operand",
    "Value",
    "Var",
    "as_value",
    "assign",
    "binary",
    "bitcast",
    "building",
    "call_outlined",
    "ceil_div",
    "coerce",
    "compare",
    "concatenate",
    "editing",
    "either",
    "emit",
    "extract",
    "first_lanes",
    "free",
    "from_bits",
    "function",
    "give_back",
    "hoist",
    "index",
    "lanes",
    "last_lane_everywhere",
    "leading_zeros",
    "local",
    "located_at",
    "loop",
    "maximum",
    "minimum",
    "noted",
    "on_heap",
    "otherwise",
    "outlined",
    "popcount",
    "reduce",
    "repeat_while",
    "result",
    "rotate_left",
    "round_down",
    "running_sums",
    "shuffle",
    "sign_extend",
    "splat",
    "split",
    "step",
    "table",
    "take",
    "to_bits",
    "trailing_zeros",
    "view",
    "vscale",
    "when",
    "where",
    "zeros",
]
