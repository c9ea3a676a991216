"""`mix`: the frames of several releases as one sequence, in a ratio."""

from collections.abc import Sequence
from functools import cached_property
from typing import overload

import numpy as np
import pyarrow as pa

from framegate.factory.choosing.leaks import Part, refuse_leaks
from framegate.factory.choosing.ratios import check_ratio, counts_in_ratio
from framegate.factory.exports.renaming import Renaming
from framegate.factory.store.columns import to_arrow
from framegate.factory.store.frames import Frames
from framegate.gate.errors import InputError
from framegate.renderer.frame import Array, Frame


def mix(parts: Sequence[Frames], ratio: Sequence[float] | None = None) -> "Mix":
    """Join what `open_release` gave for one split of each release. Releases that leak are refused.

    With a ratio, each gives its first frames: as many as the ratio allows with none repeated.
    """
    if not parts or not all(isinstance(part, Frames) for part in parts):
        raise InputError("mix takes a list of releases, each from open_release")
    if len(splits := {part.split or "all" for part in parts}) > 1:
        raise InputError(
            f"mix takes the same split of each release, not {', '.join(sorted(splits))}"
        )
    if ratio is not None:
        check_ratio(ratio, len(parts))
        if empty := [part for part in parts if not part]:
            raise InputError(f"{empty[0]!r} cannot make up a share of a mix")
        counts = counts_in_ratio([len(part) for part in parts], ratio)
        parts = [part.only(part.numbers[:count]) for part, count in zip(parts, counts, strict=True)]
    refuse_leaks([Part(part.release, part.whole().rows(), part.numbers) for part in parts])
    return Mix(parts)


class Mix(Sequence[Frame]):
    """The parts are evenly interleaved, and their classes are numbered as in an export of them."""

    def __init__(self, parts: Sequence[Frames]) -> None:
        self.parts = list(parts)
        self._renaming = Renaming([part.class_table for part in parts], {})
        self.class_table = self._renaming.classes
        self.fields = frozenset.intersection(*(part.fields for part in parts))
        along = [(np.arange(len(part)) + 0.5) / max(len(part), 1) for part in parts]
        self._order = np.argsort(np.concatenate(along), kind="stable")  # of the parts end to end
        sources = [np.full(len(part), source) for source, part in enumerate(parts)]
        positions = [np.arange(len(part)) for part in parts]
        # For each frame, its part and its position there.
        self.places = np.column_stack([self.interleaved(sources), self.interleaved(positions)])

    def interleaved(self, values: Sequence[Array]) -> Array:
        """From a value for each frame of each part, one for each frame of the mix."""
        return np.concatenate(values)[self._order]

    def __repr__(self) -> str:
        return f"<a mix of {', '.join(map(repr, self.parts))}>"

    def __len__(self) -> int:
        return len(self._order)

    @overload
    def __getitem__(self, index: int) -> Frame: ...
    @overload
    def __getitem__(self, index: slice) -> list[Frame]: ...
    def __getitem__(self, index: int | slice) -> Frame | list[Frame]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        return self.frame_of(*self.places[index].tolist())

    def frame_of(self, source: int, position: int) -> Frame:
        """One of a part's frames, with the mix's class ids."""
        frame = self.parts[source][position]
        self._renaming.apply(source, frame, None)
        return frame

    @property
    def classes(self) -> dict[int, str]:
        """The name of each value in `semantic` and in an object's `label`."""
        return self.class_table.names

    @cached_property
    def manifest(self) -> pa.Table:
        """Row i describes frame i. Its `source` is a position among the parts."""
        tables = pa.concat_tables([p.manifest for p in self.parts], promote_options="default")
        return tables.take(to_arrow(self._order)).append_column(
            "source", to_arrow(self.places[:, 0])
        )
