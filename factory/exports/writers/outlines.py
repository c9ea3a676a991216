"""A mask as polygons that cover exactly its pixels.

No format has a place for a hole, so an outline reaches each along a cut, and comes back the same
way. All sides are level or upright, and vertices are whole numbers: x, then y.
"""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from framegate.renderer.frame import Array

# A pixel's top, right, bottom and left side, walked clockwise: the step, and the corner it leaves.
_STEPS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_RIGHT, _LEFT = 1, 3


def outlines(mask: Array, *, through_centres: bool = False) -> list[Array]:
    """One for each connected piece: along its pixels' edges, or through the outermost pixels."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    if not len(rows):
        return []
    walls = _walls(np.pad(mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], 1))
    side, y, x = np.nonzero(walls)
    pixel, step = np.column_stack([x, y]), _STEPS[side]
    # From each wall the walk turns right round its own pixel, or goes straight on, or turns left.
    turns_right = walls[(side + 1) % 4, y, x]
    ahead = pixel + step * ~turns_right[:, None]
    turns_left = ~turns_right & ~walls[side, ahead[:, 1], ahead[:, 0]]
    next_pixel = ahead + _STEPS[side - 1] * turns_left[:, None]
    next_wall = (side + turns_right - turns_left) % 4, next_pixel[:, 1], next_pixel[:, 0]
    following = np.searchsorted(np.flatnonzero(walls), np.ravel_multi_index(next_wall, walls.shape))
    vertices = ahead if through_centres else pixel + step + _CORNERS[side]
    vertices = vertices + (columns[0] - 1, rows[0] - 1)
    turns = turns_right | turns_left
    return [vertices[loop[turns[loop]]] for loop in _loops(following.tolist())]


def _walls(mask: Array) -> Array:
    """(4, H, W): the sides of its pixels that face outwards, or lie on a cut. It has a margin."""
    walls = np.array([mask & ~np.roll(mask, -_STEPS[side - 1], (1, 0)) for side in range(4)])
    gaps, _ = ndimage.label(~mask, np.ones((3, 3)))
    for number, (rows, columns) in enumerate(ndimage.find_objects(gaps)[1:], 2):
        row, column = rows.start - 1, columns.start + np.argmax(gaps[rows.start, columns] == number)
        while mask[row, column - 1] and mask[row, column]:  # up to the outside, or to a higher hole
            walls[_RIGHT, row, column - 1] = walls[_LEFT, row, column] = True
            row -= 1
    return walls


def _loops(following: list[int]) -> list[Array]:
    loops = []
    for start in range(len(following)):
        loop, at = [], start
        while following[at] >= 0:
            loop.append(at)
            following[at], at = -1, following[at]
        if loop:
            loops.append(np.array(loop))
    return loops


def joined(pieces: list[Array]) -> Array:
    """One polygon, for a format that has no more: lines of no width lead to each piece and back."""
    whole, *rest = pieces
    while rest:
        distances, nearest = KDTree(whole).query(np.concatenate(rest), p=1)
        starts, best = np.cumsum([0, *map(len, rest)]), int(np.argmin(distances))
        which, at = int(np.searchsorted(starts, best, side="right")) - 1, nearest[best]
        piece = np.roll(rest.pop(which), starts[which] - best, axis=0)
        bend = [[piece[0, 0], whole[at, 1]]]
        whole = np.concatenate([whole[: at + 1], bend, piece, piece[:1], bend, whole[at:]])
    return whole
