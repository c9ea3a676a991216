"""Traces chosen pixels of a stack: what their centres meet, and bounds on their radiance."""

from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.record.meshes import meshes_of
from framegate.gate.witness.geometry import Geometry, geometry_of
from framegate.gate.witness.lens import DeclaredLens, declared_lens, ray_through
from framegate.gate.witness.lighting import Lighting, lighting_of
from framegate.gate.witness.rays import RAY, aim, cast, is_sure
from framegate.gate.witness.shading import Illumination, Material, add_sky, add_surface
from framegate.gate.witness.shadows import Lattice, Spot, blank_lattice, lamplight, openness, sunlit
from framegate.gate.witness.surfaces import Surface, surface_of
from framegate.gate.witness.textures import ROUNDING, Textures, filtered, textures_of
from framegate.gate.witness.vectors import (
    Vector,
    dot,
    keep,
    minus,
    moved,
    origin_of,
    times,
    times_transposed,
    unit,
    vector,
)
from framegate.renderer.classes import SKY
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, kernel
from framegate.renderer.spec.constants import NEAR_M, SAMPLE_OFFSETS

UNBOUNDED = 1e6  # the upper bound on the radiance of a pixel that the witness is unsure of

_REMEMBERED = 32  # pixels a side; more than a square under the widest blur
_RADIANCE = np.dtype([("pixel", "i8"), ("bounds", "f8", (2, 3))])

# What the ray through a pixel's centre finds.
CENTRE = np.dtype(
    [
        *((name, "i8") for name in ("frame", "column", "row", "instance", "label")),
        ("depth_m", "f8"),
        ("normal", "f8", 3),  # in the camera's frame
        ("sure", "?"),
    ],
    align=True,
)


class Tracer(NamedTuple):
    geometry: Geometry
    triangles: Array
    vertices: Array
    materials: Array
    textures: Textures
    lighting: Lighting
    lens: DeclaredLens
    poses: Array
    offsets: Array  # of a pixel's samples, of which the first is its centre
    size: tuple[int, int]
    rays: Array  # room for a pixel's
    lattice: Lattice  # these two remember what was traced last
    radiances: Array


def tracer_of(evidence: Evidence) -> Tracer:
    meshes, camera = meshes_of(evidence.library), evidence.program.camera
    return Tracer(
        evidence.shared(geometry_of),
        meshes.triangles,
        meshes.vertices,
        meshes.materials,
        textures_of(evidence.library),
        lighting_of(evidence),
        declared_lens(camera),
        evidence.world_from_camera,
        np.array(SAMPLE_OFFSETS[: camera.samples]),
        (camera.width, camera.height),
        np.zeros(camera.samples, RAY),
        blank_lattice(),
        np.full((_REMEMBERED, _REMEMBERED), -1, _RADIANCE),
    )


@inline
def _way(tracer: Tracer, frame: int, column: float, row: float) -> Vector:
    return times(tracer.poses[frame], ray_through(tracer.lens, column, row))


@inline
def _cast_samples(tracer: Tracer, frame: int, column: int, row: int, rays: Array) -> None:
    for i in range(len(rays)):
        aim(rays[i], _way(tracer, frame, column + tracer.offsets[i, 0], row + tracer.offsets[i, 1]))
    cast(tracer.geometry, frame, origin_of(tracer.poses[frame]), NEAR_M, int64(0), rays)


@inline
def _surface(tracer: Tracer, frame: int, ray: np.void) -> Surface:
    eye = origin_of(tracer.poses[frame])
    return surface_of(tracer.geometry, tracer.triangles, tracer.vertices, ray, eye)


@kernel
def trace_centres(tracer: Tracer, pixels: Array) -> None:
    for pixel in pixels:
        frame, ray = pixel["frame"], tracer.rays[0]
        _cast_samples(tracer, frame, pixel["column"], pixel["row"], tracer.rays[:1])
        pixel["label"], pixel["sure"] = SKY, is_sure(ray)
        if ray["instance"] >= 0:
            instance = tracer.geometry.instances[ray["instance"]]
            surface = _surface(tracer, frame, ray)
            pixel["label"], pixel["instance"] = instance["label"], instance["instance"]
            pixel["depth_m"], pixel["sure"] = surface.depth, is_sure(ray) and surface.sure
            keep(pixel["normal"], times_transposed(tracer.poses[frame], surface.normal))


@inline
def _triangle(tracer: Tracer, ray: np.void) -> np.void:
    triangle: np.void = tracer.triangles[tracer.geometry.faces[ray["face"]]["number"]]
    return triangle


@inline
def _material(
    tracer: Tracer, light: np.void, ray: np.void, surface: Surface, steps: tuple[Vector, Vector]
) -> Material:
    """`steps` are how the ray's direction changes over its pixel, across and down."""
    material = tracer.materials[_triangle(tracer, ray)["material"]]
    r, g, b = material["colour"][0] * 1.0, material["colour"][1] * 1.0, material["colour"][2] * 1.0
    texture = material["texture"] if material["texture"] >= 0 else tracer.textures.plain
    if material["paint"] >= 0:
        owner = tracer.geometry.instances[ray["instance"]]["owner"]
        tint = tracer.lighting.tints[owner, material["paint"]]
        r, g, b = r * tint["colour"][0], g * tint["colour"][1], b * tint["colour"][2]
        if material["texture"] < 0:
            texture = tracer.textures.of_pattern[tint["pattern"]]
    for_u, for_v = surface.uv_gradients
    u = surface.uv[0], max(abs(dot(for_u, steps[0])), abs(dot(for_u, steps[1])))
    v = surface.uv[1], max(abs(dot(for_v, steps[0])), abs(dot(for_v, steps[1])))
    texel, error = filtered(tracer.textures, int64(texture), u, v)
    emission = material["emission"] + material["glow"] * light["windows"]
    return Material((r, g, b), texel, error, material["gloss"] * light["gloss"], emission)


