"""The page of `tilehist explore`, driven in headless Chromium."""

import base64
import gzip
import json
import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import tilehist
from tilehist import cli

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
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explore")
    (folder / "both.mlir").write_text(PROGRAM)
    arguments = [str(folder / "both.mlir"), KEYS, KEYS, "-o", str(folder / "page.html")]
    assert cli.main(["explore", *arguments, "--cpu", "x86-64"]) == 0
    return folder / "page.html"


@pytest.fixture
def visit(browser):
    """Opens a file, and afterwards checks that it asked for nothing else and raised nothing."""
    context = browser.new_context(viewport={"width": 1280, "height": 720}, offline=True)
    context.set_default_timeout(120_000)
    page, requests, errors = context.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))

    def open_file(path):
        page.goto(path.as_uri())
        return page

    yield open_file
    context.close()
    assert (len(requests), errors) == (1, [])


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


@pytest.fixture
def notebook(visit, tmp_path, monkeypatch):
    """Shows an object as a notebook would, with only one target to save time."""
    monkeypatch.setattr("tilehist.explore.page.TARGETS", ["scalar"])

    def show(shown):
        (tmp_path / "cell.html").write_text(shown._repr_html_(), "utf-8")
        return visit(tmp_path / "cell.html").frame_locator("iframe")

    return show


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
        assert (changed["cse"], changed.get("allocate-linx-tiles", True)) == (False, True)
        assert "the same results as the source" in ir["note"]
        assert {4, 5, 6} <= {origin for origins in final["origins"] for origin in origins}


def test_the_assembly_is_the_compilers_own(saved):
    def instructions(lines):
        return [line.split() for line in lines if re.match(r"\s+[a-z]", line)]

    shown = content_of(saved)["lowerings"][1]["steps"][-1]["listing"]["lines"]
    emitted = tilehist.compile(PROGRAM, "scalar", interpret=True).emit("asm").splitlines()
    assert instructions(shown) == instructions(emitted)
