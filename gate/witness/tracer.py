"""Traces chosen pixels of a stack: what their centres meet, and bounds on their radiance."""

from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.record.meshes import meshes_of
from framegate.gate.witness.geometry import Geometry, geometry_of
from framegate.gate.witness.lens import DeclaredLens, declared_lens, ray_through
from framegate.gate.witness.lighting import Lighting, lighting_of
from framegate.gate.witness.rays import Hit, cast, is_sure
from framegate.gate.witness.shading import Illumination, Material, add_sky, add_surface
from framegate.gate.witness.shadows import Spot, blank_sun_rays, lamplight, openness, sunlit
from framegate.gate.witness.surfaces import Surface, surface_of
from framegate.gate.witness.textures import ROUNDING, Textures, filtered, textures_of
from framegate.gate.witness.vectors import (
    Vector,
    dot,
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
from framegate.renderer.numeric.jit import inline, int64, kernel, step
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
    sun_rays: Array  # these two remember what was traced last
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
        blank_sun_rays(),
        np.full(_REMEMBERED**2, -1, _RADIANCE),
    )


@inline
def _way(tracer: Tracer, frame: int, column: float, row: float) -> Vector:
    return times(tracer.poses[frame], ray_through(tracer.lens, column, row))


@inline
def _from_eye(tracer: Tracer, frame: int, way: Vector) -> Hit:
    return cast(
        tracer.geometry, frame, (origin_of(tracer.poses[frame]), way, NEAR_M), np.bool_(False)
    )


@inline
def _surface(tracer: Tracer, frame: int, hit: Hit, way: Vector) -> Surface:
    return surface_of(
        tracer.geometry, tracer.triangles, tracer.vertices, hit, origin_of(tracer.poses[frame]), way
    )


@kernel
def trace_centres(tracer: Tracer, pixels: Array) -> None:
    for pixel in pixels:
        frame = pixel["frame"]
        way = _way(tracer, frame, float(pixel["column"]), float(pixel["row"]))
        hit = _from_eye(tracer, frame, way)
        pixel["label"], pixel["sure"] = SKY, is_sure(hit)
        if hit.instance >= 0:
            instance, surface = (
                tracer.geometry.instances[hit.instance],
                _surface(tracer, frame, hit, way),
            )
            pixel["label"], pixel["instance"], pixel["depth_m"] = (
                instance["label"],
                instance["instance"],
                surface.depth,
            )
            pixel["sure"] &= surface.sure
            for axis, part in enumerate(times_transposed(tracer.poses[frame], surface.normal)):
                pixel["normal"][axis] = part


@inline
def _triangle(tracer: Tracer, hit: Hit) -> np.void:
    triangle: np.void = tracer.triangles[tracer.geometry.faces[hit.face]["number"]]
    return triangle


@inline
def _material(
    tracer: Tracer, light: np.void, hit: Hit, surface: Surface, steps: tuple[Vector, Vector]
) -> Material:
    """`steps` are how the ray's direction changes over its pixel, across and down."""
    material = tracer.materials[_triangle(tracer, hit)["material"]]
    r, g, b = material["colour"][0] * 1.0, material["colour"][1] * 1.0, material["colour"][2] * 1.0
    texture = material["texture"] if material["texture"] >= 0 else tracer.textures.plain
    if material["paint"] >= 0:
        tint = tracer.lighting.tints[
            tracer.geometry.instances[hit.instance]["owner"], material["paint"]
        ]
        r, g, b = r * tint["colour"][0], g * tint["colour"][1], b * tint["colour"][2]
        texture = (
            tracer.textures.of_pattern[tint["pattern"]] if material["texture"] < 0 else texture
        )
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
        sun = sunlit(tracer.geometry, frame, light, tracer.poses[frame], spot, tracer.sun_rays)
    near = contacts.rows[contacts.starts[frame] : contacts.starts[frame + 1]]
    lit = lamps.rows[lamps.starts[frame] : lamps.starts[frame + 1] if light["lamp"][0] > 0 else 0]
    return Illumination(sun, openness(near, light["contact"], spot), lamplight(lit, spot))


