"""Histograms of gradient orientation (Dalal and Triggs), the detectors' only view of shape."""

import functools
import math

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import int64, kernel

_FLAT_GREY_LEVELS = 0.5  # a block with gradients this weak is mostly noise, and is not stretched
_CLIP = 0.2


def cell_histograms(images: Array, cell_px: int, bins: int) -> Array:
    """Mean gradient strength by cell and orientation: (n, H, W, 3) to (n, rows, columns, bins).

    A pixel votes with its strongest colour channel, for the two nearest orientations. Bin 0 is an
    upright edge; light to dark and dark to light are the same.
    """
    count, height, width, _ = images.shape
    cells = np.zeros((count, height // cell_px, width // cell_px, bins), np.float32)
    _vote(np.require(images, np.uint8, ["C", "W"]), cell_px, _half_turns(), cells)
    return cells / cell_px**2


@functools.cache
def _half_turns() -> Array:
    """The direction of every 8-bit gradient, in [0, 1), at [255 + down, 255 + across]."""
    steps = np.arange(-255, 256)
    return np.asarray(np.arctan2(steps[:, None], steps) / np.pi % 1, np.float32)


@kernel
def _vote(images: Array, cell_px: int, half_turns: Array, cells: Array) -> None:
    count, height, width, _ = images.shape
    _, rows, columns, bins = cells.shape
    for n in range(count):
        image = images[n]
        for y in range(rows * cell_px):
            above, below, row = max(y - 1, 0), min(y + 1, height - 1), y // cell_px
            for column in range(columns):
                for x in range(column * cell_px, (column + 1) * cell_px):
                    left, right = max(x - 1, 0), min(x + 1, width - 1)
                    across, down, strongest = 0, 0, 0
                    for channel in range(3):
                        dx = int64(image[y, right, channel]) - int64(image[y, left, channel])
                        dy = int64(image[below, x, channel]) - int64(image[above, x, channel])
                        if dx * dx + dy * dy > strongest:
                            across, down, strongest = dx, dy, dx * dx + dy * dy
                    place = half_turns[255 + down, 255 + across] * bins
                    lower = int(place)
                    upper = lower + 1 if lower + 1 < bins else 0
                    strength, share = math.sqrt(strongest), place - lower
                    cells[n, row, column, lower] += strength * (1 - share)
                    cells[n, row, column, upper] += strength * share


def mirrored(histograms: Array) -> Array:
    """The histograms, on the last axis, of the same cells seen in a mirror."""
    return histograms[..., -np.arange(histograms.shape[-1])]


def normalised_blocks(cells: Array) -> Array:
    """Every 2x2 block of cells at unit length, clipped and scaled again: (n, features)."""
    blocks = np.concatenate(
        [cells[:, :-1, :-1], cells[:, :-1, 1:], cells[:, 1:, :-1], cells[:, 1:, 1:]], axis=-1
    )
    blocks /= np.sqrt(np.square(blocks).sum(-1, keepdims=True) + _FLAT_GREY_LEVELS**2)
    blocks = np.minimum(blocks, _CLIP)
    blocks /= np.sqrt(np.square(blocks).sum(-1, keepdims=True) + 0.01)
    return np.asarray(blocks.reshape(len(blocks), math.prod(blocks.shape[1:])))
