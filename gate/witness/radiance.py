"""Bounds the radiance of chosen pixels, over their samples, their exposure and their blur."""

import math
from typing import NamedTuple

import numpy as np

from framegate.gate.numeric.transforms import numbered
from framegate.gate.witness.ego import EgoHit, meet_ego
from framegate.gate.witness.halos import add_halos
from framegate.gate.witness.lamps import beams, lamplight
from framegate.gate.witness.lens import Footprint, footprint_of, ray_through
from framegate.gate.witness.materials import Appearance, appearance_at, painted, triangle_at
from framegate.gate.witness.mirror import SURE, UNSURE, WANTED, add_reflection
from framegate.gate.witness.motion import in_world, row_time
from framegate.gate.witness.particles import add_particles
from framegate.gate.witness.rays import BEHIND_GLASS, FOR_SIGHT, aim, cast, is_sure
from framegate.gate.witness.shading import Illumination, add_sky, add_surface
from framegate.gate.witness.shadows import Spot, hidden_sky, openness, sunlit
from framegate.gate.witness.textures import ROUNDING
from framegate.gate.witness.tracer import REMEMBERED, Tracer, eye_for, eye_in, surface_at, through
from framegate.gate.witness.vectors import (
    Vector,
    dot,
    keep,
    minus,
    moved,
    times,
    unit,
    vector,
)
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, kernel
from framegate.renderer.spec.camera import mirror_camera
from framegate.renderer.spec.constants import (
    EGO_GLOSS,
    LAMP_REACH_M,
    NEAR_M,
    SHADOW_CASCADE_RATIO,
    SHADOW_LIFT_TEXELS,
)

UNBOUNDED = 1e6  # the upper bound on the radiance of a pixel that the witness is unsure of
_MOST_TILT = 0.05  # radians; beyond this, a bound from a normal's slopes does not hold


class _Point(NamedTuple):
    """What a sample sees."""

    offset: Vector  # from the eye
    depth: float
    appearance: Appearance
    sure: bool


@inline
def _illumination(tracer: Tracer, frame: int, spot: Spot, seen: Appearance) -> Illumination:
    sun = 0.0, 1.0
    lamps = 0.0, 0.0
    lighting = tracer.lighting
    light = tracer.lighting.lights[frame]
    if light["sun"][0] > 0 and -dot(spot.normal, vector(light["sun_axes"][2])) > ROUNDING:
        sun = sunlit(tracer.geometry, frame, light, spot, tracer.lattice)
    if light["lamp"][0] > 0:
        lamps = lamplight(tracer.geometry, lighting, frame, spot, tracer.lattice)
    contacts, blockers, headlamps = lighting.contacts, lighting.blockers, lighting.headlamps
    near = contacts.rows[contacts.starts[frame] : contacts.starts[frame + 1]]
    large = blockers.rows[blockers.starts[frame] : blockers.starts[frame + 1]]
    lit = headlamps.rows[headlamps.starts[frame] : headlamps.starts[frame + 1]]
    least, most = openness(near, light, spot)
    return Illumination(
        sun,
        (least * seen.openness, most * seen.openness),
        hidden_sky(large, frame, light, spot, tracer.lattice),
        lamps,
        beams(lit, spot, min(seen.tilt, _MOST_TILT)),
    )


@inline
def _on_scene(tracer: Tracer, frame: int, pixel: Footprint, ray: np.void) -> _Point:
    """A point looks as it does at the frame's own instant."""
    shutter, way, time_s = tracer.shutters[frame], vector(ray["way"]), ray["time_s"]
    surface = surface_at(tracer, frame, ray)
    offset = minus(moved(eye_for(tracer, frame, ray), surface.depth, way), eye_in(tracer, frame))
    steps = in_world(shutter, time_s, pixel.across), in_world(shutter, time_s, pixel.down)
    seen = appearance_at(tracer, tracer.lighting.lights[frame], ray, surface, steps)
    sure = surface.sure and seen.tilt < _MOST_TILT
    return _Point(offset, surface.depth, seen, sure)


@inline
def _on_ego(tracer: Tracer, frame: int, hit: EgoHit, ray: np.void) -> _Point:
    (r, g, b), depth = vector(tracer.ego_colours[frame]), hit.depth if hit.depth else 1.0
    gloss = EGO_GLOSS * tracer.lighting.lights[frame]["gloss"]
    paint = painted((r * r, g * g, b * b), ((1.0, 1.0, 1.0, 1.0), 0.0), gloss, 0.0, 0.0)
    offset = moved((0.0, 0.0, 0.0), depth, vector(ray["way"]))
    normal = times(tracer.shutters[frame]["pose"], hit.normal)
    return _Point(offset, depth, Appearance((paint, paint), normal, 0.0, 1.0), True)


