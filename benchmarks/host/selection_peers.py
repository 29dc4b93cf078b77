"""What else selects or sorts along the rows of a matrix, each on one thread."""

from collections.abc import Callable
from functools import partial

import faiss
import numpy as np
import onnx
import onnxruntime
import torch
from timing import Array

torch.set_num_threads(1)

Peers = dict[str, Callable[[], object]]

_HEAP_LIMIT = 1000
"""faiss keeps a heap, which for a larger k takes seconds and is never the best."""


def _tensor(x: Array) -> torch.Tensor:
    if x.dtype.name == "bfloat16":
        return torch.from_numpy(x.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(x)


def _if_torch_has(x: Array, peers: Peers) -> Peers:
    """PyTorch lacks most of these functions for unsigned types wider than a byte."""
    return {} if x.dtype.kind == "u" and x.itemsize > 1 else peers


def top_one(x: Array) -> Peers:
    """These give only the index, and so do less than top-k."""
    peers: Peers = {"argmax": partial(np.argmax, x, 1)}
    return peers | _if_torch_has(x, {"PyTorch": partial(torch.argmax, _tensor(x), 1)})


def top_k(x: Array, k: int, is_sorted: bool) -> Peers:
    cut = x.shape[1] - k

    def numpy() -> tuple[Array, Array]:
        indices = np.argpartition(x, cut)[:, cut:]
        values = np.take_along_axis(x, indices, 1)
        if not is_sorted:
            return values, indices
        order = np.argsort(values)[:, ::-1]
        return np.take_along_axis(values, order, 1), np.take_along_axis(indices, order, 1)

    pytorch = partial(torch.topk, _tensor(x), k, sorted=is_sorted)
    return {"NumPy": numpy} | _if_torch_has(x, {"PyTorch": pytorch})


def top_k_libraries(x: Array, k: int, is_sorted: bool) -> Peers:
    """faiss and onnxruntime, which take only f32 here."""
    if x.dtype != np.float32:
        return {}
    faiss.omp_set_num_threads(1)
    peers: Peers = {"faiss": partial(faiss.kmax, x, k)} if k <= _HEAP_LIMIT else {}
    return peers | {"onnxruntime": partial(_onnx_top_k(k, is_sorted).run, None, {"x": x})}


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
    cut, tensor = x.shape[1] - k, _tensor(x)
    peers: Peers = {"NumPy": lambda: np.partition(x, cut)[:, cut]}
    return peers | _if_torch_has(x, {"PyTorch": lambda: torch.kthvalue(tensor, cut + 1).values})


def stable_argsort(x: Array) -> Peers:
    peers: Peers = {"NumPy": partial(np.argsort, x, kind="stable")}
    return peers | _if_torch_has(x, {"PyTorch": partial(torch.argsort, _tensor(x), stable=True)})


def packed_argsort(x: Array) -> Array:
    """NumPy's `sort` of 64-bit words that hold an f32's key above its index."""
    bits = x.view(np.int32)
    words = (bits ^ (bits >> 31 & 0x7FFFFFFF)).astype(np.int64) << 32
    words |= np.arange(x.shape[1])
    words.sort()
    words &= 0xFFFFFFFF
    return words
