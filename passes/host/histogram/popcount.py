"""
Counting by positional population count, after Harold Aptroot and Jörn Engel.

Each digit becomes a word with one bit set, and the words are added bit by bit in registers, so no
counter in memory is touched per element. A word has only 64 bits, so the digits are first split
among four *queues* by their top two bits.

Splitting is mostly stores and adding is mostly logic, so a CPU can do both at once. There are two
sets of queues, and in each *round* one loop adds up one set while it fills the other:

    set A:   fill   add    fill   add
    set B:          fill   add    fill   add
             start  round  round  round  end
"""

from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager

from tilehist.dialects.vec import Predicate
from tilehist.passes import builder as b
from tilehist.passes.builder import I8, I16, I64, INDEX, Buffer, Operand, Value, Var
from tilehist.passes.host.simd.blocks import BLOCK, Block, Run, digits_in
from tilehist.passes.host.simd.isa import compress, count_bit_positions, count_lanes, full_adder
from tilehist.passes.kernels.keys import Digits

MIN_LENGTH = 1024
"""
The shortest run that this kernel takes.

Half of the run is split before the first round, and a round only adds whole steps. Those 512
digits give at least one of the four queues a whole step, so every round makes progress.
"""

_QUEUES = 4
"""One for each value of a digit's top two bits."""
_VALUES = 64
"""The digits that one queue stands for."""
_STEP = 2 * BLOCK
"""The digits that go through the tree of adders at once."""
_LEVELS = 4
"""The sums' bits of weight 1, 2, 4 and 8 stay in registers. A step carries out those of 16."""
_IN_FLIGHT = 31 * _STEP
"""The digits in one set of queues. A step adds at most 8 to a byte counter, so 31 are safe."""
_CAPACITY = 2 * _IN_FLIGHT + 9 * BLOCK
"""
The bytes of one queue.

All digits in flight may be in one queue when nearly as many again, the end of the run, join them.
The extra blocks take the stores that reach past a queue's end. Their number is odd, so that the
queues do not start in the same cache set.
"""
_SET = _QUEUES * _CAPACITY
_WORDS = 8
"""The 64-bit words in a vector."""


