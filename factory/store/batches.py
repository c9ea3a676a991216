"""A batch's folder, wherever it lies: staged, released or quarantined."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from framegate.factory.store.files import DamageError, read_json
from framegate.factory.store.locations import Location
from framegate.factory.store.parquet import FrameFile, read_manifest
from framegate.factory.store.spec import MAX_BATCH_SIZE, FrameSpec
from framegate.gate.provenance.manifest import Manifest
from framegate.gate.verdict import Verdict
from framegate.renderer.data.stack import Stack

MANIFEST, VERDICT = "manifest.parquet", "verdict.json"


def batch_name(first: int) -> str:
    return f"batch-{first:012d}"


def firsts_in(folder: Location) -> list[int]:
    """The first frame of each batch in a folder of batches. On S3, one appears with its verdict."""
    if isinstance(folder, Path):
        held = [path.name for path in folder.glob("batch-*")]
    else:
        held = [name.removesuffix(f"/{VERDICT}") for name in folder.files()]
    names = (re.fullmatch(r"batch-([0-9]{12})", name) for name in held)
    return sorted(int(name[1]) for name in names if name)


@dataclass(frozen=True)
class Batch:
    """Anything wrong with its files is a `DamageError`."""

    folder: Location
    first: int
    spec: FrameSpec
    splits: Sequence[str]  # all of the run's, sorted
    identity: str  # the run's

    def verdict(self) -> Verdict:
        path = self.folder / VERDICT
        verdict = read_json(path, Verdict)
        names = {MANIFEST, *(f"{split}.parquet" for split in verdict.splits)}
        if (
            (verdict.identity, verdict.first) != (self.identity, self.first)
            or not 0 < verdict.stop - verdict.first <= MAX_BATCH_SIZE
            or not set(verdict.splits) <= set(self.splits)
            or set(verdict.files) != names
        ):
            raise DamageError(path, "is altered: it is not the verdict of this batch")
        return verdict

    def manifest(self) -> Manifest:
        return read_manifest(self.folder / MANIFEST, self.first, self.splits)

    def path_of(self, split: str) -> Location:
        return self.folder / f"{split}.parquet"

    def stacks(self, rows: Manifest, split: str | None = None) -> Iterator[Stack]:
        """The frames of this batch's manifest, split by split, with their digests unchecked."""
        for code in np.unique(rows.split).tolist():
            if split not in (None, self.splits[code]):
                continue
            file = FrameFile(self.path_of(self.splits[code]), self.spec)
            due = rows.frame[rows.split == code]
            if file.starts[-1] != len(due):
                raise DamageError(file.path, f"holds {file.starts[-1]} frames, not {len(due)}")
            for start, stack in zip(file.starts, file.stacks(), strict=False):
                if not np.array_equal(stack.numbers, due[start : start + len(stack)]):
                    raise DamageError(file.path, "holds other frames than the manifest lists")
                yield stack

    def stack_at(self, rows: Manifest, frame: int) -> Stack:
        """One frame, with its digests unchecked."""
        split, row = self.place_of(rows, frame)
        file = FrameFile(self.path_of(split), self.spec)
        group, offset = file.locate(row)
        return file.decode(file.group(group).slice(offset, 1))

    def place_of(self, rows: Manifest, frame: int) -> tuple[str, int]:
        """A frame's split, and its row in that split's file."""
        row = int(rows.positions(frame))
        code = rows.split[row]
        return self.splits[code], int(np.count_nonzero(rows.split[:row] == code))
