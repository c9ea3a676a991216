"""The clause on what each object would cover with nothing in front of it. All are counted again."""

import math

import numpy as np

from framegate.gate.checks.rays import StoredRays, bent_rays
from framegate.gate.clause import DISTANCES, Evidence, FrameClause, Reading, Tolerance
from framegate.gate.record.posing import posed_of
from framegate.gate.record.tables import tables_of
from framegate.gate.witness.geometry import MOST_RAYS, Geometry, camera_from_meshes, geometry_of
from framegate.gate.witness.lens import centre_ray, lenses_of
from framegate.gate.witness.motion import in_world, motion_of, row_time
from framegate.gate.witness.objects import LISTED, matches_of, worst_object
from framegate.gate.witness.outlines import project_outlines
from framegate.gate.witness.rays import FOR_SIGHT, RAY, aim, cast_at_instance
from framegate.gate.witness.vectors import (
    origin_of,
)
from framegate.renderer.classes import EGO_VEHICLE
from framegate.renderer.frame import Array, blank_rows
from framegate.renderer.numeric.jit import inline, kernel
from framegate.renderer.spec.constants import NEAR_M

_BLOCK = math.isqrt(MOST_RAYS)  # pixels a side, whose rays are cast together
_ROUNDING = 1e-6
_FURTHEST_PX = 1e9
_INWARDS = np.array([1, 1, -1, -1])
_NO_BOX = _INWARDS * _FURTHEST_PX

_MESH = ("first_vertex", "vertex_count", "first_triangle", "triangle_count")

# Boxes are left, top, right and bottom.
_SILHOUETTE = np.dtype(
    [
        *((name, "i8") for name in ("frame", "row", "instance")),  # `row` among the instances
        *((name, "i8") for name in _MESH),
        ("camera_from_mesh", "f8", (3, 4)),
        ("velocity", "f8", 3),
        ("is_listed", "i8"),
        ("extent", "f8", 4),  # of its projected outline
        ("furthest_m", "f8"),  # of those, from the eye
        ("searched", "i8", 4),
        ("reach", "i8", 4),  # of the pixels that it may cover, half-open
        *((name, "i8") for name in ("fewest", "most")),  # pixels
    ]
)


@inline
def _note(each: np.void, column: int, row: int, certain: bool) -> None:
    reach = each["reach"]
    each["fewest"], each["most"] = each["fewest"] + certain, each["most"] + 1
    reach[0], reach[1] = min(reach[0], column), min(reach[1], row)
    reach[2], reach[3] = max(reach[2], column + 1), max(reach[3], row + 1)


@kernel
def _recount(
    geometry: Geometry,
    cameras: tuple[Array, StoredRays, Array],
    maps: tuple[Array, Array, Array],
    room: tuple[Array, Array],
    silhouettes: Array,
) -> None:
    """An object covers its own pixels, and those where a ray meets it behind what is stored."""
    (rays, pixels), (lenses, stored, shutters) = room, cameras
    for each in silhouettes:
        (left, top, right, bottom), frame = each["searched"], each["frame"]
        depth_mm = maps[0][frame]
        ids = maps[1][frame]
        semantic = maps[2][frame]
        shutter = shutters[frame]
        rows = 1 if shutter["row_s"] else _BLOCK  # rays that are cast together share an instant
        for block_top in range(top, bottom, rows):
            time_s = row_time(shutter, float(block_top))
            for block_left in range(left, right, _BLOCK):
                count, nearest = 0, np.inf
                for row in range(block_top, min(block_top + rows, bottom)):
                    for column in range(block_left, min(block_left + _BLOCK, right)):
                        at = np.uint64(row), np.uint64(column)
                        is_ego = semantic[at] == EGO_VEHICLE  # it hides even what is nearer
                        near = 0.0 if is_ego else depth_mm[at] * 0.000999 - 0.001
                        if ids[at] == each["instance"]:
                            _note(each, column, row, True)
                        elif is_ego or (depth_mm[at] and near < each["furthest_m"]):
                            way = centre_ray(lenses, stored, frame, column, row)
                            aim(rays[count], in_world(shutter, time_s, way), time_s)
                            pixels[count, 0], pixels[count, 1] = column, row
                            count, nearest = count + 1, min(nearest, near)
                if count:
                    eye, near = origin_of(shutter["pose"]), max(nearest, NEAR_M)
                    cast_at_instance(
                        geometry, each["row"], eye, near, FOR_SIGHT, True, rays[:count]
                    )
                for i in range(count):
                    if min(rays[i]["nearest"], rays[i]["rival"]) < np.inf:
                        _note(each, pixels[i, 0], pixels[i, 1], rays[i]["instance"] >= 0)


