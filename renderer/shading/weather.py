"""Water and snow on surfaces, and rain and snow in the air."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel, step
from framegate.renderer.numeric.streams import bits_at
from framegate.renderer.shading.points import F, clamp, dot3, of_point
from framegate.renderer.shading.reflection import clearness, direction
from framegate.renderer.spec.constants import (
    PARTICLE_LIGHT,
    RAIN_CELLS,
    SNOW_ALBEDO,
    SNOW_CELLS,
    WATER_FLOOR,
    WET_DARKENING,
    WET_HEIGHT_M,
)


@step
def weather(lighting: np.void, points: np.void, count: int) -> None:
    """Change each point's colour, and leave in `standing` how much water stands on it."""
    wetness, snow = lighting["wetness"], lighting["snow"]
    for i in range(count if wetness or snow else 0):
        up, alpha = clamp(F(4) * points["normal"][2, i] - F(2.5), 0, 1), points["alpha"][i]
        cover = up * clamp(F(5) * snow - F(4) * alpha, 0, 1)
        points["standing"][i] = wetness * up * alpha * (F(1) - cover)
        for c in range(3):
            wet = points["colour"][c, i] * (F(1) - F(WET_DARKENING) * wetness * up)
            points["colour"][c, i] = wet + (F(SNOW_ALBEDO) - wet) * cover


@step
def find_reflectance(lighting: np.void, points: np.void, count: int) -> None:
    """In place of each point's radiance, put the share of the mirror image that it shows."""
    fog, below = lighting["fog_per_m"], lighting["ground_below_m"]
    for i in range(count):
        position = of_point(points["position"], i)
        ray, distance = direction(position)
        grazing = F(1) - abs(dot3(ray, of_point(points["normal"], i)))
        fresnel = F(WATER_FLOOR) + F(1 - WATER_FLOOR) * grazing * grazing * (grazing * grazing)
        level = clamp(F(1) - abs(position[2] + below) * F(1 / WET_HEIGHT_M), 0, 1)
        share = points["standing"][i] * fresnel * level * clearness(fog * distance)
        for c in range(3):
            points["radiance"][c, i] = share


@kernel
def _fall(
    stream: np.uint64, amount: float, sizes: Array, opacity: float, light: Array, radiance: Array
) -> None:
    """Each cell's hash says whether it has a particle, and that one's size, place and opacity."""
    (rows, columns, _), (wide, tall, most_wide, most_tall, slant) = radiance.shape, sizes
    for down, across in np.ndindex(rows // tall + 1, (columns + rows // slant) // wide + 1):
        bits = np.int64(bits_at(stream, down * 2**16 + across) >> np.uint64(24))
        if bits & 255 >= 256 * amount:
            continue
        size, cover = bits >> 8 & 255, F(opacity * (bits >> 32 & 255) / 255)
        width, height = 1 + size * most_wide // 256, 1 + size * most_tall // 256
        left = across * wide + (bits >> 16 & 255) * (wide - width + 1) // 256
        top = down * tall + (bits >> 24 & 255) * (tall - height + 1) // 256
        for row in range(top, min(top + height, rows)):
            for column in range(
                max(left - row // slant, 0), min(left + width - row // slant, columns)
            ):
                for c in range(3):
                    radiance[row, column, c] += (light[c] - radiance[row, column, c]) * cover


def add_particles(lighting: np.void, step: int, pose: Array, radiance: Array) -> None:
    """They are in the picture alone, and hide nothing from the labels."""
    light = F(PARTICLE_LIGHT[0]) * lighting["horizon"] + F(PARTICLE_LIGHT[1]) * lighting["lamp"]
    scale = max((len(radiance) + 180) // 360, 1)
    x, y, z = pose[:3, 3]  # so that the cameras of a rig see different ones
    seed = int(np.float32(x + y + z + lighting["cloud_shift"]).view(np.uint32)) << 12 | step << 1
    for kind, name in enumerate(("rain", "snowfall")):
        if lighting[name]:
            *sizes, slant, opacity = (RAIN_CELLS, SNOW_CELLS)[kind]
            stream = np.uint64(seed | kind)
            in_pixels = np.array([*(scale * size for size in sizes), slant], np.int64)
            _fall(stream, float(lighting[name]), in_pixels, opacity, light, radiance)
