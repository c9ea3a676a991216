"""`open_release`: a release's frames as a sequence."""

import copy
import operator
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from heapq import merge
from itertools import accumulate
from typing import Any, overload

import numpy as np
import pyarrow as pa

from framegate.factory.choosing.facts import Facts
from framegate.factory.choosing.selection import Selection, Where
from framegate.factory.store.batches import Batch
from framegate.factory.store.files import DamageError
from framegate.factory.store.locations import PathOrUrl
from framegate.factory.store.meanings import Draws
from framegate.factory.store.parquet import FrameFile, manifest_table
from framegate.factory.store.release import Release, Span
from framegate.gate.errors import InputError
from framegate.gate.provenance.digests import digests_of
from framegate.gate.provenance.manifest import Manifest
from framegate.renderer.classes import Classes
from framegate.renderer.data.stack import Stack
from framegate.renderer.frame import Array, Frame


def open_release(
    folder: PathOrUrl,
    split: str | None = None,
    *,
    where: Where | None = None,
    partial: bool = False,
) -> "Frames":
    """The frames that the seal lists, of one split or of all, in the order of their numbers.

    With `where`, those that it selects. With `partial`, all batches that are released so far,
    whether or not the run is sealed.
    """
    release = Release(folder)
    if split is not None and split not in release.splits:
        raise InputError(f"{folder}: has no split {split!r}; it has {', '.join(release.splits)}")
    frames = Frames(release, release.spans(partial=partial), split)
    return frames if where is None else frames.select(where)


