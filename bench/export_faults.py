"""Faults that live in an exporter, where only reading the export back can find them.

Each patches one function of a real writer. The readers are told nothing.
"""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

from framegate.factory.exports.exporting import plan_export, read_back, write_export
from framegate.factory.exports.options import Options
from framegate.factory.exports.writers import coco, kitti, yolo


@dataclass(frozen=True)
class ExportFault:
    name: str
    what: str
    writer: ModuleType
    function: str
    spoil: Callable[[Any], Any]  # from what that function returns to what it returns instead

    @property
    def format(self) -> str:
        return self.writer.__name__.rpartition(".")[2]

    def injected(self, on_change: Callable[[], None] = lambda: None) -> Any:
        """A context in which the writer has this fault."""
        right = getattr(self.writer, self.function)

        def wrong(*arguments: Any) -> Any:
            due = right(*arguments)
            if (spoilt := self.spoil(due)) != due:
                on_change()
            return spoilt

        return patch.object(self.writer, self.function, wrong)


EXPORT_FAULTS = (
    ExportFault(
        "dropped-class",
        "the first class is taken for background and loses its annotations",
        coco,
        "annotate",
        lambda entries: [(label, entry) for label, entry in entries if label.class_index],
    ),
    ExportFault(
        "swapped-size",
        "COCO's width and height are exchanged",
        coco,
        "image_entry",
        lambda image: image | {"width": image["height"], "height": image["width"]},
    ),
    ExportFault(
        "yolo-corner",
        "YOLO rows hold the corner, not the centre",
        yolo,
        "place_of",
        lambda box: (box[0] - box[2] / 2, box[1] - box[3] / 2, *box[2:]),
    ),
    ExportFault(
        "kitti-axes",
        "locations are (forward, right, up), not (right, down, forward)",
        kitti,
        "location_of",
        lambda place: [place[2], place[0], -place[1]],
    ),
)


@dataclass(frozen=True)
class ExportTrial:
    """One export and its reading back. Frames are in the order of writing."""

    name: str
    what: str
    format: str
    touched: list[bool]  # whether the fault changed what was written of each frame
    flagged: list[bool]
    evidence: str  # the first difference found

    @property
    def caught(self) -> bool:
        return bool(self.evidence)


def try_export_faults(
    release: Path, faults: Sequence[ExportFault] = EXPORT_FAULTS
) -> Iterator[ExportTrial]:
    """Export a sealed release with each fault, and then cleanly in each of their formats."""
    for fault in faults:
        yield _trial(release, fault.format, fault)
    for format in dict.fromkeys(fault.format for fault in faults):
        yield _trial(release, format, None)


def _trial(release: Path, format: str, fault: ExportFault | None) -> ExportTrial:
    plan = plan_export(release, format, Options())
    changes, findings, evidence = _Marks(), _Marks(), ""
    with tempfile.TemporaryDirectory() as folder:
        with fault.injected(changes.mark) if fault else nullcontext():
            write_export(Path(folder), format, plan, changes.advance)
        for error in read_back(Path(folder), format, plan, findings.advance):
            findings.mark()
            evidence = evidence or f"{error.where}: {error.problem}"
    name, what = (fault.name, fault.what) if fault else (f"clean-{format}", "no fault")
    count = sum(plan.splits.values())
    return ExportTrial(name, what, format, changes.flags(count), findings.flags(count), evidence)


@dataclass
class _Marks:
    """Follows an export's progress, to tell in which frames something happened."""

    position: int = 0
    marked: set[int] = field(default_factory=set)

    def advance(self, more: int) -> None:
        self.position += more

    def mark(self) -> None:
        self.marked.add(self.position)

    def flags(self, count: int) -> list[bool]:
        return [position in self.marked for position in range(count)]
