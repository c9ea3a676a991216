"""Object by object: each stands out in the depth, and has no pixels far from its body."""

from collections.abc import Iterator

import numpy as np

from framegate.gate.checks.alignment.edges import depth_jumps, nearness_of
from framegate.gate.checks.alignment.registration import object_name
from framegate.gate.checks.causes import with_cause
from framegate.gate.checks.each import Finding, each_frame, worst
from framegate.gate.clause import DISTANCES, NOTHING, Evidence, FrameClause, Tolerance
from framegate.renderer.frame import Array

_FEWEST_EDGES = 40
_FEWEST_CROSSINGS = 2  # an edge of the background goes in, and comes out
_DEEP_JUMP = 0.05  # of the depth
_LARGEST_SHARE = 0.25  # of the picture; a larger thing with no depth may be a backdrop
_SMALLEST_BODY_PX = 100
_LARGEST_ISLAND = 0.02  # of its object's pixels
_HIDDEN_WEIGHT = 0.2  # a gap that something nearer fills may hold the rest of the object


def _objects(
    evidence: Evidence, position: int, margin: int
) -> Iterator[tuple[int, tuple[slice, ...]]]:
    """Each id that is large enough, and the window round it."""
    from scipy import ndimage

    ids = evidence.stack.maps["instance"][position]
    pixels = np.bincount(ids.ravel())
    for number, window in enumerate(ndimage.find_objects(ids), 1):
        if window and pixels[number] >= _SMALLEST_BODY_PX:
            yield number, tuple(slice(max(s.start - margin, 0), s.stop + margin) for s in window)


def _label(evidence: Evidence, position: int, window: tuple[slice, ...], own: Array) -> int:
    semantic = evidence.stack.maps.get("semantic")
    return -1 if semantic is None else int(np.bincount(semantic[position][window][own]).argmax())


def _seams(own: Array, nearness: Array, errors: Array) -> tuple[int, int]:
    """Across the outline, along rows: how often depth runs straight on, and how often the object
    is in front. Its neighbour may be in front as well, and that shows nothing."""
    seamless = in_front = 0
    for step in 1, -1:
        inside, near, error = own[:, ::step], nearness[:, ::step], errors[:, ::step]
        rows, at = np.nonzero(inside[:, :-3] & inside[:, 1:-2] & ~inside[:, 2:-1] & ~inside[:, 3:])
        a, b, c, d = (near[rows, at + n] for n in range(4))
        allowed = 4 * error[rows, at + 1] + 0.05 * (abs(a - b) + abs(c - d))
        straight = np.maximum(abs(a - 2 * b + c), abs(b - 2 * c + d)) <= allowed
        seamless += int(straight.sum())
        in_front += int((~straight & (b + (b - a) / 2 > c + (c - d) / 2)).sum())
    return seamless, in_front


def _crossings(own: Array, jumps: Array, nearness: Array) -> int:
    """How often a deep jump between columns goes on from a row in the object to one outside."""
    deep = abs(np.diff(nearness, append=nearness[:, -1:])) > _DEEP_JUMP * nearness
    jumps, both = jumps * deep, own & np.roll(own, -1, axis=1)
    neither = ~own & ~np.roll(own, -1, axis=1)
    through = (both[1:] & neither[:-1]) | (both[:-1] & neither[1:])
    return int((through & (jumps[1:] * jumps[:-1] > 0)).sum())


