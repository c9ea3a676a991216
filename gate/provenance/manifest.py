"""A manifest: for each frame, the seeds that make it, its split, and digests of what was made."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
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
    # Columns of numbers that only some releases have. They are stored, read and hashed by name.
    more: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def blank(cls, first: int, stop: int) -> Self:
        """The rows of frames [first, stop), with zeros in the other columns."""
        scene, look, sensor, image, labels = np.zeros((5, stop - first), np.uint64)
        split = np.zeros(stop - first, np.uint8)
        return cls(np.arange(first, stop), scene, look, sensor, split, image, labels)

    def __len__(self) -> int:
        return len(self.frame)

    def columns(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in _ALWAYS} | self.more

    @classmethod
    def of(cls, columns: dict[str, Array]) -> Self:
        more = {name: column for name, column in columns.items() if name not in _ALWAYS}
        return cls(**{name: columns[name] for name in _ALWAYS}, more=more)

    def positions(self, frames: Array | int) -> Array:
        """The rows of these frames, which must be here."""
        return np.asarray(np.searchsorted(self.frame, frames))

    def take(self, rows: Array | slice | list[int]) -> Self:
        return self.of({name: column[rows] for name, column in self.columns().items()})

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """With the columns that all of the parts have."""
        tables = [part.columns() for part in parts or [cls.blank(0, 0)]]
        shared = [name for name in tables[0] if all(name in table for table in tables)]
        return cls.of({name: np.concatenate([table[name] for table in tables]) for name in shared})

    def seeds(self) -> list[Seeds]:
        columns = (self.scene_seed, self.look_seed, self.sensor_seed)
        return list(map(Seeds, *(column.tolist() for column in columns)))

    def counts(self, splits: Sequence[str]) -> dict[str, int]:
        """How many rows each split has, if it has any."""
        return {splits[code]: int(n) for code, n in enumerate(np.bincount(self.split)) if n}

    def digest(self) -> str:
        return xxhash.xxh3_128_hexdigest(b"".join(c.tobytes() for c in self.columns().values()))


_ALWAYS = [column.name for column in fields(Manifest) if column.name != "more"]
