"""The sorting network, at the vector width of each family of CPU."""

import numpy as np
import pytest
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, ModuleOp

import tilehist
from tilehist.passes import builder
from tilehist.passes.builder import I16, I32, INDEX, Buffer, Value
from tilehist.passes.host.simd import network
from tilehist.passes.host.simd.isa import Isa

FAMILIES = [Isa.AVX512, Isa.AVX2, Isa.GENERIC]


def compiled(body, element=I32):
    """A program that calls `body(numbers, count)` and returns the numbers."""
    module = ModuleOp([])
    with builder.building(module):
        with builder.function("f", [MemRefType(element, [DYNAMIC_INDEX]), INDEX]) as function:
            body(Buffer(function.args[0]), Value(function.args[1]))
            builder.give_back()
        module.body.block.add_op(function)
    return tilehist.compile(module, "scalar")


@pytest.mark.parametrize("isa", FAMILIES)
def test_columns_of_every_count_are_sorted(isa):
    program = compiled(lambda numbers, count: network.sort_columns(isa, numbers, count), I16)
    rng, width = np.random.default_rng(0), isa.register_bytes // 2
    for count in [*range(1, 140), 513, 1024]:
        numbers = rng.integers(2**16, size=(1024, width), dtype=np.uint16)
        found = program(numbers.ravel().copy(), count).reshape(-1, width)
        np.testing.assert_array_equal(found[:count], np.sort(numbers[:count], axis=0))


@pytest.mark.parametrize("isa", FAMILIES)
def test_a_whole_buffer_is_sorted_column_after_column(isa):
    program = compiled(lambda numbers, count: network.sort_whole(isa, numbers, count))
    rng, width = np.random.default_rng(1), isa.register_bytes // 4
    for count in (8, 16, 32, 64, 128, 1024):
        for bound in (2, 2**32):
            numbers = rng.integers(bound, size=count * width, dtype=np.uint32)
            found = program(numbers.copy(), count).reshape(count, width)
            np.testing.assert_array_equal(found.T.ravel(), np.sort(numbers))


@pytest.mark.parametrize("count", [3, 9, 13])
def test_a_network_in_registers_sorts_every_input_of_zeros_and_ones(count):
    """By the zero-one principle, it then sorts every input."""
    bits = (np.arange(2**count, dtype=np.uint16) >> np.arange(count, dtype=np.uint16)[:, None]) & 1

    def body(numbers, columns):
        with builder.loop(0, columns, 8) as column:
            places = [column + row * columns for row in range(count)]
            vectors = network.in_order([numbers.load(place, 8) for place in places])
            for place, vector in zip(places, vectors, strict=True):
                numbers.store(place, vector)

    found = compiled(body, I16)(bits.ravel().copy(), 2**count).reshape(bits.shape)
    np.testing.assert_array_equal(found, np.sort(bits, axis=0))
