"""Rain and snow in the air: whether a particle covers a pixel."""

import numpy as np

from framegate.gate.witness.textures import ROUNDING
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline
from framegate.renderer.spec.constants import PARTICLE_LIGHT, RAIN_CELLS, SNOW_CELLS

_CELLS = np.array([RAIN_CELLS, SNOW_CELLS])
_STEP, _FIRST, _SECOND = map(
    np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)


@inline
def _split_mix(seed: int, counter: int) -> np.uint64:
    bits = np.uint64(seed) + np.uint64(counter) * _STEP
    bits = (bits ^ bits >> np.uint64(30)) * _FIRST
    bits = (bits ^ bits >> np.uint64(27)) * _SECOND
    return bits ^ bits >> np.uint64(31)


@inline
def _fraction(bits: np.uint64, byte: int) -> float:
    return float(bits >> np.uint64(8 * byte) & np.uint64(255)) / 256


@inline
def add_particles(light: np.void, column: int, row: int, rows: int, radiance: Array) -> None:
    """To a pixel's low and high bounds."""
    eye = light["pose"][:, 3]
    scale = max((rows + 180) // 360, 1)
    shift = np.float32(eye[0] + eye[1] + eye[2] + light["cloud_shift"]).view(np.uint32)
    for kind, amount in enumerate((light["rain"], light["snowfall"])):
        wide, tall, most_wide, most_tall, slant, opacity = _CELLS[kind]
        across, x = divmod(column + row // slant, scale * wide)
        down, y = divmod(row, scale * tall)
        bits = _split_mix(
            np.int64(shift) * 4096 + 2 * light["step"] + kind, int(down * 2**16 + across)
        )
        width = 1 + np.floor(_fraction(bits, 4) * scale * most_wide)
        height = 1 + np.floor(_fraction(bits, 4) * scale * most_tall)
        x -= np.floor(_fraction(bits, 5) * (scale * wide - width + 1))
        y -= np.floor(_fraction(bits, 6) * (scale * tall - height + 1))
        if _fraction(bits, 3) < amount and 0 <= x < width and 0 <= y < height:
            cover = opacity * _fraction(bits, 7) * 256 / 255
            for bound, c in np.ndindex(2, 3):
                own = PARTICLE_LIGHT[0] * light["horizon"][c] + PARTICLE_LIGHT[1] * light["lamp"][c]
                seen = (1 - cover) * radiance[bound, c] + cover * own
                radiance[bound, c] = seen * (1 + (2 * bound - 1) * 4 * ROUNDING)
