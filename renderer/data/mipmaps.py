"""The smaller copies of a texture that filtering reads."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel


@kernel
def _fill_column(sums: Array, across: int, spare: Array, copies: Array) -> None:
    """The copies of one width, from flat rows that are sums of 2^across texels each."""
    for row in range(len(sums)):
        for i in range(sums.shape[1]):
            spare[row, i] = sums[row, i]
    height, top, shift = len(sums), 0, across
    while height:
        for row in range(height):
            line, out = spare[row], copies[top + row]
            for i in range(len(line)):
                out[i] = (line[i] + (1 << shift >> 1)) >> shift
        top, height, shift = top + height, height // 2, shift + 1
        for row in range(height):
            line, upper, lower = spare[row], spare[2 * row], spare[2 * row + 1]
            for i in range(len(line)):
                line[i] = upper[i] + lower[i]


@kernel
def _halve_across(sums: Array, halved: Array) -> None:
    for texel in range(len(halved)):
        for channel in range(4):
            halved[texel, channel] = sums[2 * texel, channel] + sums[2 * texel + 1, channel]


def rip_map(texture: Array) -> Array:
    """A texture of side n, halved along each axis separately, in a square of side 2 n.

    The copy that is w wide and h high starts at column 2 (n - w) and row 2 (n - h). Each of its
    texels is the mean of those that it stands for, rounded once. A road seen at a grazing angle is
    thus blurred along its length and stays sharp across.
    """
    side, sums = len(texture), texture.astype(np.uint32, "C").reshape(-1, 4)
    copies = np.zeros((2 * side, 2 * side), "<u4")
    for across in range(side.bit_length()):
        rows, width = sums.reshape(side, -1), side >> across
        column = np.zeros((2 * side, 4 * width), np.uint8)
        _fill_column(rows, across, np.empty_like(rows), column)
        copies[:, 2 * (side - width) :][:, :width] = column.view("<u4")
        _halve_across(sums, halved := np.empty((len(sums) // 2, 4), np.uint32))
        sums = halved
    return copies.ravel()
