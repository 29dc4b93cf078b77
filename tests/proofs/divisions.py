"""
Keeps the solver away from the circuits of division, which it cannot compare even at 16 bits.

Each quotient, remainder and product becomes a variable, of which only a few plain facts are known.
A statement that follows from those holds of real division too. One that does not may still be true.
"""

from functools import partial
from itertools import permutations, product

import z3

from proofs.solving import PROVED, Claim, Failure, prove

_QUOTIENTS = (z3.Z3_OP_BUDIV, z3.Z3_OP_BUDIV_I)
_REMAINDERS = (z3.Z3_OP_BUREM, z3.Z3_OP_BUREM_I)
_SIGNED = (z3.Z3_OP_BSDIV, z3.Z3_OP_BSREM)


def facts_of_one(x, y, q, r):
    """For `q, r = divmod(x, y)`, unsigned."""
    return z3.Implies(y != 0, z3.And(z3.ULT(r, y), z3.ULE(r, x), z3.ULE(q, x)))


def facts_of_two(first, second):
    """The same numbers divide alike, and counting up wraps the remainder."""
    (x, y, q, r), (u, v, p, s) = first, second
    follows = z3.If(r + 1 == y, z3.And(p == q + 1, s == 0), z3.And(p == q, s == r + 1))
    return z3.Implies(
        z3.And(y == v, y != 0),
        z3.And(z3.Implies(u == x, z3.And(p == q, s == r)), z3.Or(u != x + 1, u == 0, follows)),
    )


def facts_of_product(division, first, second, found, bits):
    """The low bits of q * y are those of x - r."""
    x, y, q, r = division
    pairs = (first, q), (second, y), (found, x - r)
    *given, then = (z3.Extract(bits - 1, 0, a) == z3.Extract(bits - 1, 0, b) for a, b in pairs)
    return z3.Implies(z3.And(y != 0, *given), then)


def _is_plain(divisor):
    """The solver itself turns a division by 0 or a power of two into something simple."""
    return z3.is_bv_value(divisor) and divisor.as_long().bit_count() <= 1


def by_facts(statement):
    """A step without division from which the statement follows, or None if it needs none."""
    divisions, products, rebuilt = {}, [], {}

    def unsigned(x, y):
        key = x.get_id(), y.get_id()
        if key not in divisions:
            divisions[key] = x, y, z3.FreshConst(x.sort()), z3.FreshConst(x.sort())
        return divisions[key][2:]

    def visit(term):
        if term.get_id() not in rebuilt:
            rebuilt[term.get_id()] = rebuild(term, list(map(visit, term.children())))
        return rebuilt[term.get_id()]

    def rebuild(term, operands):
        kind = term.decl().kind()
        if kind in (*_QUOTIENTS, *_REMAINDERS):
            return unsigned(*operands)[kind in _REMAINDERS]
        if kind in _SIGNED:  # As SMT-LIB defines them.
            x, y = operands
            q, r = unsigned(z3.If(x < 0, -x, x), z3.If(y < 0, -y, y))
            is_negative, size = ((x < 0) != (y < 0), q) if kind == z3.Z3_OP_BSDIV else (x < 0, r)
            return z3.If(is_negative, -size, size)
        if kind == z3.Z3_OP_BMUL and len(operands) == 2:
            products.append((operands, z3.FreshConst(term.sort())))
            return products[-1][1]
        return term.decl()(*operands) if operands else term

    abstract = visit(statement)
    if all(_is_plain(z3.simplify(y)) for _, y, _, _ in divisions.values()):
        return None
    widest = max(x.size() for x, *_ in divisions.values())
    wide = [[z3.ZeroExt(widest - n.size(), n) for n in one] for one in divisions.values()]
    facts = [facts_of_one(*one) for one in wide]
    facts += [facts_of_two(*two) for two in permutations(wide, 2)]
    for one, (factors, found), bits in product(wide, products, (8, 16, 32, 64)):
        if bits <= min(widest, found.size()):
            facts += [facts_of_product(one, *pair, found, bits) for pair in permutations(factors)]
    return [z3.Implies(z3.And(facts), abstract)]


def _facts_are_true(bits):
    """They do not depend on the width, and at a small one the solver can divide."""
    x, y, u, v, first, second = z3.BitVecs("x y u v first second", bits)
    one, other = ((top, by, z3.UDiv(top, by), z3.URem(top, by)) for top, by in ((x, y), (u, v)))
    facts = [facts_of_one(*one), facts_of_two(one, other)]
    facts += [facts_of_product(one, first, second, first * second, low) for low in (3, bits)]
    for fact in facts:
        prove(fact, lambda _, fact=fact: Failure(f"refuted: {fact}"))
    return PROVED


def claims():
    yield Claim("the facts about division, at 6 bits", partial(_facts_are_true, 6))
