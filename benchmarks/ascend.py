"""
Register instructions per 256 elements on `ascend`, beside two kernels of the vendor's.

    python benchmarks/ascend.py

Ours are counted by the interpreter's profile. These are instruction counts, not device time.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tilehist import source
from tilehist.backends.interpreter.machine import Monitor
from tilehist.dialects.ascend import ASCEND
from tilehist.dialects.ascend.base import RegisterOp
from tilehist.program import Function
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
REGISTER_OPS = {op.name for op in ASCEND.operations if issubclass(op, RegisterOp)}


def instructions(text: str, inputs: Sequence[Any]) -> int:
    monitor = Monitor()
    Function(source.parse(text), "kernel", find_target("ascend"), Options(), monitor).run(inputs)
    return sum(monitor.profile[name] for name in REGISTER_OPS)


def histogram(bits: int, byte: int, cols: int) -> int:
    src, idx = f"!hist.tile<1x{cols}xui{bits}>", "!hist.tile<3x1xui8>"
    dst = "!hist.tile<1x256xui32>"
    text = f"""
    func.func @kernel(%src: {src}, %idx: {idx}) -> {dst} {{
      %dst = hist.histogram %src, %idx byte {byte} : ({src}, {idx}) -> {dst}
      func.return %dst : {dst}
    }}"""
    row = np.random.default_rng(0).integers(0, 1 << bits, (1, cols), f"uint{bits}")
    return instructions(text, [row, np.zeros((3, 1), np.uint8)])


def topk(bits: int, cols: int, k: int) -> int:
    src = f"!hist.tile<1x{cols}xf{bits}>"
    results = f"!hist.tile<1x{k}xf{bits}>, !hist.tile<1x{k}xsi64>"
    text = f"""
    func.func @kernel(%src: {src}) -> ({results}) {{
      %k = arith.constant {k} : index
      %values, %indices = hist.topk %src, %k : ({src}, index) -> ({results})
      func.return %values, %indices : {results}
    }}"""
    row = np.random.default_rng(0).standard_normal((1, cols)).astype(f"float{bits}")
    return instructions(text, [row])


def main() -> None:
    print("| Mode | Steady state | Row of 2^20, all included | THISTOGRAM | Lightning indexer |")
    print("|---|---|---|---|---|")
    for (bits, byte), (library, indexer) in BASELINES.items():
        extra = histogram(bits, byte, LONGER) - histogram(bits, byte, SHORT)
        steady = extra / ((LONGER - SHORT) / 256)
        whole = histogram(bits, byte, STREAMED) / (STREAMED / 256)
        print(f"| u{bits} byte {byte} | {steady:g} | {whole:.2f} | {library} | {indexer} |")
    print()
    for bits in (16, 32):
        count = topk(bits, 131_072, 2048) / (131_072 / 256)
        print(f"Top 2,048 of 131,072 normal f{bits} values, all passes: {count:.0f}")


if __name__ == "__main__":
    main()
