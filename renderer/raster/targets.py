"""What the rasteriser draws on.

A sample is one float64: a positive *nearness*, with its lowest 31 bits replaced by a tag that names
the triangle. So the depth test is `max`. Samples are drawn four at a time: those of one pixel or,
where a pixel has only one, those of four rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from framegate.renderer.data.library import MAX_TRIANGLES
from framegate.renderer.frame import Array
from framegate.renderer.numeric import lanes
from framegate.renderer.numeric.jit import inline

TAG_MASK = 2**31 - 1  # a tag of 0 means that nothing was drawn
TRIANGLE_BITS = MAX_TRIANGLES.bit_length()
STRIDE = 4  # columns are drawn so many at a time, so each line of a target has as many to spare

_BAND_BYTES = 2**18  # half of a small second-level cache


class Target(NamedTuple):
    """Sample [j, i, lane] lies at column i + across[lane] and row j x rows_a_line + down[lane]."""

    samples: Array
    across: Array
    down: Array
    rows_a_line: int
    lines_a_band: int
    waiting: Array  # by band: the first of its solid outlines in the queue, and of its cut-outs


def _target(width: int, lines: int, offsets: Array, rows_a_line: int, lines_a_band: int) -> Target:
    samples = lanes.aligned_zeros((lines, width + STRIDE, lanes.LANES))
    across, down = offsets.T.copy()
    waiting = np.full((-(-lines // lines_a_band), 2), -1)
    return Target(samples, across, down, rows_a_line, lines_a_band, waiting)


def pixel_target(width: int, height: int, offsets: Sequence[tuple[float, float]]) -> Target:
    band = -(-_BAND_BYTES // (8 * lanes.LANES * width))
    return _target(width, height, np.resize(offsets, (lanes.LANES, 2)), 1, band)


def centre_target(width: int, height: int) -> Target:
    """Of one band."""
    lines, offsets = -(-height // lanes.LANES), np.outer(range(lanes.LANES), (0.0, 1.0))
    return _target(width, lines, offsets, lanes.LANES, lines)


@inline
def size_of(target: Target) -> tuple[int, int]:
    """Width and height."""
    return target.samples.shape[1] - STRIDE, target.samples.shape[0] * target.rows_a_line


@inline
def wipe(pixels: Array) -> None:
    for column in range(len(pixels)):
        lanes.store(pixels[column], lanes.lanes_of((0.0,)))


@inline
def tag_of(sample: float) -> int:
    return int(np.float64(sample).view(np.int64) & TAG_MASK)


@inline
def untag(tag: int) -> tuple[int, int]:
    """The instance, and the triangle within its mesh's level."""
    return (tag >> TRIANGLE_BITS) - 1, tag & (2**TRIANGLE_BITS - 1)
