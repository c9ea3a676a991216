"""Finds the depth, normal and material of points on one triangle."""

import numpy as np

from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.frame import Array
from framegate.renderer.numeric import lanes
from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.numeric.lanes import Lanes
from framegate.renderer.numeric.vectors import Vector, scaled, store_vector, vector
from framegate.renderer.raster.targets import untag
from framegate.renderer.raster.view import FACE, View, at, set_up_face, triangle_of
from framegate.renderer.shading.filtering import apply_texture
from framegate.renderer.shading.look import Look
from framegate.renderer.shading.points import F, whole_vectors

SURFACE = np.dtype(
    [
        *FACE.descr,
        *((name, "i4") for name in ("texture", "pbr")),
        ("colour", "f4", 3),
        *((name, "f4") for name in ("gloss", "emission")),
    ]
)

_Vectors = tuple[Lanes, Lanes, Lanes]


@step
def set_up_surface(
    view: View, packed: PackedLibrary, look: Look, tag: int, row: int, surface: np.void
) -> None:
    set_up_face(view, tag, row, surface)
    material, lighting = packed.materials[triangle_of(view, tag)["material"]], look.lighting[0]
    texture, owner = material["texture"], view.placed[untag(tag)[0]]["owner"]
    for c in range(3):
        surface["colour"][c] = material["colour"][c]
    if material["paint"] >= 0:
        tint = look.tints[owner, material["paint"]]
        is_photo = texture < 0 and tint["repeats_per_m"][0] > 0
        texture = tint["texture"] if texture < 0 else texture
        across, down = material["cells"]
        cell = min(int(np.float64(tint["variant"]) * across * down), across * down - 1)
        for c in range(3):
            if is_photo:  # it has its own colours and its own size
                for axis in range(2):
                    surface["uv"][axis, c] *= material["tile_m"] * tint["repeats_per_m"][axis]
            else:
                surface["colour"][c] *= tint["colour"][c]
                surface["uv"][0, c] += cell % across / across * surface["inverse_depth"][c]
                surface["uv"][1, c] += cell // across / down * surface["inverse_depth"][c]
    surface["texture"], surface["pbr"] = max(texture, 0), material["pbr"]
    surface["gloss"] = material["gloss"] * lighting["gloss"]
    surface["emission"] = material["emission"] + material["glow"] * lighting["windows"]
    surface["emission"] += material["beam"] * lighting["headlamps"] * look.is_driven[owner]
    store_vector(surface["occlusion"], scaled(vector(surface["occlusion"]), lighting["occlusion"]))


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
    occlusion = vector(surface["occlusion"])
    gloss, emission = lanes.lanes_of((surface["gloss"],)), lanes.lanes_of((surface["emission"],))
    for i in range(first, end, np.uint64(lanes.LANES)):
        sample = _four_of(points["sample"], i)
        depth = 1.0 / at(inverse, sample)
        lanes.store(points["depth"][i:], depth)
        lanes.store(points["openness"][i:], 1.0 - at(occlusion, sample) * depth)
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
