"""A vehicle's body, as a stack of rounded outlines. Its windows and lamps are cells of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.models.shapes import (
    Dice,
    Material,
    Mesh,
    Shape,
    at_each_level,
    cross,
    grey,
    in_cell,
    length,
    on_wheels,
    unit,
)
from framegate.renderer.models.textures.painting import from_sheet
from framegate.renderer.models.writing import number_plate
from framegate.renderer.numeric.exact import sin_cos

PAINT = Material(paint="vehicle", gloss=0.85)
PLASTIC = Material(grey(0.022), gloss=0.25)
RUBBER = Material(grey(0.012))
WINDSCREEN = from_sheet("windscreens")._replace(gloss=0.9)
WINDOW = from_sheet("car_windows")._replace(gloss=0.55)
HEADLAMP = Material((0.8, 0.8, 0.75), texture="headlamp", gloss=1.5, beam=40.0)
TAIL_LAMP = from_sheet("tail_lamps")._replace(gloss=0.8, beam=6.0)
GRILLE = Material(texture="grille", gloss=0.3)
HUB = from_sheet("hubs")._replace(gloss=0.4)

_WHITE_PLATE, _YELLOW_PLATE = (0.85, 0.85, 0.8), (0.85, 0.6, 0.05)
_END = ((0.0, 0.0), (0.5, 0.07), (0.8, 0.3), (0.94, 0.62))  # across and back, as shares of a corner
_PILLAR_M = 0.045  # half of one

# The columns of cells, from the middle of the nose to the middle of the tail. Between them, on each
# side, panes and pillars take turns.
NOSE, NOSE_SIDE, NOSE_CORNER, WING = range(4)
QUARTER, TAIL_CORNER, TAIL_SIDE, TAIL = range(-4, 0)


class Outline(NamedTuple):
    """The body's plan at one height. x runs from 0 at the tail."""

    z: float
    tail: float
    nose: float
    half_width: float
    drop: float = 0.0  # how much lower it is at the nose
    corner: float = 0.4  # how far back its ends curve


class Patch(NamedTuple):
    """The cells from one outline up to another. One that begins at a middle spans both sides."""

    bands: tuple[int, int]
    columns: tuple[int, int]  # the first and the last
    material: Material


