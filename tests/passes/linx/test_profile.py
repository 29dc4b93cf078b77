"""How many instructions kernels run, as `--profile` counts them."""

import numpy as np

from tilehist.backends.interpreter.machine import Monitor

from support import reference
from support.cases import column, uniform
from support.engines import prepare
from support.selection import Selection

COLS = 131_072
RNG = np.random.default_rng(14)


def profiled(text, inputs):
    monitor = Monitor()
    return prepare(text, "linx", monitor).run(inputs), monitor.profile


def test_a_median_runs_no_scalar_code_per_element():
    case = Selection("", uniform(RNG, (1, COLS), np.uint32), COLS // 2, largest=False)
    (median,), profile = profiled(case.text("kth_value"), case.inputs("kth_value"))
    assert median[0, 0] == np.sort(case.src[0])[case.k - 1]
    assert profile.total() < 3000


def test_top_k_passes_an_element_in_few_instructions():
    case = Selection("", uniform(RNG, (1, COLS), np.uint16), 2048)
    (_, indices), profile = profiled(case.text("topk"), case.inputs("topk"))
    assert indices[0].tolist() == sorted(np.argsort(~case.src[0], kind="stable")[:2048])
    assert profile.total() <= 8 * COLS


def test_tiles_between_ops_stay_in_registers():
    text = """
    !keys = !hist.tile<8x1024xui16>
    !counts = !hist.tile<8x256xui32>
    func.func @f(%x: !keys, %y: !keys, %idx: !hist.tile<8x1xui8>) -> (!counts, !counts) {
      %of_x = hist.histogram %x byte 1 : (!keys) -> !counts
      %of_y = hist.histogram %y byte 1 : (!keys) -> !counts
      %both = hist.add %of_x, %of_y : (!counts, !counts) -> !counts
      %low = hist.histogram %x, %idx byte 0 : (!keys, !hist.tile<8x1xui8>) -> !counts
      func.return %both, %low : !counts, !counts
    }
    """
    x, y = (uniform(RNG, (8, 1024), np.uint16) for _ in range(2))
    idx = column(x[:, 0] >> 8, np.uint8)
    (both, low), profile = profiled(text, [x, y, idx])
    assert both.tolist() == reference.thistogram(np.hstack([x, y]), idx, 1, 8, 2048)
    assert low.tolist() == reference.thistogram(x, idx, 0, 8, 1024)
    assert (profile["linx.tload"], profile["linx.tstore"]) == (3, 2)
