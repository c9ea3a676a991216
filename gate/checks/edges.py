"""Where a frame's maps have edges.

An edge lies between two neighbouring pixels. `Edges` are two arrays: the edges between
neighbours across, (n, H, W - 1), and the same for the transposed frames, (n, W, H - 1).
"""

import numpy as np

from framegate.gate.clause import Evidence
from framegate.renderer.frame import Array

Edges = tuple[Array, Array]

_SURROUND = 3  # edges on each side that an edge is compared with
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def _both_ways(maps: Array) -> Edges:
    return maps, np.ascontiguousarray(maps.swapaxes(1, 2))


def outlines(mask: Array) -> Edges:
    """1 where the value rises, and -1 where it falls."""
    across, down = (
        np.subtract(lines[..., 1:] > lines[..., :-1], lines[..., 1:] < lines[..., :-1], dtype="i1")
        for lines in _both_ways(mask)
    )
    return across, down


def interior(labels: Array) -> Array:
    """Whether each pixel is like its four neighbours."""
    padded = np.pad(labels, 1, mode="edge")
    around = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
    return np.asarray(np.all([labels == other for other in around], axis=0))


def _surround(values: Array) -> Array:
    """The mean of each value and its neighbours along the last axis."""
    from scipy.ndimage import uniform_filter1d

    return np.asarray(uniform_filter1d(values, 2 * _SURROUND + 1, axis=-1, mode="reflect"))


def _contrast(lines: Array, step: float) -> Array:
    changes = np.abs(lines[:, :, 1:] - lines[:, :, :-1]) @ np.ones(lines.shape[3], np.float32)
    usual = _surround(changes)
    return np.asarray((changes - usual) / (usual + step * lines.shape[3]))


def image_contrast(evidence: Evidence) -> Edges:
    """How far each edge stands out from those around it: 0 on average, whatever the exposure."""
    image, step = evidence.stack.maps["image"], evidence.declared.precision.image_step
    # A JPEG keeps colour at half the resolution.
    levels = (image @ _LUMA)[..., None] if step > 1 else image.astype(np.float32)
    across, down = (_contrast(lines, step) for lines in _both_ways(levels))
    return across, down


def _jumps(nearness: Array, errors: Array) -> Array:
    rises = np.diff(nearness)
    changes = np.abs(rises)
    beside = np.pad(changes, [(0, 0), (0, 0), (1, 1)], mode="constant")
    slope = np.maximum(beside[..., :-2], beside[..., 2:])
    jumps = changes > 3 * slope + 4 * (errors[..., 1:] + errors[..., :-1])
    jumps[..., :1] = jumps[..., -1:] = False
    return np.asarray(jumps * np.sign(rises), np.int8)


def depth_jumps(evidence: Evidence) -> Edges:
    """Where 1 / depth changes far more than on the surfaces to either side, with its sign."""
    depth = evidence.stack.maps["depth_mm"].astype(np.float32)
    nearness = np.divide(1, depth, out=np.zeros_like(depth), where=depth > 0)
    errors = evidence.declared.precision.depth_error_mm(depth) * nearness**2
    across, down = map(_jumps, _both_ways(nearness), _both_ways(errors))
    return across, down


def depth_contrast(evidence: Evidence) -> Edges:
    across, down = (np.abs(jumps, dtype=np.float32) for jumps in evidence.shared(depth_jumps))
    return across - _surround(across), down - _surround(down)