class Frames(Sequence[Frame]):
    """Each frame is read when asked for, and checked against its digests.

    No file stays open, so it can be forked, pickled and shared among threads.
    """

    def __init__(
        self, release: Release, spans: Sequence[Span], split: str | None, only: Array | None = None
    ) -> None:
        """`only` has the ascending numbers of some of the frames of those spans and that split."""
        self.release, self.split, self._all_spans, self._only = release, split, spans, only
        self.spans = [span for span in spans if split is None or split in span.splits]
        counts = (span.splits[split] if split else span.released for span in self.spans)
        self._starts = [0, *accumulate(counts)]
        if only is not None:
            self._starts = [0, *np.searchsorted(only, [span.stop for span in self.spans]).tolist()]
        self._rows = lru_cache(256)(lambda number: release.rows_of(self.spans[number]))
        self._file = lru_cache(256)(lambda path: FrameFile(path, release.header.form))
        self._group = lru_cache(4)(FrameFile.group)

    def __reduce__(self) -> tuple[Any, ...]:
        return Frames, (self.release, self._all_spans, self.split, self._only)

    def __repr__(self) -> str:
        return f"<{len(self)} {self.split or 'released'} frames of {self.release.folder}>"

    def __len__(self) -> int:
        return self._starts[-1]

    @overload
    def __getitem__(self, index: int) -> Frame: ...
    @overload
    def __getitem__(self, index: slice) -> list[Frame]: ...
    def __getitem__(self, index: int | slice) -> Frame | list[Frame]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"there is no frame at {index} among {len(self)}")
        position = operator.index(index) % len(self)
        number = bisect_right(self._starts, position) - 1
        frame = self._wanted(number, self._rows(number)).frame[position - self._starts[number]]
        return self._read(number, int(frame)).frame(0)

    def _read(self, number: int, frame: int) -> Stack:
        """One frame of the batch at this place among the spans."""
        batch, rows = self.release.batch(self.spans[number].first), self._rows(number)
        split, row = batch.place_of(rows, frame)
        file = self._file(batch.path_of(split))
        group, offset = file.locate(row)
        stack = file.decode(self._group(file, group).slice(offset, 1))
        stack.numbers[0] = frame
        return _checked(stack, batch, rows)

    def __iter__(self) -> Iterator[Frame]:
        for number, span in enumerate(self.spans):
            splits = [self.split] if self.split or self._only is not None else span.splits
            streams = (_numbered(self._stacks(number, split)) for split in splits)
            yield from (frame for _, frame in merge(*streams, key=operator.itemgetter(0)))

    def stacks(self) -> Iterator[Stack]:
        """All frames in bulk: batch by batch, and in a batch split by split.

        Of a selection, each stack has one frame, so that no other is decoded.
        """
        for number in range(len(self.spans)):
            yield from self._stacks(number, self.split)

    def _stacks(self, number: int, split: str | None) -> Iterator[Stack]:
        if self._only is not None:
            return (self._read(number, frame) for frame in self._chosen(number).tolist())
        span = self.spans[number]
        batch, rows = self.release.batch(span.first), self.release.rows_of(span)
        return (_checked(stack, batch, rows) for stack in batch.stacks(rows, split))

    def _chosen(self, number: int) -> Array:
        assert self._only is not None
        return self._only[self._starts[number] : self._starts[number + 1]]

    def _wanted(self, number: int, rows: Manifest) -> Manifest:
        if self._only is not None:
            return rows.take(rows.positions(self._chosen(number)))
        return rows.take(
            rows.split == self.release.splits.index(self.split) if self.split else slice(None)
        )

    def manifests(self) -> Iterator[Manifest]:
        return map(self._wanted, range(len(self.spans)), map(self.release.rows_of, self.spans))

    @cached_property
    def numbers(self) -> Array:
        """Of its frames in their run."""
        return self.rows().frame if self._only is None else self._only

    def only(self, numbers: Array) -> "Frames":
        """Those of its frames that have these numbers."""
        return Frames(
            self.release, self._all_spans, self.split, np.intersect1d(self.numbers, numbers)
        )

    def whole(self) -> "Frames":
        """The frames of all splits, selected or not."""
        return Frames(self.release, self._all_spans, None)

    def select(self, where: Where) -> "Frames":
        """Those of its frames that meet a condition, such as `light == night and has(rider)`."""
        return self.meeting(Selection(where, [Facts(self.release.header)]))

    def meeting(self, selection: Selection, camera: str | None = None) -> "Frames":
        """No pixel is read. With a `camera` of the rig, the objects are those that it sees."""
        header, numbers = self.release.header, []
        facts = Facts(header, header.form.rig[camera] if camera else None)
        tables = header.form.record if selection.tables is None else selection.tables
        for span in self.spans:
            batch = self.release.batch(span.first)
            for split in [self.split] if self.split else span.splits:
                file = FrameFile(batch.path_of(split), header.form)
                for stack in file.tables(facts.object_columns, tables, camera):
                    met = [selection.holds(facts, stack.frame(at)) for at in range(len(stack))]
                    numbers += stack.numbers[met].tolist()
        return self.only(np.array(numbers, np.int64))

    @cached_property
    def manifest(self) -> pa.Table:
        """Row i describes frame i of this sequence."""
        return manifest_table(self.rows(), self.release.splits)

    @property
    def classes(self) -> dict[int, str]:
        """The name of each value in `semantic` and in an object's `label`."""
        return self.class_table.names

    @property
    def class_table(self) -> Classes:
        return self.release.header.classes

    @property
    def fields(self) -> frozenset[str]:
        """Those of `Frame` that its frames have."""
        return frozenset(self.release.header.form.fields)

    @property
    def draws(self) -> dict[str, Draws]:
        """For each table of draws in the record, its groups and the names of its outcomes."""
        return self.release.header.draws

    def rows(self) -> Manifest:
        """The manifest as numpy columns."""
        return Manifest.join(list(self.manifests()))


def _numbered(stacks: Iterator[Stack]) -> Iterator[tuple[int, Frame]]:
    for stack in stacks:
        # Copies, since a view would keep its whole stack alive.
        yield from ((int(n), copy.deepcopy(stack.frame(at))) for at, n in enumerate(stack.numbers))


def _checked(stack: Stack, batch: Batch, rows: Manifest) -> Stack:
    due, found = rows.take(rows.positions(stack.numbers)), digests_of(stack)
    wrong = np.flatnonzero((found.image != due.image_digest) | (found.labels != due.labels_digest))
    if len(wrong):
        path = batch.path_of(batch.splits[due.split[wrong[0]]])
        raise DamageError(path, f"frame {due.frame[wrong[0]]} does not match its digests")
    return stack