def _silhouettes(evidence: Evidence, listed: Array) -> Array:
    """One for each countable instance. `listed` has any stored amodal box, by instance."""
    instances, (meshes, mesh) = evidence.shared(tables_of)["instances"], posed_of(evidence)
    rows = np.flatnonzero(instances.rows["instance"])
    camera = evidence.program.camera
    maps = evidence.stack.maps
    found, lenses = blank_rows(len(rows), _SILHOUETTE), evidence.shared(lenses_of)
    shutters, velocities = evidence.shared(motion_of)
    found["velocity"], found["is_listed"] = velocities[rows], listed[rows, 0] != _NO_BOX[0]
    found["frame"] = instances.owners()[rows]
    found["row"] = rows
    found["instance"] = instances.rows["instance"][rows]
    found["camera_from_mesh"] = evidence.shared(camera_from_meshes)[rows]
    for name in _MESH:
        found[name] = meshes.rows[name][mesh[rows], instances.rows["level"][rows]]
    found["extent"] = found["reach"] = _NO_BOX
    project_outlines(lenses, shutters, meshes.vertices, meshes.triangles, found)
    found["extent"] = found["extent"].clip(-_FURTHEST_PX, _FURTHEST_PX)
    searched = _round_both(np.floor(found["extent"]) + (0, 0, 2, 2), listed[rows])
    found["searched"] = np.clip(searched, 0, (camera.width, camera.height) * 2)
    stored = evidence.distances_mm, maps["instance"], maps["semantic"]
    cameras = lenses, evidence.shared(bent_rays), shutters
    room = np.zeros(_BLOCK**2, RAY), np.zeros((_BLOCK**2, 2), np.int64)
    _recount(evidence.shared(geometry_of), cameras, stored, room, found)
    return found


def _round_both(one: Array, other: Array) -> Array:
    return np.asarray(np.minimum(one * _INWARDS, other * _INWARDS) * _INWARDS)


def _area(boxes: Array) -> Array:
    return np.asarray(np.maximum(boxes[:, 2:] - boxes[:, :2].astype(float), 0).prod(axis=1))


def _amodal(evidence: Evidence) -> Reading:
    objects = evidence.objects.rows
    matches = evidence.shared(matches_of)
    camera = evidence.program.camera
    box, covered = objects["amodal_box"], objects["amodal_pixels"]
    listed = np.tile(_NO_BOX, (len(evidence.shared(tables_of)["instances"].rows), 1))
    listed[matches.row] = box
    found = _silhouettes(evidence, listed)
    own = np.append(found, blank_rows(1, _SILHOUETTE))[np.searchsorted(found["row"], matches.row)]

    # A box is the extent rounded inwards to pixel centres, or the silhouette if that is wider.
    extent = own["extent"] + (0, 0, 1, 1)
    rounding = _ROUNDING * (1 + abs(own["extent"]).max(axis=1, initial=0))
    too_small = ((box - extent) * _INWARDS - 1).max(axis=1, initial=0)
    too_large = ((_round_both(extent, own["reach"]) - box) * _INWARDS).max(axis=1, initial=0)
    with np.errstate(all="ignore"):
        inside = _area(np.clip(box, 0, (camera.width, camera.height) * 2)) / _area(box)
        fraction_off = abs(objects["visible_fraction"] - objects["pixels"] / covered)
        truncation_off = abs(objects["truncation"] - (1 - inside))
    misplaced = np.maximum(too_small, too_large) > rounding
    miscounted = (covered < own["fewest"]) | (covered > own["most"])
    errors = {
        "its amodal box is not the projection of its mesh": misplaced,
        "its amodal pixel count is not that of its silhouette": miscounted,
        "its visible fraction is not pixels / amodal pixels": ~(fraction_off < _ROUNDING),
        "its truncation is not its amodal box's share outside": ~(truncation_off < _ROUNDING),
    }
    reading = worst_object(evidence, errors)
    has_row = np.isin(found["row"], matches.row[matches.known])
    unlisted = found["frame"][(found["fewest"] > 0) & ~has_row]
    reading.measured[unlisted] = 1

    def explain(position: int) -> str:
        if position in unlisted or reading.explain is None:
            return "an object that is in view has no row"
        return reading.explain(position)

    return reading._replace(explain=explain)


AMODAL = FrameClause(
    "amodal",
    "Amodal boxes, amodal pixel counts, visible fractions and truncation follow from the meshes.",
    LISTED | {DISTANCES, "instance", "semantic"},
    Tolerance(0, "problems", "exact, but for float32 rounding of the two shares"),
    _amodal,
)
