"""The clause on what each object would cover with nothing in front of it."""

import numpy as np

from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.gate.witness.case import Solids, case_of, solids_of
from framegate.gate.witness.luck import luck
from framegate.gate.witness.objects import LISTED, matches_of, worst_object
from framegate.gate.witness.rays import (
    BUNDLE,
    MOST_RAYS,
    aim,
    axes_of,
    carry,
    cast,
    plus,
    seen_from,
    triple,
)
from framegate.renderer.frame import Array
from framegate.renderer.jit import kernel
from framegate.renderer.laws import NEAR_M

_PIXELS_A_RECOUNTED_ONE = 100  # a frame spends, on average, at most one ray for so many pixels,
_FEWEST_RECOUNTED = 256  # and this many more
_ROUNDING = 1e-6


@kernel
def _project(solids: Solids, settings: Array, bodies: Array, frames: Array, extents: Array) -> None:
    """Widen each (low, high) extent to hold x / z and y / z of all of its body past the near plane."""
    for i in range(len(bodies)):
        setting, body, extent = settings[frames[i]], bodies[i], extents[i]
        frame = seen_from(triple(setting["eye"]), axes_of(setting["axes"]), body)
        for corners in solids.corners[body["triangles"][0, 0] : body["triangles"][0, 1]]:
            points = (carry(frame, corners[0]), carry(frame, corners[1]), carry(frame, corners[2]))
            for corner in range(3):
                point = points[corner]
                for other in range(3 if point[2] < NEAR_M else 1):
                    seen = point
                    if point[2] < NEAR_M:
                        if points[other][2] < NEAR_M:
                            continue
                        way = plus(points[other], -1.0, point)
                        seen = plus(point, (NEAR_M - point[2]) / way[2], way)
                    for axis in range(2):
                        extent[0, axis] = min(extent[0, axis], seen[axis] / seen[2])
                        extent[1, axis] = max(extent[1, axis], seen[axis] / seen[2])


@kernel
def _recount(
    solids: Solids,
    settings: Array,
    bodies: Array,
    frames: Array,
    boxes: Array,
    bundles: Array,
    counts: Array,
) -> None:
    """The fewest and the most pixels of each box whose rays meet its body."""
    bundle = bundles[0]
    for i in range(len(bodies)):
        setting, (left, top, right, bottom) = settings[frames[i]], boxes[i]
        for start in range(0, (right - left) * (bottom - top), MOST_RAYS):
            count = min((right - left) * (bottom - top) - start, MOST_RAYS)
            for ray in range(count):
                row, column = divmod(start + ray, right - left)
                aim(setting, left + column, top + row, bundle, ray)
            cast(
                solids,
                bodies[i : i + 1],
                triple(setting["eye"]),
                axes_of(setting["axes"]),
                np.int64(0),
                bundle,
                count,
            )
            for ray in range(count):
                counts[i, 0] += bundle["nearest"][ray] < np.inf
                counts[i, 1] += min(bundle["nearest"][ray], bundle["grazed"][ray]) < np.inf


def _area(boxes: Array) -> Array:
    return np.asarray(np.maximum(boxes[:, 2:] - boxes[:, :2].astype(float), 0).prod(axis=1))


def _amodal(evidence: Evidence) -> Reading:
    case, solids, objects = (
        evidence.shared(case_of),
        solids_of(evidence.library),
        evidence.objects.rows,
    )
    camera, numbers, matches = (
        evidence.program.camera,
        evidence.stack.numbers,
        evidence.shared(matches_of),
    )
    size, bodies, frame = (camera.width, camera.height) * 2, case.bodies.rows, case.bodies.owners()

    countable = np.flatnonzero(bodies["instance"])
    found = np.tile([[1e6], [-1e6]], (len(countable), 1, 2))
    _project(solids, case.settings, bodies[countable], frame[countable], found)
    extents = np.zeros((len(bodies), 4))
    lens = case.settings[frame[countable], None]
    extents[countable] = (found * lens["focal"] + lens["principal"]).reshape(-1, 4)
    # A box's sides are the extent rounded inwards to pixel centres, with 1 added to the far ones.
    inwards = (objects["amodal_box"] - (0, 0, 1, 1) - extents[matches.body]) * (1, 1, -1, -1)
    box_off = np.maximum(-inwards, inwards - 1).max(axis=1) > _ROUNDING * (
        1 + abs(extents[matches.body]).max(axis=1)
    )

    # One object a frame is recounted by rays; a large one only now and then.
    in_image = np.clip(np.floor(extents) + (0, 0, 1, 1), 0, size).astype(np.int64)
    shown = countable[_area(in_image[countable]) > 0]
    starts = np.searchsorted(frame[shown], np.arange(len(numbers) + 1))
    which, whether = luck("recount", numbers, 2)[np.diff(starts) > 0].T
    chosen = shown[
        starts[:-1][np.diff(starts) > 0]
        + (which * np.diff(starts)[np.diff(starts) > 0]).astype(int)
    ]
    budget = _FEWEST_RECOUNTED + camera.width * camera.height / _PIXELS_A_RECOUNTED_ONE
    chosen = chosen[whether * _area(in_image[chosen]) < budget]
    counts = np.zeros((len(chosen), 2), np.int64)
    _recount(
        solids,
        case.settings,
        bodies[chosen],
        frame[chosen],
        in_image[chosen],
        np.zeros(1, BUNDLE),
        counts,
    )
    bounds = np.column_stack([np.zeros(len(bodies)), _area(in_image)])
    bounds[chosen] = counts

    covered, (fewest, most) = objects["amodal_pixels"], bounds[matches.body].T
    with np.errstate(all="ignore"):
        fraction = objects["pixels"] / covered
        truncation = 1 - _area(np.clip(objects["amodal_box"], 0, size)) / _area(
            objects["amodal_box"]
        )
    errors = {
        "its amodal box is not the projection of its mesh": box_off,
        "its amodal pixel count is not that of its silhouette": (
            covered < np.maximum(fewest, objects["pixels"])
        )
        | (covered > most),
        "its visible fraction is not pixels / amodal pixels": ~(
            abs(objects["visible_fraction"] - fraction) < _ROUNDING
        ),
        "its truncation is not the share of its amodal box outside the image": ~(
            abs(objects["truncation"] - truncation) < _ROUNDING
        ),
    }
    reading = worst_object(evidence, errors)
    unlisted = frame[np.setdiff1d(chosen[counts[:, 0] > 0], matches.body[matches.known])]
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
