"""Seeded random functions of `scf`, `arith`, `math` and `memref` ops, defined on every input."""

import random

from xdsl.dialects import arith
from xdsl.dialects.builtin import ModuleOp
from xdsl.rewriter import InsertPoint, Rewriter

from tilehist import source
from tilehist.dialects.analysis.signatures import attach_signature, parameter_types
from tilehist.dialects.vec import Predicate
from tilehist.passes import builder as b
from tilehist.runtime.elements import unsigned
from tilehist.runtime.signature import Shape, Signature, TilePort

INPUTS = 8
_KINDS = (b.I1, b.I8, b.I16, b.I32, b.I64, b.I64, b.I64)
_TOTAL = (
    *(arith.AddiOp, arith.SubiOp, arith.MuliOp, arith.AndIOp, arith.OrIOp, arith.XOrIOp),
    *(arith.MinUIOp, arith.MaxUIOp, arith.MinSIOp, arith.MaxSIOp),
)
_SHIFTS = (arith.ShLIOp, arith.ShRUIOp, arith.ShRSIOp)
_DIVISIONS = (arith.DivUIOp, arith.RemUIOp)
_NUMBERS = (0, 1, -1, 2, 255, 2047, 2048, -2048, 4095, 4096, -4096, 2**31, -(2**43) - 5, 3**39)


@b.outlined
def _mixed(cells, number):
    own = b.local(2, b.I64, "own")
    own[0], own[1] = number, cells[1]
    return own[(number & 1).to(b.INDEX)] + 1


class _Program:
    def __init__(self, rng, inputs, variables, buffer_words):
        self.rng = rng
        self.cells = b.local(buffer_words, b.I64, "cells") + (buffer_words - 4)
        for cell in range(4):
            self.cells[cell] = inputs[cell]
        kinds = [rng.choice(_KINDS) for _ in range(variables)]
        self.variables = [b.Var(inputs[n % INPUTS].to(kind)) for n, kind in enumerate(kinds)]
        self.checksum = b.Var(b.Constant(0, b.I64))

    def value(self, kind, depth=2):
        """Most values would be lost before the end, so a checksum takes them in."""
        value = self.expression(kind, depth)
        if depth:
            self.checksum.set(self.checksum * 3 + value.to(b.I64))
        return value

    def expression(self, kind, depth):
        rng, bits = self.rng, kind.bitwidth
        if depth == 0:
            if rng.random() < 0.25:
                return b.Constant(rng.choice(_NUMBERS), kind)
            found = rng.choice(self.variables).get()
            extends = found.bits < bits and rng.random() < 0.5
            return b.result(arith.ExtSIOp(found.ssa, kind)) if extends else found.to(kind)
        left, right = self.value(kind, depth - 1), self.value(kind, rng.randrange(depth))
        match rng.randrange(8 if bits > 1 else 4):
            case 0:
                return b.where(self.condition(), left, right)
            case 1:
                return self.cells[(self.value(b.I8, 0) & 3).to(b.INDEX)].to(kind)
            case 4:
                return b.result(rng.choice(_SHIFTS)(left.ssa, (right & bits - 1).ssa))
            case 5:
                return b.result(rng.choice(_DIVISIONS)(left.ssa, (right | 2).ssa))
            case 6:
                return rng.choice((b.popcount, b.leading_zeros, b.trailing_zeros))(left)
            case _:
                return b.result(rng.choice(_TOTAL)(left.ssa, right.ssa))

    def condition(self):
        kind = self.rng.choice(_KINDS)
        return b.compare(self.rng.choice(list(Predicate)), self.value(kind, 0), self.value(kind, 0))

    def statements(self, count, depth):
        for _ in range(count):
            self.statement(depth)

    def statement(self, depth):
        rng = self.rng
        one, other = rng.sample(self.variables, 2)
        match rng.randrange(9 if depth else 6):
            case 0:
                b.assign([one, other], [other.to(one.type), one.to(other.type)])
            case 1:
                self.cells[(self.value(b.I8, 0) & 3).to(b.INDEX)] = self.value(b.I64)
            case 2:
                one.set(_mixed(self.cells, self.value(b.I64, 1)).to(one.type))
            case 6:
                with b.when(self.condition()):
                    self.statements(2, depth - 1)
                with b.otherwise():
                    self.statements(rng.randrange(2), depth - 1)
            case 7:
                kind = rng.choice((b.INDEX, b.I16))
                stop = (self.value(b.I8, 1) & 7).to(kind) - 2
                with b.loop(b.Constant(-1, kind), stop, rng.choice((1, 2))) as counter:
                    one += counter.to(b.I64).to(one.type)
                    self.statements(3, depth - 1)
            case 8:
                left = b.Var(self.value(b.I8, 1) & 3)
                with b.repeat_while(lambda: left != 0):
                    self.statements(2, depth - 1)
                    left -= 1
            case _:
                one.set(self.value(one.type))


def scalar_program(seed, variables=6, statements=5, buffer_words=4, repeats=1):
    """It takes 1 x `INPUTS` of `ui64`, and gives what its variables and cells hold at the end."""
    ports = [
        TilePort(name, unsigned(64), Shape(1, cols, 1, cols))
        for name, cols in (("x", INPUTS), ("y", variables + 4))
    ]
    module, signature = ModuleOp([]), Signature(tuple(ports[:1]), tuple(ports[1:]))
    with b.building(module):
        with b.function("f", parameter_types(signature)) as function:
            inputs, out = map(b.Buffer, function.args)
            program = _Program(random.Random(seed), inputs, variables, buffer_words)
            with b.loop(0, repeats):
                program.statements(statements, 2)
            for position, value in enumerate(program.variables):
                out[position] = value.to(b.I64)
            for cell in range(4):
                out[variables + cell] = program.cells[cell] ^ program.checksum
            b.give_back()
        attach_signature(function, signature)
        Rewriter.insert_op(function, InsertPoint.at_start(module.body.block))
    return source.to_text(module)
