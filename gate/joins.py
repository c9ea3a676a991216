"""The clauses that compare rows across batches, `dup` and `lineage`, and across releases."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from framegate.gate.clause import Result
from framegate.gate.manifest import Manifest
from framegate.gate.splits import split_of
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
        keys, first = np.unique(keys, return_index=True)
        values = values[first]
        while self._runs and len(self._runs[-1][0]) < min(2 * len(keys), _LONGEST_MERGE):
            older, older_values = self._runs.pop()
            at = np.searchsorted(older, keys, side="right")  # a search finds the older of equals
            keys, values = np.insert(older, at, keys), np.insert(older_values, at, values)
        self._runs.append((keys, values))


class Joins:
    """What the accepted batches held. Judging a batch changes nothing until it is accepted."""

    def __init__(self, fractions: Mapping[str, float]) -> None:
        self._fractions = fractions
        self._images = FirstSeen()  # digest -> 2 x frame + whether it may repeat
        self._scenes = FirstSeen()  # seed -> 256 x frame + split

    def judge(self, rows: Manifest, may_repeat: Array) -> tuple[list[Result], int]:
        """The two results, and how many frames repeat an earlier image honestly."""
        first = self._images.first_values(rows.image_digest, 2 * rows.frame + may_repeat)
        repeats = first // 2 != rows.frame
        honest = repeats & may_repeat & (first % 2 == 1)
        detail = f"{honest.sum()} repeats that the sensor explains" if honest.any() else ""
        if len(failed := np.flatnonzero(repeats & ~honest)):
            detail = f"frame {rows.frame[failed[0]]} has the image of frame {first[failed[0]] // 2}"
        return [_result("dup", rows.frame[failed], detail), self._lineage(rows)], int(honest.sum())

    def _lineage(self, rows: Manifest) -> Result:
        names = sorted(self._fractions)
        first = self._scenes.first_values(rows.scene_seed, 256 * rows.frame + rows.split)
        straddles = first % 256 != rows.split
        due = split_of(rows.scene_seed, self._fractions)
        # Of two frames that straddle, blame the one that is out of place, if it is here.
        failed, detail = np.flatnonzero(due != rows.split), ""
        if len(failed):
            row = failed[0]
            detail = (
                f"frame {rows.frame[row]} is in {names[rows.split[row]]}, but its scene belongs "
                f"to {names[due[row]]}"
            )
        elif len(failed := np.flatnonzero(straddles)):
            row = failed[0]
            detail = (
                f"frame {rows.frame[row]} in {names[rows.split[row]]} has the scene of frame "
                f"{first[row] // 256} in {names[first[row] % 256]}"
            )
        return _result("lineage", rows.frame[failed], detail)

    def accept(self, rows: Manifest, may_repeat: Array) -> None:
        self._images.add(rows.image_digest, 2 * rows.frame + may_repeat)
        self._scenes.add(rows.scene_seed, 256 * rows.frame + rows.split)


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
