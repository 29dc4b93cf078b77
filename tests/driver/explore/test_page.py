"""The page of `tilehist explore`, driven in headless Chromium."""

import base64
import gzip
import io
import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import tilehist
from tilehist import cli
from tilehist.explore.webpage import Page

from support.engines import needs

pytestmark = needs("chromium")
expect.set_options(timeout=120_000)

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
MARKUP = "</script><img src=x onerror='window.ran=1'>&amp;"

# Rows count from 0. The two histograms, on rows 4 and 5, share their lowered code.
PROGRAM = f"""\
// {MARKUP}
!keys = !hist.tile<2x40xui16>
!counts = !hist.tile<2x256xui32>
func.func @both(%a: !keys, %b: !keys) -> !counts {{
  %first = hist.histogram %a byte 1 : (!keys) -> !counts loc("elsewhere.py":70:1)
  %second = hist.histogram %b byte 1 : (!keys) -> !counts
  %sum = hist.add %first, %second
      : (!counts, !counts) -> !counts
  func.return %sum : !counts
}}
"""
KEYS = ";".join([",".join(["0x0100"] * 30 + ["0x0300"] * 10), ",".join(["0"] * 40)])


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        context = browser.new_context(offline=True)
        context.set_default_timeout(120_000)
        yield context.new_page()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explore")
    (folder / "both.mlir").write_text(PROGRAM)
    arguments = [str(folder / "both.mlir"), KEYS, KEYS, "-o", str(folder / "page.html")]
    assert cli.main(["explore", *arguments, "--cpu", "x86-64"]) == 0
    return folder / "page.html"


