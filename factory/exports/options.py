"""Which frames an export holds, which camera and objects it labels, and how."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from framegate.factory.choosing.selection import Where
from framegate.gate.errors import InputError
from framegate.renderer.classes import CLASS_NAME


@dataclass(frozen=True)
class Options:
    """An object of one of `classes` that shows a pixel is labelled if it meets every minimum.

    If it misses one, it becomes a region to ignore, or without `ignore_regions` is left out.
    """

    classes: tuple[str, ...] = ()  # numbered in this order; by default all that the releases count
    boxes: Literal["visible", "amodal"] | None = None  # by default, the format's own kind
    min_height_px: int = 0  # of the exported box
    min_visibility: float = 0.0  # the share of the object that nothing hides
    # By default the release's own threshold, the `visible` flag; but 1 in a format that would
    # leave what is below it as background.
    min_pixels: int | None = None
    ignore_regions: bool = True
    # New names by old. Classes that get one name are merged, and `classes` lists the new names.
    rename: Mapping[str, str] = field(default_factory=dict)
    camera: str | None = None  # of the rig, to export instead of the main one
    level_boxes: bool = False  # KITTI's 3D boxes stay upright, and `P2` holds the camera's tilt
    masks: Literal["polygons", "rle"] | None = None  # COCO's; polygons by default
    where: Where | Sequence[Where] | None = None  # of all the releases, or one for each
    ratio: Sequence[float] = ()  # of the releases' frames, in each split

    def __post_init__(self) -> None:
        if len(set(self.classes)) < len(self.classes):
            raise InputError("--classes must name each class only once")
        for name in self.rename.values():
            if not re.fullmatch(CLASS_NAME, name):
                raise InputError(f"--rename: {name!r} must be up to 64 letters, digits, _ and -")
        if self.boxes not in (None, "visible", "amodal"):
            raise InputError(f"--boxes must be visible or amodal, not {self.boxes!r}")
        if self.masks not in (None, "polygons", "rle"):
            raise InputError(f"--masks must be polygons or rle, not {self.masks!r}")
        if not 0 <= self.min_visibility <= 1:
            raise InputError(f"--min-visibility must be from 0 to 1, not {self.min_visibility}")
        for name, value in ("height", self.min_height_px), ("pixels", self.min_pixels or 0):
            if value < 0:
                raise InputError(f"--min-{name} must be 0 or more, not {value}")

    @property
    def selections(self) -> list[Where]:
        if isinstance(self.where, str) or callable(self.where):
            return [self.where]
        return list(self.where or ())

    @property
    def needs(self) -> set[str]:
        """The columns of `objects` that these options read, beyond those that all have."""
        asked = {"amodal_box": self.boxes == "amodal", "visible_fraction": self.min_visibility}
        return {column for column, used in asked.items() if used}
