"""Short lines of pixels, and how far the depth along each is from lying in one plane.

On a plane, 1 / distance is a linear function of the ray. So the two ends of a line and one pixel
beside it give the three in between, through any lens. Through a pinhole the ends are enough.
"""

import functools

import numpy as np

from framegate.renderer.frame import Array

_LINES_ACROSS = 24  # for each length and direction, on a square grid of this side at most
# In spacings along and across: the ends, a pixel beside the middle, and the three between.
_POINTS = np.array([[0, 4, 2, 1, 2, 3], [0, 0, 1, 0, 0, 0]])

PINHOLE_WEIGHTS = np.array([[0.75, 0.25, 0], [0.5, 0.5, 0], [0.25, 0.75, 0]])[..., None]


@functools.lru_cache(maxsize=8)
def lines_of(height: int, width: int) -> Array:
    """The rows and columns of their points: (2, 6, lines)."""
    lines = [np.zeros((2, 6, 0), int)]
    for spacing in sorted({max(1, max(height, width) // parts) for parts in (128, 64, 32, 16, 8)}):
        for points in _POINTS * spacing, _POINTS[::-1] * spacing:
            room = np.subtract((height, width), points.max(axis=1))
            starts = [np.arange(0, side, max(3, side // _LINES_ACROSS)) for side in room]
            lines.append(np.reshape(np.meshgrid(*starts), (2, 1, -1)) + points[..., None])
    return np.concatenate(lines, axis=2)


def weights_of(rays: Array) -> Array:
    """From (6, lines, 3) rays, each tested one as a sum of the given: (tested, given, lines)."""
    duals = np.cross(rays[[1, 2, 0]], rays[[2, 0, 1]])
    return np.asarray(np.einsum("tlk,glk->tgl", rays[3:], duals) / (rays[0] * duals[0]).sum(axis=1))


def bends(nearness: Array, errors: Array, weights: Array) -> Array:
    """(3, lines), in units of what those errors allow. NaN if a pixel that counts has no depth."""
    given = 2 if weights is PINHOLE_WEIGHTS else 3
    due = (weights[:, :given] * nearness[:given]).sum(axis=1)
    allowed = errors[3:] + (abs(weights[:, :given]) * errors[:given]).sum(axis=1)
    return np.asarray((nearness[3:] - due) / allowed)
