"""Sizes: numbers, the names of numbers that come at run time, and formulas of those."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")

Size = int | str
"""A number, a name such as `src.rows` or `k`, or a formula such as `div(add(src.cols,1),2)`."""

Sizes = Mapping[str, int]
"""The run-time sizes of one call, by name."""

# Requirements refuse a negative difference and a divisor of 0, so those results are never used.
_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": lambda left, right: max(left - right, 0),
    "mul": operator.mul,
    "div": lambda left, right: right and left // right,
    "rem": lambda left, right: right and left % right,
    "min": min,
    "max": max,
}
_IN_C = {
    "add": "({0} + {1})",
    "sub": "({0} - {1})",
    "mul": "({0} * {1})",
    "div": "({0} / {1})",
    "rem": "({0} % {1})",
    "min": "({0} < {1} ? {0} : {1})",
    "max": "({0} > {1} ? {0} : {1})",
}
_TOKEN = re.compile(r"\w+\(|[\w.]+|.")
_NAME = re.compile(r"[A-Za-z][\w.]*")

_Tree = Size | tuple[str, "_Tree", "_Tree"]


def formula(operator: str, left: Size, right: Size) -> Size:
    """`operator` is one of add, sub, mul, div, rem, min and max."""
    if isinstance(left, int) and isinstance(right, int):
        return _OPERATORS[operator](left, right)
    if (operator, right) in (("add", 0), ("sub", 0), ("mul", 1), ("div", 1)):
        return left
    if (operator, left) in (("add", 0), ("mul", 1)):
        return right
    return f"{operator}({left},{right})"


def evaluate(size: Size, leaf: Callable[[Size], T], apply: Callable[[str, T, T], T]) -> T:
    """Compute a size in any terms: `leaf` gives numbers and names, and `apply` the operators."""

    def visit(tree: _Tree) -> T:
        if isinstance(tree, tuple):
            return apply(tree[0], visit(tree[1]), visit(tree[2]))
        return leaf(tree)

    return visit(size if isinstance(size, int) else _parse(size))


def resolve(size: Size, sizes: Sizes) -> int:
    if isinstance(size, int):
        return size
    if not size.endswith(")"):
        return sizes[size]
    return evaluate(size, lambda leaf: resolve(leaf, sizes), lambda op, a, b: _OPERATORS[op](a, b))


def names_in(*sizes: Size) -> set[str]:
    """The run-time sizes that these depend on. Raises ValueError for a malformed formula."""

    def named(leaf: Size) -> set[str]:
        return {leaf} if isinstance(leaf, str) else set()

    return set[str]().union(*(evaluate(size, named, lambda _, a, b: a | b) for size in sizes))


def in_c(size: Size, names: Mapping[str, str]) -> str:
    """The size as a C expression, given each run-time size's C name."""
    return evaluate(
        size,
        lambda leaf: names[leaf] if isinstance(leaf, str) else str(leaf),
        lambda operator, left, right: _IN_C[operator].format(left, right),
    )


@lru_cache(1024)
def _parse(text: str) -> _Tree:
    def read(tokens: Iterator[str]) -> _Tree:
        token = next(tokens, "")
        if token.endswith("(") and token[:-1] in _OPERATORS:
            left, comma, right, end = read(tokens), next(tokens, ""), read(tokens), next(tokens, "")
            if comma + end == ",)":
                return token[:-1], left, right
        elif token.isdecimal():
            return int(token)
        elif _NAME.fullmatch(token):
            return token
        raise ValueError(f"cannot read the size {text!r}")

    tokens = iter(_TOKEN.findall(text))
    tree = read(tokens)
    if next(tokens, ""):
        raise ValueError(f"cannot read the size {text!r}")
    return tree
