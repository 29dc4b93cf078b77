"""Asking the solver, and what comes of it."""

from collections.abc import Callable
from dataclasses import dataclass

import z3

PROVED, TESTED = "proved", "tested"
SECONDS = 300
"""For one question. The hardest takes about five, so only a broken proof should meet this."""
_TO_BITS = ("simplify", "fpa2bv", "simplify", "propagate-values", "solve-eqs", "ackermannize_bv")


@dataclass(frozen=True)
class Claim:
    name: str
    check: Callable[[], str]
    """Returns `PROVED` or `TESTED`, or raises `Failure`."""
    quick: bool = False
    """Whether `make test` checks it too."""


class Failure(Exception):
    pass


def refuted(command, text, inputs, note="", setup=""):
    """A failure whose message can be pasted into a shell. Each input is a row of numbers."""
    rows = " ".join(",".join(map(str, row)) for row in inputs)
    case = f"{setup}tilehist {command} - {rows} <<'END'\n{text.strip()}\nEND"
    return Failure(f"refuted{note}:\n{case}")


def _ask(statement):
    solver = z3.Then(*_TO_BITS, "simplify", "bit-blast", "aig", "sat").solver()
    solver.set(timeout=int(1000 * SECONDS))
    solver.add(z3.Not(statement))
    return solver.check(), solver


def always_holds(statement):
    return _ask(statement)[0] == z3.unsat


def prove(statement, refutation, steps=None):
    """
    `steps` are easier statements from which this one follows. `refutation` is given a function from
    a term to its number in the case that breaks the statement, and returns the failure.
    """
    if steps is not None and all(map(always_holds, steps)):
        return PROVED
    answer, solver = _ask(statement)
    if answer == z3.unsat:
        return PROVED
    if answer == z3.unknown:
        raise Failure(f"neither proved nor refuted: {solver.reason_unknown()}")
    model = solver.model()
    raise refutation(lambda term: model.eval(term, model_completion=True).as_long())


def by_cases(statement, variable, fields):
    """
    The statement once for each field `(top bit, bottom bit, value)` that a variable may have, and
    once for when it has none of them. With those bits known, much of a circuit folds away.
    """
    highest = variable.size() - 1
    for top, bottom, value in fields:
        parts = [z3.Extract(highest, top + 1, variable)] if top < highest else []
        parts += [z3.BitVecVal(value, top - bottom + 1)]
        parts += [z3.Extract(bottom - 1, 0, variable)] if bottom else []
        yield z3.substitute(statement, (variable, z3.Concat(parts) if parts[1:] else parts[0]))
    yield z3.Or(statement, *(z3.Extract(top, low, variable) == value for top, low, value in fields))
