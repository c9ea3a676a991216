"""Where a frame's maps have edges.

An edge lies between two neighbouring pixels. Arrays of edges are (n, 2, H, W): at [:, 0] is each
pixel's edge to the next column, and at [:, 1] that to the next row.
"""

from collections.abc import Callable

import numpy as np

from framegate.gate.clause import Evidence
from framegate.renderer.frame import Array

_SURROUND = 3  # edges on each side that an edge is compared with
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def _both_ways(along_rows: Callable[..., Array], *maps: Array) -> Array:
    across = along_rows(*maps)
    edges = np.zeros((len(across), 2, *maps[0].shape[1:3]), across.dtype)
    edges[:, 0, :, :-1] = across
    edges[:, 1, :-1] = along_rows(*(one.swapaxes(1, 2) for one in maps)).swapaxes(1, 2)
    return edges


def _signs(lines: Array) -> Array:
    return np.subtract(
        lines[..., 1:] > lines[..., :-1], lines[..., 1:] < lines[..., :-1], dtype="i1"
    )


def mask_outlines(evidence: Evidence) -> dict[str, Array]:
    """By mask: 1 where its value rises, and -1 where it falls."""
    names = sorted(evidence.declared.provides & {"instance", "semantic"})
    return {name: _both_ways(_signs, evidence.stack.maps[name]) for name in names}


def interior(labels: Array) -> Array:
    """Whether each pixel is like its four neighbours."""
    padded = np.pad(labels, 1, mode="edge")
    around = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
    return np.asarray(np.all([labels == other for other in around], axis=0))


def _surround(values: Array) -> Array:
    """The mean of each value and its neighbours along the last axis."""
    from scipy.ndimage import uniform_filter1d

    return np.asarray(uniform_filter1d(values, 2 * _SURROUND + 1, axis=-1, mode="reflect"))


def image_contrast(evidence: Evidence) -> Array:
    """How far each edge stands out from those around it: 0 on average, whatever the exposure."""
    image, step = evidence.stack.maps["image"], evidence.declared.precision.image_step

    def contrast(lines: Array) -> Array:
        changes = np.abs(lines[:, :, 1:] - lines[:, :, :-1]) @ np.ones(lines.shape[3], np.float32)
        usual = _surround(changes)
        return np.asarray((changes - usual) / (usual + np.float32(step * lines.shape[3])))

    # A JPEG keeps colour at half the resolution.
    return _both_ways(contrast, (image @ _LUMA)[..., None] if step > 1 else image.astype("f4"))


def nearness_of(evidence: Evidence) -> tuple[Array, Array]:
    """1 / depth, which is 0 where nothing is hit; and the most that storing it has moved that."""
    depth = evidence.distances_mm.astype(np.float32)
    nearness = np.divide(1, depth, out=np.zeros_like(depth), where=depth > 0)
    return nearness, evidence.declared.precision.depth_error_mm(depth) * nearness**2


def _jumps(nearness: Array, errors: Array) -> Array:
    rises = np.diff(nearness)
    changes = np.abs(rises)
    beside = np.pad(changes, [(0, 0), (0, 0), (1, 1)], mode="constant")
    slope = np.maximum(beside[..., :-2], beside[..., 2:])
    jumps = changes > 3 * slope + 4 * (errors[..., 1:] + errors[..., :-1])
    jumps[..., :1] = jumps[..., -1:] = False
    return np.asarray(jumps * np.sign(rises), np.int8)


def depth_jumps(evidence: Evidence) -> Array:
    """Where 1 / depth changes far more than on the surfaces to either side, with its sign."""
    return _both_ways(_jumps, *evidence.shared(nearness_of))


def depth_contrast(evidence: Evidence) -> Array:
    contrast = np.abs(evidence.shared(depth_jumps), dtype=np.float32)
    contrast[:, 0] -= _surround(contrast[:, 0])
    contrast[:, 1] -= _surround(contrast[:, 1].swapaxes(1, 2)).swapaxes(1, 2)
    return contrast
