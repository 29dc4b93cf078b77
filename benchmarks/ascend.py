"""
Register instructions per 256 elements on `ascend`, beside two kernels of the vendor's, and how
evenly cores share whole programs.

    python benchmarks/ascend.py

Ours are counted by the interpreter's profile. These are instruction counts, not device time. The
cycles are a lower bound from the vendor's throughput tables, and leave out every latency and copy.
"""

import runpy
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ml_dtypes import bfloat16

import tilehist
from tilehist import source
from tilehist.backends.interpreter.machine import Monitor
from tilehist.backends.interpreter.ops.ascend.launch import kernel_interpreter
from tilehist.compiler import pipeline
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.dialects.analysis.verification import entry_points
from tilehist.dialects.ascend import ASCEND
from tilehist.dialects.ascend.base import RegisterOp
from tilehist.runtime.inputs import bind
from tilehist.targets import find_target
from tilehist.targets.base import Options

# Counted in the vendor's sources: THISTOGRAM in hw-native-sys/pto-isa at 3186c381
# (include/pto/npu/a5/THistogram.hpp), and the lightning indexer in hicann/ops-transformer at
# 31713256 (attention/lightning_indexer/op_kernel/arch35/vf).
BASELINES = {
    (16, 1): (15, 3),
    (16, 0): (16, 4),
    (32, 3): (18, 5),
    (32, 2): (19, 6),
    (32, 1): (20, 9),
    (32, 0): (21, 11),
}
SHORT, LONGER, STREAMED = 2048, 8192, 1 << 20
K, SCORES = 2048, 131_072
CORES, QUERIES, KEYS, TOKENS = 8, 32, 8192, 64
# Register instructions and all ops of version 0.1.0, whose routing always counted by rows.
RELEASED = {"Causal indexer": (24_587, 59_264), "Routing": (56_676, 114_115)}
INDEXER = Path(__file__).parents[1] / "examples/programs/causal_topk.mlir"
REGISTER_OPS = {op.name for op in ASCEND.operations if issubclass(op, RegisterOp)}

# Cycles per register, from the appendices on register throughput and dual issue in the vendor's
# asc-devkit (82b89a15f). An instruction that is not listed takes one cycle on either of two ports.
# Every histogram here is of the cumulative kind.
ON_EITHER_PORT = {"add": 2, "sub": 2, "arange": 2}
ON_ONE_PORT = {
    **{"histograms": 4, "squeeze": 5, "unsqueeze": 4, "permute": 4},
    **{"reduce": 1, "interleave": 1, "deinterleave": 1, "unpack_mask": 1},
}
IN_LOCAL_MEMORY = {"load": 0.5, "load_deinterleaved": 1, "store": 1, "append": 1, "gather": 2}

Profile = Counter[str]


def profiles(
    text: str, inputs: Sequence[Any], cores: int = 1, split_rows: bool = False
) -> list[Profile]:
    """All the ops that each core runs."""
    module, monitors = source.parse(text), [Monitor() for _ in range(cores)]
    pipeline.lower(module, find_target("ascend"), Options(split_rows=split_rows))
    kernel, *_ = entry_points(module).values()
    signature = signature_of(kernel)
    assert signature is not None
    kernel_interpreter(module, kernel, monitors)(bind(signature, inputs))
    return [monitor.profile for monitor in monitors]


def in_registers(profile: Profile) -> Profile:
    return Counter({name: profile[name] for name in REGISTER_OPS})


def cycle_bound(profile: Profile) -> float:
    """No core can be faster than its busiest resource: one port, both ports, or local memory."""
    one_port = either_port = memory = 0.0
    for name, count in profile.items():
        if (name := name.removeprefix("ascend.")) in IN_LOCAL_MEMORY:
            memory += count * IN_LOCAL_MEMORY[name]
        elif name in ON_ONE_PORT:
            one_port += count * ON_ONE_PORT[name]
        else:
            either_port += count * ON_EITHER_PORT.get(name, 1)
    return max(one_port, (one_port + either_port) / 2, memory)


