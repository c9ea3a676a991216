"""What is seen only from far off: woods, and the skyline round the whole street."""

import numpy as np

from framegate.renderer.models.buildings.facades import WALL
from framegate.renderer.models.plants import BARK, LEAVES, THICKET, TWIGS, clump
from framegate.renderer.models.shapes import Dice, Mesh, Shape, at_one_level
from framegate.renderer.spec.worlds.street import SKYLINE_PIECE_M

_FAR_WALL = WALL._replace(texture="storeys", glow=3.0)
_STOREYS_M = 25.0  # that its texture covers


def wood(dice: Dice) -> list[Mesh]:
    """A few trees with undergrowth, in leaf or mostly bare."""
    bare_share = dice.pick((0.0, 0.2, 0.8))

    def build(shape: Shape) -> None:
        for x, y, size in dice.offsets(5, 3) * (11, 4, 1.3) + (0, 0, 4):
            is_bare, middle = dice.chance(bare_share), np.array([x, y, 1.9 * size])
            shape.tube([(x, y, 0), middle], (0.3, 0.12), 4, BARK)
            radii = size * np.array([0.7, 0.7, 1])
            clump(shape, dice, middle, radii, 22, 1.3 * size, TWIGS if is_bare else LEAVES)
            if not is_bare:
                shape.ball(middle, 0.75 * radii, 5, THICKET._replace(tile_m=3))
            shape.ball((x, y, 0.3), (3, 2, 2.2), 5, THICKET._replace(tile_m=2), top_only=True)
            clump(shape, dice, (x, y, 1.6), (3, 2, 1), 6, 3, LEAVES)

    return [Mesh("vegetation", at_one_level(build), overhead_room=0.5)]


def wooded_skyline(dice: Dice) -> list[Mesh]:
    """One piece, along y."""

    def build(shape: Shape) -> None:
        for y in np.linspace(-0.5, 0.5, 9) * SKYLINE_PIECE_M:
            radii = np.array([10, 13, dice.between(10, 22)])
            shape.ball((0, y, 0), radii, 6, THICKET._replace(tile_m=12), top_only=True)
            clump(shape, dice, (0, y, 0.6 * radii[2]), radii * (0.7, 0.7, 0.4), 5, 14, LEAVES)

    return [Mesh("vegetation", at_one_level(build), casts_shadow=False)]


def town_skyline(dice: Dice) -> list[Mesh]:
    def build(shape: Shape) -> None:
        for y in np.linspace(-0.5, 0.5, 8) * SKYLINE_PIECE_M:
            x, half = dice.between(0, 30), dice.between(8, 12)
            height = dice.between(8, 20) * dice.pick((1, 1, 1, 1.5, 2.5))
            shape.box((x, x + 15), (y - half, y + half), (-3, height), _FAR_WALL, but="-z +x")
        for rows in shape.vertices:
            rows[:, 6:8] = np.column_stack([rows[:, 0] + rows[:, 1], -rows[:, 2]]) / _STOREYS_M

    return [Mesh("building", at_one_level(build), casts_shadow=False)]
