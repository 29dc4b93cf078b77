"""Every chart, in a terminal, in a plot and on the page, keeps each peak and has the right axis."""

import io
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.image import imread

import tilehist as th
from tilehist.cli.output import chart, plot
from tilehist.explore.charts import chart_of
from tilehist.explore.results import Result

PIXELS = np.random.default_rng(0).integers(0, 256, (10, 3), np.uint8)


@pytest.fixture
def drawn(monkeypatch):
    """The figures that have been saved."""
    figures, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda f, *a, **k: (figures.append(f), save(f, *a, **k)))
    return figures


@pytest.fixture
def run(tilehist):
    def run_traced(function, data, options=""):
        Path("traced.mlir").write_text(str(th.trace(function, data)))
        np.save("data.npy", data)
        return tilehist(f"run traced.mlir data.npy --target scalar {options}", terminal=True).out

    return run_traced


@pytest.mark.parametrize(
    ("function", "axis", "series"),
    [
        (lambda x: th.histogram(x, axis=0), "bin", ["column 0", "column 1", "column 2"]),
        (lambda x: th.histogram(x, axis=0).T, "bin", ["row 0", "row 1", "row 2"]),
        (lambda x: th.histogram(x, axis=0).sum(1, keepdims=True), "bin", ["column 0"]),
        (lambda x: th.histogram(x, axis=None), "bin", ["row 0"]),
        (lambda x: th.histogram(x, dtype="u1").sum(0), "column", ["row 0"]),
        (lambda x: th.histogram(x, axis=0).sum(0), "column", ["row 0"]),
        (lambda x: th.histogram(x, axis=0)[:9] * 2, "row", ["column 0", "column 1", "column 2"]),
        (lambda x: th.bincount(x[:, :2], minlength=300, axis=0), "bin", ["column 0", "column 1"]),
        (lambda x: th.topk(x, 2, axis=0).values, "row", ["column 0", "column 1", "column 2"]),
        (lambda x: th.topk(x[:2], 2, axis=1).values, "column", ["row 0", "row 1"]),
        (lambda x: x[:, :2].T + 1, "column", ["row 0", "row 1"]),
    ],
)
def test_a_result_is_charted_along_its_own_axis(run, monkeypatch, function, axis, series):
    results = []
    monkeypatch.setattr(chart, "summary", lambda title, found, *_: results.extend(found))
    run(function, PIXELS, "--interpret")
    charted = chart_of(*results)
    assert (charted["axis"], [view["title"] for view in charted["views"]]) == (axis, series)


def test_histograms_of_columns_in_a_terminal_and_a_plot(tilehist, run, drawn):
    shown = run(lambda x: th.histogram(x, axis=0), PIXELS, "--plot columns.png")
    assert [line.split()[-1] for line in shown.splitlines() if line[:7] == "column "] == ["10"] * 3
    assert drawn[0].axes[1].images[0].get_array().sum(axis=1).tolist() == [10] * 3
    tilehist("compile traced.mlir --target scalar -o lowered.mlir")
    assert "all columns together" in tilehist("run lowered.mlir data.npy", terminal=True).out


def test_a_spike_among_many_bins_shows_in_a_terminal_and_a_plot(run):
    numbers = np.int16([1234] * 200 + [4999] * 10)
    shown = run(lambda x: th.bincount(x, minlength=5000), numbers, "--plot spike.png")
    assert "fullest: 1,234 (95.2%), 4,999 (4.8%)" in shown
    assert f"  200 ┤{' ' * (1234 // 128)}█" in shown.splitlines()
    is_bar = np.abs(imread("spike.png")[..., :3] - to_rgb(plot._BLUE)).max(axis=2) < 0.01
    assert is_bar.sum(axis=0).max() > len(is_bar) / 2


def test_one_row_of_many_shows_in_a_plot_and_on_the_page():
    counts = np.zeros((3000, 256), np.uint32)
    counts[1501, 128] = 50
    result = Result("result0", counts, counts)
    picture = imread(io.BytesIO(plot.draw("rows.png", "", [result])))
    height, width, _ = picture.shape
    middle_of_the_map = picture[int(height * 0.7) : int(height * 0.85), width // 3 : -width // 3]
    assert middle_of_the_map[..., 0].min() < 0.1
    assert chart_of(result)["views"][0]["texts"][128] == "50"


def test_the_peaks_of_any_row_show_in_every_chart(drawn):
    values = np.ones((40, 20_000), np.float32)
    values[0, 1233:1236] = np.nan, 7, np.inf
    values[39, 4321] = -5
    result = Result("result0", values)
    lines = chart.summary("", [result], 80, "utf-8").splitlines()
    assert lines[-3:] == ["least: -5.0 at [39, 4321]", "greatest: 7.0 at [0, 1234]", "2 not finite"]

    plot.draw("values.png", "", [result])
    (axes,) = drawn[0].axes
    points = {tuple(point) for line in axes.lines for point in line.get_xydata().tolist()}
    assert {(1234, 7), (4321, -5)} <= points
    assert "2 not finite" in axes.get_title("left")

    view = chart_of(result)["views"][0]
    assert {(1234, "7.0"), (4321, "-5.0")} <= {*zip(view["positions"], view["texts"], strict=True)}
    assert view["note"] == "the peaks of 800,000 values, 2 not finite"


@pytest.mark.parametrize("shape", [(0, 256), (2, 0)])
def test_an_empty_result_is_charted(shape):
    values = np.zeros(shape, np.uint32)
    result = Result("result0", values, values if shape[1] else None)
    assert plot.draw("empty.svg", "", [result])
    assert chart_of(result)["views"][0]["texts"] == []
