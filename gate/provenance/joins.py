"""The clauses that compare rows across batches, `dup` and `lineage`, and across releases."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from framegate.gate.clause import Result
from framegate.gate.provenance.manifest import Manifest
from framegate.gate.provenance.splits import Lineage
from framegate.renderer.frame import Array

_LONGEST_MERGE = 2**23  # entries; it bounds the memory that a merge takes


class FirstSeen:
    """64-bit keys, each with the value that it first came with, at 16 bytes a key.

    They lie in sorted runs, each merged into the one before when it is half as long. So n keys
    make about log n runs to search, and no key is moved more than about log n times.
    """

    def __init__(self) -> None:
        self._runs: list[tuple[Array, Array]] = []

    def first_values(self, keys: Array, values: Array) -> Array:
        """For each key, its value from an earlier `add`, or else from its first place here."""
        distinct, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        found = values[first]
        for known, known_values in reversed(self._runs):
            at = np.minimum(np.searchsorted(known, distinct), len(known) - 1)
            hit = known[at] == distinct
            found[hit] = known_values[at[hit]]
        return found[inverse]

    def add(self, keys: Array, values: Array) -> None:
        if not len(keys):
            return
        keys, first = np.unique(keys, return_index=True)
        values = values[first]
        while self._runs and len(self._runs[-1][0]) < min(2 * len(keys), _LONGEST_MERGE):
            older, older_values = self._runs.pop()
            at = np.searchsorted(older, keys, side="right")  # a search finds the older of equals
            keys, values = np.insert(older, at, keys), np.insert(older_values, at, values)
        self._runs.append((keys, values))


class Images:
    """The first frame that had each image."""

    def __init__(self) -> None:
        self._first = FirstSeen()  # digest -> 512 x frame + 2 x split + whether it may repeat

    def earliest(self, rows: Manifest, may_repeat: Array) -> tuple[Array, Array, Array]:
        """Of the first frame with each row's image: its number, its split, and if it may repeat."""
        first = self._first.first_values(rows.image_digest, self._packed(rows, may_repeat))
        return first // 512, first // 2 % 256, first % 2 == 1

    def add(self, rows: Manifest, may_repeat: Array) -> None:
        self._first.add(rows.image_digest, self._packed(rows, may_repeat))

    def crossing(self, rows: Manifest, may_repeat: Array) -> Array:
        """Which rows repeat, as the sensor explains, an image that another split had first."""
        _, split, quiet = self.earliest(rows, may_repeat)
        return np.asarray(may_repeat & quiet & (split != rows.split))

    @staticmethod
    def _packed(rows: Manifest, may_repeat: Array) -> Array:
        return np.asarray(2 * (256 * rows.frame + rows.split) + may_repeat)


def in_two_splits(manifests: Iterable[Manifest]) -> Array:
    """The frames of a run whose image an earlier frame has in another split."""
    images, found = Images(), [np.zeros(0, np.int64)]
    for rows in manifests:
        every = np.ones(len(rows), bool)
        found.append(rows.frame[images.crossing(rows, every)])
        images.add(rows, every)
    return np.concatenate(found)


class Joins:
    """Judging a batch changes nothing. Add its rows to `images` once it is accepted."""

    def __init__(self, lineage: Lineage) -> None:
        self._lineage, self._names = lineage, sorted(lineage.fractions)
        self.images = Images()

    def judge(self, rows: Manifest, may_repeat: Array) -> tuple[list[Result], int]:
        """The two results, and how many frames repeat an image of their split honestly."""
        frame, split, quiet = self.images.earliest(rows, may_repeat)
        repeats = frame != rows.frame
        honest = repeats & may_repeat & quiet & (split == rows.split)
        detail = f"{honest.sum()} repeats that the sensor explains" if honest.any() else ""
        if len(failed := np.flatnonzero(repeats & ~honest)):
            row = failed[0]
            detail = f"frame {rows.frame[row]} has the image of frame {frame[row]}"
            if split[row] != rows.split[row]:
                detail += f", across {self._names[rows.split[row]]} and {self._names[split[row]]}"
        return [_result("dup", rows.frame[failed], detail), self._scenes(rows)], int(honest.sum())

    def _scenes(self, rows: Manifest) -> Result:
        """No two splits have a seed in common, so a scene that is in its own is in no other."""
        failed, detail = np.flatnonzero(~self._lineage.holds(rows.scene_seed, rows.split)), ""
        if len(failed):
            frame, name = rows.frame[failed[0]], self._names[rows.split[failed[0]]]
            detail = f"frame {frame} is in {name}, but its scene is not one of that split's"
        return _result("lineage", rows.frame[failed], detail)


def _result(clause: str, failed: Array, detail: str) -> Result:
    status: Literal["pass", "fail"] = "fail" if len(failed) else "pass"
    return Result(clause, "run", status, len(failed), 0, "frames", detail, failed.tolist())


class Overlap(NamedTuple):
    """Frames of one release's split whose scene or image is in a split of another release."""

    kind: str  # "scenes" or "images"
    split: str
    other_split: str
    frames: Array  # of the first release

    @property
    def leaks(self) -> bool:
        return self.split != self.other_split


def overlaps(
    rows: Manifest, splits: Sequence[str], other: Manifest, other_splits: Sequence[str]
) -> list[Overlap]:
    found = []
    for kind, column in (("scenes", "scene_seed"), ("images", "image_digest")):
        keys, other_keys = getattr(rows, column), getattr(other, column)
        for other_code, other_split in enumerate(other_splits):
            shared = np.isin(keys, other_keys[other.split == other_code])
            for code in np.unique(rows.split[shared]):
                frames = rows.frame[shared & (rows.split == code)]
                found.append(Overlap(kind, splits[code], other_split, frames))
    return found
