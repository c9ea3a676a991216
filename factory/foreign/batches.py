"""Reads and judges a few of a folder's frames. This is the part that runs on the workers."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from framegate.factory.foreign.folder import Folder
from framegate.factory.foreign.index import Entry, Flaw
from framegate.factory.foreign.readers.errors import ContentError, FileError
from framegate.gate.checks.copies import Prints, prints_of
from framegate.gate.clause import Result
from framegate.gate.judge import Inspection, Tallies
from framegate.renderer.data.outputs import OUTPUTS
from framegate.renderer.data.stack import Stack
from framegate.renderer.frame import Array, Frame

_MOST_FRAMES = 50
_FEWEST_FRAMES = 3  # a pose that is a step late shows only beside its neighbours
_MOST_PIXELS = 2**22
_EXPLAINED = 3  # failing frames for each clause and batch, since a diagnosis takes time


class Judged(NamedTuple):
    results: list[Result]
    tallies: Tallies
    flaws: list[Flaw]
    unreadable: list[str]  # what is wrong with each such file
    counts: dict[str, int]  # by clause, the frames that could have failed it
    numbers: list[int]  # of the frames that could be read, in the order of `prints`
    prints: list[Prints]


@dataclass(frozen=True)
class FolderJob:
    """Clauses are functions and do not travel, so each process makes its own gate."""

    folder: Folder
    entries: list[Entry]

    def spans(self) -> list[range]:
        """They follow from the frames' size alone, so that no verdict depends on the workers."""
        height, width = self.folder.main.size
        size, count = (
            min(max(_MOST_PIXELS // (height * width), _FEWEST_FRAMES), _MOST_FRAMES),
            len(self.entries),
        )
        return [range(first, min(first + size, count)) for first in range(0, count, size)]

    def __call__(self, span: range, beat: Callable[[int], None]) -> Judged:
        with threadpool_limits(1):  # the products are small, and idle threads would spin
            return self._judge(span, beat)

    def _judge(self, span: range, beat: Callable[[int], None]) -> Judged:
        flaws, unreadable = [], []
        by_size: dict[object, dict[int, Frame]] = defaultdict(dict)
        for entry in self.entries[span.start : span.stop]:
            try:
                if entry.complete:
                    frame = self.folder.read(entry)
                    by_size[size_of(frame)][entry.number] = frame
            except ContentError as error:
                flaws.append(Flaw(entry.name, "files", str(error), entry.number))
            except FileError as error:
                unreadable.append(str(error))
            beat(1)
        stacks = [Stack.of(list(frames), list(frames.values())) for frames in by_size.values()]
        if unreadable or not stacks:
            return Judged([], {}, flaws, unreadable, {}, [], [])
        inspection = self._inspection(span.start)
        for stack in stacks:
            inspection.add(stack)
        results, tallies = inspection.finish(span.start, span.stop)
        for result in results:
            said = inspection.explanations[result.clause]
            flaws += [
                Flaw(self.entries[n].name, result.clause, said.get(n, ""), n) for n in result.frames
            ]
        counts = {clause: len(frames) for clause, frames in inspection.judged.items()}
        numbers = [number for frames in by_size.values() for number in frames]
        prints = [prints_of(stack) for stack in stacks if "image" in stack.maps]
        return Judged(results, tallies, flaws, [], counts, numbers, prints)

    def _inspection(self, first: int) -> Inspection:
        """A sequence may go on from the batch before, which reports any fault of that frame."""
        inspection = Inspection(self.folder.gate(), _EXPLAINED)
        if self.folder.declared.follows(first) and self.entries[first - 1].complete:
            with suppress(FileError, ContentError):
                inspection.resume_after(
                    Stack.of([first - 1], [self.folder.read(self.entries[first - 1])])
                )
        return inspection


def size_of(frame: Frame) -> tuple[int, ...]:
    maps: list[Array | None] = [getattr(frame, name) for name in OUTPUTS]
    return next(held.shape[:2] for held in maps if held is not None)
