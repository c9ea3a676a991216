"""No few pixels of an object lie far from the rest of it."""

import numpy as np

from framegate.gate.checks.alignment.edges import nearness_of
from framegate.gate.checks.alignment.windows import Window, each_object
from framegate.gate.checks.causes import with_cause
from framegate.gate.checks.each import Finding
from framegate.gate.clause import DISTANCES, NOTHING, FrameClause, Tolerance
from framegate.renderer.frame import Array

_LARGEST_ISLAND = 0.02  # of its object's pixels
_HIDDEN_WEIGHT = 0.2  # a gap that something nearer fills may hold the rest of the object


def _gap(near: Array | None, island: Array, body: Array) -> float:
    """In pixels, along the line between two of them."""
    length = int(np.linalg.norm(island - body))
    if near is None:
        return _HIDDEN_WEIGHT * length
    along = near[tuple(np.rint(np.linspace(island, body, length + 1)).astype(int).T)]
    # An island that has the depth of its surroundings is no surface of its own.
    around = near[tuple(slice(max(at - 2, 0), at + 3) for at in island)]
    if np.ptp(around) <= 0.02 * along[0] and abs(along[0] - along[-1]) > 0.1 * along[-1]:
        return length
    behind = np.count_nonzero(along < 0.9 * np.linspace(along[0], along[-1], length + 1))
    return float(behind + _HIDDEN_WEIGHT * (length - behind))


def _farthest_island(window: Window) -> Finding:
    from scipy import ndimage
    from scipy.spatial import KDTree

    if not window.is_a_thing:
        return Finding(NOTHING)
    pieces = ndimage.label(window.own, np.ones((3, 3)))[0][window.own]
    small = np.bincount(pieces)[pieces] <= _LARGEST_ISLAND * len(pieces)
    if not small.any() or small.mean() > 0.5:
        return Finding(0)
    pixels = np.argwhere(window.own) + [part.start for part in window.slices]
    islands, body = pixels[small], pixels[~small]
    last = np.subtract(window.evidence.stack.maps["instance"].shape[1:], 1)
    if all(((part == 0) | (part == last)).any() for part in (islands, body)):
        return Finding(NOTHING)  # they may be joined outside the picture
    apart, nearest = KDTree(body).query(islands)
    island, evidence = islands[apart.argmax()], window.evidence
    has_depth, where = DISTANCES in evidence.declared.facts, (int(island[1]), int(island[0]))
    near = evidence.shared(nearness_of)[0][window.position] if has_depth else None

    def says() -> str:
        count = np.count_nonzero(apart > apart.max() / 2)
        symptom = f"{count} pixels at {where} have the id of {window.name}"
        symptom += f", {apart.max():.0f} px from the rest of it"
        return with_cause(symptom, f"{window.name} has stray pixels, which stretch its box")

    size_px = np.linalg.norm(np.ptp(body, axis=0) + 1)
    return Finding(float(_gap(near, island, body[nearest[apart.argmax()]]) / size_px), says, where)


ISLANDS = FrameClause(
    "islands",
    "No few pixels of an object lie far from the rest of it, unless something hides the gap.",
    frozenset({"instance"}),
    Tolerance(2, "x its size", "clean frames; a gap that something may hide counts a fifth"),
    each_object(_farthest_island, 0),
    unmeasured="no object is large enough and has a box or a road user's class",
)
