"""Faults that live in an exporter, where only reading the export back can find them.

Each patches one function of a real writer. The readers are told nothing.
"""

import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from unittest.mock import patch

from framegate.factory.exports.exporting import read_back, write_export
from framegate.factory.exports.options import Options
from framegate.factory.exports.planning import plan_export
from framegate.factory.exports.writers import coco, kitti, yolo


@dataclass(frozen=True)
class ExportFault:
    name: str
    about: str
    writer: ModuleType
    function: str
    spoil: Callable[[Any], Any]  # from what that function returns to what it returns instead

    @property
    def format(self) -> str:
        return self.writer.__name__.rpartition(".")[2]

    def injected(self, on_change: Callable[[], None]) -> Any:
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
        "The first class is taken for background and loses its annotations.",
        coco,
        "annotate",
        lambda entries: [(label, entry) for label, entry in entries if label.class_index],
    ),
    ExportFault(
        "swapped-size",
        "COCO's width and height are exchanged.",
        coco,
        "image_entry",
        lambda image: image | {"width": image["height"], "height": image["width"]},
    ),
    ExportFault(
        "rounded-seed",
        "COCO's scene seeds pass through a double.",
        coco,
        "image_entry",
        lambda image: image | {"scene_seed": f"{float(image['scene_seed']):.0f}"},
    ),
    ExportFault(
        "yolo-corner",
        "YOLO rows hold the corner, not the centre.",
        yolo,
        "place_of",
        lambda box: (box[0] - box[2] / 2, box[1] - box[3] / 2, *box[2:]),
    ),
    ExportFault(
        "kitti-axes",
        "Locations are (forward, right, up), not (right, down, forward).",
        kitti,
        "location_of",
        lambda place: [place[2], place[0], -place[1]],
    ),
)


class ExportTrial(NamedTuple):
    """Frames are given by their place in the order of writing."""

    touched: set[int]  # those of which the fault changed what was written
    flagged: set[int]  # those that differ when read back
    evidence: str  # the first difference; empty if there is none


def try_export(release: Path, format: str, fault: ExportFault | None = None) -> ExportTrial:
    """Export a sealed release with a fault, or with none, and read all of it back."""
    plan = plan_export(release, format, Options())
    changes, findings, evidence = _Marks(), _Marks(), ""
    with tempfile.TemporaryDirectory() as folder:
        with fault.injected(changes.mark) if fault else nullcontext():
            write_export(Path(folder), format, plan, changes.advance)
        for error in read_back(Path(folder), format, plan, findings.advance):
            findings.mark()
            evidence = evidence or f"{error.where}: {error.problem}"
    return ExportTrial(changes.marked, findings.marked, evidence)


@dataclass
class _Marks:
    """Follows an export's progress, to tell in which frames something happened."""

    position: int = 0
    marked: set[int] = field(default_factory=set)

    def advance(self, more: int) -> None:
        self.position += more

    def mark(self) -> None:
        self.marked.add(self.position)
