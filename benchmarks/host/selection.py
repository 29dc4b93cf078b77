"""Top-k, the k-th value and argsort beside their strongest peers, in milliseconds."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import selection_peers as peers
from timing import Array, race

import tilehist

from support.sampler import fooling

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Case:
    op: str
    data: str
    make: Callable[[], Array]
    k: int = 0
    without: tuple[str, ...] = ()
    """Peers that take seconds on this case, and are never the best."""

    @property
    def name(self) -> str:
        return f"{self.op} {self.data}" + (f", k={self.k}" if self.k else "")


_rng = np.random.default_rng(0)


def _normal(rows: int, cols: int, dtype: type = np.float32) -> Callable[[], Array]:
    """Drawn as f64, so that no zero turns up: the packed sort would tell -0.0 from 0.0."""
    return lambda: _rng.standard_normal((rows, cols)).astype(dtype)


def _short_rows(op: str, cols: int, k: int = 0) -> Case:
    """As many rows as make 2 MiB."""
    rows = (1 << 19) // cols
    return Case(op, f"{rows}x{cols} f32", _normal(rows, cols), k)


def _selections() -> Iterator[Case]:
    for cols, k in [(8, 2), (128, 8), (1024, 1), (1024, 64), (4096, 8), (4096, 1024)]:
        yield _short_rows("sorted top-k", cols, k)
    for k in (1, 50, 2048):
        yield _short_rows("sorted top-k", 131072, k)
    yield Case("sorted top-k", "4096x64 f64", _normal(4096, 64, np.float64), 1)
    yield Case("sorted top-k", "512x1024 f32 all negative", lambda: _normal(512, 1024)() - 9, 1)
    scores = _normal(64, 131072)
    yield Case("top-k", "64x131072 f32", scores, 2048)
    yield Case("top-k", "64x131072 f16", _normal(64, 131072, np.float16), 2048)
    yield Case("top-k", "32x128256 f32", _normal(32, 128256), 50)
    yield Case("top-k", "1x16M f32", _normal(1, 1 << 24), 1000)
    yield Case("top-k", "64x131072 f32", scores, 65536)
    for cols in (16, 64):
        yield _short_rows("k-th", cols, cols // 2)
    yield Case("k-th", "64x131072 f32", scores, 2048)
    yield Case("k-th", "1x16M f32 (median)", _normal(1, 1 << 24), 1 << 23)
    hard = {
        "all equal": lambda: np.ones((64, 131072), np.float32),
        "sorted": lambda: np.sort(scores()),
        "20 distinct": lambda: np.round(scores() * 2.5),
        "fooling the sampler": lambda: fooling(scores(), _rng),
    }
    for op in ("top-k", "k-th"):
        for name, make in hard.items():
            # On all but the last of those, torch.kthvalue can take quadratic time.
            without = ("PyTorch",) if op == "k-th" and "fooling" not in name else ()
            yield Case(op, f"64x131072 f32 {name}", make, 2048, without)
        yield Case(op, "1024x4096 f32", _normal(1024, 4096), 64)
        yield Case(op, "32768x128 f32", _normal(32768, 128), 8)


def _nearly_sorted() -> Array:
    row = np.sort(_normal(1, 1 << 20)())
    row[0, _rng.integers(row.size, size=10)] = _rng.standard_normal(10)
    return row


def _sorts() -> Iterator[Case]:
    for cols in (16, 64, 128, 256):
        yield _short_rows("argsort", cols)
    row, stable = _normal(1, 1 << 18), ("NumPy", "PyTorch")
    yield Case("argsort", "1024x4096 f32", _normal(1024, 4096))
    yield Case("argsort", "1x256K f32", row)
    yield Case("argsort", "1x16M f32", _normal(1, 1 << 24), without=stable)
    yield Case("argsort", "1x256K f64", _normal(1, 1 << 18, np.float64))
    yield Case("argsort", "1x4M f64", _normal(1, 1 << 22, np.float64), without=stable)
    yield Case(
        "argsort", "1x256K u8", lambda: _rng.integers(256, size=(1, 1 << 18), dtype=np.uint8)
    )
    yield Case("argsort", "1x256K f32 all equal", lambda: np.ones((1, 1 << 18), np.float32))
    yield Case("argsort", "1x256K f32 sorted", lambda: np.sort(row()))
    yield Case("argsort", "1x1M f32 sorted but for 10", _nearly_sorted)
    yield Case("argsort", "1x256K f32 one exponent", lambda: row() + 1000)
    yield Case("argsort", "1x256K f32 2 distinct", lambda: (row() > 0).astype(np.float32))


SELECTIONS, SORTS = list(_selections()), list(_sorts())


def add_model_weights() -> None:
    weights = _model_weights()
    rows, whole = weights[: len(weights) // 131072 * 131072].reshape(-1, 131072), weights[None]
    SELECTIONS.append(Case("top-k", f"{len(rows)}x131072 model weights", lambda: rows, 2048))
    SELECTIONS.append(Case("top-k", "all model weights", lambda: whole, 1000))
    SELECTIONS.append(Case("k-th", "all model weights (median)", lambda: whole, whole.size // 2))
    SORTS.append(Case("argsort", "1x256K model weights", lambda: whole[:, : 1 << 18]))


def _model_weights() -> Array:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    tensors = load_file(hf_hub_download(MODEL, "model.safetensors"))
    return np.concatenate([t.ravel() for _, t in sorted(tensors.items()) if t.dtype == np.float32])


def _contenders(case: Case, x: Array) -> tuple[Callable[..., object], peers.Peers]:
    """Our call, and the peers'. k counts from the largest."""
    if case.op == "k-th":
        return partial(tilehist.kth_value, x, case.k, largest=True), peers.kth_largest(x, case.k)
    if case.op == "argsort":
        others = peers.stable_argsort(x)
        if x.dtype == np.float32:
            others["packed"] = partial(peers.packed_argsort, x)
        if x.dtype == np.float64:  # No room for an index beside the key, so nothing stable is fast.
            others["NumPy unstable"] = partial(np.argsort, x)
        return partial(tilehist.argsort, x), others
    is_sorted = case.op == "sorted top-k"
    others = peers.top_k(x, case.k, is_sorted) | peers.top_k_libraries(x, case.k, is_sorted)
    if case.k == 1:
        others["argmax"] = partial(np.argmax, x, 1)
    return partial(tilehist.topk, x, case.k, sorted=is_sorted), others


