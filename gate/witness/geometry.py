"""A stack's scenes as rays meet them: a tree for each mesh, and one over each frame's instances."""

import functools
from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.numeric.transforms import bounds
from framegate.gate.record.meshes import Meshes, meshes_of
from framegate.gate.record.posing import posed_of
from framegate.gate.record.tables import by_owner, tables_of
from framegate.gate.witness.cutouts import CUT
from framegate.gate.witness.motion import motion_of
from framegate.gate.witness.textures import Textures, textures_of
from framegate.gate.witness.tree import DEEPEST, NODE, build, items_of
from framegate.renderer.data.library import CUT_OUT, Library
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import DECAL_BIAS

# A ray that passes this close to an edge may fall on either side in another algorithm.
EDGE_M = 1e-6
MOST_RAYS = 16

_LEAF_TRIANGLES = 8
_RANGES = ("first_triangle", "triangle_count", "first_vertex")

# In the order of its tree's leaves. `number` is its row in the library.
FACE = np.dtype(
    [("corners", "f4", (3, 3)), ("number", "i4"), ("two_sided", "i2"), ("see_through", "i2")]
)
PLACED = np.dtype(
    [
        *((name, "f8", (3, 4)) for name in ("mesh_from_world", "world_from_mesh")),
        ("bias", "f8"),  # its depth is multiplied by this in the depth test
        ("velocity", "f8", 3),
        ("repeats", "f8", 2),
        *((name, "i8") for name in ("root", "first_vertex", "casts_shadow")),
        *((name, "i8") for name in ("label", "instance", "owner")),
    ]
)


class Geometry(NamedTuple):
    nodes: Array
    faces: Array
    cuts: Array  # by face; set only for those that are cut-outs
    sums: Array  # of the textures
    instances: Array  # PLACED, as the records list them
    top_nodes: Array
    top_order: Array  # the instances, in the order of the top trees' leaves
    roots: Array  # of each frame's top tree
    stacks: Array  # room to walk a top tree, and a mesh's
    ways: Array  # (3, MOST_RAYS): room for the directions of those that are cast together


class _Forest:
    """A library's trees. Each is built when it is first needed."""

    def __init__(self, meshes: Meshes, textures: Textures) -> None:
        self._meshes, self.textures, self._own = meshes, textures, len(meshes.triangles)
        self._allocate(self._own)

    def _allocate(self, count: int) -> None:
        self.cuts = np.empty(count, CUT)
        self.nodes, self.faces = np.empty(2 * count, NODE), np.empty(count, FACE)
        self._roots = np.full(count, -1)  # by first triangle
        # Trees lie end to end, so that little memory is touched: the library's, and the bent ones.
        self._free = [0, 2 * self._own]

    def extend(self, meshes: Meshes) -> None:
        """To the bent meshes of one stack, whose trees take the place of the last stack's."""
        if meshes is not self._meshes:
            self._meshes, self._roots[self._own :], self._free[1] = meshes, -1, 2 * self._own
        if len(meshes.triangles) > len(self._roots):
            self._allocate(2 * len(meshes.triangles))

    def roots(self, mesh: Array, level: Array) -> Array:
        rows = self._meshes.rows
        firsts = rows["first_triangle"][mesh, level]
        for at in np.flatnonzero(self._roots[firsts] < 0):
            if self._roots[firsts[at]] < 0:
                self._build(*(int(rows[name][mesh[at], level[at]]) for name in _RANGES))
        return np.asarray(self._roots[firsts])

    def _build(self, first: int, count: int, first_vertex: int) -> None:
        triangles = self._meshes.triangles[first : first + count]
        corners = self._meshes.vertices["position"][first_vertex + triangles["corners"]]
        a, b, c = corners.swapaxes(0, 1).astype(float, "C")
        low, high = np.minimum(a, np.minimum(b, c)), np.maximum(a, np.maximum(b, c))
        items = items_of(low - 2 * EDGE_M, high + 2 * EDGE_M)
        self._roots[first] = root = self._free[first >= self._own]
        used = build(
            items, np.array([0, count]), _LEAF_TRIANGLES, items[:1].copy(), self.nodes[root:]
        )
        nodes = self.nodes[root : root + used]
        nodes["first"] += np.where(nodes["count"], first, root)
        self._free[first >= self._own] += used
        faces, order = self.faces[first : first + count], items["number"]
        faces["corners"], faces["number"] = corners[order], first + order
        faces["two_sided"] = triangles["two_sided"][order]
        faces["see_through"] = triangles["see_through"][order]
        if len(cut := np.flatnonzero(faces["see_through"] & CUT_OUT)):
            self._cut(first + cut, triangles[order[cut]], first_vertex)

    def _cut(self, faces: Array, triangles: Array, first_vertex: int) -> None:
        materials, cuts = self._meshes.materials[triangles["material"]], self.cuts
        cuts["uv"][faces] = self._meshes.vertices["uv"][first_vertex + triangles["corners"]]
        cuts["cutoff"][faces] = materials["cutoff"].astype(float) / 255
        cuts["first"][faces] = self.textures.first[materials["texture"]]
        cuts["side"][faces] = self.textures.side[materials["texture"]]


