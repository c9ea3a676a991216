"""Which frames the declared sensor could honestly make twice."""

import numpy as np
from scipy.special import erf

from framegate.gate.checks.rays import unlit_in
from framegate.gate.clause import Evidence
from framegate.gate.record.tables import tables_of
from framegate.gate.witness.grey_levels import level_edges, noise_variances, sensed
from framegate.gate.witness.processor import developed
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import RAW_BLACK, RAW_WHITE

# Among the 2^59 pairs of a billion frames, noise this rich repeats with a chance under 2^-40.
_ENOUGH_BITS = 100
_FIRST_LOOK_PIXELS = 48
_SECOND_LOOK_STRIDE = 97
_BLOCK = 16  # pixels a side that JPEG codes together
_FIRST_LOOK_BLOCKS = 12  # a side


def _survives_processing(evidence: Evidence, position: int) -> bool:
    """Whether enough separate blocks of the image have a value that one sd of noise changes,
    whether it is added or taken away. For a frame to repeat, all of those must agree by chance.
    """
    sensor, raw = evidence.program.sensor, sensed(evidence)[position]
    drawn, full = evidence.shared(tables_of)["sensor"].rows[position], RAW_WHITE - RAW_BLACK
    shot, read = (
        part[position].min()
        for part in noise_variances(evidence, np.ones((len(evidence.stack), 1, 3)))
    )
    block, random = _BLOCK if drawn["jpeg_quality"] else 4, np.random.default_rng(0)
    side = _FIRST_LOOK_BLOCKS * block
    top, left = (max(length - side, 0) // 2 // _BLOCK * _BLOCK for length in raw.shape[:2])
    unlit = unlit_in(evidence, position)
    for window in (np.s_[top : top + side, left : left + side], np.s_[:, :]):
        part = raw[window]
        sd = full * np.sqrt(shot * np.maximum(part - float(RAW_BLACK), 0) / full + read)
        noise = sd * random.choice((-1, 1), part.shape) * (part < RAW_WHITE)
        own, more, less = (
            developed(sensor, drawn, np.rint(part + way * noise).clip(0, RAW_WHITE))
            for way in (0, 1, -1)
        )
        changed = (more != own) & (less != own) & ~unlit[window][..., None]
        for axis in range(2):
            changed = np.logical_or.reduceat(changed, np.arange(0, part.shape[axis], block), axis)
        if changed.any(axis=2).sum() >= _ENOUGH_BITS:
            return True
    return False


def may_repeat(evidence: Evidence) -> Array:
    """For each frame: is it so clipped or so quiet that its noise need not tell it from another?"""
    if evidence.program.sensor.raw_output:
        return ~np.array([_survives_processing(evidence, at) for at in range(len(evidence.stack))])
    image = evidence.stack.maps["image"].reshape(len(evidence.stack), -1, 3)
    edges = level_edges(evidence.program.sensor)
    widths, middles = np.diff(edges), np.clip(edges[:-1], 0, 1)
    shot, read = noise_variances(evidence, np.ones((len(image), 1, 3)))

    def bits(frames: Array, levels: Array) -> Array:
        """No noise gives any one of these grey levels a greater chance than it would if centred."""
        spread = np.sqrt(8 * np.maximum(shot[frames] * middles[levels] + read[frames], 1e-24))
        return np.asarray(-np.log2(erf(widths[levels] / spread)).sum(axis=(1, 2)))

    stride = max(image.shape[1] // _FIRST_LOOK_PIXELS, 1)  # more pixels can only add bits
    quiet = bits(np.arange(len(image)), image[:, ::stride]) < _ENOUGH_BITS
    for frame in np.flatnonzero(quiet & evidence.program.sensor.noise):
        looks = (image[frame, None, ::step] for step in (_SECOND_LOOK_STRIDE, 1))
        quiet[frame] = all(bits(np.array([frame]), look)[0] < _ENOUGH_BITS for look in looks)
    return quiet
