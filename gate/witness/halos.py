"""Bloom and glare, from each frame's draws and from what its maps say hides each light."""

from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.record.tables import tables_of
from framegate.gate.witness.lighting import Lighting
from framegate.gate.witness.motion import motion_of, projected
from framegate.renderer.classes import SKY
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline
from framegate.renderer.spec.constants import BLOOM_RADIUS, GLARE_RADIUS, LAMP_HEAD_M, NEAR_M

_RADII = np.array([BLOOM_RADIUS, GLARE_RADIUS])
_ROUNDING = 1e-5  # float32, through a square of a square and a sum over lamps

# Of bloom and of glare: the radiance at the middle, and the radius in pixels.
_HALO = np.dtype([("pixel", "f8", 2), ("peaks", "f8", (2, 3)), ("radii_px", "f8", 2)])


class Halos(NamedTuple):
    rows: Array
    starts: Array  # by frame


def _shown(evidence: Evidence, frame: Array, seen: Array) -> Array:
    """The share of each source that is not hidden, blended over the four pixels round it."""
    semantic, share = evidence.stack.maps["semantic"], np.zeros(len(seen))
    size, place = np.array(semantic.shape[:0:-1]), np.nan_to_num(seen[:, :2], nan=-2).clip(-2, 1e6)
    for corner in np.ndindex(2, 2):
        pixel = np.floor(place).astype(int) + corner
        inside = ((pixel >= 0) & (pixel < size)).all(axis=1) & (seen[:, 2] >= NEAR_M)
        at = frame, *pixel.clip(0, size - 1).T[::-1]
        before_m = seen[:, 2] - evidence.distances_mm[at] / 1000
        clear = np.clip(2 - before_m / LAMP_HEAD_M, 0, 1)
        clear = np.where(evidence.distances_mm[at] > 0, clear, semantic[at] == SKY)
        share += np.where(inside, clear * (1 - abs(place - pixel)).prod(axis=1), 0)
    return share


def halos_of(evidence: Evidence, lighting: Lighting) -> Halos:
    sensor, frames = evidence.shared(tables_of)["sensor"].rows, len(evidence.stack)
    if not (sensor["bloom"].any() or sensor["glare"].any()):
        return Halos(np.zeros(0, _HALO), np.zeros(frames + 1, np.int64))
    # Each frame's sun, and then the lamps.
    frame, poses = np.append(np.arange(frames), lighting.lamps.owners()), evidence.world_from_camera
    to_lamps = lighting.lamps.rows - poses[frame[frames:], :3, 3]
    offsets = np.vstack([-lighting.lights["sun_axes"][:, 2], to_lamps])
    from_lamps = lighting.lights["lamp"][frame[frames:]] / (1 + (to_lamps**2).sum(1, keepdims=True))
    velocities = evidence.shared(motion_of).velocities[lighting.lamp_instances]
    velocities = np.vstack([np.zeros((frames, 3)), velocities])
    seen = projected(evidence, frame, velocities, offsets[:, None] @ poses[frame, :3, :3])[:, 0]
    seen[:frames, 2] = np.where(seen[:frames, 2] > 0, np.inf, 0)
    light = np.vstack([lighting.lights["sun"], from_lamps]) * _shown(evidence, frame, seen)[:, None]

    halos, camera = np.empty(len(frame), _HALO), evidence.program.camera
    shares = np.column_stack([sensor["bloom"], sensor["glare"]])[frame] / (np.pi * _RADII**2)
    halos["pixel"], halos["peaks"] = seen[:, :2], shares[..., None] * light[:, None]
    halos["radii_px"] = _RADII * np.hypot(camera.width, camera.height)
    kept = np.flatnonzero(light.any(axis=1))
    kept = kept[np.argsort(frame[kept], kind="stable")]
    return Halos(halos[kept], np.searchsorted(frame[kept], np.arange(frames + 1)))


@inline
def add_halos(halos: Halos, frame: int, column: int, row: int, radiance: Array) -> None:
    """To a pixel's low and high bounds."""
    for halo in halos.rows[halos.starts[frame] : halos.starts[frame + 1]]:
        squared = (column - halo["pixel"][0]) ** 2 + (row - halo["pixel"][1]) ** 2
        tight, wide = 1 + squared / halo["radii_px"][0] ** 2, 1 + squared / halo["radii_px"][1] ** 2
        for c in range(3):
            light = halo["peaks"][0, c] / tight**2 + halo["peaks"][1, c] / wide**2
            radiance[0, c] += light * (1 - _ROUNDING)
            radiance[1, c] += light * (1 + _ROUNDING)
