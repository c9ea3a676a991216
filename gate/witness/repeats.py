"""Which frames the declared sensor could honestly make twice."""

import numpy as np
from scipy.special import erf

from framegate.gate.clause import Evidence
from framegate.gate.witness.grey_levels import level_edges, noise_variances
from framegate.renderer.frame import Array

# Among the 2^59 pairs of a billion frames, noise this rich repeats with a chance under 2^-40.
_ENOUGH_BITS = 100
_FIRST_LOOK_PIXELS = 48


def may_repeat(evidence: Evidence) -> Array:
    """For each frame: is it so clipped or so quiet that its noise need not tell it from another?"""
    image = evidence.stack.maps["image"].reshape(len(evidence.stack), -1, 3)
    edges = level_edges(evidence.program.sensor.gamma)
    widths, middles = np.diff(edges), np.clip(edges[:-1], 0, 1)
    shot, read = noise_variances(evidence, np.ones((len(image), 1, 3)))

    def bits(frames: Array, levels: Array) -> Array:
        """No noise gives any one of these grey levels a greater chance than it would if centred."""
        spread = np.sqrt(8 * np.maximum(shot[frames] * middles[levels] + read[frames], 1e-24))
        return np.asarray(-np.log2(erf(widths[levels] / spread)).sum(axis=(1, 2)))

    stride = max(image.shape[1] // _FIRST_LOOK_PIXELS, 1)
    quiet = bits(np.arange(len(image)), image[:, ::stride]) < _ENOUGH_BITS
    for frame in np.flatnonzero(quiet & evidence.program.sensor.noise):
        quiet[frame] = bits(np.array([frame]), image[frame, None])[0] < _ENOUGH_BITS
    return quiet