@step
def _add_sample(
    tracer: Tracer,
    place: tuple[int, int, int],
    way: Vector,
    hit: Hit,
    weight: float,
    radiance: Array,
) -> bool:
    """Returns whether its normal is sure."""
    (frame, column, row), light = place, tracer.lighting.lights[place[0]]
    if hit.instance < 0:
        add_sky(tracer.textures, light, unit(way), weight, radiance)
        return True
    surface, x, y = _surface(tracer, frame, hit, way), float(column), float(row)
    across = minus(_way(tracer, frame, x + 0.5, y), _way(tracer, frame, x - 0.5, y))
    down = minus(_way(tracer, frame, x, y + 0.5), _way(tracer, frame, x, y - 0.5))
    distance_m = surface.depth * np.sqrt(dot(way, way))
    spot = Spot(
        moved(origin_of(tracer.poses[frame]), surface.depth, way),
        surface.normal,
        ROUNDING * (distance_m + 1),
    )
    material, lit = (
        _material(tracer, light, hit, surface, (across, down)),
        _illumination(tracer, frame, light, spot),
    )
    add_surface(light, material, lit, surface.normal, unit(way), distance_m, weight, radiance)
    return surface.sure


@step
def _trace_pixel(tracer: Tracer, place: tuple[int, int, int], radiance: Array) -> None:
    """The mean over its samples, where those on the centre's surface take the centre's radiance."""
    (frame, column, row), share = place, 1 / len(tracer.offsets)
    for c in range(3):
        radiance[0, c] = radiance[1, c] = 0.0
    ahead = _way(tracer, frame, float(column), float(row))
    centre, kept = _from_eye(tracer, frame, ahead), 1.0
    sure = is_sure(centre)
    for sample in range(1, len(tracer.offsets)):
        way = _way(
            tracer, frame, column + tracer.offsets[sample, 0], row + tracer.offsets[sample, 1]
        )
        hit = _from_eye(tracer, frame, way)
        sure &= is_sure(hit)
        if hit.instance != centre.instance or (
            hit.instance >= 0
            and _triangle(tracer, hit)["surface"] != _triangle(tracer, centre)["surface"]
        ):
            sure, kept = (
                _add_sample(tracer, place, way, hit, share, radiance) and sure,
                kept - share,
            )
    if not (_add_sample(tracer, place, ahead, centre, kept, radiance) and sure):
        for c in range(3):
            radiance[0, c], radiance[1, c] = 0.0, UNBOUNDED


@kernel
def trace_blurred(tracer: Tracer, pixels: Array, taps: Array, radii: Array, out: Array) -> None:
    """Bound the radiance of each frame's pixels under its blur. Beyond the image, its edge repeats.

    `pixels` is (frames, n, 2), with -1 for none. `taps` is (frames, kernels, distance), and `out`
    is (frames, n, kernels, low and high, RGB).
    """
    width, height = tracer.size
    for frame, i in np.ndindex(pixels.shape[:2]):
        radius = radii[frame] if pixels[frame, i, 0] >= 0 else -1
        for down in range(-radius, radius + 1):
            for across in range(-radius, radius + 1):
                column = min(max(pixels[frame, i, 0] + across, 0), width - 1)
                row = min(max(pixels[frame, i, 1] + down, 0), height - 1)
                known = tracer.radiances[
                    np.uint64((row & _REMEMBERED - 1) * _REMEMBERED + (column & _REMEMBERED - 1))
                ]
                number = (frame * height + row) * width + column
                if known["pixel"] != number:
                    known["pixel"] = number
                    _trace_pixel(tracer, (frame, column, row), known["bounds"])
                for k in range(taps.shape[1]):
                    weight = taps[frame, k, abs(down)] * taps[frame, k, abs(across)]
                    for bound in range(2):
                        for c in range(3):
                            out[frame, i, k, bound, c] += weight * known["bounds"][bound, c]