@inline
def _illumination(tracer: Tracer, frame: int, light: np.void, spot: Spot) -> Illumination:
    sun, contacts, lamps = (0.0, 1.0), tracer.lighting.contacts, tracer.lighting.lamps
    if light["sun"][0] > 0 and -dot(spot.normal, vector(light["sun_axes"][2])) > ROUNDING:
        sun = sunlit(tracer.geometry, frame, light, tracer.poses[frame], spot, tracer.lattice)
    near = contacts.rows[contacts.starts[frame] : contacts.starts[frame + 1]]
    lit = lamps.rows[lamps.starts[frame] : lamps.starts[frame + 1] if light["lamp"][0] > 0 else 0]
    return Illumination(sun, openness(near, light["contact"], spot), lamplight(lit, spot))


@inline
def _add_sample(
    tracer: Tracer, place: tuple[int, int, int], ray: np.void, weight: float, radiance: Array
) -> bool:
    """Returns whether its normal is sure."""
    (frame, column, row), light = place, tracer.lighting.lights[place[0]]
    way = vector(ray["way"])
    if ray["instance"] < 0:
        add_sky(tracer.textures, light, unit(way), weight, radiance)
        return True
    surface, x, y = _surface(tracer, frame, ray), float(column), float(row)
    across = minus(_way(tracer, frame, x + 0.5, y), _way(tracer, frame, x - 0.5, y))
    down = minus(_way(tracer, frame, x, y + 0.5), _way(tracer, frame, x, y - 0.5))
    distance_m = surface.depth * np.sqrt(dot(way, way))
    position = moved(origin_of(tracer.poses[frame]), surface.depth, way)
    spot = Spot(position, surface.normal, ROUNDING * (distance_m + 1))
    material = _material(tracer, light, ray, surface, (across, down))
    lit = _illumination(tracer, frame, light, spot)
    add_surface(light, material, lit, surface.normal, unit(way), distance_m, weight, radiance)
    return surface.sure


@inline
def _on_one_surface(tracer: Tracer, one: np.void, other: np.void) -> bool:
    if one["instance"] < 0 or one["instance"] != other["instance"]:
        return bool(one["instance"] == other["instance"])
    return bool(_triangle(tracer, one)["surface"] == _triangle(tracer, other)["surface"])


@inline
def _trace_pixel(tracer: Tracer, place: tuple[int, int, int], radiance: Array) -> None:
    """The mean over its samples, where those on the centre's surface take the centre's radiance."""
    rays, sure, sharing = tracer.rays, True, 0
    keep(radiance[0], (0.0, 0.0, 0.0))
    keep(radiance[1], (0.0, 0.0, 0.0))
    _cast_samples(tracer, place[0], place[1], place[2], rays)
    for i in range(len(rays) - 1, -1, -1):
        shares = _on_one_surface(tracer, rays[i], rays[0])
        sure, sharing = sure and is_sure(rays[i]), sharing + shares
        if i == 0 or not shares:
            weight = (sharing if shares else 1) / len(rays)
            sure &= _add_sample(tracer, place, rays[i], weight, radiance)
    if not sure:
        keep(radiance[0], (0.0, 0.0, 0.0))
        keep(radiance[1], (UNBOUNDED, UNBOUNDED, UNBOUNDED))


@kernel
def trace_blurred(tracer: Tracer, pixels: Array, taps: Array, radii: Array, out: Array) -> None:
    """Bound the radiance of each frame's pixels under its blur. Beyond the image, its edge repeats.

    `pixels` is (frames, n, 2), with -1 for none. `taps` is (frames, 2, distance): two blurs. `out`
    is (frames, n, 4, RGB): the low and the high bound under the first, the low under the other, and
    the high with no blur.
    """
    width, height = tracer.size
    for frame, i in np.ndindex(pixels.shape[:2]):
        radius = radii[frame] if pixels[frame, i, 0] >= 0 else -1
        low = high = other = own = (0.0, 0.0, 0.0)
        for down in range(-radius, radius + 1):
            for across in range(-radius, radius + 1):
                column = min(max(pixels[frame, i, 0] + across, 0), width - 1)
                row = min(max(pixels[frame, i, 1] + down, 0), height - 1)
                known = tracer.radiances[row & _REMEMBERED - 1, column & _REMEMBERED - 1]
                number = (frame * height + row) * width + column
                if known["pixel"] != number:
                    known["pixel"] = number
                    _trace_pixel(tracer, (frame, column, row), known["bounds"])
                x = np.uint64(abs(across))
                y = np.uint64(abs(down))
                least = vector(known["bounds"][0])
                weight = taps[frame, 0, x] * taps[frame, 0, y]
                low = moved(low, weight, least)
                high = moved(high, weight, vector(known["bounds"][1]))
                other = moved(other, taps[frame, 1, x] * taps[frame, 1, y], least)
                own = own if across or down else vector(known["bounds"][1])
        for bound, radiance in enumerate((low, high, other, own)):
            keep(out[frame, i, bound], radiance)
