"""What the page says about an op: its docstring, or for a stock op a line of our own."""

import inspect
from collections.abc import Iterable

from tilehist import source

# xDSL's stock ops mostly have no docstrings, or only a link.
_STOCK = {
    "arith.addi": "`a + b`, wrapping.",
    "arith.andi": "`a & b`",
    "arith.cmpi": "Compares two integers. A predicate with `u` is unsigned, and with `s` signed.",
    "arith.constant": "A number, or a vector of numbers.",
    "arith.divsi": "`a / b` of signed integers, rounded toward zero.",
    "arith.divui": "`a / b` of unsigned integers, rounded down.",
    "arith.extsi": "Widens an integer, with copies of its sign bit.",
    "arith.extui": "Widens an integer, with zeros.",
    "arith.index_cast": "Converts between an integer and an `index`, keeping the sign.",
    "arith.maxsi": "The larger of two signed integers.",
    "arith.maxui": "The larger of two unsigned integers.",
    "arith.minsi": "The smaller of two signed integers.",
    "arith.minui": "The smaller of two unsigned integers.",
    "arith.muli": "`a * b`, wrapping.",
    "arith.ori": "`a | b`",
    "arith.remsi": "The remainder of signed `a / b`, with the sign of `a`.",
    "arith.remui": "The remainder of unsigned `a / b`.",
    "arith.select": "`condition ? a : b`",
    "arith.shli": "`a << b`",
    "arith.shrsi": "`a >> b`, filled with the sign bit.",
    "arith.shrui": "`a >> b`, filled with zeros.",
    "arith.subi": "`a - b`, wrapping.",
    "arith.trunci": "Keeps the low bits of an integer.",
    "arith.xori": "`a ^ b`",
    "func.call": "Calls a function of this module.",
    "func.func": "A function. Once lowered, it writes its results to buffers that it is given.",
    "func.return": "Leaves the function, with its results.",
    "math.ctlz": "The number of zeros above the highest set bit.",
    "math.ctpop": "The number of set bits.",
    "math.cttz": "The number of zeros below the lowest set bit.",
    "memref.alloca": "An uninitialised buffer on the function's stack.",
    "memref.atomic_rmw": "Reads and writes one element, as one step for all threads.",
    "memref.extract_aligned_pointer_as_index": "The address of a buffer.",
    "memref.get_global": "The buffer that a `memref.global` defines.",
    "memref.global": "A buffer that lives as long as the program.",
    "memref.load": "Reads one element of a buffer.",
    "memref.store": "Writes one element of a buffer.",
    "memref.view": "A part of a buffer of bytes, as elements of another type.",
    "scf.condition": "Goes on to the body of an `scf.while`, or leaves the loop.",
    "scf.for": "A counted loop. `iter_args` are the values that one turn hands to the next.",
    "scf.if": "A branch. Its results are what the arm that ran has yielded.",
    "scf.while": "A loop: its first region tests, and its second is the body.",
    "scf.yield": "Ends a region, and hands values to the op around it.",
    "vector.bitcast": "The same bits, as lanes of another width.",
    "vector.broadcast": "A vector with one number in every lane.",
    "vector.create_mask": "A mask whose first n lanes are active.",
    "vector.extract": "One lane of a vector.",
    "vector.load": "Reads consecutive elements into a vector.",
    "vector.maskedload": "Reads only the active lanes. The others come from the last operand.",
    "vector.maskedstore": "Writes only the active lanes.",
    "vector.reduction": "Combines all lanes of a vector into one number.",
    "vector.shuffle": "Picks lanes from two vectors, by constant positions.",
    "vector.store": "Writes a vector to consecutive elements.",
}


def definitions_of(names: Iterable[str]) -> dict[str, str]:
    context = source.new_context()
    return {
        name: _STOCK.get(name) or inspect.cleandoc(context.get_op(name).__doc__ or "")
        for name in sorted(set(names))
    }