@b.outlined
def count_by_popcount(run: Run, digits: Digits, counts: Buffer) -> None:
    """Add every element's digit to `counts`. The run has at least MIN_LENGTH elements."""
    queues = b.local(2 * _SET, I8, "queues")
    bit_sums = b.local(_QUEUES * _LEVELS * _WORDS, I64, "bit_sums")
    sizes = b.local(_QUEUES, INDEX, "sizes")
    with b.loop(0, _QUEUES * _LEVELS * _WORDS, _WORDS) as position:
        bit_sums.store(position, b.zeros(_WORDS, I64))

    in_flight = b.minimum(b.round_down(run.length // 2, _STEP), _IN_FLIGHT)
    empty = tuple(b.index(queue * _CAPACITY) for queue in range(_QUEUES))
    ends = [Var(end, "end") for end in _split_run(run.part(0, in_flight), digits, queues, empty)]
    done, filling = Var(in_flight, "done"), Var(0, "filling")

    with b.repeat_while(lambda: run.length - done >= in_flight):
        draining = filling.get()
        filling.set(_SET - draining)
        for queue, end in enumerate(ends):
            old, new = draining + queue * _CAPACITY, filling + queue * _CAPACITY
            leftover = (end - old) % _STEP
            sizes[queue] = end - old - leftover
            _move_leftover(queues, end, leftover, new)
        with b.loop(0, _QUEUES, name="queue") as queue:
            start = draining + queue * _CAPACITY
            with _adding(bit_sums, counts, queue) as add_step:
                with b.loop(start, start + sizes[queue], _STEP, name="step") as step:
                    add_step(queues + step)
                    for half in (0, BLOCK):
                        _split_block(run.block_at(done + half), digits, queues, ends)
                    done += _STEP

    rest = run.part(done, run.length - done)
    for queue, end in enumerate(_split_run(rest, digits, queues, tuple(ends))):
        sizes[queue] = end - filling - queue * _CAPACITY
    with b.loop(0, _QUEUES, name="queue") as queue:
        _drain(queues + (filling + queue * _CAPACITY), sizes[queue], bit_sums, counts, queue)


def _move_leftover(queues: Buffer, end: Var, leftover: Value, new_start: Value) -> None:
    """Begin a queue of the next set with the last digits of this one, which fill no whole step."""
    for half in (0, BLOCK):
        live = b.first_lanes(leftover - half, BLOCK)
        queues.store(new_start + half, queues.load_masked(end - leftover + half, live))
    end.set(new_start + leftover)


def _split_block(block: Block, digits: Digits, queues: Buffer, ends: Sequence[Var]) -> None:
    """Append each digit to the queue for its top two bits."""
    values, wanted = digits_in(block, digits)
    # Read as signed, the two middle quarters lie at the ends, so each takes one comparison.
    second, third = b.compare(Predicate.SGE, values, 64), b.compare(Predicate.SLT, values, 192)
    masks = [values < 64, second, third, values >= 192]
    if wanted is not None:
        masks = [mask & wanted for mask in masks]
    sizes = [count_lanes(mask) for mask in masks]
    if wanted is None:
        sizes[3] = BLOCK - (sizes[0] + sizes[1] + sizes[2])
    for end, members, size in zip(ends, masks, sizes, strict=True):
        queues.store(end, compress(values, members))
        end += size


@b.outlined
def _split_run(
    run: Run, digits: Digits, queues: Buffer, starts: tuple[Value, ...]
) -> tuple[Value, ...]:
    """Append a run's digits to the queues that end at `starts`. Returns their new ends."""
    ends = [Var(start, "end") for start in starts]
    run.each_block(lambda block: _split_block(block, digits, queues, ends))
    return tuple(ends)


@contextmanager
def _adding(bit_sums: Buffer, counts: Buffer, queue: Value) -> Generator[Callable[[Buffer], None]]:
    """Yield a function that adds a step of one queue's digits. It may run at most 31 times."""
    saved = bit_sums + queue * (_LEVELS * _WORDS)
    sums = [
        Var(saved.load(_WORDS * level, _WORDS), f"times{1 << level}") for level in range(_LEVELS)
    ]
    sixteens = Var(b.zeros(_VALUES, I8), "sixteens")

    def add_step(digits: Buffer) -> None:
        words = _one_hot(digits)
        for level in sums:
            carries: list[Value] = []
            for pair in zip(words[::2], words[1::2], strict=True):
                total, carry = full_adder(level, *pair)
                level.set(total)
                carries.append(carry)
            words = carries
        sixteens.set(sixteens + _count_by_bit(words[0]))

    yield add_step
    for level, value in enumerate(sums):
        saved.store(_WORDS * level, value)
    _add_to_counts(counts, queue, sixteens.to(I16) << _LEVELS)


def _one_hot(digits: Buffer) -> list[Value]:
    """128 digits as 128 words with one bit set, in 16 vectors."""
    # A rotation reads only a lane's low six bits, so each byte just has to get to the bottom.
    halves = [b.bitcast(digits.load(half, BLOCK), I64) for half in (0, BLOCK)]
    amounts = (half >> (8 * byte) for half in halves for byte in range(8))
    return [b.rotate_left(b.zeros(_WORDS, I64) + 1, amount) for amount in amounts]


def _count_by_bit(words: Value) -> Value:
    """Byte v becomes the number of the eight words that have bit v set."""
    by_byte = b.take(b.bitcast(words, I8), (8 * (lane % 8) + lane // 8 for lane in range(64)))
    return count_bit_positions(by_byte)


def _add_to_counts(counts: Buffer, queue: Operand, amounts: Value) -> None:
    bins = counts + queue * _VALUES
    bins.store(0, bins.load(0, _VALUES) + amounts.to(counts.element))


@b.outlined
def _drain(digits: Buffer, size: Value, bit_sums: Buffer, counts: Buffer, queue: Value) -> None:
    """Add what is left in a queue to its bit sums, and those to `counts`."""
    # Zeros fill up the last step. They count as the queue's first digit, and are taken off again.
    digits.store(size, b.zeros(_STEP, I8))
    padded = b.ceil_div(size, _STEP) * _STEP
    with b.loop(0, padded, _IN_FLIGHT) as start, _adding(bit_sums, counts, queue) as add_step:
        with b.loop(start, b.minimum(start + _IN_FLIGHT, padded), _STEP, name="step") as step:
            add_step(digits + step)
    saved, weighted = bit_sums + queue * (_LEVELS * _WORDS), b.zeros(_VALUES, I8)
    for level in reversed(range(_LEVELS)):
        weighted = weighted + weighted + _count_by_bit(saved.load(_WORDS * level, _WORDS))
    _add_to_counts(counts, queue, weighted)
    counts[queue * _VALUES] -= (padded - size).to(counts.element)
