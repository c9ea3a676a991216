"""Outside the image circle there is nothing, and inside it there is the scene."""

import numpy as np

from framegate.gate.checks.rays import stored_rays
from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.renderer.classes import UNLABELLED

_LABELS = ("depth_mm", "range_mm", "instance", "normal")


def _circle(evidence: Evidence) -> Reading:
    maps, rays = evidence.stack.maps, evidence.shared(stored_rays)
    outside = np.isnan(rays.tables[..., 0])[rays.of_frame]
    blank = maps["semantic"] == UNLABELLED
    if (distances := maps.get(evidence.stack.lens_model.distance_map)) is not None:
        blank &= distances == 0
    wrong, places = outside != blank, np.flatnonzero(outside)
    for name in maps.keys() & {"image", *_LABELS}:
        values = maps[name].reshape(outside.size, -1)[places]
        wrong.flat[places[np.flatnonzero(values) // values.shape[1]]] = True
    rows, columns = np.divmod(wrong.reshape(len(wrong), -1).argmax(axis=1), wrong.shape[2])

    def explain(position: int) -> str:
        pixel = f"({columns[position]}, {rows[position]})"
        if outside[position, rows[position], columns[position]]:
            return f"{pixel} is outside the image circle, but is not black and unlabelled"
        return f"{pixel} is inside the image circle, but has no label"

    counts = np.count_nonzero(wrong, axis=(1, 2)) * 1.0
    return Reading(counts, explain, np.column_stack([columns, rows]))


CIRCLE = FrameClause(
    "circle",
    "Pixels outside the image circle are black and unlabelled, and no others are unlabelled.",
    frozenset({"image", "semantic", "camera"}),
    Tolerance(0, "pixels", "exact"),
    _circle,
)
