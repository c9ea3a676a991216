"""A manifest: for each frame, the seeds that make it, its split, and digests of what was made."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import xxhash

from framegate.renderer.frame import Array, Seeds


@dataclass
class Manifest:
    """Columns of equal length."""

    frame: Array  # int64
    scene_seed: Array  # uint64, like the other seeds and the digests
    look_seed: Array
    sensor_seed: Array
    split: Array  # uint8: a position among the run's split names, in sorted order
    image_digest: Array
    labels_digest: Array

    @classmethod
    def blank(cls, first: int, stop: int) -> Self:
        """The rows of frames [first, stop), with zeros in the other columns."""
        scene, look, sensor, image, labels = np.zeros((5, stop - first), np.uint64)
        split = np.zeros(stop - first, np.uint8)
        return cls(np.arange(first, stop), scene, look, sensor, split, image, labels)

    def __len__(self) -> int:
        return len(self.frame)

    def columns(self) -> dict[str, Array]:
        return {column.name: getattr(self, column.name) for column in fields(self)}

    def take(self, rows: Array | slice | list[int]) -> Self:
        return type(self)(*(column[rows] for column in self.columns().values()))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*(part.columns().values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def seeds(self) -> list[Seeds]:
        columns = (self.scene_seed, self.look_seed, self.sensor_seed)
        return list(map(Seeds, *(column.tolist() for column in columns)))

    def counts(self, splits: Sequence[str]) -> dict[str, int]:
        """How many rows each split has, if it has any."""
        return {splits[code]: int(n) for code, n in enumerate(np.bincount(self.split)) if n}

    def digest(self) -> str:
        return xxhash.xxh3_128_hexdigest(b"".join(c.tobytes() for c in self.columns().values()))