@functools.lru_cache(maxsize=2)
def forest_of(library: Library) -> _Forest:
    return _Forest(meshes_of(library), textures_of(library))


def _inverses(maps: Array) -> Array:
    x, y, z, origin = maps.transpose(2, 0, 1)
    rows = np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)], axis=1)
    rows /= (rows[:, 0] * x).sum(axis=1)[:, None, None]
    return np.dstack([rows, -np.einsum("nij,nj->ni", rows, origin)])


def geometry_of(evidence: Evidence) -> Geometry:
    """As its camera sees it."""
    shutters, velocities = evidence.shared(motion_of)
    longest_s = abs(shutters["row_s"]) * shutters["middle_row"] + abs(shutters["exposure_s"]) / 2
    level = evidence.shared(tables_of)["instances"].rows["level"]
    return geometry_for(evidence, level, velocities, longest_s)


def geometry_for(evidence: Evidence, level: Array, velocities: Array, longest_s: Array) -> Geometry:
    """For a sensor whose rays are, by frame, at most so long before or after the step's instant."""
    recorded, (posed, mesh) = evidence.shared(tables_of)["instances"], posed_of(evidence)
    rows, meshes, forest = recorded.rows, posed.rows, forest_of(evidence.library)
    forest.extend(posed)
    if not np.diff(recorded.starts).all():
        raise ValueError("a record is malformed: it has no instances")
    to_world, placed = rows["world_from_mesh"].copy(), np.empty(len(rows), PLACED)
    placed["world_from_mesh"], placed["mesh_from_world"] = to_world, _inverses(to_world)
    placed["bias"] = 1 / (1 + DECAL_BIAS * meshes["layer"][mesh])
    sides = np.linalg.norm(to_world[..., :2], axis=1)
    placed["repeats"] = np.where(meshes["stretches"][mesh, None], sides, 1)
    placed["root"] = forest.roots(mesh, level)
    placed["first_vertex"] = meshes["first_vertex"][mesh, level]
    placed["casts_shadow"], placed["label"] = meshes["casts_shadow"][mesh], meshes["label"][mesh]
    placed["instance"] = rows["instance"]
    placed["owner"] = by_owner(evidence, recorded)

    roots = forest.nodes[placed["root"]]
    middle, half = bounds(to_world, roots["low"], roots["high"])
    placed["velocity"] = velocities
    half += abs(placed["velocity"]) * longest_s[recorded.owners(), None]
    items, top = items_of(middle - half, middle + half), np.empty(2 * len(rows), NODE)
    build(items, recorded.starts, 1, items[:1].copy(), top)
    order, stacks = items["number"].copy(), np.zeros((2, DEEPEST + 2), np.int64)
    of_meshes = forest.nodes, forest.faces, forest.cuts, forest.textures.sums
    return Geometry(
        *of_meshes, placed, top, order, 2 * recorded.starts, stacks, np.zeros((3, MOST_RAYS))
    )


def camera_from_meshes(evidence: Evidence) -> Array:
    """(instances, 3, 4)."""
    instances = evidence.shared(tables_of)["instances"]
    pose = evidence.world_from_camera[instances.owners(), :3]
    moved = instances.rows["world_from_mesh"].copy()
    moved[..., 3] -= pose[..., 3]
    return np.asarray(pose[..., :3].swapaxes(1, 2) @ moved)