@inline
def _add_sample(
    tracer: Tracer,
    frame: int,
    pixel: tuple[Footprint, EgoHit],
    ray: np.void,
    weight: float,
    layer: Array,
) -> bool:
    """Returns whether its normal is sure."""
    light, way, (footprint, ego) = tracer.lighting.lights[frame], vector(ray["way"]), pixel
    if ray["instance"] < 0 and not ego.met:
        add_sky(tracer.textures, light, unit(way), weight, layer[0])
        return True
    point = (
        _on_ego(tracer, frame, ego, ray) if ego.met else _on_scene(tracer, frame, footprint, ray)
    )
    offset, distance_m = point.offset, np.sqrt(dot(point.offset, point.offset))
    slip_m = ROUNDING * (max(distance_m, point.depth * np.sqrt(dot(way, way))) + 1)
    materials, normal, tilt, _ = point.appearance
    # A tilt moves the point at which its shadow is tested, and counts for lamps as a slip does.
    lift_m = SHADOW_LIFT_TEXELS * SHADOW_CASCADE_RATIO * light["shadow_blur_m"]
    slip_m += min(tilt, _MOST_TILT) * (lift_m + LAMP_REACH_M / 10)
    spot = Spot(moved(eye_in(tracer, frame), 1.0, offset), normal, slip_m)
    lit = _illumination(tracer, frame, spot, point.appearance)
    add_surface(light, materials, lit, normal, tilt, (offset, spot), weight, layer)
    return point.sure


@inline
def _on_one_surface(tracer: Tracer, one: np.void, other: np.void) -> bool:
    if one["instance"] < 0 or one["instance"] != other["instance"]:
        return bool(one["instance"] == other["instance"])
    return bool(triangle_at(tracer, one)["surface"] == triangle_at(tracer, other)["surface"])


@inline
def _trace_layer(
    tracer: Tracer, frame: int, pixel: tuple[Footprint, EgoHit], time_s: float, purpose: int
) -> bool:
    """The mean over its samples, where those on the centre's surface take the centre's radiance."""
    rays, sure, sharing, (centre, across, down, _) = tracer.rays, True, 0, pixel[0]
    layer = tracer.layers[purpose]
    for kind, bound in np.ndindex(3, 2):
        keep(layer[kind, bound], (0.0, 0.0, 0.0))
    for i in range(len(rays)):
        way = moved(moved(centre, tracer.offsets[i, 0], across), tracer.offsets[i, 1], down)
        aim(rays[i], in_world(tracer.shutters[frame], time_s, way), time_s)
    if not pixel[1].met:
        cast(
            tracer.geometry,
            frame,
            eye_in(tracer, frame),
            NEAR_M,
            purpose if tracer.sees_glass else int64(BEHIND_GLASS),
            rays,
        )
    for i in range(len(rays) - 1, -1, -1):
        shares = _on_one_surface(tracer, rays[i], rays[0])
        sure, sharing = sure and is_sure(rays[i]), sharing + shares
        if i == 0 or not shares:
            weight = (sharing if shares else 1) / len(rays)
            sure &= _add_sample(tracer, frame, pixel, rays[i], weight, layer)
    return sure


@inline
def _add_instant(
    tracer: Tracer,
    frame: int,
    pixel: tuple[Footprint, EgoHit],
    time_s: float,
    share: float,
    radiance: Array,
) -> bool:
    """What is in front, plus its transmittance times what the pixel would be without glass."""
    sure, (front, behind) = True, (tracer.layers[FOR_SIGHT], tracer.layers[BEHIND_GLASS])
    for purpose in range(BEHIND_GLASS + 1):
        sure &= _trace_layer(tracer, frame, pixel, time_s, int64(purpose))
        for bound, c in np.ndindex(2, 3):
            seen = front[1, bound, c] * behind[0, bound, c] if purpose else front[0, bound, c]
            radiance[bound, c] += share * seen
        if not max(vector(front[1, 1])) > 0:
            break
    return sure


