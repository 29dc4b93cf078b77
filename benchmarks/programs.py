"""
Programs that users write themselves, each beside its peer, on one thread.

    python benchmarks/programs.py

It needs the extra `bench`. Every result is checked before it is timed.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from host.timing import OURS, Contender, keep_freed_memory, race

import tilehist
from tilehist import source
from tilehist.passes.hist.hist_expand import ExpandHistSelectPass
from tilehist.runtime.cpus import this_cpu

Race = tuple[str, Contender, str, Contender]
"""A case, our way, the peer's name and the peer's way."""

RANDOM = np.random.default_rng(0)


def picture(bits: int) -> np.ndarray:
    """1080p of smooth shades and a little noise, so that neighbours are alike, as in a photo."""
    y, x = np.mgrid[:1080, :1920]
    shades = 0.5 + 0.25 * np.sin(x / 170) * np.cos(y / 130) + 0.1 * np.sin((x + y) / 40)
    levels = (shades + RANDOM.normal(0, 0.02, shades.shape)).clip(0, 1) * (2**bits - 1)
    return levels.astype(np.uint8 if bits == 8 else np.uint16)


def differences() -> Iterator[Race]:
    walk = RANDOM.normal(0, 30, (1, 1 << 22)).cumsum(axis=1).astype(np.int64).astype(np.int16)

    def wrapping(x):
        return (np.clip(x[:, 1:] - x[:, :-1], -128, 127) + 128).astype(np.uint8)

    def widened(x):
        wide = x.astype(np.int32)
        return (np.clip(wide[:, 1:] - wide[:, :-1], -128, 127) + 128).astype(np.uint8)

    for name, digits in (("in int16", wrapping), ("in int32", widened)):
        counted = tilehist.jit(lambda x, f=digits: tilehist.histogram(f(x), cumulative=False))

        def by_numpy(digits=digits):
            return np.bincount(digits(walk)[0], minlength=256)

        np.testing.assert_array_equal(counted(walk)[0], by_numpy())
        yield (
            f"Clipped differences of 4M int16, {name}",
            lambda f=counted: f(walk),
            "NumPy",
            by_numpy,
        )


def equalisation() -> Iterator[Race]:
    @tilehist.jit
    def equalize(image):
        cdf = tilehist.histogram(image).sum(axis=0, keepdims=True)
        table = (cdf * 255 // cdf[:, -1:]).astype(np.uint8)
        return np.take_along_axis(table, image, axis=1)

    image = picture(8)
    # OpenCV rounds where this truncates, and leaves out the darkest level's count.
    assert np.abs(equalize(image).astype(int) - cv2.equalizeHist(image)).max() <= 1
    yield "Equalise 1080p", lambda: equalize(image), "OpenCV", lambda: cv2.equalizeHist(image)


def bincounts() -> Iterator[Race]:
    for bits in (12, 16):
        image, bins = picture(bits), 1 << bits

        def ours(image=image, bins=bins):
            return tilehist.bincount(image, minlength=bins, axis=None, threads=1)

        def opencv(image=image, bins=bins):
            return cv2.calcHist([image], [0], None, [bins], [0, bins])

        np.testing.assert_array_equal(ours(), opencv().ravel())
        yield f"`bincount` of {bits}-bit 1080p", ours, "OpenCV", opencv


def steps_of_topk() -> Iterator[Race]:
    scores = RANDOM.standard_normal((8, 131072)).astype(np.float16)
    module = tilehist.trace(lambda x: tilehist.topk(x, 2048, sorted=False), scores)
    whole = tilehist.compile(module)
    ExpandHistSelectPass().apply(source.new_context(), module)
    steps = tilehist.compile(module)
    np.testing.assert_array_equal(steps(scores)[1], whole(scores)[1])
    name = "Top 2,048 of 8x131072 f16, as its steps"
    yield name, lambda: steps(scores), "the whole op", lambda: whole(scores)


def main() -> None:
    cv2.setNumThreads(1)
    keep_freed_memory()
    races = [*differences(), *equalisation(), *bincounts(), *steps_of_topk()]
    print(f"Measured on {this_cpu().name}\n")
    print("| Program | Ours, ms | Peer | Its ms | Speed-up |\n|---|---:|---|---:|---:|")
    for name, ours, peer, theirs in races:
        times = race({OURS: [ours], peer: [theirs]}, seconds=1)
        own, other = 1e3 * times[OURS], 1e3 * times[peer]
        print(f"| {name} | {own:.2f} | {peer} | {other:.2f} | {other / own:.2f}x |", flush=True)


if __name__ == "__main__":
    main()
