"""A clip's meshes, bent at their joints by the formula that the library declares.

Every joint turns about y, so a point is the complex number x + iz, and a joint multiplies it.
"""

from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.numeric.transforms import numbered
from framegate.gate.record.meshes import Meshes, meshes_of
from framegate.gate.record.tables import mover_of, tables_of
from framegate.renderer.data.library import FOOT, JOINTS, KEYPOINT_JOINTS, PARENTS, WALKS
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import FULL_STRIDE_MPS


class Bends(NamedTuple):
    """By instance and joint: a point p goes to p x turn + shift."""

    rows: Array  # the instances that bend
    turns: Array
    shifts: Array

    def apply(self, instance: Array, joint: Array, points: Array) -> Array:
        bent = _flat(points) * self.turns[instance, joint] + self.shifts[instance, joint]
        return np.stack([bent.real, points[..., 1], bent.imag], axis=-1)


class Posed(NamedTuple):
    meshes: Meshes  # the library's, and then the bent ones
    mesh: Array  # by instance


def _flat(points: Array) -> Array:
    return np.asarray(points[..., 0] + np.complex128(1j) * points[..., 2])


def bends_of(evidence: Evidence) -> Bends:
    tables, library = evidence.shared(tables_of), meshes_of(evidence.library).rows
    instances, mover = tables["instances"].rows, mover_of(evidence, tables["instances"])
    rows = np.flatnonzero((mover >= 0) & (library["motion"][instances["mesh"]] > 0))
    meshes, movers = library[instances["mesh"][rows]], tables["movers"].rows[mover[rows]]
    joints, walks = meshes["joints"], meshes["motion"] == WALKS
    distance = movers["travelled_m"] / np.linalg.norm(movers["world_from_mesh"][..., 0], axis=1)
    phase = 2 * np.pi * distance / meshes["cycle_m"]
    waves = np.column_stack(
        [1 + 0 * phase, *(f(n * phase) for n in (1, 2) for f in (np.sin, np.cos))]
    )
    swing = np.linalg.norm(movers["velocity_mps"], axis=1) / FULL_STRIDE_MPS
    waves *= np.where(walks, np.minimum(swing, 1), 1)[:, None]
    angles = joints["spin"] * distance[:, None] + joints["still"]
    turn = np.exp(1j * np.radians(angles + (joints["gait"] * waves[:, None]).sum(axis=2)))
    built = _flat(joints["pivot"])
    pivots = built.copy()
    for joint, parent in list(enumerate(PARENTS))[1:]:
        pivots[:, joint] = pivots[:, parent] + turn[:, parent] * (
            built[:, joint] - built[:, parent]
        )
    lowest = [own[:, FOOT : FOOT + 2].imag.min(axis=1) for own in (built, pivots)]
    pivots += 1j * (walks * (lowest[0] - lowest[1]))[:, None]
    turns = np.ones((len(instances), JOINTS), complex)
    shifts = np.zeros_like(turns)
    turns[rows], shifts[rows] = turn, pivots - turn * built
    return Bends(rows, turns, shifts)


def _appended(library: Array, firsts: Array, counts: Array) -> tuple[Array, Array]:
    """The library's rows with a copy of these ranges after them, and where each copy starts."""
    whole, each = library.view(f"V{library.itemsize}"), counts.ravel()
    copies = whole[firsts.ravel().repeat(each) + numbered(each)]
    starts = len(library) + (np.cumsum(each) - each).reshape(counts.shape)
    return np.concatenate([whole, copies]).view(library.dtype), starts


def _posed(evidence: Evidence) -> Posed:
    library = meshes_of(evidence.library)
    mesh = evidence.shared(tables_of)["instances"].rows["mesh"]
    if not evidence.program.clip or not len((bends := evidence.shared(bends_of)).rows):
        return Posed(library, mesh)
    rows, mesh = library.rows[mesh[bends.rows]], mesh.copy()
    mesh[bends.rows] = len(library.rows) + np.arange(len(rows))
    triangles, rows["first_triangle"] = _appended(
        library.triangles, rows["first_triangle"], rows["triangle_count"]
    )
    vertices, rows["first_vertex"] = _appended(
        library.vertices, rows["first_vertex"], rows["vertex_count"]
    )
    own = vertices[len(library.vertices) :]
    instance = bends.rows.repeat(rows["vertex_count"].sum(1))
    own["position"] = bends.apply(instance, own["joint"], own["position"])
    own["normal"] = bends._replace(shifts=0 * bends.shifts).apply(
        instance, own["joint"], own["normal"]
    )
    rows["keypoints"] = bends.apply(
        bends.rows[:, None], np.array(KEYPOINT_JOINTS), rows["keypoints"]
    )
    starts = rows["first_vertex"][:, 0] - len(library.vertices)
    for name, end in (("low", np.minimum), ("high", np.maximum)):
        rows[name] = end(rows[name], end.reduceat(own["position"], starts))
    every = np.concatenate([library.rows, rows])
    return Posed(library._replace(rows=every, vertices=vertices, triangles=triangles), mesh)


def posed_of(evidence: Evidence) -> Posed:
    """Every camera has the main one's meshes, but for their levels of detail."""
    return evidence.main.shared(_posed)
