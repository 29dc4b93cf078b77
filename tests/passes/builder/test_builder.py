"""The builder's variables and control flow mean what the same Python would."""

import functools
import operator
import re
from dataclasses import dataclass

import numpy as np
import pytest
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, ModuleOp

import tilehist
from tilehist import source
from tilehist.passes import builder
from tilehist.passes.builder import (
    I64,
    INDEX,
    Buffer,
    Value,
    Var,
    index,
    loop,
    otherwise,
    outlined,
    repeat_while,
    when,
)


def build(body):
    """The text of a function that stores what `body(n)` returns."""
    module = ModuleOp([])
    with builder.building(module):
        with builder.function("f", [INDEX, MemRefType(I64, [DYNAMIC_INDEX])]) as function:
            for position, value in enumerate(body(Value(function.args[0]))):
                Buffer(function.args[1])[position] = value.to(I64)
            builder.give_back()
        module.body.block.add_op(function)
    return source.to_text(module)


def check(body, in_python, inputs=range(7)):
    for interpret in (True, False):
        program = tilehist.compile(build(body), "scalar", interpret)
        for n in inputs:
            expected = in_python(n)
            assert program(n, np.zeros(len(expected), np.uint64)).tolist() == expected


def test_variables_pass_through_nested_loops():
    def body(n):
        total, untouched, last = Var(1), Var(n + 5), Var(99)
        with loop(0, n) as i:
            fresh = Var(untouched)
            with loop(i, n, 2) as j:
                fresh += j
                last.set(j)
            total += fresh
        return total, untouched, last

    def in_python(n):
        total = 1 + sum(n + 5 + sum(range(i, n, 2)) for i in range(n))
        return [total, n + 5, n - 1 if n else 99]

    check(body, in_python)


def test_a_snapshot_keeps_the_old_value():
    def fibonacci(n):
        a, b = Var(0), Var(1)
        with loop(0, n):
            old = a.get()
            a.set(b)
            b += old
        return [a]

    check(fibonacci, lambda n: [[0, 1, 1, 2, 3, 5, 8][n]])


def test_while_with_branches():
    def collatz(n):
        now, steps, odd = Var(n), Var(0), Var(0)
        with repeat_while(lambda: now > 1):
            with when(now % 2 == 0):
                now.set(now // 2)
            with otherwise():
                now.set(3 * now + 1)
                odd += 1
            steps += 1
        return steps, odd

    known = {1: [0, 0], 6: [8, 2], 27: [111, 41]}
    check(collatz, known.get, known)


def test_otherwise_sees_the_values_from_before_the_when():
    def body(n):
        x, y = Var(10), Var(20)
        with when(n > 3):
            x.set(n)
        with otherwise():
            y.set(x + 1)
            with when(n == 0):
                x.set(0)
        return x, y

    check(body, lambda n: [n, 20] if n > 3 else [10 if n else 0, 11])


def test_static_control_flow_leaves_no_op():
    def body(n):
        x = Var(n)
        with loop(4, 4):
            x += 1000
        with loop(7, 8) as i:
            x += i
        with when(index(1) > 2):
            x += 1000
        with otherwise():
            x += 1
        return [x]

    assert "scf." not in build(body)
    check(body, lambda n: [n + 8])


@outlined
def power(base, exponent):
    product = Var(1)
    with loop(0, exponent):
        product.set(product * base)
    return product.get()


def test_outlined_bodies_are_built_once_per_python_argument():
    def body(n):
        with when(index(0) > 1):
            power(n, 9)
        return power(n, 2), power(n + 1, 2), power(n, 3), power(n, n)

    assert build(body).count("func.func private @power") == 3
    check(body, lambda n: [n**2, (n + 1) ** 2, n**3, n**n])


def test_an_outlined_function_names_its_arguments():
    @dataclass(frozen=True)
    class Span:
        cells: Buffer
        length: Value

    @outlined
    def last(span, step, pair):
        return span.cells[span.length - step + pair[0] + pair[1].named("bias")]

    text = build(lambda n: [last(Span(builder.local(4, INDEX, "t") + n, n), n, (n, n)).to(INDEX)])
    names = re.findall(r"%(\w+):", text.partition("private @last")[2].splitlines()[0])
    assert names == ["span", "span_start", "span_length", "step", "pair0", "bias"]


def test_a_value_has_no_truth():
    with pytest.raises(TypeError, match="use `when` or `where`"):
        build(lambda n: [n if n > 0 else n + 1])


def test_every_in_place_operator_updates_its_variable():
    names = "iadd isub imul ifloordiv imod iand ior ixor ilshift irshift"
    updates = [getattr(operator, name) for name in names.split()]

    def body(n):
        variables = [Var(1000) for _ in updates]
        with loop(0, n) as i:
            for position, update in enumerate(updates):
                variables[position] = update(variables[position], index(1) << i)
        return variables

    def in_python(n):
        return [functools.reduce(update, [1, 2, 4][:n], 1000) for update in updates]

    check(body, in_python, range(4))
