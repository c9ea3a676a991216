"""Finds the depth, normal and material of points on one triangle, and filters its texture."""

import numpy as np

from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.frame import Array
from framegate.renderer.numeric import lanes
from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.numeric.lanes import Lanes
from framegate.renderer.numeric.vectors import Vector, vector
from framegate.renderer.raster.targets import untag
from framegate.renderer.raster.view import FACE, View, at, set_up_face, triangle_of
from framegate.renderer.shading.look import Look
from framegate.renderer.shading.points import F, Triple, clamp, whole_vectors
from framegate.renderer.spec.constants import TEXEL_FIT

SURFACE = np.dtype(
    [
        *FACE.descr,
        ("texture", "i4"),
        ("colour", "f4", 3),
        *((name, "f4") for name in ("gloss", "emission")),
    ]
)

_Vectors = tuple[Lanes, Lanes, Lanes]
_Texel = tuple[np.float32, np.float32, np.float32, np.float32]
_EXPONENT_BITS = 0x7F800000


@step
def set_up_surface(
    view: View, packed: PackedLibrary, look: Look, tag: int, row: int, surface: np.void
) -> None:
    set_up_face(view, tag, row, surface)
    material, lighting = packed.materials[triangle_of(view, tag)["material"]], look.lighting[0]
    texture = material["texture"]
    for c in range(3):
        surface["colour"][c] = material["colour"][c]
    if material["paint"] >= 0:
        tint = look.tints[view.placed[untag(tag)[0]]["owner"], material["paint"]]
        texture = tint["pattern"] if texture < 0 else texture
        for c in range(3):
            surface["colour"][c] *= tint["colour"][c]
    surface["texture"] = max(texture, 0)
    surface["gloss"] = material["gloss"] * lighting["gloss"]
    surface["emission"] = material["emission"] + material["glow"] * lighting["windows"]


@inline
def _four_of(vectors: Array, i: int) -> _Vectors:
    x, y, z = vectors[0, i:], vectors[1, i:], vectors[2, i:]
    return lanes.lanes_of((x,)), lanes.lanes_of((y,)), lanes.lanes_of((z,))


@inline
def _coordinate(
    plane: Vector,
    inverse: Vector,
    depth: Lanes,
    tabled: bool,
    points: np.void,
    i: int,
    out: tuple[Array, Array],
) -> None:
    """A texture coordinate within its tile, and how far it moves in a step of one pixel."""
    value = at(plane, _four_of(points["sample"], i)) * depth
    across, down = plane[0] - value * inverse[0], plane[1] - value * inverse[1]
    if tabled:
        slope, steps = (across, down, plane[2] - value * inverse[2]), points["sample_steps"]
        across, down = at(slope, _four_of(steps[0], i)), at(slope, _four_of(steps[1], i))
    lanes.store(out[0][i:], value - lanes.floor((value,)))
    lanes.store(
        out[1][i:], lanes.greatest((lanes.magnitude((across,)), lanes.magnitude((down,)))) * depth
    )


@step
def dress(
    packed: PackedLibrary, tabled: bool, surface: np.void, points: np.void, start: int, stop: int
) -> None:
    """Fill in points [start, stop), which lie on this surface, and spoil up to 7 after them."""
    first, end = np.uint64(start), np.uint64(start + whole_vectors(stop - start))
    inverse = vector(surface["inverse_depth"])
    u, v = vector(surface["uv"][0]), vector(surface["uv"][1])
    planes, side = surface["normal"], F(packed.texture_side[surface["texture"]])
    normal = vector(planes[0]), vector(planes[1]), vector(planes[2])
    gloss, emission = lanes.lanes_of((surface["gloss"],)), lanes.lanes_of((surface["emission"],))
    for i in range(first, end, np.uint64(lanes.LANES)):
        sample = _four_of(points["sample"], i)
        depth = 1.0 / at(inverse, sample)
        lanes.store(points["depth"][i:], depth)
        if side > 1:
            _coordinate(u, inverse, depth, tabled, points, i, (points["u"], points["u_span"]))
            _coordinate(v, inverse, depth, tabled, points, i, (points["v"], points["v_span"]))
        for axis in range(3):
            lanes.store(points["normal"][axis, i:], at(normal[axis], sample))
        lanes.store(points["gloss"][i:], gloss)
        lanes.store(points["emission"][i:], emission)
    colour = surface["colour"][0], surface["colour"][1], surface["colour"][2]
    texels = packed.texels[packed.first_texel[surface["texture"]] :]
    apply_texture(texels, side, colour, points, first, end)


@step
def normalise(points: np.void, count: int) -> None:
    for i in range(whole_vectors(count)):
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
def _unpacked(texel: np.int32) -> _Texel:
    red, green = F(np.int32(texel & 255)), F(np.int32(texel >> 8 & 255))
    return red, green, F(np.int32(texel >> 16 & 255)), F(np.int32(texel >> 24 & 255))


@inline
def _between(a: _Texel, b: _Texel, share: np.float32) -> _Texel:
    red, green = a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share
    return red, green, a[2] + (b[2] - a[2]) * share, a[3] + (b[3] - a[3]) * share


@inline
def _tint(colour: Triple, texel: _Texel, points: np.void, i: int) -> None:
    for c in range(3):
        root = texel[c] * F(1 / 255)
        points["colour"][c, i] = colour[c] * (root * root)
    points["alpha"][i] = texel[3] * F(1 / 255)


@step
def apply_texture(
    texels: Array,
    side: np.float32,
    colour: Triple,
    points: np.void,
    first: np.uint64,
    end: np.uint64,
) -> None:
    """Give points this colour times their bilinear texel, squared, and that texel's alpha."""
    if side == 1:
        only = _unpacked(np.int32(texels[0]))
        for i in range(first, end):
            _tint(colour, only, points, i)
        return
    for i in range(first, end):
        left, right, points["u"][i] = _texel_pair(points["u"][i], points["u_span"][i], side)
        upper, lower, points["v"][i] = _texel_pair(points["v"][i], points["v_span"][i], side)
        upper, lower = upper * F(2) * side, lower * F(2) * side
        points["texels"][0, i] = np.int32(upper + left)
        points["texels"][1, i] = np.int32(upper + right)
        points["texels"][2, i] = np.int32(lower + left)
        points["texels"][3, i] = np.int32(lower + right)
    for i in range(first, end):
        for corner in range(4):
            points["texels"][corner, i] = texels[np.uint32(points["texels"][corner, i])]
    for i in range(first, end):
        a, b = _unpacked(points["texels"][0, i]), _unpacked(points["texels"][1, i])
        c, d = _unpacked(points["texels"][2, i]), _unpacked(points["texels"][3, i])
        u, v = points["u"][i], points["v"][i]
        _tint(colour, _between(_between(a, b, u), _between(c, d, u), v), points, i)