def _comparable(case: Case, x: Array, name: str, result: object) -> Array:
    """What all contenders must agree on: the peers' top-k may choose among ties as it likes."""
    if name == "argmax":
        return np.take_along_axis(x, np.asarray(result)[:, None], 1)
    if "top-k" not in case.op:
        return np.asarray(result)
    values, indices = map(np.asarray, result)
    np.testing.assert_array_equal(np.take_along_axis(x, indices, 1), values)
    assert np.diff(np.sort(indices)).all(), "an index is repeated"
    return values if case.op == "sorted top-k" else np.sort(values)


def _measure(
    cases: list[Case], wanted: str, cpus: dict[str, str | None]
) -> Iterator[tuple[str, dict[str, float]]]:
    for case in cases:
        if not re.search(wanted, case.name):
            continue
        x = case.make()
        ours, others = _contenders(case, x)
        entries = {name: partial(ours, threads=1, cpu=cpu) for name, cpu in cpus.items()}
        entries |= {name: call for name, call in others.items() if name not in case.without}
        found = (_comparable(case, x, name, call()) for name, call in entries.items())
        expected = next(found)
        for name, result in zip(list(entries)[1:], found, strict=True):
            np.testing.assert_array_equal(result, expected, f"{name}, {case.name}")
        seconds = race({name: [contender] for name, contender in entries.items()})
        yield case.name, {name: 1e3 * time for name, time in seconds.items()}


measure_selections, measure_sorts = partial(_measure, SELECTIONS), partial(_measure, SORTS)
