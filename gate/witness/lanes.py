"""The clause on the polylines of lane lines."""

import math

import numpy as np

from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.gate.record.meshes import meshes_of
from framegate.gate.record.tables import tables_of
from framegate.gate.witness.motion import motion_of, projected
from framegate.renderer.classes import ROAD
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import LANE_REACH_M, NEAR_M, TOUCH_M
from framegate.renderer.spec.models import LANE_LINES

_ROUNDING_M, _ROUNDING_PX = 1e-4, 1e-3


def _due(evidence: Evidence, at: int) -> Array:
    """Rows of line, kind, class, and a position."""
    meshes, eye = meshes_of(evidence.library), evidence.world_from_camera[at, :3, 3]
    instances, lines = evidence.shared(tables_of)["instances"].of(at), [np.zeros((0, 6))]
    models = np.array(list(meshes.first))
    model = models[np.searchsorted(list(meshes.first.values()), instances["mesh"], "right") - 1]
    painted = np.flatnonzero(np.isin(model, LANE_LINES))
    along, _, _, start = instances["world_from_mesh"][painted].transpose(2, 0, 1)
    breaks = np.flatnonzero(abs(start[1:] - (start + along)[:-1]).max(axis=1) > TOUCH_M) + 1
    for pieces in np.split(np.arange(len(painted)), breaks) if len(painted) else ():
        corners = np.vstack([start[pieces[0]], (start + along)[pieces]])
        ends = np.cumsum([0, *np.linalg.norm(along[pieces], axis=1)])
        metres = np.arange(math.ceil(ends[-1] - TOUCH_M))
        points = np.column_stack([np.interp(metres, ends, values) for values in corners.T])
        points = points[abs(points - eye)[:, :2].max(axis=1) <= LANE_REACH_M + TOUCH_M]
        first = painted[pieces[0]]
        label = meshes.rows["label"][instances["mesh"][first]]
        named = len(lines) - 1, LANE_LINES.index(model[first]), label
        lines.append(np.column_stack([np.tile(named, (len(points), 1)), points]))
    return np.vstack(lines)


def _problem(evidence: Evidence, at: int) -> str:
    stored, due = evidence.shared(tables_of)["lanes"].of(at), _due(evidence, at)
    listed = np.column_stack([stored["line"], stored["kind"], stored["position_m"]])
    if len(stored) != len(due) or (abs(listed - np.delete(due, 2, axis=1)) > _ROUNDING_M).any():
        return "its points are not those of the lines that are painted"
    pose, semantic = evidence.world_from_camera[at, :3], evidence.stack.maps["semantic"][at]
    ground = evidence.shared(motion_of).velocities[evidence.record["instances"].starts[at]]
    points = (due[:, 3:] - pose[:, 3]) @ pose[:, :3]
    seen = projected(evidence, np.array([at]), ground[None], points[None])[0]
    size, (column, row, flag) = np.array(semantic.shape[::-1]), stored["pixel"].T.astype(float)
    margin = np.minimum(seen[:, :2] + 0.5, size - 0.5 - seen[:, :2]).min(axis=1)
    margin = np.where(seen[:, 2] >= NEAR_M, np.nan_to_num(margin, nan=-1), -1)
    if np.where(flag > 0, margin < -_ROUNDING_PX, margin > _ROUNDING_PX).any():
        return "a point is flagged as outside the picture and is inside, or the reverse"
    if (
        abs(stored["pixel"][:, :2] - np.where(flag[:, None] > 0, seen[:, :2], 0)) > _ROUNDING_PX
    ).any():
        return "a point's pixel is not its projection"
    shows = semantic[np.floor(row + 0.5).astype(int), np.floor(column + 0.5).astype(int)]
    if ((flag > 0) & (flag != 1 + ((shows == ROAD) | (shows == due[:, 2])))).any():
        return "a point is flagged as hidden and is not, or the reverse"
    return ""


def _lanes(evidence: Evidence) -> Reading:
    problems = [_problem(evidence, at) for at in range(len(evidence.stack))]
    return Reading(np.array(list(map(bool, problems)), float), problems.__getitem__)


LANES = FrameClause(
    "lanes",
    "The polylines run along the recorded lane lines, and their pixels are their projections.",
    frozenset({"record", "camera", "semantic", "lane lines"}),
    Tolerance(0, "problems", "float32 rounding"),
    _lanes,
)
