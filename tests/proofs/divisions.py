"""
Keeps the solver away from the circuits of division, which it cannot compare even at 16 bits.

Each quotient and remainder becomes a variable, of which only a few plain facts are known. A claim
that follows from those holds of real division too. One that does not may still be true.
"""

from itertools import combinations, permutations, product

import z3

_QUOTIENTS = (z3.Z3_OP_BUDIV, z3.Z3_OP_BUDIV_I)
_REMAINDERS = (z3.Z3_OP_BUREM, z3.Z3_OP_BUREM_I)


def by_facts(claim):
    """A claim without division from which this one follows, or None if it has no division."""
    divisions, products, rebuilt = [], [], {}

    def unsigned(x, y):
        q, r = (z3.FreshConst(x.sort()) for _ in range(2))
        divisions.append([z3.ZeroExt(64 - x.size(), term) for term in (x, y, q, r)])
        return q, r

    def visit(term):
        if term.get_id() not in rebuilt:
            rebuilt[term.get_id()] = rebuild(term, list(map(visit, term.children())))
        return rebuilt[term.get_id()]

    def rebuild(term, operands):
        kind = term.decl().kind()
        if kind in (*_QUOTIENTS, *_REMAINDERS):
            return unsigned(*operands)[kind in _REMAINDERS]
        if kind in (z3.Z3_OP_BSDIV, z3.Z3_OP_BSREM):  # As SMT-LIB defines them.
            x, y = operands
            q, r = unsigned(z3.If(x < 0, -x, x), z3.If(y < 0, -y, y))
            return z3.If((x < 0) != (y < 0), -q, q) if kind == z3.Z3_OP_BSDIV else z3.If(x < 0, -r, r)
        same = term.decl()(*operands) if operands else term
        if kind == z3.Z3_OP_BMUL and len(operands) == 2:
            products.append((same, operands))
        return same

    abstract = visit(claim)
    if not divisions:
        return None
    facts = [z3.Implies(y != 0, z3.And(z3.ULT(r, y), z3.ULE(q, x))) for x, y, q, r in divisions]
    for (x, y, q, r), (u, v, p, s) in combinations(divisions, 2):
        facts.append(z3.Implies(z3.And(x == u, y == v, y != 0), z3.And(q == p, r == s)))
    for (x, y, q, r), (found, factors) in product(divisions, products):
        for bits, (first, second) in product((8, 16, 32, 64), permutations(factors)):
            if bits <= found.size():  # The low bits of q * y are those of x - r.
                pairs = (first, q), (second, y), (found, x - r)
                *given, then = (z3.Extract(bits - 1, 0, a) == z3.Extract(bits - 1, 0, b) for a, b in pairs)
                facts.append(z3.Implies(z3.And(y != 0, *given), then))
    return z3.Implies(z3.And(facts), abstract)
