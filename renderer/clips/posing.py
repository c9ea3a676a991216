"""Bends meshes at their joints. The bent ones lie in spare room after the library's own."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.data.library import FOOT, JOINTS, KEYPOINT_JOINTS, PARENTS, WALKS
from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array, copy_rows
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.numeric.jit import kernel, step
from framegate.renderer.numeric.vectors import (
    affine,
    apply,
    axis_of,
    from_columns,
    length,
    rotate,
    store_affine,
    store_vector,
    vector,
)
from framegate.renderer.spec.constants import FULL_STRIDE_MPS

_ANKLES = (FOOT, FOOT + 1)  # the joints whose pivots they are


class Bends(NamedTuple):
    instances: Array  # the rows of those that bend
    maps: Array  # (those, JOINTS, 3, 4): from each one's mesh as it was built, to as it is now


@step
def _bend(mesh: np.void, travelled_m: float, speed_mps: float, maps: Array) -> None:
    sin, cos = sin_cos(360 * travelled_m / mesh["cycle_m"])
    waves = (1.0, sin, cos, 2 * sin * cos, cos * cos - sin * sin)
    swing = min(speed_mps / FULL_STRIDE_MPS, 1.0) if mesh["motion"] == WALKS else 1.0
    for number in range(JOINTS):
        joint = mesh["joints"][number]
        angle_deg = joint["spin"] * travelled_m + joint["still"]
        for wave in range(len(waves)):
            angle_deg += swing * joint["gait"][wave] * waves[wave]
        sin, cos = sin_cos(angle_deg)
        x, _, z = pivot = vector(joint["pivot"])
        to_x, _, to_z = apply(affine(maps[PARENTS[number]]), pivot) if number else pivot
        origin = to_x - (cos * x - sin * z), 0.0, to_z - (sin * x + cos * z)
        axes = (cos, 0.0, sin), (0.0, 1.0, 0.0), (-sin, 0.0, cos)
        store_affine(maps[number], from_columns(axes[0], axes[1], axes[2], origin))
    if mesh["motion"] == WALKS:
        built = now = np.inf
        for ankle in _ANKLES:
            pivot = vector(mesh["joints"][ankle]["pivot"])
            built, now = min(built, pivot[2]), min(now, apply(affine(maps[ankle]), pivot)[2])
        for number in range(JOINTS):
            maps[number, 2, 3] += built - now


@kernel
def _bend_all(meshes: Array, instances: Array, movers: Array, maps: Array) -> None:
    for number, instance in enumerate(instances):
        scale, mover = length(axis_of(affine(instance["world_from_mesh"]), 0)), movers[number]
        speed_mps = length(vector(mover["velocity_mps"]))
        _bend(meshes[instance["mesh"]], mover["travelled_m"] / scale, speed_mps, maps[number])


def bends_of(meshes: Array, scene: Scene) -> Bends:
    """Every mover that has joints bends."""
    instances, movers = scene.instances, scene.record["movers"]
    jointed = meshes["motion"][instances["mesh"]] > 0
    rows = np.flatnonzero(jointed & np.isin(instances["owner"], movers["owner"]))
    own = np.searchsorted(movers["owner"], instances["owner"][rows])
    maps = np.empty((len(rows), JOINTS, 3, 4))
    _bend_all(meshes, instances[rows], movers[own], maps)
    return Bends(rows, maps)


@kernel
def _pose(packed: PackedLibrary, numbers: Array, maps: Array) -> None:
    """A bent mesh's bounds hold it both as it was built and as it is."""
    meshes, vertices, (slot, free) = packed.meshes, packed.vertices, packed.spare
    for at, number in enumerate(numbers):
        meshes[slot + at] = meshes[number]
        mesh, first, stop = meshes[slot + at], len(vertices), 0
        for level in range(len(mesh["first_vertex"])):
            first = min(first, mesh["first_vertex"][level])
            stop = max(stop, mesh["first_vertex"][level] + mesh["vertex_count"][level])
        for level in range(len(mesh["first_vertex"])):
            mesh["first_vertex"][level] += free - first
        for built in vertices[first:stop]:
            vertices[free] = built
            vertex, bent, free = vertices[free], affine(maps[at, built["joint"]]), free + 1
            store_vector(vertex["position"], apply(bent, vector(built["position"])))
            store_vector(vertex["normal"], rotate(bent, vector(built["normal"])))
            for axis in range(3):
                mesh["low"][axis] = min(mesh["low"][axis], vertex["position"][axis])
                mesh["high"][axis] = max(mesh["high"][axis], vertex["position"][axis])
        for point, joint in enumerate(KEYPOINT_JOINTS):
            keypoint = mesh["keypoints"][point]
            store_vector(keypoint, apply(affine(maps[at, joint]), vector(keypoint)))


class Posing:
    """A scene with its bent meshes. They last until it is called with another step."""

    def __init__(self, packed: PackedLibrary) -> None:
        self._packed, self._last = packed, (b"", np.zeros(0, np.int64))

    def __call__(self, scene: Scene) -> Scene:
        if "movers" not in scene.record:
            return scene
        key = scene.record["movers"].tobytes() + scene.instances["owner"].tobytes()
        if key != self._last[0]:
            bends = bends_of(self._packed.meshes, scene)
            _pose(self._packed, scene.instances["mesh"][bends.instances], bends.maps)
            self._last = key, bends.instances
        instances, rows = copy_rows(scene.instances), self._last[1]
        instances["mesh"][rows] = self._packed.spare[0] + np.arange(len(rows))
        return scene._replace(instances=instances)
