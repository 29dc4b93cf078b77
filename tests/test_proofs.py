"""The quick part of `make prove`, and that its proofs can fail."""

import subprocess
import sysconfig

import pytest
import z3
from xdsl.dialects import arith

from tilehist.passes.builder import values
from tilehist.passes.floats import soft
from tilehist.passes.host.simd import network

from proofs import solving
from proofs.claims import CLAIMS
from proofs.solving import PROVED, Failure, prove


@pytest.mark.parametrize("name", [name for name, claim in CLAIMS.items() if claim.quick])
def test_claim(name):
    assert CLAIMS[name].check() == PROVED


def refutation_of(name):
    with pytest.raises(Failure, match=r"^refuted") as caught:
        CLAIMS[name].check()
    return str(caught.value)


def test_one_wrong_input_is_found_and_printed_as_a_command(monkeypatch):
    right = soft.to_integer

    def wrong(x, element, bits):
        return right(x, element, bits) + (x == 0x4123_4567).to(x.type)

    monkeypatch.setattr(soft, "to_integer", wrong)
    _, command = refutation_of("fptosi f32 to i32, floats=none").split("\n", 1)
    assert f" - {0x4123_4567} <<" in command
    # A new process has no fault, so there the engines agree.
    script = f"PATH='{sysconfig.get_path('scripts')}':$PATH\n{command}"
    done = subprocess.run(["sh", "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_wrong_fold_is_refuted(monkeypatch):
    monkeypatch.setitem(values._RIGHT_UNIT, arith.RemUIOp, 1)
    assert "(None, 1) should give 0" in refutation_of("folds of remui i16")


def test_a_missing_exchange_is_refuted(monkeypatch):
    exchange = network._exchange

    def wrong(vectors, *pair):
        if pair != (3, 5):
            exchange(vectors, *pair)

    monkeypatch.setattr(network, "_exchange", wrong)
    assert "at element" in refutation_of("network of 9 in registers")


def test_a_time_out_is_no_proof(monkeypatch):
    monkeypatch.setattr(solving, "SECONDS", 0.01)
    x, y, z = z3.BitVecs("x y z", 64)
    true_but_hard = (x | y) * z + (x & y) * z == (x + y) * z
    with pytest.raises(Failure, match="neither proved nor refuted"):
        prove(true_but_hard, refutation=None, steps=[true_but_hard])