def histogram(bits: int, byte: int, cols: int) -> Profile:
    src, idx = f"!hist.tile<1x{cols}xui{bits}>", "!hist.tile<3x1xui8>"
    dst = "!hist.tile<1x256xui32>"
    text = f"""
    func.func @kernel(%src: {src}, %idx: {idx}) -> {dst} {{
      %dst = hist.histogram %src, %idx byte {byte} : ({src}, {idx}) -> {dst}
      func.return %dst : {dst}
    }}"""
    row = np.random.default_rng(0).integers(0, 1 << bits, (1, cols), f"uint{bits}")
    return in_registers(profiles(text, [row, np.zeros((3, 1), np.uint8)])[0])


def ranges(bins: int, cols: int) -> Profile:
    src, edges = (f"!hist.tile<1x{count}xf32>" for count in (cols, bins + 1))
    dst = f"!hist.tile<1x{bins}xui32>"
    text = f"""
    func.func @kernel(%src: {src}, %edges: {edges}) -> {dst} {{
      %dst = hist.count_ranges %src, %edges : ({src}, {edges}) -> {dst}
      func.return %dst : {dst}
    }}"""
    row = np.random.default_rng(0).standard_normal((1, cols), np.float32)
    return in_registers(profiles(text, [row, np.linspace(-4, 4, bins + 1, dtype=np.float32)])[0])


def topk(row: Any, clause: str = "", cores: int = 1) -> Profile:
    """The profile of the busiest core."""
    src = f"!hist.tile<1x{row.size}xf{8 * row.itemsize}>"
    results = f"!hist.tile<1x{K}xf{8 * row.itemsize}>, !hist.tile<1x{K}xsi64>"
    text = f"""
    func.func @kernel(%src: {src}) -> ({results}) {{
      %k = arith.constant {K} : index
      %values, %indices = hist.topk %src, %k {clause} : ({src}, index) -> ({results})
      func.return %values, %indices : {results}
    }}"""
    return max(map(in_registers, profiles(text, [row], cores, cores > 1)), key=Counter.total)


def routing(tokens: str, flattens: bool) -> str:
    """Each token's best 8 of 256 experts, each expert's number of tokens, and their starts."""
    logits, weights, experts = (
        f"!hist.tile<{tokens}x{rest}>" for rest in ("256xf32", "8xf32", "8xsi64")
    )
    counts, by_token = "!hist.tile<1x256xsi64>", f"!hist.tile<{tokens}x256xsi64>"
    flat = f"!hist.tile<1x{'?' if tokens == '?' else 8 * int(tokens)}xsi64>"
    by_rows = f"""
      %each = hist.bincount %experts : ({experts}) -> {by_token}
      %counts = hist.reduce %each by add axis 0 : ({by_token}) -> {counts}"""
    as_one_row = f"""
      %tokens = hist.dim %logits axis 0 : {logits}
      %choices = arith.muli %tokens, %k : index
      %flat = hist.reshape %experts cols %choices : ({experts}, index) -> {flat}
      %counts = hist.bincount %flat : ({flat}) -> {counts}"""
    return f"""
    func.func @route(%logits: {logits}) -> ({weights}, {experts}, {counts}, {counts}) {{
      %k = arith.constant 8 : index
      %weights, %experts = hist.topk %logits, %k sorted
          : ({logits}, index) -> ({weights}, {experts})
      {as_one_row if flattens else by_rows}
      %starts = hist.scan %counts exclusive : ({counts}) -> {counts}
      func.return %weights, %experts, %counts, %starts : {weights}, {experts}, {counts}, {counts}
    }}"""


def traced_indexer() -> str:
    """examples/kernels/indexer.py, on the element type of the one in IR."""
    example = runpy.run_path(str(INDEXER.parents[1] / "kernels" / "indexer.py"))
    scores, positions = example["SPECS"]
    return str(tilehist.trace(example["indexer"], tilehist.Spec(scores.shape, bfloat16), positions))


