"""The clause that judges each level of detail that was drawn against the full mesh."""

import numpy as np

from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance, worst_by_frame
from framegate.gate.numeric.transforms import bounds
from framegate.gate.numeric.uniforms import uniforms_by_row
from framegate.gate.record.meshes import meshes_of
from framegate.gate.record.tables import tables_of
from framegate.gate.witness.geometry import forest_of
from framegate.gate.witness.lens import px_per_radian
from framegate.gate.witness.shadows import unit_interval
from framegate.gate.witness.tree import DEEPEST
from framegate.gate.witness.vectors import Vector, cross, dot, minus, moved, vector
from framegate.renderer.data.library import LEVELS
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, kernel
from framegate.renderer.spec import constants

_LIMIT = f"{constants.DETAIL_ERROR_PX:g} px"
_POINTS = 8  # on each instance: half on the full mesh, and half on what was drawn
_ROUNDING = 1e-6  # of float32 vertices, in metres, and of the lens's resolution, as a share


@inline
def _within_edge(offset: Vector, edge: Vector, reach: float) -> bool:
    gap = moved(offset, -unit_interval(dot(offset, edge) / max(dot(edge, edge), 1e-30)), edge)
    return dot(gap, gap) <= reach * reach


@inline
def _within(face: np.void, point: Vector, reach: float) -> bool:
    corners, over_it = face["corners"], True
    a = vector(corners[0])
    flat = cross(minus(vector(corners[1]), a), minus(vector(corners[2]), a))
    for corner in range(3):
        start = vector(corners[corner - 1])
        offset, edge = minus(point, start), minus(vector(corners[corner]), start)
        if _within_edge(offset, edge, reach):
            return True
        over_it &= dot(cross(edge, offset), flat) > 0
    return over_it and dot(flat, minus(point, a)) ** 2 <= reach * reach * dot(flat, flat)


@inline
def _near_mesh(
    nodes: Array, faces: Array, root: int, point: Vector, reach: float, stack: Array
) -> bool:
    stack[0], waiting = root, 1
    while waiting:
        waiting -= 1
        node, gap = nodes[stack[waiting]], 0.0
        for axis in range(3):
            gap += max(node["low"][axis] - point[axis], point[axis] - node["high"][axis], 0.0) ** 2
        if gap > reach * reach:
            continue
        if not node["count"]:
            stack[waiting] = node["first"]
            stack[waiting + 1] = node["first"] + 1
            waiting = waiting + 2
        for face in faces[node["first"] : node["first"] + node["count"]]:
            if _within(face, point, reach):
                return True
    return False


@inline
def _some_point(nodes: Array, faces: Array, root: int, chance: Array) -> Vector:
    """Going down the tree at random favours what lies apart, such as a pole under a fine head."""
    node, left = nodes[root], chance[0]
    while not node["count"]:
        node, left = nodes[node["first"] + (left >= 0.5)], 2 * left % 1
    corners = faces[node["first"] + int(left * node["count"])]["corners"]
    a, b, c = vector(corners[0]), vector(corners[1]), vector(corners[2])
    out = np.sqrt(chance[1])
    return moved(moved(a, out, minus(b, a)), out * chance[2], minus(c, b))


@kernel
def _count_far_points(
    nodes: Array,
    faces: Array,
    roots: Array,
    reaches: Array,
    chances: Array,
    stack: Array,
    far: Array,
) -> None:
    for i, point in np.ndindex(chances.shape[:2]):
        on_one = _some_point(nodes, faces, roots[i, point % 2], chances[i, point])
        other = roots[i, 1 - point % 2]
        far[i] += not _near_mesh(nodes, faces, other, on_one, float(reaches[i]), stack)


def _detail(evidence: Evidence) -> Reading:
    instances, meshes = evidence.shared(tables_of)["instances"], meshes_of(evidence.library)
    rows, frame, forest = instances.rows, instances.owners(), forest_of(evidence.library)
    mesh, level, to_world = rows["mesh"], rows["level"], rows["world_from_mesh"]
    middle, half = bounds(to_world, meshes.rows["low"][mesh], meshes.rows["high"][mesh])
    gap = np.maximum(abs(middle - evidence.world_from_camera[frame, :3, 3]) - half, 0)
    distance_m = np.maximum(np.linalg.norm(gap, axis=1), constants.NEAR_M)
    px_per_m = px_per_radian(evidence)[frame] / distance_m
    scale = np.linalg.norm(to_world[..., :3], axis=1).max(axis=1)
    allowed = constants.DETAIL_ERROR_PX / px_per_m / scale

    radius_px = px_per_m * np.minimum(np.linalg.norm(half, axis=1), constants.DETAIL_MOST_RADIUS_M)
    by_error = meshes.rows["error_m"][mesh, 1:] / allowed[:, None]
    load = np.maximum(by_error, radius_px[:, None] / constants.DETAIL_RADIUS_PX)
    levels = np.arange(1, LEVELS) * (rows["owner"] > 0)[:, None]
    least, most = (((load <= 1 + by) * levels).max(axis=1) for by in (-_ROUNDING, _ROUNDING))

    coarse, far = np.flatnonzero(level), np.zeros(len(rows), np.int64)
    roots = np.column_stack([forest.roots(mesh[coarse], of[coarse]) for of in (0 * level, level)])
    chances = uniforms_by_row("detail", evidence.stack.numbers, instances, 3 * _POINTS)
    chances, stack = chances[coarse].reshape(-1, _POINTS, 3), np.zeros(DEEPEST + 2, np.int64)
    reaches, counts = allowed[coarse] * (1 + _ROUNDING) + 10 * _ROUNDING, far[coarse]
    _count_far_points(forest.nodes, forest.faces, roots, reaches, chances, stack, counts)
    far[coarse] = counts
    wrong = (far > 0) | (level < least) | (level > most)
    _, example = worst_by_frame(wrong + far, frame, len(evidence.stack))

    def explain(position: int) -> str:
        at = example[position]
        model = [name for name, first in meshes.first.items() if first <= mesh[at]][-1]
        if far[at]:
            return f"level {level[at]} of a {model} is over {_LIMIT} from its full mesh"
        return f"a {model} is at level {level[at]}, where its size and error call for {most[at]}"

    return Reading(np.bincount(frame, wrong, len(evidence.stack)), explain)


DETAIL = FrameClause(
    "detail",
    f"What is drawn of each mesh is within {_LIMIT} of the full mesh, and is the level that its "
    "size calls for.",
    frozenset({"record", "camera"}),
    Tolerance(0, "instances", "the declared error, and float32 rounding of the vertices"),
    _detail,
)
