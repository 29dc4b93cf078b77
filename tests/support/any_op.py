"""A random function of any one tile op, found from nothing but the op's definition."""

import itertools
import random

from xdsl.dialects.builtin import IndexType, ModuleOp, UnitAttr
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.irdl import OptionalDef, VariadicDef

from tilehist import Error, source
from tilehist.cli.commands.samples import sample_inputs
from tilehist.dialects import hist
from tilehist.dialects.analysis.tile_function import analyze
from tilehist.dialects.analysis.verification import verify
from tilehist.dialects.hist.clauses import WORDS
from tilehist.runtime.elements import ELEMENTS
from tilehist.runtime.inputs import bind

_COMMON = [ELEMENTS[name] for name in ("ui64", "si64", "ui8", "ui32", "f64")]
_PROMISES = ("fused", "guarded")


def is_guessable(kind):
    """A body or a constant's elements need a writer of their own, as `programs.py` has."""
    definition = kind.get_irdl_definition()
    return not definition.regions and "value" not in definition.properties


def random_function(kind, seed):
    """The text of a function of one op of this kind, and inputs that suit it."""
    rng = random.Random(seed)
    for attempt in itertools.count():
        assert attempt < 5000, f"found no valid {kind.name}"
        function = _guess(kind, rng)
        try:
            verify(module := ModuleOp([function]))
            signature = analyze(function).signature
            inputs = sample_inputs(function, signature)
            bind(signature, inputs)
            return source.to_text(module), inputs
        except Error:
            continue


def _guess(kind, rng):
    definition, own = kind.get_irdl_definition(), rng.choice(list(ELEMENTS.values()))

    def tile(is_first=False, rows=None, cols=None):
        element = own if is_first or rng.random() < 0.4 else rng.choice(_COMMON)
        return hist.TileType.of(element, (rows, cols))

    types = {}
    for name, operand in definition.operands:
        if name == "into" or (isinstance(operand, OptionalDef) and rng.random() < 0.5):
            continue
        takes_tile = operand.constr.verifies((tile(),))
        count = 2 if isinstance(operand, VariadicDef) and name in kind.POSITIONAL[:1] else 1
        cols = 3 if kind.ROLES.get(name) in (hist.Role.RANKS, hist.Role.KEYS) else None
        one = tile(not types, cols=cols) if takes_tile else IndexType()
        types[name] = [one] * count
    clauses = {
        name: _clause(part, rng)
        for name, part in definition.properties.items()
        if name in kind.CLAUSES and name not in _PROMISES
    }
    results = [tile(rows=rng.choice([None, None, None, 1])) for _ in kind.output_names()]
    function = FuncOp("kernel", (list(itertools.chain(*types.values())), results))
    arguments = iter(function.args)
    operands = {name: [next(arguments) for _ in group] for name, group in types.items()}
    op = kind.of(*results, **operands, **clauses)
    function.body.block.add_ops([op, ReturnOp(*op.results)])
    return function


def _clause(definition, rng):
    (attribute,) = definition.constr.get_bases()
    if attribute is UnitAttr:
        return rng.random() < 0.5
    return rng.choice(list(WORDS[attribute])) if attribute in WORDS else rng.randrange(2)
