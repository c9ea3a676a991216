"""The kinds of file that KITTI's benchmarks share."""

from collections.abc import Mapping

import numpy as np

from framegate.renderer.frame import Array, Frame


def in_256ths(values: Array) -> Array:
    """Of a metre or a pixel. NaN, and what 16 bits cannot hold, become 0, which is invalid."""
    steps = np.rint(values * 256.0)
    return np.where((steps > 0) & (steps <= 0xFFFF), steps, 0).astype(np.uint16)


def projection(frame: Frame, right_m: float = 0) -> Array:
    """(3, 4): from the camera's frame to its pixels, or those of a twin so far to its right."""
    assert frame.camera is not None
    return np.asarray(frame.camera.lens.matrix() @ np.column_stack([np.eye(3), [-right_m, 0, 0]]))


def calibration_text(matrices: Mapping[str, Array]) -> str:
    return "".join(
        f"{name}: {' '.join(f'{value + 0.0:.12e}' for value in matrix.ravel().tolist())}\n"
        for name, matrix in matrices.items()
    )