def whole_programs() -> dict[str, tuple[str, list[Any]]]:
    rng = np.random.default_rng(0)
    scores = (rng.standard_normal((QUERIES, KEYS), np.float32).view(np.uint32) >> 16).astype(
        np.uint16
    )  # bf16
    positions = np.arange(1, QUERIES + 1, dtype=np.int32)[:, None] * (KEYS // QUERIES) - 1
    logits = [rng.standard_normal((TOKENS, 256), np.float32)]
    return {
        "Causal indexer": (INDEXER.read_text(), [scores, positions, K]),
        "Causal indexer, traced": (traced_indexer(), [scores, positions]),
        "Routing, counted by rows": (routing(str(TOKENS), flattens=False), logits),
        "Routing, by rows, `?` tokens": (routing("?", flattens=False), logits),
        "Routing, counted as one row": (routing(str(TOKENS), flattens=True), logits),
        "Routing, as one row, `?` tokens": (routing("?", flattens=True), logits),
    }


def balance(name: str, cores: Sequence[Profile]) -> Iterator[tuple[int, float, float]]:
    """
    For register instructions, and then for all ops: their total, its ratio to that of version
    0.1.0, and the busiest core's ratio to the mean.
    """
    counted = ([in_registers(each).total() for each in cores], [each.total() for each in cores])
    for work, released in zip(counted, RELEASED[name.partition(",")[0]], strict=True):
        yield sum(work), sum(work) / released, max(work) * len(work) / sum(work)


def print_balance() -> None:
    ratios = "Of 0.1.0's | Busiest / mean"
    print(f"\n| On {CORES} cores | Register instructions | {ratios} | All ops | {ratios} |")
    print("|---|---|---|---|---|---|---|")
    for name, (text, inputs) in whole_programs().items():
        figures = balance(name, profiles(text, inputs, CORES))
        cells = (f"{total:,} | {growth:.2f} | {busiest:.2f}" for total, growth, busiest in figures)
        print(f"| {name} | {' | '.join(cells)} |")


def main() -> None:
    print("| Mode | Steady state | Cycle bound | Row of 2^20 | THISTOGRAM | Lightning indexer |")
    print("|---|---|---|---|---|---|")
    for (bits, byte), (library, indexer) in BASELINES.items():
        extra = histogram(bits, byte, LONGER) - histogram(bits, byte, SHORT)
        steady, bound = (n / ((LONGER - SHORT) / 256) for n in (extra.total(), cycle_bound(extra)))
        whole = histogram(bits, byte, STREAMED).total() / (STREAMED / 256)
        ours = f"{steady:g} | {bound:g} | {whole:.2f}"
        print(f"| u{bits} byte {byte} | {ours} | {library} | {indexer} |")

    print(f"\n| Bins of f32 | Steady state | Cycle bound | Row of {LONGER:,} |\n|---|---|---|---|")
    for bins in (15, 100, 256):
        whole = ranges(bins, LONGER)
        extra = whole - ranges(bins, SHORT)
        steady, bound = (n / ((LONGER - SHORT) / 256) for n in (extra.total(), cycle_bound(extra)))
        print(f"| {bins} | {steady:g} | {bound:g} | {whole.total() / (LONGER / 256):.1f} |")

    normal = np.random.default_rng(0).standard_normal((1, SCORES))
    singles, halves = normal.astype(np.float32), normal.astype(np.float16)
    masked = np.where(np.arange(SCORES) < SCORES // 2, singles, -np.inf)
    rows = {
        "f16, normal": topk(halves),
        "f32, normal": topk(singles),
        "f32, normal, sorted": topk(singles, "sorted"),
        "f32, half of them -inf": topk(masked),
        "f32, all zeros of either sign": topk(0 * singles),
        "f16, normal, busiest of 8 cores": topk(halves, cores=8),
        "f32, normal, busiest of 8 cores": topk(singles, cores=8),
    }
    print(f"\n| Top {K:,} of {SCORES:,} | Instructions | Cycle bound |\n|---|---|---|")
    for name, profile in rows.items():
        count, bound = (n / (SCORES / 256) for n in (profile.total(), cycle_bound(profile)))
        print(f"| {name} | {count:.1f} | {bound:.1f} |")
    print_balance()


if __name__ == "__main__":
    main()