def _shows_in_depth(
    evidence: Evidence, position: int, number: int, window: tuple[slice, ...]
) -> Finding:
    """A decal is as seamless as a thing that is missing. So this refuses only what cannot be one:
    a thing of a solid class, one with no depth, or one that shows the edges of what is behind."""
    assumptions, ids = evidence.declared.assumptions, evidence.stack.maps["instance"][position]
    own, jumps = ids[window] == number, evidence.shared(depth_jumps)[position]
    near, errors = (maps[position][window] for maps in evidence.shared(nearness_of))
    label, is_empty = _label(evidence, position, window, own), np.mean(near[own] == 0) > 0.5
    may_be_far = (
        assumptions.far_m or np.inf
    ) < 999 or 0 < evidence.declared.precision.depth_top_mm < 999e3
    if label in assumptions.sky | assumptions.carried or (
        is_empty and (may_be_far or own.sum() > _LARGEST_SHARE * ids.size)
    ):
        return Finding(NOTHING)
    seamless, in_front = np.add(_seams(own, near, errors), _seams(own.T, near.T, errors.T))
    if seamless + in_front < _FEWEST_EDGES or np.median(errors[own]) > 0.002 * np.median(near[own]):
        return Finding(NOTHING)
    share = seamless / (seamless + in_front)
    if share > OBJECT_DEPTH.tolerance.value and not (is_empty or label in assumptions.movable):
        crossings = _crossings(own, jumps[0][window], near) + _crossings(
            own.T, jumps[1][window].T, near.T
        )
        if crossings < _FEWEST_CROSSINGS:
            return Finding(NOTHING)
    where = (window[1].start + own.shape[1] // 2, window[0].start + own.shape[0] // 2)

    def says() -> str:
        name = object_name(evidence, position, number)
        symptom = f"depth runs straight through {share:.0%} of the outline of {name} at {where}"
        return with_cause(
            symptom, f"{name} is missing from the depth, which holds what is behind it"
        )

    return Finding(share, says, where)


@each_frame
def _object_depth(evidence: Evidence, position: int) -> Finding:
    return worst(
        _shows_in_depth(evidence, position, *one) for one in _objects(evidence, position, 2)
    )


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


def _farthest_island(
    evidence: Evidence, position: int, number: int, window: tuple[slice, ...]
) -> Finding:
    from scipy import ndimage
    from scipy.spatial import KDTree

    own, assumptions = (
        evidence.stack.maps["instance"][position][window] == number,
        evidence.declared.assumptions,
    )
    label = _label(evidence, position, window, own)
    is_boxed = evidence.stack.objects and number in evidence.objects.of(position)["instance"]
    if not (is_boxed or label in assumptions.countable | assumptions.movable):
        return Finding(NOTHING)  # one id may stand for all the lamps of a street
    pieces = ndimage.label(own, np.ones((3, 3)))[0][own]
    small = np.bincount(pieces)[pieces] <= _LARGEST_ISLAND * len(pieces)
    if not small.any() or small.mean() > 0.5:
        return Finding(0)
    pixels = np.argwhere(own) + [part.start for part in window]
    islands, body = pixels[small], pixels[~small]
    apart, nearest = KDTree(body).query(islands)
    island = islands[apart.argmax()]
    near = (
        evidence.shared(nearness_of)[0][position] if DISTANCES in evidence.declared.facts else None
    )
    where = int(island[1]), int(island[0])

    def says() -> str:
        name, count = (
            object_name(evidence, position, number),
            np.count_nonzero(apart > apart.max() / 2),
        )
        symptom = f"{count} pixels at {where} have the id of {name}, {apart.max():.0f} px from the rest of it"
        return with_cause(symptom, f"{name} has stray pixels, which stretch its box")

    size_px = np.linalg.norm(np.ptp(body, axis=0) + 1)
    return Finding(float(_gap(near, island, body[nearest[apart.argmax()]]) / size_px), says, where)


@each_frame
def _islands(evidence: Evidence, position: int) -> Finding:
    return worst(
        _farthest_island(evidence, position, *one) for one in _objects(evidence, position, 0)
    )


OBJECT_DEPTH = FrameClause(
    "object-depth",
    "Each object stands out in the depth from what is behind it.",
    frozenset({"instance", DISTANCES}),
    Tolerance(0.8, "of its outline is seamless", "clean frames, where things touch the ground"),
    _object_depth,
    unmeasured="no object is large enough, and sure not to be flat",
)
ISLANDS = FrameClause(
    "islands",
    "No few pixels of an object lie far from the rest of it, with nothing in front to explain that.",
    frozenset({"instance"}),
    Tolerance(1, "x its size", "clean frames; a gap that something may hide counts a fifth"),
    _islands,
    unmeasured="no object is large enough and has a box or a road user's class",
)
