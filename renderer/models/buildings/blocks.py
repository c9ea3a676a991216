"""Houses, shops, offices, sheds and churches."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from framegate.renderer.models.buildings import roofs
from framegate.renderer.models.buildings.facades import (
    DARK,
    DISPLAY,
    METAL,
    TRIM,
    WALL,
    WINDOW,
    Opening,
    curtain_wall,
    ledge,
    pierced,
    style_of,
)
from framegate.renderer.models.shapes import (
    Dice,
    Material,
    Mesh,
    Shape,
    at_one_level,
    grey,
    in_cell,
)
from framegate.renderer.models.signs import wall_notice
from framegate.renderer.models.textures.painting import from_sheet
from framegate.renderer.models.writing import write

_BOARD = Material(paint="board", gloss=0.2, glow=0.3)
_POSTER = from_sheet("posters")._replace(gloss=0.2, glow=1.0)
_PLANK = Material((0.3, 0.22, 0.12))
_WHITE = Material(grey(0.7), gloss=0.15)
_TUBE = Material(grey(0.3), gloss=0.3)


class _Block:
    """A box of storeys and bays. Its front is the plane y = 0."""

    def __init__(self, dice: Dice, bays: int, storeys: int, modern: bool, ground_m: float) -> None:
        self.dice, self.bays, self.style = dice, bays, style_of(dice, modern)
        self.width, self.depth = bays * dice.between(2.1, 3.2), dice.between(7, 11)
        self.levels = [0.0, *(ground_m + np.arange(storeys) * dice.between(2.7, 3.3))]
        self.height = self.levels[-1] + dice.between(0.15, 0.8)
        kinds = ("pitched", "pitched", "pitched", "hipped", "gables", "flat")
        self.roof = "flat" if modern else dice.pick(kinds)
        self.is_glazed = modern and dice.chance(0.35)
        self.mullions = dice.pick((TRIM, METAL, _WHITE))

    def glazed(self, shape: Shape) -> None:
        curtain_wall(shape, self.dice, self.width, self.levels[:2], self.mullions)

    def entrance(self, shape: Shape) -> None:
        door = self.dice.pick(range(self.bays))
        self.style.storey(shape, self.width, self.bays, self.levels[:2], door)

    def shop_front(self, shape: Shape) -> None:
        dice, width, top = self.dice, self.width, self.levels[1]
        edges, door = np.linspace(0.15, width - 0.15, self.bays + 1), dice.pick(range(self.bays))
        pier, sill, head = dice.between(0.06, 0.3), dice.between(0.2, 0.8), top - 1
        openings = [
            Opening(
                a + pier, b - pier, 0.1 if n == door else sill, head, DISPLAY, dice.cell(DISPLAY)
            )
            for n, (a, b) in enumerate(pairwise(edges))
        ]
        frame = dice.pick((TRIM, TRIM, _BOARD, WALL))
        pierced(shape, (0, width), (0, top), openings, frame, dice.between(0.15, 0.6))
        ledge(shape, (0.1, width - 0.1), 0.16, (head + 0.1, top - 0.1), _BOARD)
        ledge(shape, (0, width), 0.3, (top - 0.1, top), frame)
        half, margin = min(dice.between(1.2, 3), 0.42 * width), dice.between(0.15, 0.28)
        heights = head + 0.05 + margin, top - 0.05 - margin
        write(shape, dice, "+y", 0.18, (width / 2 - half, width / 2 + half), heights)
        if dice.chance(0.25):
            cloth = _BOARD._replace(texture=dice.pick(("stripes", "plain")))
            xs, hem = (width - 0.4, 0.4, 0.4, width - 0.4), head - 0.25
            awning = np.column_stack(
                [xs, (1.1, 1.1, 0.17, 0.17), (hem, hem, head + 0.2, head + 0.2)]
            )
            shape.sheet(awning, cloth, awning[:, [1, 0]] / 3)

    def _upper_storeys(self, shape: Shape) -> None:
        dice, width, dressing = self.dice, self.width, self.style.dressing
        for zs in pairwise(self.levels[1:]):
            if self.is_glazed:
                shape.panel("+y", 0, (0, width), (zs[0], zs[0] + 0.6), WALL)
                curtain_wall(shape, dice, width, (zs[0] + 0.6, zs[1]), self.mullions)
            else:
                self.style.storey(shape, width, self.bays, zs)
        shape.panel("+y", 0, (0, width), (self.levels[-1], self.height), WALL)
        for z in self.levels[1:-1] if dice.chance(0.45) else ():
            ledge(shape, (0, width), 0.07, (z + 0.02, z + 0.22), dressing)
        if dice.chance(0.6):
            ledge(shape, (0, width), 0.25, (self.height - 0.45, self.height - 0.15), dressing)
        if dice.chance(0.25):  # piers
            for x in np.linspace(0.15, width - 0.15, self.bays + 1):
                zs = (self.levels[1], self.height - 0.45)
                shape.box((x - 0.15, x + 0.15), (0, 0.14), zs, dressing, but="-y +z")

    def _mess(self, shape: Shape) -> None:
        dice, width, height = self.dice, self.width, self.height
        for x in (0.12, width - 0.12, width / self.bays):
            if dice.chance(0.45):
                pipe = dice.pick((DARK, DARK, TRIM))
                shape.tube([(x, 0.06, 0), (x, 0.06, height - 0.2)], 0.06, 4, pipe)
        if dice.chance(0.4):  # a cable that sags along the wall
            along, z = np.linspace(0, 1, 5), self.levels[1] + dice.between(0.1, 0.5)
            cable = np.column_stack([along * width, 0 * along + 0.1, z - along * (1 - along)])
            shape.tube(cable, 0.02, 3, DARK)
        for x, z in dice.fractions(dice.pick(range(3)), 2) * (width - 0.5, 1):  # alarms and vents
            zs = self.levels[1] + z, self.levels[1] + z + 0.3
            ledge(shape, (x, x + 0.3), 0.12, zs, dice.pick((TRIM, METAL)))
        if dice.chance(0.08):
            self._scaffold(shape)

    def _scaffold(self, shape: Shape) -> None:
        xs = np.linspace(0.1, self.width - 0.1, self.bays + 1)
        lifts = np.arange(2.6, self.height, 2)
        for x in xs:
            for y in (0.2, 1.1):
                shape.tube([(x, y, 0), (x, y, self.height + 1)], 0.035, 3, _TUBE)
        for z in lifts:
            shape.box((0, self.width), (0.2, 1.1), (z, z + 0.1), _PLANK)
            shape.tube([(0, 1.1, z + 1), (self.width, 1.1, z + 1)], 0.035, 3, _TUBE)
            shape.tube([(xs[0], 1.1, z - 2), (xs[1], 1.1, z)], 0.035, 3, _TUBE)

    def _other_sides(self, shape: Shape) -> None:
        width, depth, levels = self.width, self.depth, [*self.levels, self.height]
        for corner, turn_deg, span in (
            ((0, -depth, 0), 90, depth),
            ((width, 0, 0), -90, depth),
            ((width, -depth, 0), 180, width),
        ):
            with shape.moved(corner, turn_deg):
                self.style.side(shape, span, levels, self.dice.pick((0, 1, 2, 3, 3)))

    def mesh(self, ground_floor: Callable[[Shape], None]) -> Mesh:
        def build(shape: Shape) -> None:
            ground_floor(shape)
            self._upper_storeys(shape)
            self._other_sides(shape)
            self._mess(shape)
            with shape.moved((0, 0, self.height)):
                roofs.cover(shape, self.dice, self.roof, self.width, self.depth)

        return Mesh("building", at_one_level(build))


def house(dice: Dice) -> list[Mesh]:
    block = _Block(dice, dice.pick((2, 3, 3, 4, 5)), dice.pick((2, 2, 2, 3, 3, 4)), False, 3.0)
    has_bay = dice.chance(0.35)

    def ground_floor(shape: Shape) -> None:
        block.entrance(shape)
        if has_bay:
            with shape.moved((0.4, 0.7, 0)):
                block.style.side(shape, 2.2, [0, 2.8], 1)
                shape.box((0, 2.2), (-0.7, 0), (0, 2.8), WALL, but="-y +y -z +z")
                shape.box((-0.1, 2.3), (-0.7, 0.1), (2.8, 2.95), DARK)

    return [block.mesh(ground_floor), *[wall_notice(dice, block.width)] * dice.chance(0.3)]


def shop(dice: Dice) -> list[Mesh]:
    """Most have a sign that hangs out over the pavement, which is no part of the building."""
    bays, storeys = dice.pick((2, 2, 3, 3, 4)), dice.pick((1, 2, 3, 3, 4, 4))
    block = _Block(dice, bays, storeys, dice.chance(0.25), dice.between(3.6, 4.1))
    x, z = dice.pick((0.3, block.width - 0.3)), dice.between(2.7, min(4.5, block.height - 0.9))
    ys, zs = (0.35, dice.between(0.9, 1.3)), (z, z + dice.between(0.5, 1.5))

    def hang(shape: Shape) -> None:
        uvs = in_cell(_POSTER, dice.cell(_POSTER))
        for facing, side in (("-x", -1), ("+x", 1)):
            shape.panel(facing, x + 0.04 * side, ys, zs, _POSTER, uvs)
        shape.box((x - 0.04, x + 0.04), ys, zs, DARK, but="-x +x")
        shape.tube([(x, 0, zs[1]), (x, ys[1], zs[1])], 0.03, 3, DARK)

    sign = [Mesh("static", at_one_level(hang))] * dice.chance(0.65)
    return [block.mesh(block.shop_front), *sign]


def office(dice: Dice) -> list[Mesh]:
    bays, storeys = dice.pick((4, 5, 6, 7)), dice.pick((3, 3, 4, 5, 6))
    block = _Block(dice, bays, storeys, dice.chance(0.75), 3.8)
    ground_floor = dice.pick((block.shop_front, block.glazed, block.entrance, block.entrance))
    return [block.mesh(ground_floor), *[wall_notice(dice, block.width)] * dice.chance(0.4)]


def shed(dice: Dice) -> list[Mesh]:
    """A warehouse or a superstore."""
    block = _Block(dice, dice.pick((6, 8, 11)), 1, True, dice.between(3.8, 4.6))
    block.height += dice.between(0, 3)
    block.depth, block.roof = dice.between(12, 17), dice.pick(("flat", "flat", "gables", "hipped"))
    canopy_m, top = dice.pick((0, 2.5, 4)), block.levels[1]

    def ground_floor(shape: Shape) -> None:
        dice.pick((block.shop_front, block.glazed, block.glazed, block.entrance))(shape)
        if canopy_m:
            fascia, tall = dice.pick((TRIM, _WHITE, _BOARD)), dice.between(0.6, 1.4)
            ledge(shape, (0, block.width), canopy_m, (top, top + tall), fascia)
            write(shape, dice, "+y", canopy_m + 0.02, (2, 2 + 5 * tall), (top, top + tall))
            for x in np.arange(0.3, block.width, 5):
                shape.tube([(x, canopy_m - 0.3, 0), (x, canopy_m - 0.3, top)], 0.14, 6, _WHITE)

    return [block.mesh(ground_floor)]


def _nave(dice: Dice, width: float, height: float, shape: Shape) -> None:
    """A wall with buttresses between tall windows."""
    bays, glass = max(round(width / 4), 1), WINDOW._replace(colour=grey(0.35))
    xs = np.linspace(0, width, bays + 1)
    for zs in pairwise(np.linspace(0, height, round(height / 8) + 1)):
        lancets = [
            Opening(x - 0.7, x + 0.7, zs[0] + 2.4, zs[1] - 1.2, glass, (dice.pick(range(8)), 0))
            for x in (xs[1:] + xs[:-1]) / 2
        ]
        pierced(shape, (0, width), zs, lancets, WALL, 0.45)
        ledge(shape, (0, width), 0.2, (zs[1] - 0.5, zs[1] - 0.2), WALL)
    for x in xs:
        shape.box((x - 0.35, x + 0.35), (0, 0.7), (0, 0.8 * height), WALL, but="-y -z")
        shape.tube([(x, 0.2, 0.8 * height), (x, 0.2, height + 1.8)], (0.45, 0.05), 4, WALL)


def church(dice: Dice) -> list[Mesh]:
    length, height, tower = dice.between(12, 18), dice.between(7, 10), dice.between(15, 24)
    wall = partial(_nave, dice)

    def build(shape: Shape) -> None:
        for x, width, depth, top in ((0, length, 9, height), (length, 5, 5, tower)):
            corners = (x, 0, 0), (x, -depth, 0), (x + width, -depth, 0), (x + width, 0, 0)
            for side, corner in enumerate(corners):
                with shape.moved(corner, 90 * side):
                    wall(depth if side % 2 else width, top, shape)
        with shape.moved((0, 0, height)):
            roofs.cover(shape, dice, "pitched", length, 9)
        spire = [(length + 2.5, -2.5, tower + z) for z in (0, dice.pick((0.5, 8, 14)))]
        shape.tube(spire, (3.5, 0.05), 4, WALL)

    return [Mesh("building", at_one_level(build))]