@dataclass
class Body:
    dice: Dice
    outlines: list[Outline]
    waist: int  # the outline on which the windows stand
    pillars: Sequence[float]  # as shares of the cabin's side, from its front
    wheel: float
    axles: tuple[float, float]
    sides: Material  # it is shown once, from the tail to the nose and up to `sides_up_to`
    sides_up_to: float
    patches: list[Patch] = field(default_factory=list)
    plates_at: tuple[float, float] = (0.5, 0.36)  # heights, at the tail and at the nose

    def panes(self, bands: tuple[int, int], count: int | None = None) -> list[Patch]:
        """The side windows, from the front."""
        columns = [WING + 1 + 2 * pane for pane in range(len(self.pillars) + 1)]
        return [Patch(bands, (column, column), WINDOW) for column in columns[:count]]

    def _half(self, outline: Outline) -> Array:
        z, tail, nose, half_width, drop, corner = outline
        corner, waist = min(corner, (nose - tail) / 2.2), self.outlines[self.waist]
        front, back = nose - corner, tail + corner
        start, stop = waist.nose - waist.corner, waist.tail + waist.corner
        posts = [start + (stop - start) * share for share in self.pillars]
        side = [front, *(x + way * _PILLAR_M for x in posts for way in (1, -1)), back]
        spaced = np.arange(len(side)) * 1e-3
        side = np.clip(side, back + spaced[::-1], front - spaced).tolist()
        points = np.array(
            [(nose - back_by * corner, across * half_width) for across, back_by in _END]
            + [(x, half_width) for x in side]
            + [(tail + back_by * corner, across * half_width) for across, back_by in _END[::-1]]
        )
        ahead = (points[:, 0] - tail) / (nose - tail)
        return np.column_stack([points, z - drop * ahead * ahead * ahead])

    def _skin(self, shape: Shape, cells: list[tuple[int, int]]) -> None:
        halves = np.array([self._half(outline) for outline in self.outlines])
        count = halves.shape[1] - 1  # of columns on one side
        points = np.concatenate([halves[:, :0:-1] * (1, -1, 1), halves], axis=1)
        around = np.gradient(points, axis=1)
        around[:, [0, -1]] = (0, -1, 0)
        upward = unit(np.diff(points, axis=0))
        upward = np.concatenate([upward[:1], upward[1:] + upward[:-1], upward[-1:]])
        normals, free = unit(cross(around, upward)), np.ones((len(points) - 1, 2 * count), bool)

        def add(taken: Array, uvs: Array, material: Material) -> None:
            bands, columns = np.nonzero(taken)
            a, row = bands * points.shape[1] + columns, points.shape[1]
            corners = np.column_stack([a, a + 1, a + row + 1, a, a + row + 1, a + row])
            used, corners = np.unique(corners.ravel(), return_inverse=True)
            rows = (each.reshape(-1, each.shape[-1])[used] for each in (points, normals, uvs))
            shape.add(next(rows), next(rows), next(rows), corners.reshape(-1, 3), material)
            free[taken] = False

        for ((low, high), (first, last), material), cell in zip(self.patches, cells, strict=True):
            first, stop = first % count, last % count + 1
            spans = [(count + first, count + stop), (count - stop, count - first)]
            for left, right in [(count - stop, count + stop)] if first == 0 else spans:
                taken, uvs = np.zeros_like(free), np.zeros((*points.shape[:2], 2))
                taken[low:high, left:right] = True
                run = np.cumsum([0, *length(np.diff(points[low, left : right + 1], axis=0))])
                run = run / run[-1] if left >= count or first == 0 else 1 - run / run[-1]
                uvs[:, left : right + 1, 0] = run / 2 if stop == count and first else run
                uvs[low : high + 1, :, 1] = np.linspace(1, 0, high - low + 1)[:, None]
                add(taken, in_cell(material, cell, 0.02 + 0.96 * uvs), material)
        floor, top = self.outlines[0].z, self.sides_up_to
        uvs = points[..., [0, 2]] / (points[..., 0].max(), floor - top) + (0, top / (top - floor))
        add(free.copy(), in_cell(self.sides, cells[0], uvs.clip(0.02, 0.98)), self.sides)
        shape.polygon(points[-1, 1:], PAINT)
        shape.polygon(points[0, :0:-1], RUBBER)

    def _wheels(self, shape: Shape, level: int) -> None:
        sides, radius = (16, 10, 6)[level], self.wheel
        half = max(outline.half_width for outline in self.outlines)
        sin, cos = sin_cos(np.linspace(-20, 200, sides // 2 + 2))
        for joint, x in enumerate(self.axles, 1):
            for side, facing in ((-1, "-y"), (1, "+y")):
                tyre = [(x, side * (half + y), radius) for y in (-0.24, -0.02, 0.02)]
                with shape.on(joint):
                    shape.tube(tyre, np.array([1, 1, 0.86]) * radius, sides, RUBBER, cap=True)
                    shape.disc(
                        facing, (x, side * (half + 0.025), radius), 0.66 * radius, sides, HUB
                    )
                arch = np.column_stack(
                    [x - side * 1.2 * radius * cos, 0 * cos, radius + 1.2 * radius * sin]
                )
                shape.polygon(arch + (0, side * (half + 0.004), 0), RUBBER)
        floor = self.outlines[0].z
        shape.box(self.axles, (0.3 - half, half - 0.3), (0.6 * floor, floor), RUBBER, but="+z")

    def _fittings(self, shape: Shape, rear_plate: tuple[float, float, float]) -> None:
        waist, heights = self.outlines[self.waist], [outline.z for outline in self.outlines]
        x, z = waist.nose - waist.corner - 0.15, waist.z - waist.drop / 2 + 0.1
        for side in (-1, 1):
            mirror = (x, side * (waist.half_width + 0.1), z)
            shape.ball(mirror, (0.05, 0.12, 0.065 * self.wheel / 0.31), 5, PLASTIC)
        ends = (("-x", "tail", -1, rear_plate), ("+x", "nose", 1, _WHITE_PLATE))
        for (facing, end, way, colour), z in zip(ends, self.plates_at, strict=True):
            near = [o for o, above in zip(self.outlines, heights[1:], strict=False) if above > z][
                :2
            ]
            at = way * max(way * getattr(outline, end) for outline in near)
            number_plate(shape, facing, at + way * 0.01, z, colour)

    def mesh(self, label: str) -> Mesh:
        cells = [self.dice.cell(patch.material) for patch in self.patches]
        rear_plate = self.dice.pick((_WHITE_PLATE, _YELLOW_PLATE))

        def build(shape: Shape, level: int) -> None:
            self._skin(shape, cells)
            self._wheels(shape, level)
            self._fittings(shape, rear_plate)

        skeleton = on_wheels([(x, 0, self.wheel) for x in self.axles], self.wheel)
        return Mesh(label, at_each_level(build), skeleton=skeleton, has_headlamps=True)
