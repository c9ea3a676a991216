"""Whether a ray meets a cut-out triangle where it is solid, or passes through a hole."""

import numpy as np

from framegate.gate.witness.textures import block_mean
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import int64, step

# `first` and `side` are those of its texture, among the summed-area tables.
CUT = np.dtype([("uv", "f8", (3, 2)), ("cutoff", "f8"), ("first", "i8"), ("side", "i8")])


@step
def solidity(
    sums: Array, cut: np.void, at_b: float, at_c: float, doubt: float
) -> tuple[bool, bool]:
    """Whether it may be solid, and whether it must be, where two corners have these weights."""
    side, uv = cut["side"], cut["uv"]
    u_b, u_c = uv[1, 0] - uv[0, 0], uv[2, 0] - uv[0, 0]
    v_b, v_c = uv[1, 1] - uv[0, 1], uv[2, 1] - uv[0, 1]
    x = (uv[0, 0] + at_b * u_b + at_c * u_c) % 1 * side - 0.5
    y = (uv[0, 1] + at_b * v_b + at_c * v_c) % 1 * side - 0.5
    slip = doubt * side * (abs(u_b) + abs(u_c) + abs(v_b) + abs(v_c))  # in texels
    if not slip < 1:
        return True, False
    dx, dy, alpha, least, most = x - np.floor(x), y - np.floor(y), 0.0, 1.0, 0.0
    for down, across in np.ndindex(2, 2):
        column, row = int64(np.floor(x)) + across & side - 1, int64(np.floor(y)) + down & side - 1
        texel = block_mean(sums, cut["first"] + row * (side + 1) + column, 1, side + 1, 1.0, 3)
        alpha += texel * (dx if across else 1 - dx) * (dy if down else 1 - dy)
        least, most = min(least, texel), max(most, texel)
    slack = slip * (1.0 if min(dx, 1 - dx, dy, 1 - dy) < slip else most - least) + 1e-12
    return alpha + slack > cut["cutoff"], alpha - slack > cut["cutoff"]
