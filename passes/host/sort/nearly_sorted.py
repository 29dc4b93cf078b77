"""Sorting words that are nearly in order: take out the strays, sort those, and merge them back."""

from tilehist.passes import builder as b
from tilehist.passes.builder import I64, Buffer, Constant, Value, Var
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.host.sort.word_sort import keep_bits, sort_words

RARITY = 32
"""Words are nearly in order if at most one in this many is less than the one before it."""


def sort_nearly_sorted(
    isa: Isa,
    words: Buffer,
    out: Buffer,
    count: Value,
    bits: Value,
    keep: Value,
    splits: bool,
    falls: Value,
) -> None:
    """Like `sort_words`. `falls` is how many words are less than the one before them."""
    kept, strays, last = Var(0, "kept"), Var(0, "strays"), Var(Constant(0, I64), "last")
    with b.loop(0, count) as position:
        word = words[position]
        with b.when(word >= last):
            out[kept] = word
            last.set(word)
            kept += 1
        with b.otherwise():
            words[strays] = word
            strays += 1
            # Either of the two may be at fault. Taking out both at most doubles the strays.
            with b.when(falls > 1):
                kept -= 1
                words[strays] = last
                strays += 1
                last.set(_last_of(out, kept))

    # After a single fall, the strays are in order as they come.
    with b.when(falls > 1):
        sort_words(isa, words, out + kept.get(), strays.get(), bits, Constant(-1, I64), splits)
        with b.loop(0, strays) as position:
            words[position] = out[kept + position]

    with b.repeat_while(lambda: strays > 0):
        stray = words[strays - 1]
        with b.repeat_while(lambda: _last_of(out, kept) > stray):
            kept -= 1
            out[kept + strays] = out[kept] & keep
        strays -= 1
        out[kept + strays] = stray & keep
    keep_bits(out, kept.get(), keep)


def _last_of(words: Buffer, count: Value) -> Value:
    """The last word, or 0 if there is none."""
    return b.where(count > 0, words[b.maximum(count, 1) - 1], 0)
