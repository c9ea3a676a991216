"""Each lens model as it was published, from a point to the normalised image plane."""

import math

from framegate.gate.witness.vectors import Vector, dot
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, step

MODELS = (
    *("pinhole", "opencv", "fisheye", "woodscape"),
    *("mei", "eucm", "double_sphere", "equirectangular"),
)
PINHOLE, _OPENCV, _FISHEYE, _WOODSCAPE, _MEI, _EUCM, _DOUBLE_SPHERE, PANORAMA = range(len(MODELS))


@inline
def _tangential(x: float, y: float, p1: float, p2: float) -> tuple[float, float]:
    return p2 * (3 * x * x + y * y) + 2 * p1 * x * y, p1 * (x * x + 3 * y * y) + 2 * p2 * x * y


@inline
def _opencv(k: Array, x: float, y: float) -> tuple[float, float]:
    r2, (dx, dy) = x * x + y * y, _tangential(x, y, k[2], k[3])
    above = 1 + k[0] * r2 + k[1] * r2**2 + k[4] * r2**3
    below = 1 + k[5] * r2 + k[6] * r2**2 + k[7] * r2**3
    x = x * above / below + dx + k[8] * r2 + k[9] * r2**2
    y = y * above / below + dy + k[10] * r2 + k[11] * r2**2
    if not (k[12] or k[13]):
        return x, y
    # The sensor is turned about x and then about y, and the point is projected back onto it.
    cos_x, sin_x, cos_y, sin_y = math.cos(k[12]), math.sin(k[12]), math.cos(k[13]), math.sin(k[13])
    y, z = cos_x * y + sin_x, cos_x - sin_x * y
    x, z = cos_y * x - sin_y * z, sin_y * x + cos_y * z
    return cos_y * cos_x * x / z + sin_y * cos_x, cos_y * cos_x * y / z - sin_x


@step
def on_plane(model: int, k: Array, point: Vector) -> tuple[float, float]:
    """`k` has the model's coefficients, and then zeros."""
    (x, y, z), distance = point, math.sqrt(dot(point, point))
    if model == _OPENCV:
        return _opencv(k, x / z, y / z)
    if model == PANORAMA:
        return math.atan2(x, z), math.atan2(y, math.hypot(x, z))
    if model == _MEI:
        x, y = x / (z + k[0] * distance), y / (z + k[0] * distance)
        r2, (dx, dy) = x * x + y * y, _tangential(x, y, k[3], k[4])
        radial = 1 + k[1] * r2 + k[2] * r2**2
        return x * radial + dx, y * radial + dy
    out = math.sqrt(x * x + y * y)
    if model == _EUCM:
        scale = 1 / (k[0] * math.sqrt(k[1] * out * out + z * z) + (1 - k[0]) * z)
    elif model == _DOUBLE_SPHERE:
        shifted = k[0] * distance + z
        scale = 1 / (k[1] * math.sqrt(out * out + shifted * shifted) + (1 - k[1]) * shifted)
    else:
        t = math.atan2(out, z)
        if model == _FISHEYE:
            radius = t + k[0] * t**3 + k[1] * t**5 + k[2] * t**7 + k[3] * t**9
        else:
            radius = k[0] * t + k[1] * t**2 + k[2] * t**3 + k[3] * t**4
        scale = radius / out if out else 0.0
    return x * scale, y * scale
