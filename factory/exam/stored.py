"""A run's stored frames as labelled pictures. Depth, masks and records are never decoded."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import islice

import numpy as np
import pyarrow as pa

from framegate.factory.store.batches import Batch
from framegate.factory.store.columns import stack_of
from framegate.factory.store.parquet import FrameFile
from framegate.factory.store.release import Release
from framegate.factory.store.spec import FrameSpec
from framegate.gate.errors import InputError
from framegate.gate.exam.pictures import Picture, figures_of
from framegate.renderer.frame import Array


def stored_pictures(
    release: Release, batches: Iterable[Batch], split: str | None, most: int
) -> list[Picture]:
    """The first `most` frames of one split, or of all, in the order of their numbers."""
    reader = _Reader(release.header.classes.names)
    return list(islice((p for batch in batches for p in reader.pictures(batch, split, most)), most))


class _Reader:
    def __init__(self, classes: Mapping[int, str]) -> None:
        self._classes = classes
        self._group = lru_cache(4)(FrameFile.group)

    def pictures(self, batch: Batch, split: str | None, most: int) -> Iterator[Picture]:
        spec, rows = batch.spec, batch.manifest()
        if spec.objects is None:
            raise InputError(f"{batch.folder}: its frames have no objects, so nobody is labelled")
        labels, images = spec.part(objects=spec.objects_dtype.names or ()), spec.part(["image"])
        found = {}
        held = rows.counts(batch.splits).keys()
        for name in held & {split} if split else held:
            file = FrameFile(batch.path_of(name), spec)
            for group in np.flatnonzero(file.starts[:-1] < most).tolist():
                stack = stack_of(file.group(group), labels)
                assert stack.objects is not None
                for row, frame in enumerate(stack.numbers.tolist()):
                    found[frame] = Picture(
                        f"frame {frame}",
                        spec.width,
                        spec.height,
                        partial(self._pixels, file, group, row, images),
                        figures_of(stack.objects.of(row), self._classes),
                        int(rows.scene_seed[rows.positions(frame)]),
                    )
        return (found[frame] for frame in sorted(found))

    def _pixels(self, file: FrameFile, group: int, row: int, spec: FrameSpec) -> Array:
        rows: pa.RecordBatch = self._group(file, group)
        return np.asarray(stack_of(rows.slice(row, 1), spec).maps["image"][0])