@pytest.fixture
def visit(tab):
    """Opens files, and afterwards checks that they asked for nothing else and raised nothing."""
    opened, requests, errors = set(), set(), []
    listeners = {
        "request": lambda request: requests.add(request.url.partition("#")[0]),
        "pageerror": lambda error: errors.append(error),
        "console": lambda message: errors.append(message.text),  # Such as what a sandbox blocked.
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_file(path, fragment="", width=1280):
        opened.add(path.as_uri())
        tab.goto("about:blank")  # A change of the fragment alone would not load the page anew.
        tab.set_viewport_size({"width": width, "height": 720})
        tab.goto(path.as_uri() + fragment)
        return tab

    yield open_file
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert (requests, errors) == (opened, [])


@pytest.fixture
def notebook(visit, tmp_path, monkeypatch):
    """Shows an object as a notebook would, with only one target to save time."""
    monkeypatch.setattr("tilehist.explore.page.TARGETS", ["scalar"])

    def show(shown, width=1280):
        (tmp_path / "cell.html").write_text(f"<!doctype html>{shown._repr_html_()}", "utf-8")
        return visit(tmp_path / "cell.html", width=width).frame_locator("iframe")

    return show


def choose(page, target, step):
    page.locator("#targets").get_by_text(target, exact=True).click()
    page.locator("#steps button", has_text=re.compile(rf"^{step}[\d,]*$")).click()


def lit(page, pane):
    return page.locator(f"#{pane} .row.lit .code").all_inner_texts()


def content_of(path):
    packed = re.search(r'type="application/gzip">(.*?)<', path.read_text("utf-8"))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def test_selecting_in_both_directions(visit, saved):
    page = visit(saved)
    choose(page, "scalar", "hist-bufferize")
    page.click("#source-7")  # The second line of an op.
    assert [len(lit(page, "source")), "hist.add" in lit(page, "lowered")[-1]] == [2, True]
    assert not any("hist.histogram" in line for line in lit(page, "lowered"))
    expect(page.locator("#definition h2")).to_have_text("hist.add")

    choose(page, "scalar", "convert-hist-to-scf")
    expect(page.locator("#lowered h2")).to_have_text("after convert-hist-to-scf")
    assert any("@add" in line for line in lit(page, "lowered"))  # The selection stays.
    page.locator("#lowered .row", has_text="call @histogram").last.click()
    assert [line.split()[0] for line in lit(page, "source")] == ["%second"]
    page.fill("#search", "arith.shrui")
    page.press("#search", "Enter")
    assert [line.split()[0] for line in lit(page, "source")] == ["%first", "%second"]
    expect(page.locator("#definition")).to_contain_text("filled with zeros")
    expect(page.locator("#lowered .current .runs")).to_have_text("160")  # Once for each key.


def test_the_instruction_is_one_step_from_the_source_line(visit, saved):
    page = visit(saved)
    page.click("#source-4")
    expect(page.locator("#instruction")).to_be_hidden()  # `host` has none.
    current = page.locator("#lowered .current.marked.lit")
    for target, step, text, op in [
        ("sve2", "convert-hist-to-sve", "sve.histseg", "sve.histseg"),
        ("sve2", "input", "histseg z", "sve.histseg"),
        ("ascend", "cpp", "Reg::Histograms<", "ascend.histograms"),
        ("linx", "allocate-linx-tiles", "linx.thistogram", "linx.thistogram"),
        ("linx", "asm", "THISTOGRAM", "linx.thistogram"),
    ]:
        choose(page, target, step)
        page.click("#instruction")
        expect(current).to_be_in_viewport()
        expect(current).to_contain_text(text)
        expect(page.locator("#definition h2")).to_have_text(op)
        assert [line.split()[0] for line in lit(page, "source")] == ["%first"]
    page.click("#source-6")
    expect(page.locator("#instruction")).to_be_disabled()


def test_the_arrow_unfolds_and_the_definition_follows_it(visit, saved):
    page = visit(saved)
    choose(page, "sve2", "convert-hist-to-sve")
    page.click("#source-4")
    expect(page.locator("#lowered .badge", has_text="◆ histseg")).to_be_visible()
    stops = []
    while "sve.histseg" not in stops and len(stops) < 8:
        page.keyboard.press("n")
        stops.append(page.inner_text("#definition h2"))
        assert stops[-1] in page.inner_text("#lowered .current .code")
        assert page.inner_text("#lowered .current .twisty") != "▸"
    assert stops[-2:] == ["func.func", "sve.histseg"]
    page.keyboard.press("f")  # Folding moves the cursor too.
    expect(page.locator("#definition h2")).to_have_text("func.func")


def test_hottest_is_limited_by_the_selection_and_not_by_its_last_jump(visit, saved):
    page = visit(saved)

    def hottest_on(number):
        for key in (str(number + 1), "h"):
            page.keyboard.press(key)
        return page.get_attribute("#lowered .current .runs", "title")

    page.wait_for_selector("#lowered .row")
    for number, lowering in enumerate(content_of(saved)["lowerings"]):
        steps = {step["title"]: step["listing"] for step in lowering["steps"]}
        most = max(steps[lowering["conversion"]]["runs"])
        assert hottest_on(number).startswith(f"ran {most:,} time")
    page.click("#source-4")
    hottest_on(1)  # It lands in code that the two histograms share.
    assert [line.split()[0] for line in lit(page, "source")] == ["%first"]


def place_of(page):
    page.wait_for_selector("#lowered .row")
    parts = "#targets [aria-current], #steps [aria-current], .current, #definition h2"
    return page.locator(parts).all_inner_texts(), lit(page, "source")


def test_the_url_keeps_the_place(visit, saved):
    page = visit(saved)
    start = place_of(page)
    page.keyboard.press("3")
    page.click("#source-7")
    at_the_add = place_of(page)
    page.locator("#steps button").last.click()
    page.click("#source-5")
    page.keyboard.press("i")
    at_the_instruction, fragment = place_of(page), page.url.partition("#")[2]
    assert re.fullmatch(r"target=sve2&step=asm&source=6&line=\d+", fragment)

    page.reload()
    assert place_of(page) == at_the_instruction
    page.go_back()
    expect(page.locator("#lowered h2")).to_have_text("after convert-hist-to-sve")
    assert place_of(page) == at_the_add
    page.go_back()
    expect(page.locator("#lowered h2")).to_have_text("after convert-hist-to-host")
    assert place_of(page) == start
    assert place_of(visit(saved, f"#{fragment}")) == at_the_instruction
    assert place_of(visit(saved, "#target=gpu&step=%&source=0+99+x+1.5&line=-3")) == start


def test_every_control_works_in_a_notebooks_sandbox(notebook, tab, saved):
    frame = notebook(Page(saved.read_text("utf-8")))
    history = tab.evaluate("[history.length, location.href]")
    expect(tab.locator("p")).to_be_hidden()
    frame.locator("#keys").click()
    frame.get_by_text("Close").click()
    expect(frame.locator("#help")).to_be_hidden()

    choose(frame, "sve2", "asm")
    frame.locator("#source-4").click()
    for button in ("instruction", "previous", "next", "next", "hottest", "fold"):
        before = frame.locator("#lowered .current").all_inner_texts()
        frame.locator(f"#{button}").click()
        assert frame.locator("#lowered .current").all_inner_texts() not in (before, [])
    frame.locator("#search").fill("histseg")
    tab.keyboard.press("Enter")
    expect(frame.locator("#status")).to_contain_text("match ")
    frame.locator("#results select").select_option("row 1")
    frame.locator("#results svg").hover(position={"x": 1.5, "y": 5})
    expect(frame.locator("#results output")).to_have_text("bin 0x00: 80")
    frame.locator("#theme").click()
    expect(frame.locator("html")).to_have_css("color-scheme", "dark")
    width = frame.locator("#source").bounding_box()["width"]
    frame.locator("#divider").drag_to(frame.locator("#search"))
    assert frame.locator("#source").bounding_box()["width"] > width
    assert tab.evaluate("[history.length, location.href]") == history


def test_a_notebook_that_is_not_trusted_says_what_to_do(notebook, tab):
    notebook(Page(""))
    tab.evaluate("document.querySelectorAll('iframe, style').forEach((each) => each.remove())")
    assert "trust the notebook" in tab.inner_text("body")


CUT_OFF = """(selector) => [...document.querySelectorAll(selector)].filter((each) => {
  const box = each.getBoundingClientRect();
  const around = each.parentElement.closest(".pane, .card, body").getBoundingClientRect();
  const excess = [box.right - around.right, box.bottom - around.bottom];
  return Math.max(...excess, each.scrollWidth - box.width) > 1;
}).map((each) => each.outerHTML)"""


def test_narrow_windows_hide_nothing(visit, saved):
    page = visit(saved)
    choose(page, "linx", "asm")
    page.click("#source-4")
    for width in (390, 621, 700, 760, 761, 1000):
        page.set_viewport_size({"width": width, "height": 640})
        parts = "header button, .bar button, #search, footer span, figure, figcaption > *"
        assert page.evaluate(CUT_OFF, parts) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        least = {".plot svg": 50, "#definition": 90, "#source .body": 100, "#lowered .body": 150}
        for part, height in least.items():
            assert page.locator(part).bounding_box()["height"] >= height, (width, part)


# The least contrast of any text with what lies behind it, by the formula of WCAG 2.
LEAST_CONTRAST = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of colours) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const linear = (c) => (c <= 10 ? c / 3294.6 : ((c / 255 + 0.055) / 1.055) ** 2.4);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(linear);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (e) => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
  const hasText = (e) => [...e.childNodes].some((node) => node.data?.trim());
  return [...document.body.querySelectorAll("*")]
    .filter((e) => hasText(e) && e.checkVisibility() && !e.disabled)
    .map((e) => {
      const ratio = luminance(behind(e)) / luminance([getComputedStyle(e).color]);
      return [Math.max(ratio, 1 / ratio), e.outerHTML];
    })
    .sort(([a], [b]) => a - b)[0];
}"""


def test_all_text_has_contrast_in_both_themes(visit, saved):
    page = visit(saved)
    choose(page, "sve2", "convert-hist-to-sve")
    page.click("#source-4")
    for key in "hithi":
        page.keyboard.press(key)
        ratio, text = page.evaluate(LEAST_CONTRAST)
        assert ratio >= 4.5, text


def test_charts_keep_every_peak_and_every_spelled_value(notebook, tab):
    @tilehist.jit(target="scalar")
    def results(numbers, pixels, large):
        return tilehist.bincount(numbers, minlength=5000), tilehist.histogram(pixels, axis=0), large

    numbers, large = np.int16([1234] * 200 + [0]), np.arange(8) - 2**62
    frame = notebook(results.explore(numbers, np.zeros((4, 3), np.uint8), large), width=700)
    spike, columns, spelled = (frame.locator("figure").nth(n) for n in range(3))
    expect(spike.locator(".upright span")).to_have_text(["200", "0"])
    picture = Image.open(io.BytesIO(spike.locator("svg").screenshot())).convert("L")
    halfway_up = np.asarray(picture)[picture.height // 2]
    assert halfway_up.min() < 190
    assert halfway_up.argmin() == pytest.approx(picture.width * 1234 / 5000, abs=2)
    spike.locator("svg").hover(position={"x": int(halfway_up.argmin()), "y": 5})
    expect(spike.locator("output")).to_have_text("bin 1,234: 200")

    expect(columns.locator("option")).to_have_text(["column 0", "column 1", "column 2"])
    expect(columns.locator("output")).to_have_text("4 counted")
    expect(spelled.locator("output")).to_have_text(", ".join(map(str, large)))
    assert tab.frames[1].evaluate(CUT_OFF, "output") == []


def test_final_code_leads_back_to_its_op(visit, saved):
    page = visit(saved)
    for target, output, instruction, op in [
        ("sve2", "asm", "histseg z", "sve.histseg"),
        ("ascend", "cpp", "Reg::Histograms<", "ascend.histograms"),
        ("linx", "asm", "THISTOGRAM", "linx.thistogram"),
    ]:
        choose(page, target, output)
        page.fill("#search", instruction)
        page.press("#search", "Enter")
        expect(page.locator("#definition h2")).to_have_text(op)
        assert {line.split()[2] for line in lit(page, "source")} == {"hist.histogram"}


def test_keys_folds_themes_and_charts(visit, saved):
    page = visit(saved)
    expect(page.locator("#lowered h2")).to_have_text("after convert-hist-to-host")
    for key in ["ArrowDown"] * 5 + ["2", "]", "]", "]"]:
        page.keyboard.press(key)
    expect(page.locator("#targets [aria-current]")).to_have_text("scalar")
    expect(page.locator("#lowered h2")).to_have_text("asm")
    expect(page.locator("#status")).to_contain_text("from source line 5")

    for key in "1[f":
        page.keyboard.press(key)
    rows = page.locator("#lowered .row .code").all_inner_texts()
    assert sum("func.func" in row for row in rows) >= max(3, len(rows) - 4)
    expect(page.locator("#lowered .badge", has_text=" lit").first).to_be_visible()
    page.keyboard.press("h")
    expect(page.locator("#lowered .row.current.lit")).to_be_in_viewport()

    paper = "getComputedStyle(document.querySelector('.pane')).backgroundColor"
    assert page.evaluate(paper) == "rgb(255, 255, 255)"
    page.keyboard.press("t")
    assert page.evaluate(paper) != "rgb(255, 255, 255)"
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    expect(page.locator("#results output")).to_have_text("80 counted")
    width = page.locator("#results svg").bounding_box()["width"]
    page.hover("#results svg", position={"x": width * 1.5 / 256, "y": 5})
    expect(page.locator("#results output")).to_have_text("bin 0x01: 60")


def test_users_text_stays_text(visit, tmp_path):
    source = tmp_path / "<b>.mlir"
    source.write_text(PROGRAM.replace("@both", f'@"{MARKUP}"'))
    output = tmp_path / "page.html"
    assert cli.main(["explore", str(source), "--target", "scalar", "-o", str(output)]) == 0
    page = visit(output)
    expect(page.locator("#source-0 .code")).to_have_text(f"// {MARKUP}")
    expect(page.locator("#source h2")).to_have_text("<b>.mlir")
    for place in ("#source-3", "#lowered-1", "#error"):  # The name is no symbol, so asm fails.
        expect(page.locator(place)).to_contain_text("</script><img src=x")
    assert page.evaluate("[document.images.length, window.ran]") == [0, None]


def test_a_notebook_shows_a_program(notebook):
    text = "func.func @same(%a: !hist.tile<1x3xsi8>) -> !hist.tile<1x3xsi8> {\n"
    program = tilehist.compile(text + "func.return %a : !hist.tile<1x3xsi8>\n}", "scalar")
    frame = notebook(program.explore([4, -5, 6]))
    assert program._repr_html_().startswith("<iframe")
    expect(frame.locator("#results output")).to_have_text("4, -5, 6")
    frame.locator("#source .row", has_text="func.return").click()
    expect(frame.locator("#status")).to_contain_text("from source line 3")


def doubled(x):
    return x * 2


def test_a_notebook_shows_a_traced_function_as_python(notebook):
    @tilehist.jit(target="scalar")
    def odd(x):
        # <b>Two maps, which are fused.</b>
        return doubled(x) + 1

    numbers = np.int16([[1, 2, -3]])
    assert odd._repr_html_() is None
    frame = notebook(odd.explore(numbers))
    expect(frame.locator("#results output")).to_have_text("3, 5, -5")
    expect(frame.locator("#source-1 .code")).to_have_text("# <b>Two maps, which are fused.</b>")
    frame.locator("#lowered .row", has_text="memref.store").first.click()
    assert [line.strip() for line in lit(frame, "source")] == [
        "return doubled(x) + 1",
        "return x * 2",
    ]
    odd(numbers)
    assert odd._repr_html_().startswith("<iframe")


def test_every_target_is_counted_and_every_op_is_defined(saved):
    content = content_of(saved)
    assert [name for name, text in content["definitions"].items() if not text] == []
    for lowering in content["lowerings"]:
        *_, ir, final = [step["listing"] for step in lowering["steps"] if step["listing"]]
        assert not lowering["error"]
        changed = {step["title"]: bool(step["listing"]) for step in lowering["steps"]}
        assert (changed["hist-cse"], changed.get("allocate-linx-tiles", True)) == (False, True)
        assert "the same results as the source" in ir["note"]
        mnemonic = lowering["instruction"].partition(".")[2]
        for line, op in zip(final["lines"], final["ops"], strict=True):
            assert op != lowering["instruction"] or mnemonic in line.lower()
        assert {4, 5, 6} <= {origin for origins in final["origins"] for origin in origins}


def test_the_assembly_is_the_compilers_own(saved):
    def instructions(lines):
        return [line.split() for line in lines if re.match(r"\s+[a-z]", line)]

    shown = content_of(saved)["lowerings"][1]["steps"][-1]["listing"]["lines"]
    emitted = tilehist.compile(PROGRAM, "scalar", interpret=True).emit("asm").splitlines()
    assert instructions(shown) == instructions(emitted)


def test_a_refusal_gives_its_line_and_the_targets_that_are_able(tmp_path):
    page = tmp_path / "page.html"
    assert (
        cli.main(
            ["explore", "examples/count_in_chunks.mlir", "--target", "ascend", "-o", str(page)]
        )
        == 0
    )
    (lowering,) = content_of(page)["lowerings"]
    assert re.fullmatch(
        r"Line \d+: .* straight line.* take it: host, scalar, sve2, linx", lowering["error"]
    )
