"""Top-k, the k-th value and argsort beside NumPy and PyTorch, in milliseconds."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from histogram_peers import Array
from timing import race

import tilehist

from support.sampler import fooling

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Case:
    op: str
    data: str
    make: Callable[[], Array]
    k: int = 0

    @property
    def name(self) -> str:
        return f"{self.op} {self.data}" + (f", k={self.k}" if self.k else "")


def cases(real_data: bool) -> Iterator[Case]:
    rng = np.random.default_rng(0)

    def normal(rows: int, cols: int, dtype: type = np.float32) -> Callable[[], Array]:
        return lambda: rng.standard_normal((rows, cols), np.float32).astype(dtype)

    scores = normal(64, 131072)
    yield Case("top-k", "64x131072 f32", scores, 2048)
    yield Case("top-k", "64x131072 f16", normal(64, 131072, np.float16), 2048)
    yield Case("top-k", "32x128256 f32", normal(32, 128256), 50)
    yield Case("top-k", "1x16M f32", normal(1, 1 << 24), 1000)
    yield Case("top-k", "64x131072 f32", scores, 65536)
    yield Case("k-th", "64x131072 f32", scores, 2048)
    yield Case("k-th", "1x16M f32 (median)", normal(1, 1 << 24), 1 << 23)
    yield Case("argsort", "1x256K f32", normal(1, 1 << 18))
    yield Case("argsort", "1x256K f64", normal(1, 1 << 18, np.float64))
    hard = {
        "all equal": lambda: np.ones((64, 131072), np.float32),
        "sorted": lambda: np.sort(scores()),
        "20 distinct": lambda: np.round(scores() * 2.5),
        "fooling the sampler": lambda: fooling(scores(), rng),
    }
    for op in ("top-k", "k-th"):
        for name, make in hard.items():
            yield Case(op, f"64x131072 f32 {name}", make, 2048)
        yield Case(op, "1024x4096 f32", normal(1024, 4096), 64)
        yield Case(op, "32768x128 f32", normal(32768, 128), 8)
    yield Case("argsort", "1x256K f32 all equal", lambda: np.ones((1, 1 << 18), np.float32))
    yield Case("argsort", "1x256K f32 sorted", lambda: np.sort(normal(1, 1 << 18)()))
    yield Case("argsort", "1024x4096 f32", normal(1024, 4096))
    yield Case("argsort", "4096x128 f32", normal(4096, 128))
    if real_data:
        weights = _model_weights()
        rows = weights[: len(weights) // 131072 * 131072].reshape(-1, 131072)
        yield Case("top-k", f"{len(rows)}x131072 model weights", lambda: rows, 2048)
        yield Case("top-k", "all model weights", lambda: weights[None], 1000)
        yield Case("k-th", "all model weights (median)", lambda: weights[None], len(weights) // 2)
        yield Case("argsort", "1x256K model weights", lambda: weights[None, : 1 << 18])


def _model_weights() -> Array:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    tensors = load_file(hf_hub_download(MODEL, "model.safetensors"))
    return np.concatenate([t.ravel() for _, t in sorted(tensors.items()) if t.dtype == np.float32])


def _contenders(
    case: Case, x: Array
) -> tuple[Callable[..., object], dict[str, Callable[[], object]]]:
    """Our call, and the peers'. Top-k is unsorted, and k counts from the largest."""
    tensor, k, cut = torch.from_numpy(x), case.k, x.shape[1] - case.k

    def numpy_topk() -> tuple[Array, Array]:
        indices = np.argpartition(x, cut)[:, cut:]
        return np.take_along_axis(x, indices, 1), indices

    def numpy_packed() -> Array:
        bits = x.view(np.int32)
        words = (bits ^ (bits >> 31 & 0x7FFFFFFF)).astype(np.int64) << 32
        words |= np.arange(x.shape[1])
        words.sort()
        words &= 0xFFFFFFFF
        return words

    if case.op == "top-k":
        peers = {"NumPy": numpy_topk, "PyTorch": partial(torch.topk, tensor, k, sorted=False)}
        return partial(tilehist.topk, x, k, sorted=False), peers
    if case.op == "k-th":
        peers = {"NumPy": lambda: np.partition(x, cut)[:, cut]}
        if "equal" not in case.data and "distinct" not in case.data and "sorted" not in case.data:
            # On those rows torch.kthvalue can take quadratic time.
            peers["PyTorch"] = lambda: torch.kthvalue(tensor, cut + 1).values
        return partial(tilehist.kth_value, x, k, largest=True), peers
    peers = {
        "NumPy": partial(np.argsort, x, kind="stable"),
        "PyTorch": partial(torch.argsort, tensor, stable=True),
    }
    return partial(tilehist.argsort, x), peers | (
        {"packed": numpy_packed} if x.itemsize == 4 else {}
    )


def _comparable(case: Case, x: Array, result: object) -> Array:
    """What all contenders must agree on: the peers' top-k may choose among ties as it likes."""
    if case.op != "top-k":
        return np.asarray(result)
    values, indices = map(np.asarray, result)
    np.testing.assert_array_equal(np.take_along_axis(x, indices, 1), values)
    assert np.diff(np.sort(indices)).all(), "an index is repeated"
    return np.sort(values)


def measure(
    wanted: str, cpus: dict[str, str | None], real_data: bool
) -> Iterator[tuple[str, dict[str, float]]]:
    for case in cases(real_data):
        if not re.search(wanted, case.name):
            continue
        x = case.make()
        ours, peers = _contenders(case, x)
        entries = {name: partial(ours, threads=1, cpu=cpu) for name, cpu in cpus.items()} | peers
        expected = _comparable(case, x, peers["NumPy"]())
        for name, contender in entries.items():
            found = _comparable(case, x, contender())
            np.testing.assert_array_equal(found, expected, f"{name}, {case.name}")
        seconds = race({name: [contender] for name, contender in entries.items()})
        yield case.name, {name: 1e3 * time for name, time in seconds.items()}
