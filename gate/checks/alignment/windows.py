"""Goes through a frame's objects one by one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from framegate.gate.checks.each import Finding, each_frame, worst
from framegate.gate.clause import Evidence, Reading
from framegate.renderer.frame import Array

_FEWEST_PIXELS = 100


def object_name(evidence: Evidence, position: int, number: int) -> str:
    maps = evidence.stack.maps
    if "semantic" not in maps:
        return f"object {number}"
    labels = maps["semantic"][position][maps["instance"][position] == number]
    return f"{evidence.declared.assumptions.name(int(np.bincount(labels).argmax()))} {number}"


class Window(NamedTuple):
    """The part of a frame that holds one object."""

    evidence: Evidence
    position: int
    number: int
    slices: tuple[slice, slice]
    own: Array  # which of its pixels are the object's

    def of(self, maps: Array) -> Array:
        return np.asarray(maps[self.position][self.slices])

    @property
    def name(self) -> str:
        if "instance" in self.evidence.stack.maps:
            return object_name(self.evidence, self.position, self.number)
        return f"a {self.evidence.declared.assumptions.name(self.label or 0)}"

    @property
    def label(self) -> int | None:
        semantic = self.evidence.stack.maps.get("semantic")
        return None if semantic is None else int(np.bincount(self.of(semantic)[self.own]).argmax())

    @property
    def middle(self) -> tuple[int, int]:
        rows, columns = self.slices
        return columns.start + self.own.shape[1] // 2, rows.start + self.own.shape[0] // 2

    @property
    def is_a_thing(self) -> bool:
        """With a box, or of a class that has one. Another id may stand for all of the lamps."""
        stack, assumptions = self.evidence.stack, self.evidence.declared.assumptions
        boxed = stack.objects.of(self.position)["instance"] if stack.objects else ()
        if "instance" in stack.maps and self.number in boxed:
            return True
        return self.label in assumptions.countable | assumptions.movable


def _ids(evidence: Evidence, position: int) -> Array:
    """With no instance mask, each patch of road users is one object."""
    from scipy.ndimage import label

    maps = evidence.stack.maps
    if "instance" in maps:
        return np.asarray(maps["instance"][position])
    movable = np.isin(maps["semantic"][position], [*evidence.declared.assumptions.movable])
    return np.asarray(label(movable)[0])


def each_object(look: Callable[[Window], Finding], margin_px: int) -> Callable[[Evidence], Reading]:
    """A clause's `measure`, from a function of each object that is not tiny."""

    @each_frame
    def measure(evidence: Evidence, position: int) -> Finding:
        from scipy.ndimage import find_objects

        ids, found = _ids(evidence, position), []
        pixels = np.bincount(ids.ravel())
        for number, tight in enumerate(find_objects(ids), 1):
            if pixels[number] >= _FEWEST_PIXELS:
                rows, columns = (
                    slice(max(s.start - margin_px, 0), s.stop + margin_px) for s in tight
                )
                found.append(
                    look(
                        Window(
                            evidence,
                            position,
                            number,
                            (rows, columns),
                            ids[rows, columns] == number,
                        )
                    )
                )
        return worst(found)

    return measure
