"""The two audits. Integrity rehashes what is stored; replay makes frames again from their seeds."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from framegate.gate.clause import Result
from framegate.gate.provenance.digests import digests_of
from framegate.gate.provenance.manifest import Manifest
from framegate.gate.provenance.splits import scramble
from framegate.renderer.data.stack import Stack
from framegate.renderer.frame import Array

CONFIDENCE = 0.95


class Comparison:
    """Compares frames, a stack at a time, with the digests in a manifest of ascending frames."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._image_agrees = np.zeros(len(manifest), bool)
        self._labels_agree = np.zeros(len(manifest), bool)

    def add(self, stack: Stack) -> None:
        rows, digests = self._manifest.positions(stack.numbers), digests_of(stack)
        self._image_agrees[rows] = digests.image == self._manifest.image_digest[rows]
        self._labels_agree[rows] = digests.labels == self._manifest.labels_digest[rows]

    def result(self, audit: str, covered: str, what: str) -> Result:
        """A row that was never added counts as different."""
        failed = self._manifest.frame[~(self._image_agrees & self._labels_agree)].tolist()
        if not failed:
            return Result(audit, "frame", "pass", 0, 0, "frames", covered)
        images, labels = np.sum(~self._image_agrees), np.sum(~self._labels_agree)
        detail = (
            f"of {len(self._manifest)} {what}, {images} differ from the manifest in the image "
            f"and {labels} in the labels"
        )
        return Result(audit, "frame", "fail", len(failed), 0, "frames", detail, failed)


class Integrity(Comparison):
    def finish(self) -> Result:
        return self.result("integrity", f"rehashed {len(self._manifest)} frames", "stored frames")


def replay_sample(first: int, stop: int, count: int, key: int) -> Array:
    """`count` of the frames [first, stop), ascending. A key always gives the same ones."""
    if count >= stop - first:
        return np.arange(first, stop)
    if count > (stop - first) // 8:
        frames = np.arange(first, stop)
        return np.sort(
            frames[np.argsort(scramble(frames.view(np.uint64) ^ np.uint64(key)))[:count]]
        )
    # Few of very many: draw with replacement, and keep the first that are distinct.
    draws = scramble(np.arange(2 * count + 64, dtype=np.uint64) ^ np.uint64(key)) % (stop - first)
    distinct = np.sort(np.unique(draws, return_index=True)[1])[:count]
    return np.sort(draws[distinct]).astype(np.int64) + first


def sample_among(spans: Sequence[range], count: int) -> Array:
    """`count` of the frames in some ascending ranges, which may have gaps between them."""
    before = np.cumsum([0, *map(len, spans)])
    places = replay_sample(0, int(before[-1]), count, key=int(before[-1]))
    owners = np.searchsorted(before, places, side="right") - 1
    return np.asarray(np.array([span.start for span in spans])[owners] + places - before[owners])


def replay_reach(sampled: int, among: int) -> str:
    """What a clean sample shows: k rows miss a fault on a share f with chance (1 - f)^k or less."""
    if sampled >= among:
        return f"replayed all {among} frames, which finds any that differs"
    share = 1 - (1 - CONFIDENCE) ** (1 / sampled)
    return (
        f"replayed {sampled} of {among} frames, which finds a fault on {100 * share:.2g}% of them "
        f"with {CONFIDENCE:.0%} probability"
    )


def replay(rows: Manifest, render: Callable[[Manifest], Iterable[Stack]], among: int) -> Result:
    """Make `rows` again, last first, so that what one frame leaves for the next shows too."""
    comparison = Comparison(rows)
    for stack in render(rows.take(slice(None, None, -1))):
        comparison.add(stack)
    return comparison.result("replay", replay_reach(len(rows), among), "frames made again")
