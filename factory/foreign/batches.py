"""Reads and judges a few of a folder's frames. This is the part that runs on the workers."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from framegate.factory.foreign.folder import Folder
from framegate.factory.foreign.index import Entry, Flaw
from framegate.factory.foreign.reading import FileError
from framegate.gate.checks.copies import Prints, prints_of
from framegate.gate.clause import Evidence, FrameClause, Result
from framegate.gate.judge import Gate, Inspection, Tallies
from framegate.renderer.data.stack import Stack
from framegate.renderer.frame import Frame

_MOST_FRAMES = 50
_MOST_PIXELS = 2**22
_EXPLAINED = 3  # failing frames for each clause and batch, since a diagnosis takes time


class Judged(NamedTuple):
    results: list[Result]
    tallies: Tallies
    flaws: list[Flaw]
    numbers: list[int]  # of the frames that could be read, in the order of `prints`
    prints: list[Prints]


@dataclass(frozen=True)
class FolderJob:
    """Clauses are functions and do not travel, so each process makes its own gate."""

    folder: Folder
    entries: list[Entry]

    def spans(self) -> list[range]:
        """They follow from the frames' size alone, so that no verdict depends on the workers."""
        height, width = self.folder.size
        size, count = min(max(_MOST_PIXELS // (height * width), 2), _MOST_FRAMES), len(self.entries)
        return [range(first, min(first + size, count)) for first in range(0, count, size)]

    def __call__(self, span: range, beat: Callable[[int], None]) -> Judged:
        flaws = []
        by_size: dict[object, dict[int, Frame]] = defaultdict(dict)
        for entry in self.entries[span.start : span.stop]:
            try:
                if entry.complete:
                    frame = self.folder.read(entry)
                    maps = frame.image, frame.depth_mm, frame.semantic, frame.instance
                    by_size[next(m.shape for m in maps if m is not None)][entry.number] = frame
            except FileError as error:
                flaws.append(Flaw(entry.name, "files", str(error), entry.number))
            beat(1)
        gate = self.folder.gate()
        inspection = Inspection(gate)
        stacks = [Stack.of(list(frames), list(frames.values())) for frames in by_size.values()]
        if not stacks:
            return Judged([], {}, flaws, [], [])
        evidence = [inspection.add(stack) for stack in stacks]
        results, tallies = inspection.finish(span.start, span.stop)
        for result in results:
            flaws += self._explain(gate, result, evidence)
        numbers = [number for frames in by_size.values() for number in frames]
        prints = [prints_of(stack) for stack in stacks if "image" in stack.maps]
        return Judged(results, tallies, flaws, numbers, prints)

    def _explain(self, gate: Gate, result: Result, stacks: list[Evidence]) -> Iterator[Flaw]:
        clause = next(clause for clause in gate.clauses if clause.name == result.clause)
        details = {}
        if result.frames and isinstance(clause, FrameClause) and result.limit is not None:
            for evidence in stacks:
                explain, numbers = clause.measure(evidence).explain, evidence.stack.numbers.tolist()
                for number in set(result.frames[:_EXPLAINED]) & set(numbers):
                    details[number] = explain(numbers.index(number)) if explain else ""
        for number in result.frames:
            yield Flaw(self.entries[number].name, result.clause, details.get(number, ""), number)
