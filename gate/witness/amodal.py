"""The clause on what each object would cover with nothing in front of it."""

import numpy as np

from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.gate.witness.case import Solids, case_of, solids_of
from framegate.gate.witness.luck import luck
from framegate.gate.witness.objects import LISTED, matches_of, worst_object
from framegate.gate.witness.rays import aim, blank_bundle, cast, extent_of_pixels
from framegate.gate.witness.sight import (
    Sight,
    blank_sight,
    camera_of,
    corners_of,
    look,
    rectangle_of,
    seen_from,
)
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel
from framegate.renderer.numeric.lanes import LANES, greatest, lanes_of, store
from framegate.renderer.spec.constants import NEAR_M

_PIXELS_A_RECOUNTED_ONE = 100  # a frame spends, on average, at most one ray for so many pixels,
_FEWEST_RECOUNTED = 256  # and this many more
_BUNDLE_COLUMNS = 8
_ROUNDING = 1e-6


@kernel
def _project(
    solids: Solids, settings: Array, bodies: Array, frames: Array, rectangles: Array
) -> None:
    """Widen each rectangle to hold x / z and y / z of its body, cut at the near plane."""
    for i in range(len(bodies)):
        body, rectangle = bodies[i], lanes_of((rectangles[i],))
        placement = seen_from(camera_of(settings[frames[i]]), body)
        for triangle in range(body["triangles"][0, 0], body["triangles"][0, 1]):
            corners = corners_of(solids, body["first_vertex"][0], triangle, placement)
            rectangle = greatest((rectangle, rectangle_of(corners, NEAR_M)))
        store(rectangles[i], rectangle)


@kernel
def _recount(
    solids: Solids,
    settings: Array,
    bodies: Array,
    frames: Array,
    boxes: Array,
    scratch: tuple[Sight, Array],
    counts: Array,
) -> None:
    """The fewest and the most pixels of each box whose rays meet its body."""
    (sight, bundle), down = scratch, lanes_of((0.0, 1.0, 2.0, 3.0))
    for i in range(len(bodies)):
        setting, (left, top, right, bottom) = settings[frames[i]], boxes[i]
        eye, body = camera_of(setting), bodies[i : i + 1]
        extent = extent_of_pixels(setting, (left, top, right, bottom), bundle)
        look(solids, body, eye, extent, sight)
        for row in range(top, bottom, LANES):
            for start in range(left, right, _BUNDLE_COLUMNS):
                columns = min(right - start, _BUNDLE_COLUMNS)
                for column in range(columns):
                    aim(setting, lanes_of((start + column,)), down + row, bundle[column])
                cast(solids, body, eye, sight, bundle[:columns])
                for rays in bundle[:columns]:
                    for lane in range(min(bottom - row, LANES)):
                        counts[i, 0] += rays["nearest"][lane] < np.inf
                        counts[i, 1] += min(rays["nearest"][lane], rays["grazed"][lane]) < np.inf


def _area(boxes: Array) -> Array:
    return np.asarray(np.maximum(boxes[:, 2:] - boxes[:, :2].astype(float), 0).prod(axis=1))


def _extents(evidence: Evidence) -> Array:
    """(bodies, 4): left, top, right and bottom in pixels; zeros for what is not countable."""
    case = evidence.shared(case_of)
    countable = np.flatnonzero(case.bodies.rows["instance"])
    bodies, frames = case.bodies.rows[countable], case.bodies.owners()[countable]
    found = np.full((len(countable), LANES), -1e6)
    _project(solids_of(evidence.library), case.settings, bodies, frames, found)
    extents, lens = np.zeros((len(case.bodies.rows), 4)), case.settings[frames, None]
    found = (found[:, [1, 3, 0, 2]] * (-1, -1, 1, 1)).reshape(-1, 2, 2)
    extents[countable] = (found * lens["focal"] + lens["principal"]).reshape(-1, 4)
    return extents


def _silhouettes(evidence: Evidence, boxes: Array) -> Array:
    """(bodies, 2): the fewest and the most pixels that each can cover, within its box.

    One object a frame is recounted by rays; a large one only now and then.
    """
    case, camera, areas = evidence.shared(case_of), evidence.program.camera, _area(boxes)
    shown, frame = np.flatnonzero(areas), case.bodies.owners()
    frames, firsts, counts = np.unique(frame[shown], return_index=True, return_counts=True)
    which, whether = luck("recount", evidence.stack.numbers[frames], 2).T
    chosen = shown[firsts + (which * counts).astype(int)]
    budget = _FEWEST_RECOUNTED + camera.width * camera.height / _PIXELS_A_RECOUNTED_ONE
    chosen = chosen[whether * areas[chosen] < budget]
    counted, solids = np.zeros((len(chosen), 2), np.int64), solids_of(evidence.library)
    bodies = case.bodies.rows[chosen]
    scratch = blank_sight(bodies, frame[chosen]), blank_bundle()
    _recount(solids, case.settings, bodies, frame[chosen], boxes[chosen], scratch, counted)
    bounds = np.column_stack([np.zeros(len(areas)), areas])
    bounds[chosen] = counted
    return bounds


def _amodal(evidence: Evidence) -> Reading:
    objects = evidence.objects.rows
    matches = evidence.shared(matches_of)
    camera = evidence.program.camera
    size, extents = (camera.width, camera.height) * 2, _extents(evidence)
    # A box's sides are the extent rounded inwards to pixel centres, with 1 added to the far ones.
    own, far_sides = extents[matches.body], (0, 0, 1, 1)
    inwards = (objects["amodal_box"] - far_sides - own) * (1, 1, -1, -1)
    box_off = np.maximum(-inwards, inwards - 1).max(axis=1) > _ROUNDING * (1 + abs(own).max(axis=1))

    boxes = np.clip(np.floor(extents) + far_sides, 0, size) * extents.any(axis=1, keepdims=True)
    bounds = _silhouettes(evidence, boxes.astype(np.int64))
    covered, (fewest, most) = objects["amodal_pixels"], bounds[matches.body].T
    miscounted = (covered < np.maximum(fewest, objects["pixels"])) | (covered > most)
    with np.errstate(all="ignore"):
        inside = _area(np.clip(objects["amodal_box"], 0, size)) / _area(objects["amodal_box"])
        fraction_off = abs(objects["visible_fraction"] - objects["pixels"] / covered)
        truncation_off = abs(objects["truncation"] - (1 - inside))
    errors = {
        "its amodal box is not the projection of its mesh": box_off,
        "its amodal pixel count is not that of its silhouette": miscounted,
        "its visible fraction is not pixels / amodal pixels": ~(fraction_off < _ROUNDING),
        "its truncation is not its amodal box's share outside": ~(truncation_off < _ROUNDING),
    }
    reading = worst_object(evidence, errors)
    missing = np.setdiff1d(np.flatnonzero(bounds[:, 0]), matches.body[matches.known])
    unlisted = evidence.shared(case_of).bodies.owners()[missing]
    reading.measured[unlisted] = 1

    def explain(position: int) -> str:
        if position in unlisted or reading.explain is None:
            return "an object that is in view has no row"
        return reading.explain(position)

    return reading._replace(explain=explain)


AMODAL = FrameClause(
    "amodal",
    "Amodal boxes, amodal pixel counts, visible fractions and truncation follow from the meshes.",
    LISTED,
    Tolerance(0, "problems", "exact, but for float32 rounding of the two shares"),
    _amodal,
)
