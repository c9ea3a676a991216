"""All that tracing a stack needs, and what the centres of chosen pixels meet."""

import math
from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.record.posing import posed_of
from framegate.gate.record.tables import tables_of
from framegate.gate.witness.ego import Ego, ego_of, meet_ego
from framegate.gate.witness.geometry import Geometry, geometry_of
from framegate.gate.witness.halos import Halos, halos_of
from framegate.gate.witness.lens import declared_lens, lenses_of, ray_through
from framegate.gate.witness.lighting import Lighting, lighting_of
from framegate.gate.witness.mirror import Mirror, mirror_of
from framegate.gate.witness.motion import in_world, motion_of, row_time
from framegate.gate.witness.rays import FOR_SIGHT, RAY, aim, cast, is_sure
from framegate.gate.witness.shadows import Lattice, blank_lattice
from framegate.gate.witness.surfaces import Surface, surface_of
from framegate.gate.witness.textures import Textures, textures_of
from framegate.gate.witness.vectors import (
    Vector,
    keep,
    moved,
    origin_of,
    times_transposed,
    vector,
)
from framegate.renderer.classes import EGO_VEHICLE, SKY, UNLABELLED
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, kernel
from framegate.renderer.spec.camera import EGO_COLOUR, CameraSection
from framegate.renderer.spec.constants import NEAR_M, SAMPLE_OFFSETS

REMEMBERED = 32  # pixels a side; more than a square under the widest blur
_RADIANCE = np.dtype([("pixel", "i8"), ("bounds", "f8", (2, 3)), ("reflectance", "f8", 2)])

# What the ray through a pixel's centre finds.
CENTRE = np.dtype(
    [
        *((name, "i8") for name in ("frame", "column", "row", "instance", "label")),
        ("depth_m", "f8"),
        ("normal", "f8", 3),  # in the camera's frame
        ("hit", "i8"),  # its row among the stack's instances, or -1
        ("triangle", "i8"),
        ("weights", "f8", 3),  # of its corners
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
    lenses: Array  # these three are by frame
    shutters: Array
    ego_colours: Array
    ego: Ego
    halos: Halos
    instants: int
    offsets: Array  # of a pixel's samples, of which the first is its centre
    size: tuple[int, int]
    rays: Array  # room for a pixel's
    layers: Array  # (in front and behind glass, radiance, transmittance and reflectance, 2, RGB)
    lattice: Lattice  # these two remember what was traced last
    radiances: Array
    mirror: Mirror
    has_weather: bool = True  # whether it shows reflections, rain and snow
    sees_glass: bool = True


def tracer_of(evidence: Evidence) -> Tracer:
    meshes, camera = posed_of(evidence).meshes, evidence.program.camera
    lighting, rows = evidence.shared(lighting_of), evidence.shared(tables_of)["camera"].rows
    colours = [
        [camera.values(row)[part] for part in EGO_COLOUR] for row in (rows if camera.ego else ())
    ]
    return Tracer(
        evidence.shared(geometry_of),
        meshes.triangles,
        meshes.vertices,
        meshes.materials,
        textures_of(evidence.library),
        lighting,
        evidence.shared(lenses_of),
        evidence.shared(motion_of).shutters,
        np.array(colours, float).reshape(-1, 3),
        ego_of(camera),
        halos_of(evidence, lighting),
        evidence.program.sensor.instants,
        np.array(SAMPLE_OFFSETS[: camera.samples]),
        (camera.width, camera.height),
        np.zeros(camera.samples, RAY),
        np.zeros((2, 3, 2, 3)),
        blank_lattice(),
        np.full((REMEMBERED, REMEMBERED), -1, _RADIANCE),
        mirror_of(evidence.shared(motion_of).shutters, lighting.lights),
    )


def through(tracer: Tracer, camera: CameraSection, shutters: Array) -> Tracer:
    """For a plain camera of one sample, which sees no ego vehicle, halos, reflections or rain."""
    return tracer._replace(
        lenses=declared_lens(camera, camera.lens_values()).repeat(len(shutters)),
        shutters=shutters,
        ego=ego_of(camera),
        halos=Halos(tracer.halos.rows, np.zeros(len(shutters) + 1, np.int64)),
        offsets=tracer.offsets[:1],
        size=(camera.width, camera.height),
        rays=np.zeros(1, RAY),
        layers=np.zeros_like(tracer.layers),
        radiances=np.full_like(tracer.radiances, -1),
        mirror=tracer.mirror._replace(states=tracer.mirror.states[:0]),
        has_weather=False,
    )


@inline
def eye_in(tracer: Tracer, frame: int) -> Vector:
    return origin_of(tracer.shutters[frame]["pose"])


@inline
def eye_for(tracer: Tracer, frame: int, ray: np.void) -> Vector:
    """Where the eye is at the ray's time, if the instance that it meets is taken to stand still."""
    velocity = vector(tracer.geometry.instances[ray["instance"]]["velocity"])
    return moved(eye_in(tracer, frame), -ray["time_s"], velocity)


@inline
def surface_at(tracer: Tracer, frame: int, ray: np.void) -> Surface:
    eye = eye_for(tracer, frame, ray)
    return surface_of(tracer.geometry, tracer.triangles, tracer.vertices, ray, eye)


@kernel
def trace_centres(tracer: Tracer, pixels: Array) -> None:
    for pixel in pixels:
        frame, column, row = pixel["frame"], pixel["column"], pixel["row"]
        way, pixel["sure"] = ray_through(tracer.lenses[frame], float(column), float(row))
        ego = meet_ego(tracer.ego, column, row, way)
        shutter = tracer.shutters[frame]
        ray = tracer.rays[0]
        pixel["sure"], pixel["hit"] = pixel["sure"] and ego.sure, -1
        if math.isnan(way[0]):
            pixel["label"] = UNLABELLED
            continue
        if ego.met:
            pixel["label"], pixel["depth_m"] = EGO_VEHICLE, ego.depth
            keep(pixel["normal"], ego.normal if ego.depth else (0.0, 0.0, 0.0))
            continue
        time_s = row_time(shutter, float(row))
        aim(ray, in_world(shutter, time_s, way), time_s)
        cast(
            tracer.geometry, frame, eye_in(tracer, frame), NEAR_M, int64(FOR_SIGHT), tracer.rays[:1]
        )
        pixel["label"], pixel["sure"] = SKY, pixel["sure"] and is_sure(ray)
        if ray["instance"] >= 0:
            instance = tracer.geometry.instances[ray["instance"]]
            surface = surface_at(tracer, frame, ray)
            pixel["label"], pixel["instance"] = instance["label"], instance["instance"]
            pixel["depth_m"], pixel["sure"] = surface.depth, pixel["sure"] and surface.sure
            keep(pixel["normal"], times_transposed(shutter["pose"], surface.normal))
            pixel["hit"] = ray["instance"]
            pixel["triangle"] = tracer.geometry.faces[ray["face"]]["number"]
            keep(pixel["weights"], surface.weights)
