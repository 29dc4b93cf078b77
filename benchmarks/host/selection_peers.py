"""What else selects or sorts along the rows of a matrix, each on one thread."""

from collections.abc import Callable
from functools import partial

import faiss
import numba
import numpy as np
import onnx
import onnxruntime
import torch
from timing import Array

torch.set_num_threads(1)

Peers = dict[str, Callable[[], object]]

_HEAP_LIMIT = 1000
"""faiss keeps a heap, which for a larger k takes seconds and is never the best."""


_INSERTION_LIMIT = 64
_BLOCK = 64
_LONGEST_SORTED = 4096
"""On longer rows, sorting is never as fast as partitioning."""


def top_k(x: Array, k: int, is_sorted: bool) -> Peers:
    cut = x.shape[1] - k

    def numpy() -> tuple[Array, Array]:
        indices = np.argpartition(x, cut)[:, cut:]
        values = np.take_along_axis(x, indices, 1)
        if not is_sorted:
            return values, indices
        order = np.argsort(values)[:, ::-1]
        return np.take_along_axis(values, order, 1), np.take_along_axis(indices, order, 1)

    pytorch = partial(torch.topk, torch.from_numpy(x), k, sorted=is_sorted)
    return {"NumPy": numpy} | {"PyTorch": pytorch}


def top_k_libraries(x: Array, k: int, is_sorted: bool) -> Peers:
    """faiss, onnxruntime and a numba loop, which take only f32 here."""
    if x.dtype != np.float32:
        return {}
    faiss.omp_set_num_threads(1)
    peers: Peers = {"faiss": partial(faiss.kmax, x, k)} if k <= _HEAP_LIMIT else {}
    if k <= _INSERTION_LIMIT:
        peers["numba"] = partial(_top_by_inserting, x, k)
    return peers | {"onnxruntime": partial(_onnx_top_k(k, is_sorted).run, None, {"x": x})}


@numba.njit(nogil=True)
def _top_by_inserting(x: Array, k: int) -> tuple[Array, Array]:
    """A vector loop skips each block that has nothing above the k-th best so far. No NaNs."""
    values, indices = np.full((len(x), k), -np.inf, x.dtype), np.zeros((len(x), k), np.int64)
    for row in range(len(x)):
        best, columns, line = values[row], indices[row], x[row]
        for start in range(0, len(line), _BLOCK):
            bound, above = best[k - 1], len(line) - start < _BLOCK
            if not above:
                for offset in range(_BLOCK):
                    above |= line[np.uint64(start + offset)] > bound
            if above:
                for col in range(start, min(start + _BLOCK, len(line))):
                    value, place = line[np.uint64(col)], k - 1
                    if value > best[place]:
                        while place and value > best[place - 1]:
                            best[place], columns[place] = best[place - 1], columns[place - 1]
                            place -= 1
                        best[place], columns[place] = value, col
    return values, indices


def _onnx_top_k(k: int, is_sorted: bool) -> onnxruntime.InferenceSession:
    make, types = onnx.helper, onnx.TensorProto
    x, values, indices = (
        make.make_tensor_value_info(name, kind, [None, None])
        for name, kind in [("x", types.FLOAT), ("values", types.FLOAT), ("indices", types.INT64)]
    )
    node = make.make_node("TopK", ["x", "k"], ["values", "indices"], sorted=int(is_sorted))
    count = make.make_tensor("k", types.INT64, [1], [k])
    graph = make.make_graph([node], "top_k", [x], [values, indices], [count])
    model = make.make_model_gen_version(graph, opset_imports=[make.make_opsetid("", 17)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def kth_largest(x: Array, k: int) -> Peers:
    cut, tensor = x.shape[1] - k, torch.from_numpy(x)
    peers: Peers = {"NumPy": lambda: np.partition(x, cut)[:, cut]}
    if x.shape[1] <= _LONGEST_SORTED:
        peers["np.sort"] = lambda: np.sort(x)[:, cut]
    return peers | {"PyTorch": lambda: torch.kthvalue(tensor, cut + 1).values}


def stable_argsort(x: Array) -> Peers:
    peers: Peers = {"NumPy": partial(np.argsort, x, kind="stable")}
    return peers | {"PyTorch": partial(torch.argsort, torch.from_numpy(x), stable=True)}


def packed_argsort(x: Array) -> Array:
    """NumPy's `sort` of 64-bit words that hold an f32's key above its index."""
    bits = x.view(np.int32)
    words = (bits ^ (bits >> 31 & 0x7FFFFFFF)).astype(np.int64) << 32
    words |= np.arange(x.shape[1])
    words.sort()
    words &= 0xFFFFFFFF
    return words
