"""Without a record: from one step to the next, an id stays with its object."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from framegate.gate.checks.correspondence.rigid_flow import landings
from framegate.gate.checks.correspondence.steps import Step, each_step
from framegate.gate.checks.each import Finding
from framegate.gate.clause import DISTANCES, FrameClause, Tolerance
from framegate.gate.clips.tracks import jumps_of
from framegate.gate.exam.pictures import shared_area
from framegate.renderer.frame import Array

# A folder numbers each frame's objects afresh, so its frames say which track each id is.
TRACK = np.dtype([("instance", "u2"), ("track", "u8")])

_SAME_PLACE, _ELSEWHERE = 0.8, 0.1  # intersections over unions
_SMALLEST_PX = 8


class _Seen(NamedTuple):
    tracks: list[int]
    ids: list[int]
    labels: list[int]
    boxes: Array


def _seen(step: Step) -> _Seen:
    from scipy.ndimage import find_objects

    frame, rows = step.frame, []
    if frame.instance is not None:
        for number, window in enumerate(find_objects(frame.instance), 1):
            if window:
                own = frame.instance[window] == number
                label = (
                    0
                    if frame.semantic is None
                    else np.bincount(frame.semantic[window][own]).argmax()
                )
                rows.append(
                    (
                        number,
                        int(label),
                        (window[1].start, window[0].start, window[1].stop, window[0].stop),
                    )
                )
    elif frame.objects is not None:
        rows = [
            (int(row["instance"]), int(row["label"]), tuple(row["box"])) for row in frame.objects
        ]
    named = (frame.record or {}).get("tracks")
    tracks = {row[0]: row[0] for row in rows} if named is None else dict(named.tolist())
    rows = [row for row in rows if row[0] in tracks]
    ids, boxes = [row[0] for row in rows], np.array([row[2] for row in rows], float).reshape(-1, 4)
    return _Seen([tracks[number] for number in ids], ids, [row[1] for row in rows], boxes)


def _carried(seen: _Seen, source: Step, target: Step) -> Array:
    """The boxes, moved on by flow or else by the camera's motion, where either is known."""
    boxes, ids, facts = seen.boxes.copy(), source.frame.instance, source.evidence.declared.facts
    if ids is None or not ("flow" in facts or {DISTANCES, "a trajectory"} <= facts):
        return boxes
    for box, number in zip(boxes, seen.ids, strict=True):
        left, top, right, bottom = box.astype(int)
        pixels = np.argwhere(ids[top:bottom, left:right] == number)[:, ::-1] + [left, top]
        if source.frame.flow is None:
            places = landings(source, target, source.points_m(pixels))
        else:
            places = pixels + source.frame.flow[pixels[:, 1], pixels[:, 0]]
        box[:] = np.r_[np.fmin.reduce(places), np.fmax.reduce(places) + 1]
    return boxes


def _overlaps(boxes: Array, others: Array) -> Array:
    shared = shared_area(boxes, others)
    areas = [np.prod(each[:, 2:] - each[:, :2], axis=1) for each in (boxes, others)]
    return np.asarray(np.nan_to_num(shared / (areas[0][:, None] + areas[1] - shared)))


def _problems(before: _Seen, now: _Seen, overlaps: Array, step: Step) -> Iterator[str]:
    name = step.evidence.declared.assumptions.name
    if len(set(now.tracks)) < len(now.tracks):
        yield "two objects have one track's id"
    same = np.equal.outer(np.array(before.tracks, "u8"), np.array(now.tracks, "u8"))
    alike = np.equal.outer(before.labels, now.labels)
    for one, other in np.argwhere(same & ~alike):
        was, has_become = name(before.labels[one]), name(now.labels[other])
        yield f"the id {now.ids[other]} is a {has_become}, but was a {was} a step before"
    stays = same & (overlaps > _ELSEWHERE)
    large = (now.boxes[:, 2:] - now.boxes[:, :2]).min(axis=1, initial=np.inf) >= _SMALLEST_PX
    replaced = (
        (overlaps >= _SAME_PLACE) & alike & large & ~stays.any(axis=0) & ~stays.any(axis=1)[:, None]
    )
    for other in np.flatnonzero(replaced.any(axis=0)):
        left, top = now.boxes[other, :2].astype(int)
        thing = f"the {name(now.labels[other])} at ({left}, {top})"
        yield f"{thing} had another id a step before: its track switches"


def _tracks(run: list[Step], at: int) -> Iterator[Finding]:
    if not at:
        return
    source, target = run[at - 1], run[at]
    before, now = _seen(source), _seen(target)
    if not (before.ids and now.ids):
        return
    found = [
        *_problems(before, now, _overlaps(_carried(before, source, target), now.boxes), target)
    ]
    program = target.evidence.declared.program
    if (
        program
        and program.clip
        and source.frame.objects is not None
        and target.frame.objects is not None
    ):
        found += jumps_of(source.frame.objects, target.frame.objects, 1 / program.clip.rate_hz)
    yield Finding(len(found), found[0] if found else "")


TRACKS = FrameClause(
    "tracks",
    "From one step to the next, an id keeps its class, and an object keeps its id.",
    frozenset({"tracks"}),
    Tolerance(0, "problems", "exact; an object is known by a box that overlaps its own by 0.8"),
    each_step(_tracks),
    unmeasured="no two steps in a row show an object with an id",
)
