"""
The programs in examples/programs give NumPy's answers, in Python and in IR.

The suite gives each one engine. Run this file as a script to try each on all of them.
"""

from itertools import product

import pytest

from support.engines import needs
from support.examples import EXAMPLES, FOLDER, FORMS, check_example

ENGINES = {
    "host": ("host", {}),
    "scalar": ("scalar", {}),
    "qemu": ("sve2", {"qemu": True}),
    "host-interpreted": ("host", {"interpret": True}),
    "scalar-interpreted": ("scalar", {"interpret": True}),
    "sve2-interpreted": ("sve2", {"interpret": True}),
}
CHOSEN = [
    ("causal_topk", "python", "scalar"),
    ("causal_topk", "ir", "sve2-interpreted"),
    ("radix_sort", "python", "host"),
    ("radix_sort", "ir", "scalar"),
    ("stream_counts", "python", "host-interpreted"),
    ("stream_counts", "ir", "scalar"),
    ("route_tokens", "python", "scalar"),
    ("route_tokens", "ir", "scalar-interpreted"),
    ("equalize", "python", "host"),
    pytest.param("equalize", "ir", "qemu", marks=needs("qemu-aarch64", "aarch64-linux-gnu-gcc")),
    ("four_pass_select", "python", "scalar"),
    ("four_pass_select", "ir", "scalar-interpreted"),
]


@pytest.mark.parametrize(("name", "form", "engine"), CHOSEN)
def test_example(name, form, engine):
    target, options = ENGINES[engine]
    check_example(name, form, target, 70 if "interpret" in options else 7000, **options)


def test_every_example_is_in_the_table():
    for suffix in ("py", "mlir"):
        assert {path.stem for path in FOLDER.glob(f"*.{suffix}")} == set(EXAMPLES)


if __name__ == "__main__":
    for case in product(EXAMPLES, FORMS, ENGINES):
        test_example(*case)
        print(*case, "agrees")