@inline
def _expose(tracer: Tracer, frame: int, column: int, row: int, known: np.void) -> bool:
    """Its mean radiance while the shutter is open, and its reflectance in the middle of that."""
    pixel, radiance = footprint_of(tracer.lenses[frame], float(column), float(row)), known["bounds"]
    ego, is_lit = meet_ego(tracer.ego, column, row, pixel.centre), not math.isnan(pixel.centre[0])
    shutter, sure = tracer.shutters[frame], pixel.sure and ego.sure
    for bound in range(2):
        keep(radiance[bound], (0.0, 0.0, 0.0))
        known["reflectance"][bound] = 0.0
    instants = tracer.instants if shutter["exposure_s"] and not ego.met else 1
    for instant in range(instants if is_lit else 0):
        time_s = shutter["exposure_s"] * ((instant + 0.5) / instants - 0.5)
        time_s += 0.0 if ego.met else row_time(shutter, float(row))
        sure &= _add_instant(tracer, frame, (pixel, ego), time_s, 1 / instants, radiance)
        for bound in range(2 * (instant == instants // 2)):
            known["reflectance"][bound] = tracer.layers[FOR_SIGHT, 2, bound, 0]
    return sure


@inline
def _remembered(tracer: Tracer, frame: int, column: int, row: int) -> np.void:
    """A pixel's row. Its reflectance is NaN if it has yet to be traced."""
    known: np.void = tracer.radiances[row & REMEMBERED - 1, column & REMEMBERED - 1]
    number = (frame * tracer.size[1] + row) * tracer.size[0] + column
    if known["pixel"] != number:
        known["pixel"], known["reflectance"][0] = number, np.nan
    return known


@inline
def _trace_pixel(tracer: Tracer, frame: int, column: int, row: int, known: np.void) -> None:
    sure, shutter = _expose(tracer, frame, column, row, known), tracer.shutters[frame]
    way, _ = ray_through(tracer.lenses[frame], float(column), float(row))
    radiance, light = known["bounds"], tracer.lighting.lights[frame]
    if tracer.has_weather and known["reflectance"][1] > 0:
        way = in_world(shutter, row_time(shutter, float(row)), way)
        sure &= add_reflection(tracer.mirror, frame, way, known)
    if not math.isnan(way[0]):
        if tracer.has_weather and (light["rain"] or light["snowfall"]):
            add_particles(light, column, row, tracer.size[1], radiance)
        add_halos(tracer.halos, frame, column, row, radiance)
    if not sure:
        keep(radiance[0], (0.0, 0.0, 0.0))
        keep(radiance[1], (UNBOUNDED, UNBOUNDED, UNBOUNDED))


@kernel
def _trace_blurred(tracer: Tracer, pixels: Array, taps: Array, radii: Array, out: Array) -> None:
    width, height = tracer.size
    for frame, i in np.ndindex(pixels.shape[:2]):
        radius = radii[frame] if pixels[frame, i, 0] >= 0 else -1
        low = high = other = own = (0.0, 0.0, 0.0)
        for down in range(-radius, radius + 1):
            for across in range(-radius, radius + 1):
                column = min(max(pixels[frame, i, 0] + across, 0), width - 1)
                row = min(max(pixels[frame, i, 1] + down, 0), height - 1)
                known = _remembered(tracer, frame, column, row)
                if np.isnan(known["reflectance"][0]):
                    _trace_pixel(tracer, frame, column, row, known)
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


def trace_blurred(tracer: Tracer, pixels: Array, taps: Array, radii: Array, out: Array) -> None:
    """Bound the radiance of each frame's pixels under its blur. Beyond the image, its edge repeats.

    `pixels` is (frames, n, 2), with -1 for none. `taps` is (frames, 2, distance): two blurs. `out`
    is (frames, n, 4, RGB): the low and the high bound under the first, the low under the other, and
    the high with no blur.
    """
    _trace_blurred(tracer, pixels, taps, radii, out)
    frames, rows, columns = np.nonzero(tracer.mirror.states == WANTED)
    if not len(frames):
        return
    # Wet ground has said what it needs of its mirror image. With that traced, it is done again.
    places = numbered(counts := np.bincount(frames, minlength=len(pixels)))
    wanted = np.full((len(pixels), counts.max(), 2), -1)
    wanted[frames, places] = np.column_stack([columns, rows])
    below = through(tracer, mirror_camera(), tracer.mirror.shutters)._replace(sees_glass=False)
    seen = radiances_at(below, wanted)[frames, places]
    tracer.mirror.bounds[frames, rows, columns] = seen
    tracer.mirror.states[frames, rows, columns] = np.where(seen[:, 1, 0] < UNBOUNDED, SURE, UNSURE)
    tracer.radiances["pixel"], again, wet = -1, out.copy(), counts > 0
    _trace_blurred(tracer, np.where(wet[:, None, None], pixels, -1), taps, radii, again)
    out[wet] = again[wet]


def radiances_at(tracer: Tracer, pixels: Array) -> Array:
    """(frames, points, low and high, RGB), with no blur."""
    out, frames = np.zeros((*pixels.shape[:2], 4, 3)), len(pixels)
    trace_blurred(tracer, pixels, np.ones((frames, 2, 1)), np.zeros(frames, np.int64), out)
    return out[:, :, :2]
