"""The smaller copies of a texture that filtering reads."""

import numpy as np

from framegate.renderer.frame import Array


def _halvings(sums: Array) -> list[Array]:
    """The rows, then the sums of their pairs, and so on down to one row."""
    levels = [sums]
    while len(levels[-1]) > 1:
        levels.append(levels[-1][::2] + levels[-1][1::2])
    return levels


def rip_map(texture: Array) -> Array:
    """A texture of side n, halved along each axis separately, in a square of side 2 n.

    The copy that is w wide and h high starts at column 2 (n - w) and row 2 (n - h). Each of its
    texels is the mean of those that it stands for, rounded once. A road seen at a grazing angle is
    thus blurred along its length and stays sharp across.
    """
    side = len(texture)
    copies = np.zeros((2 * side, 2 * side, 4), np.uint8)
    for across, columns in enumerate(_halvings(texture.swapaxes(0, 1).astype(np.uint32, "C"))):
        for down, sums in enumerate(_halvings(columns.swapaxes(0, 1).copy())):
            (height, width, _), shift = sums.shape, across + down
            place = copies[2 * (side - height) :, 2 * (side - width) :]
            place[:height, :width] = (sums + (1 << shift) // 2) >> shift
    return copies.view("<u4").ravel()
