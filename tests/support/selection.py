"""Cases for top-k, the k-th value and argsort, for every engine that has them."""

from dataclasses import dataclass

import numpy as np

from support import reference
from support.cases import DTYPES, column, crowded, special_floats, tile, uniform
from support.engines import run


@dataclass(frozen=True, eq=False)
class Selection:
    name: str
    src: np.ndarray
    k: int
    largest: bool = True
    lengths: np.ndarray | None = None
    index_type: type = np.int64

    def text(self, op, sorted=False):
        """`op` is kth_value, topk or argsort."""
        values, indices = tile("??", self.src.dtype), tile("??", self.index_type)
        results = {"kth_value": [tile("?1", self.src.dtype)], "topk": [values, indices]}
        results = results.get(op, [indices])
        flags = {
            "kth_value": ("", "largest"),
            "topk": ("smallest", ""),
            "argsort": ("", "descending"),
        }
        types = {"src": values} if op == "argsort" else {"src": values, "k": "index"}
        line = f"hist.{op} {', '.join(f'%{name}' for name in types)} {flags[op][self.largest]}"
        line += " sorted" * sorted
        if self.lengths is not None:
            types["lengths"] = tile("?1", self.lengths.dtype)
            line += " lengths %lengths"
        arguments = ", ".join(f"%{name}: {kind}" for name, kind in types.items())
        names, returned = ", ".join(f"%r{n}" for n in range(len(results))), ", ".join(results)
        return (
            f"func.func @kernel({arguments}) -> ({returned}) {{\n"
            f"  {names} = {line} : ({', '.join(types.values())}) -> ({returned})\n"
            f"  func.return {names} : {returned}\n}}\n"
        )

    def inputs(self, op):
        k = [] if op == "argsort" else [self.k]
        return [self.src, *k, *([] if self.lengths is None else [self.lengths])]

    def expected(self, op, sorted=False):
        width = self.src.shape[1] if op == "argsort" else self.k
        values = np.zeros((len(self.src), width), self.src.dtype)
        indices = np.full(values.shape, -1, self.index_type)
        kth = np.zeros((len(self.src), 1), self.src.dtype)
        for number, row in enumerate(self.src):
            row = row if self.lengths is None else row[: int(self.lengths[number, 0])]
            best = reference.stable_order(row, self.largest)[:width]
            kth[number, : len(best[-1:])] = row[best[-1:]]
            best = np.sort(best) if op == "topk" and not sorted else best
            values[number, : len(best)], indices[number, : len(best)] = row[best], best
        return {"kth_value": [kth], "topk": [values, indices], "argsort": [indices]}[op]

    def check(self, op, target, sorted=False, **options):
        found = run(self.text(op, sorted), self.inputs(op), target, **options)
        for result, expected in zip(found, self.expected(op, sorted), strict=True):
            reference.assert_same_bits(result, expected)


def _selections(rng):
    row = np.array([[0.5, 1.0, -0.3, -2.0, 1.1, 2.0, 0.3, 0.1]], np.float32)
    yield Selection("load-past-length", row, 4, lengths=column([5], np.uint32))
    consecutive = (0x3F800000 + np.arange(4097, dtype=np.uint32)).view(np.float32)
    yield Selection("crowded-bin", consecutive[None], 2048)
    yield Selection("all-equal", np.full((1, 32_768), 7, np.uint8), 16_384)
    yield Selection("ties", np.array([[3, 2, 3, 2, 1, 1]], np.int32), 2)
    yield Selection("negative-nan", np.array([[-np.nan, 2, 1]], np.float32), 3, largest=False)
    yield Selection("signed", np.array([[0, -1]], np.int16), 1, largest=False)
    yield Selection("k-is-the-row", np.array([[4, 7]], np.uint16), 2)
    lengths = column([300, 0, 1, 9, 2**20], np.uint32)
    yield Selection("short-rows", uniform(rng, (5, 300), np.float16), 10, lengths=lengths)
    for number, (name, dtype) in enumerate(DTYPES.items()):
        src = crowded(rng, (2, 290), dtype)
        if "f" in name:
            src[:, rng.permutation(290)[:120]] = np.tile(special_floats(dtype), 10)
        yield Selection(name, src, int(rng.integers(1, 290)), largest=number % 2 == 0)
    zeros = np.array([[0.0, -0.0, -0.0, 0.0, 1.0, -1.0]], np.float32)
    for largest in (False, True):
        yield Selection(f"zeros-keep-their-sign-{largest}", zeros, 3, largest)


SELECTIONS = list(_selections(np.random.default_rng(2026)))
