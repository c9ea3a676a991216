"""Finds each point's depth, normal and material, and filters its texture."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.jit import inline, int64, step
from framegate.renderer.laws import TEXEL_FIT
from framegate.renderer.library import Shelf
from framegate.renderer.look import Look
from framegate.renderer.points import F, clamp, whole_vectors
from framegate.renderer.raster import slot_of, untag
from framegate.renderer.view import FACE, View, at, set_up_face, triangle_of

REMEMBERED_FACES = 512
SURFACE = np.dtype(
    [
        *FACE.descr,
        ("tag", "i4"),
        ("first_texel", "i4"),
        ("colour", "f4", 3),
        *((name, "f4") for name in ("side", "gloss", "emission")),
    ]
)

_EXPONENT_BITS = 0x7F800000


def blank_surfaces() -> Array:
    """Room to remember surfaces in, and after it a black one at depth 1 that stands for the sky."""
    surfaces = np.zeros(REMEMBERED_FACES + 1, SURFACE)
    surfaces["inverse_depth"][-1, 2] = surfaces["side"][-1] = 1
    return surfaces


@step
def _set_up(view: View, shelf: Shelf, look: Look, tag: int, surface: np.void) -> None:
    set_up_face(view, tag, surface)
    material, lighting = shelf.materials[triangle_of(view, tag)["material"]], look.lighting[0]
    texture = material["texture"]
    for c in range(3):
        surface["colour"][c] = material["colour"][c]
    if material["paint"] >= 0:
        tint = look.tints[view.placed[untag(tag)[0]]["owner"], material["paint"]]
        texture = tint["pattern"] if texture < 0 else texture
        for c in range(3):
            surface["colour"][c] *= tint["colour"][c]
    texture = max(texture, 0)
    surface["tag"] = tag
    surface["first_texel"] = shelf.first_texel[texture]
    surface["side"] = shelf.texture_side[texture]
    surface["gloss"] = material["gloss"] * lighting["gloss"]
    surface["emission"] = material["emission"] + material["glow"] * lighting["windows"]


@inline
def _plane(values: Array) -> tuple[float, float, float]:
    return values[0], values[1], values[2]


@inline
def _coordinate(
    plane: tuple[float, float, float],
    inverse: tuple[float, float, float],
    x: float,
    y: float,
    depth: float,
) -> tuple[float, float]:
    """A texture coordinate within its tile, and how far it moves in a step of one pixel."""
    value = at(plane, x, y) * depth
    span = max(abs(plane[0] - value * inverse[0]), abs(plane[1] - value * inverse[1])) * depth
    return value - np.floor(value), span


@inline
def _spread(surface: np.void, points: np.void, start: int, stop: int) -> None:
    inverse = _plane(surface["inverse_depth"])
    u = _plane(surface["uv"][0])
    v = _plane(surface["uv"][1])
    nx = _plane(surface["normal"][0])
    ny = _plane(surface["normal"][1])
    nz = _plane(surface["normal"][2])
    red, green, blue = _plane(surface["colour"])
    first_texel, side = surface["first_texel"], surface["side"]
    gloss, emission = surface["gloss"], surface["emission"]
    for i in range(np.uint64(start), np.uint64(stop)):
        x, y = np.float64(points["column"][i]), np.float64(points["row"][i])
        depth = 1.0 / at(inverse, x, y)
        points["depth"][i] = depth
        points["u"][i], points["u_span"][i] = _coordinate(u, inverse, x, y, depth)
        points["v"][i], points["v_span"][i] = _coordinate(v, inverse, x, y, depth)
        points["normal"][0, i] = at(nx, x, y)
        points["normal"][1, i] = at(ny, x, y)
        points["normal"][2, i] = at(nz, x, y)
        points["colour"][0, i], points["colour"][1, i], points["colour"][2, i] = red, green, blue
        points["first_texel"][i], points["side"][i] = first_texel, side
        points["gloss"][i], points["emission"][i] = gloss, emission


@step
def interpolate(
    view: View, shelf: Shelf, look: Look, surfaces: Array, points: np.void, count: int
) -> None:
    """Work along runs of points on one triangle. `surfaces` remembers triangles already set up."""
    start = 0
    while start < count:
        tag, stop = int64(points["tag"][start]), start + 1
        while stop < count and points["tag"][np.uint64(stop)] == tag:
            stop += 1
        surface = surfaces[slot_of(tag, REMEMBERED_FACES) if tag else REMEMBERED_FACES]
        if surface["tag"] != tag:
            _set_up(view, shelf, look, tag, surface)
        # Whole vectors are quicker than a remainder. The next run overwrites the excess.
        length = stop - start
        _spread(surface, points, start, start + (length if length < 3 else whole_vectors(length)))
        start = stop
    for i in range(count):
        x, y, z = points["normal"][0, i], points["normal"][1, i], points["normal"][2, i]
        unit = F(1) / np.sqrt(x * x + y * y + z * z + F(1e-30))
        points["normal"][0, i] = x * unit
        points["normal"][1, i] = y * unit
        points["normal"][2, i] = z * unit


@inline
def _texel_pair(
    u: np.float32, span: np.float32, side: np.float32
) -> tuple[np.float32, np.float32, np.float32]:
    """Along one axis of a rip map: the two texels about `u`, and the second's weight."""
    power_of_two = np.int32(F(span * F(TEXEL_FIT)).view(np.int32) & _EXPONENT_BITS).view(F)
    texels = min(max(F(1) / power_of_two, F(1)), side)
    place = clamp(u, 0, 1) * texels - F(0.5)
    before = np.floor(place)
    origin = F(2) * (side - texels)
    first = before if before >= 0 else texels - F(1)
    second = before + F(1) if before + F(1) < texels else F(0)
    return origin + first, origin + second, place - before


@inline
def _channel(points: np.void, i: int, shift: int) -> np.float32:
    a = F(np.int32(points["texels"][0, i] >> shift & 255))
    b = F(np.int32(points["texels"][1, i] >> shift & 255))
    c = F(np.int32(points["texels"][2, i] >> shift & 255))
    d = F(np.int32(points["texels"][3, i] >> shift & 255))
    upper, lower = a + (b - a) * points["u"][i], c + (d - c) * points["u"][i]
    return F((upper + (lower - upper) * points["v"][i]) * F(1 / 255))


@step
def apply_textures(texels: Array, points: np.void, count: int) -> None:
    """Multiply each colour by its bilinear texel, squared, and keep that texel's alpha."""
    for i in range(count):
        side, first = points["side"][i], points["first_texel"][i]
        left, right, points["u"][i] = _texel_pair(points["u"][i], points["u_span"][i], side)
        upper, lower, points["v"][i] = _texel_pair(points["v"][i], points["v_span"][i], side)
        upper, lower = upper * F(2) * side, lower * F(2) * side
        points["texels"][0, i] = first + np.int32(upper + left)
        points["texels"][1, i] = first + np.int32(upper + right)
        points["texels"][2, i] = first + np.int32(lower + left)
        points["texels"][3, i] = first + np.int32(lower + right)
    for i in range(count):
        for corner in range(4):
            points["texels"][corner, i] = texels[np.uint32(points["texels"][corner, i])]
    for i in range(count):
        red, green, blue = _channel(points, i, 0), _channel(points, i, 8), _channel(points, i, 16)
        points["colour"][0, i] *= red * red
        points["colour"][1, i] *= green * green
        points["colour"][2, i] *= blue * blue
        points["alpha"][i] = _channel(points, i, 24)
