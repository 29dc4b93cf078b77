"""Real IR, run on symbols: a function of tiles on its target, or a function from the builder."""

import z3
from xdsl.dialects.builtin import ModuleOp

from tilehist import source
from tilehist.compiler import pipeline
from tilehist.dialects.common.types import integer
from tilehist.passes import builder as b
from tilehist.targets import find_target
from tilehist.targets.base import Options

from proofs import chips  # noqa: F401  (its rules)
from proofs.solving import prove, refuted
from proofs.symbolic import Lanes, Run

_CPU = {"host": "icelake-server"}
"""So that the IR does not depend on this machine."""


def command_for(target):
    return f"check --target {target}" + (f" --cpu {_CPU[target]}" if target in _CPU else "")


def run_lowered(text, target, rows, result_bits):
    """Returns the run, and a function that gives each element of `@f`'s one result."""
    module = source.parse(text)
    pipeline.lower(module, find_target(target), Options(cpu=_CPU.get(target)))
    run = Run(module)
    pointers = [run.allocate(row[0].size() // 8) for row in rows]
    for pointer, row in zip(pointers, rows, strict=True):
        run.memory.write(pointer.address, pointer.size, Lanes(len(row), row.__getitem__))
    result, scratch = run.allocate(result_bits // 8), run.allocate(1)
    (function,) = (op for op in module.ops if op.sym_name.data == "f")
    run.call("f", [*pointers, result, scratch][: len(function.args)])
    return run, lambda at: run.memory.read(result.address + at * result.size, result.size)


def module_of(types, body):
    """The function `@f` that `body` builds. It gets the arguments, and may return some values."""
    module = ModuleOp([])
    with b.building(module):
        with b.function("f", list(types)) as function:
            b.give_back(*(body(*function.args) or ()))
        module.body.block.add_op(function)
    return module


class Built:
    """What `body` builds of integers of these widths. It returns a list of values."""

    def __init__(self, body, *widths):
        self.module = module_of(map(integer, widths), lambda *args: body(*map(b.Value, args)))
        self.inputs = [z3.BitVec(f"x{number}", bits) for number, bits in enumerate(widths)]
        self.run = Run(self.module)
        self.results = self.run.call("f", self.inputs)

    def prove(self, **statements):
        """A failure names the statements that do not hold."""
        statements["every_op_is_defined"] = z3.And(self.run.needs)

        def refutation(number_of):
            broken = [name for name, s in statements.items() if not number_of(z3.If(s, 1, 0))]
            return self.failure(number_of, f" that {' and '.join(broken).replace('_', ' ')}")

        return prove(z3.And(*statements.values()), refutation)

    def failure(self, number_of, note):
        inputs = [[number_of(term)] for term in self.inputs]
        return refuted("run", source.to_text(self.module), inputs, note)
