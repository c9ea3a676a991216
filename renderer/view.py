"""What the camera sees at each sample, and how a triangle's attributes vary across the screen."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.exact import sin_cos
from framegate.renderer.frame import Array
from framegate.renderer.jit import inline, kernel, step
from framegate.renderer.laws import SAMPLE_OFFSETS
from framegate.renderer.program import CameraSection
from framegate.renderer.raster import Geometry, Target, pixel_target, rasterise, untag
from framegate.renderer.scene import Scene
from framegate.renderer.vectors import (
    Affine,
    Vector,
    apply,
    cross,
    dot,
    from_mesh,
    mix,
    screen_from_world,
    vector,
)

_PLACED = np.dtype(
    [
        ("to_screen", "f8", (3, 4)),
        ("normal_to_world", "f8", (3, 3)),
        ("repeats", "f8", 2),  # of its texture coordinates
        ("first_vertex", "i8"),
        ("first_triangle", "i8"),
        ("owner", "i8"),
    ]
)

# Each is a plane over (column, row, 1). Over `inverse_depth`, it is the value at that sample.
FACE = np.dtype([("inverse_depth", "f8", 3), ("uv", "f8", (2, 3)), ("normal", "f8", (3, 3))])


class View(NamedTuple):
    target: Target  # as raster.py describes; lane 0 is the pixel's centre
    placed: Array  # by instance
    vertices: Array
    triangles: Array
    intrinsics: Array
    world_from_camera: Array


@inline
def to_screen(placed: np.void) -> Affine:
    m = placed["to_screen"]
    return (
        (m[0, 0], m[0, 1], m[0, 2], m[0, 3]),
        (m[1, 0], m[1, 1], m[1, 2], m[1, 3]),
        (m[2, 0], m[2, 1], m[2, 2], m[2, 3]),
    )


@inline
def at(plane: Array | Vector, column: float, row: float) -> float:
    return plane[0] * column + (plane[1] * row + plane[2])


@inline
def triangle_of(view: View, tag: int) -> np.void:
    instance, number = untag(tag)
    triangle: np.void = view.triangles[view.placed[instance]["first_triangle"] + number]
    return triangle


@inline
def _store(plane: Array, values: Vector) -> None:
    plane[0], plane[1], plane[2] = values


@inline
def _vertex(view: View, tag: int, corner: int) -> np.void:
    first = view.placed[untag(tag)[0]]["first_vertex"]
    vertex: np.void = view.vertices[first + triangle_of(view, tag)["corners"][corner]]
    return vertex


@step
def _weights(view: View, tag: int) -> tuple[Vector, Vector, Vector, float]:
    """Planes that give each corner's barycentric weight over depth, once multiplied by the last."""
    affine = to_screen(view.placed[untag(tag)[0]])
    a = apply(affine, vector(_vertex(view, tag, 0)["position"]))
    b = apply(affine, vector(_vertex(view, tag, 1)["position"]))
    c = apply(affine, vector(_vertex(view, tag, 2)["position"]))
    return cross(b, c), cross(c, a), cross(a, b), 1.0 / dot(a, cross(b, c))


@inline
def inverse_depth_of(view: View, tag: int) -> Vector:
    a, b, c, share = _weights(view, tag)
    return mix(a, b, c, (share, share, share))


@step
def set_up_face(view: View, tag: int, face: np.void) -> None:
    placed = view.placed[untag(tag)[0]]
    p, q, r = _vertex(view, tag, 0), _vertex(view, tag, 1), _vertex(view, tag, 2)
    a, b, c, share = _weights(view, tag)
    _store(face["inverse_depth"], mix(a, b, c, (share, share, share)))
    for axis in range(2):
        times = share * placed["repeats"][axis]
        uv = (p["uv"][axis] * times, q["uv"][axis] * times, r["uv"][axis] * times)
        _store(face["uv"][axis], mix(a, b, c, uv))
    normals = (vector(p["normal"]), vector(q["normal"]), vector(r["normal"]))
    for axis in range(3):
        row = vector(placed["normal_to_world"][axis])
        turned = (
            dot(row, normals[0]) * share,
            dot(row, normals[1]) * share,
            dot(row, normals[2]) * share,
        )
        _store(face["normal"][axis], mix(a, b, c, turned))


@kernel
def _place(
    meshes: Array, instances: Array, intrinsics: Array, pose: Array, placed: Array
) -> Affine:
    from_world = screen_from_world(intrinsics, pose)
    for number in range(len(instances)):
        instance, out = instances[number], placed[number]
        mesh, scale = meshes[instance["mesh"]], instance["scale"]
        affine = from_mesh(from_world, instance)
        for row in range(3):
            for column in range(4):
                out["to_screen"][row, column] = affine[row][column]
        sin, cos = sin_cos(np.float64(instance["heading_deg"]))
        _store(out["normal_to_world"][0], (cos / scale[0], -sin / scale[1], 0.0))
        _store(out["normal_to_world"][1], (sin / scale[0], cos / scale[1], 0.0))
        _store(out["normal_to_world"][2], (0.0, 0.0, 1.0 / scale[2]))
        for axis in range(2):
            out["repeats"][axis] = scale[axis] if mesh["stretches"] else 1.0
        out["first_vertex"] = mesh["first_vertex"][instance["level"]]
        out["first_triangle"] = mesh["first_triangle"][instance["level"]]
        out["owner"] = instance["owner"]
    return from_world


class Visibility:
    """Keeps its buffer from frame to frame, so a view lasts until the next call."""

    def __init__(self, camera: CameraSection, geometry: Geometry) -> None:
        self._geometry = geometry
        self._target = pixel_target(camera.width, camera.height, SAMPLE_OFFSETS[: camera.samples])

    def __call__(self, scene: Scene) -> View:
        geometry, instances = self._geometry, scene.instances
        intrinsics, pose = scene.camera.intrinsics, scene.camera.world_from_camera
        placed = np.empty(len(instances), _PLACED)
        from_world = _place(geometry.meshes, instances, intrinsics, pose, placed)
        self._target.samples.view(np.uint8).fill(0)
        rasterise(geometry, instances, instances["level"].copy(), from_world, False, self._target)
        return View(self._target, placed, geometry.vertices, geometry.triangles, intrinsics, pose)
