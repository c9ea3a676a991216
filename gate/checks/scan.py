"""One compiled pass over every pixel of a stack, which the exact checks share.

It walks each row in runs of one class and one id, so that most pixels cost a multiplication and a
comparison.
"""

import functools
from typing import NamedTuple

import numpy as np

from framegate.gate.checks.assumptions import Assumptions
from framegate.gate.checks.heights import heights_of
from framegate.gate.checks.views import SNAP_PX, rises_of, views_of
from framegate.gate.clause import NOTHING, Evidence
from framegate.renderer.data.outputs import OUTPUTS
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, kernel

_LEAP = 16

# A finding on each frame: the worst value or a count of pixels, and one such pixel.
_FINDING = np.dtype([("value", "f8"), ("column", "i8"), ("row", "i8")])
_SEEN = np.dtype(
    [(name, "i8") for name in ("left", "top", "right", "bottom", "pixels", "other_class")]
)
_CLASS = np.dtype(
    [(name, "?") for name in ("known", "countable", "sky", "hollow", "ground")]
    + [("below_mm", "f8"), ("above_mm", "f8")]
)


class Scan(NamedTuple):
    """Findings by frame, and what the instance map shows of each row of `objects`."""

    horizon: Array  # pixels by which sky is under it, or ground over it
    ground: Array  # distance from where the class must be, over the error allowed
    empty: Array  # sky with a depth, and surfaces without
    unknown: Array  # pixels of no known class
    unlisted: Array  # pixels whose id has no row
    unnumbered: Array  # pixels of a countable class with no id
    seen: Array  # `other_class` are its pixels of another class than the row's


class _Errors(NamedTuple):
    """Half of each step of `Precision`, and the ground's own roughness."""

    fixed_mm: float
    relative: float
    inverse_per_mm: float
    rough_mm: float


class _Ground(NamedTuple):
    """Where each frame's ground should be seen."""

    views: Array
    rises: Array  # of each pixel's ray; empty through a pinhole
    heights_mm: Array  # under each pixel; empty on a plane


def scan_of(evidence: Evidence, *maps: str) -> Scan:
    """The scan, for a clause that reads only findings which come from these maps."""
    if missing := [name for name in maps if name not in evidence.stack.maps]:
        raise LookupError(f"there is no {missing[0]}")
    return evidence.shared(_scan)


def _scan(evidence: Evidence) -> Scan:
    stack = evidence.stack
    assumptions = evidence.declared.assumptions
    precision = evidence.declared.precision
    shape = next(iter(stack.maps.values())).shape[:3]
    maps = []
    for name in (evidence.declared.lens_model.distance_map, "semantic", "instance"):
        held = stack.maps[name] if name in stack.maps else np.zeros(shape, OUTPUTS[name].dtype)
        if held.shape != shape or held.dtype != OUTPUTS[name].dtype:
            raise ValueError(f"{name} is {held.dtype} {held.shape[1:]} in frames of {shape[1:]}")
        maps.append(held)
    ids, labels, starts = np.zeros(0, np.uint16), np.zeros(0, np.uint8), np.zeros(shape[0] + 1, int)
    if stack.objects is not None:
        rows, starts = stack.objects
        ids, labels = rows["instance"].astype(np.uint16), rows["label"].astype(np.uint8)
    findings = np.zeros((len(Scan._fields) - 1, len(stack)), _FINDING)
    findings["column"] = findings["row"] = -1
    found = Scan._make([*findings, np.zeros(len(ids), _SEEN)])
    found.horizon["value"] = found.ground["value"] = NOTHING
    errors = _Errors(
        precision.depth_step_mm / 2,
        precision.depth_relative / 2,
        precision.depth_inverse_per_mm / 2,
        assumptions.rough_m * 1000.0,
    )
    views, slots = views_of(evidence, *shape[1:]), np.full(1 << 16, -1, np.int32)
    depth, semantic, instance = maps
    _walk(
        depth,
        semantic,
        instance,
        _Ground(views, rises_of(evidence), evidence.shared(heights_of)),
        _table(assumptions),
        errors,
        ids,
        labels,
        starts,
        slots,
        found,
    )
    return found


@functools.lru_cache(maxsize=8)
def _table(assumptions: Assumptions) -> Array:
    table = np.zeros(256, _CLASS)
    table["known"][list(assumptions.names)] = True
    for role in ("countable", "sky", "hollow", "ground"):
        table[role][list(getattr(assumptions, role))] = True
    table["below_mm"], table["above_mm"] = assumptions.depth_below_mm, np.inf
    for labels, above_mm in (
        (assumptions.raised, assumptions.kerb_m * 1000),
        (assumptions.ground, 0),
    ):
        table["below_mm"][list(labels)], table["above_mm"][list(labels)] = 0, above_mm
    table["below_mm"][list(assumptions.carried)] = np.inf
    return table


@inline
def _worsen(findings: Array, frame: int, value: float, column: int, row: int) -> None:
    finding = findings[frame]
    if value > finding.value:
        finding.value, finding.column, finding.row = value, column, row


@inline
def _count(findings: Array, frame: int, pixels: int, column: int, row: int) -> None:
    finding = findings[frame]
    finding.value += pixels
    finding.column, finding.row = column, row


@inline
def _rise(line: tuple[float, float, Array, int, int], column: int) -> float:
    at_0, across, rises, frame, row = line
    return np.float64(
        rises[frame, row, np.uintp(column)] if len(rises) else at_0 + across * np.int32(column)
    )


@inline
def _raised_mm(heights_mm: Array, frame: int, row: int, column: int) -> float:
    return np.float64(heights_mm[frame, row, np.uintp(column)] if len(heights_mm) else 0.0)


@inline
def _off_ground(
    depth_mm: int, rise: float, height_mm: float, above_mm: float, slack: float, errors: _Errors
) -> tuple[float, float]:
    """How far a point is outside the heights [0, above_mm], and how far it may be."""
    depth = float(depth_mm)
    z = height_mm + depth * rise
    along = errors.fixed_mm + depth * (errors.relative + depth * errors.inverse_per_mm)
    return max(-z, z - above_mm), along * abs(rise) + depth * slack + errors.rough_mm


@inline
def _measure_run(
    depths: Array,
    frame: int,
    row: int,
    first: int,
    stop: int,
    ground: _Ground,
    kind: np.record,
    errors: _Errors,
    found: Scan,
) -> None:
    """The checks on depth, for pixels [first, stop) of a row, which are of one class."""
    view = ground.views[frame]
    height = view.height_mm + view.height_down_mm * row
    line = (view.rise + view.rise_down * row, view.rise_across, ground.rises, frame, row)
    empty = 0
    for column in range(first, stop):
        empty += depths[np.uintp(column)] == 0
    wrong = stop - first - empty if kind.sky else 0 if kind.hollow else empty
    if wrong:
        column = first
        while (depths[column] == 0) == kind.sky:
            column += 1
        _count(found.empty, frame, wrong, column, row)

    slack = view.slack + view.slope
    highest, lowest = (stop - 1, first) if view.rise_across > 0 else (first, stop - 1)
    for column in range(first, stop if len(ground.rises) and (kind.ground or kind.sky) else 0):
        highest = column if _rise(line, column) > _rise(line, highest) else highest
        lowest = column if _rise(line, column) < _rise(line, lowest) else lowest
    # The camera went into a slope while its shutter rolled.
    has_dived = height < 0 and view.height_down_mm != 0 and not view.dip
    if kind.ground and not has_dived:
        over = _rise(line, highest) - slack - view.dip
        _worsen(found.horizon, frame, over * view.focal_px, highest, row)
    if kind.sky:
        if -_rise(line, lowest) > view.far_dip:
            for column in range(first, stop):
                dip = -_rise(line, column)
                under = min(dip - view.far_dip, view.near_dip - dip) - slack
                _worsen(found.horizon, frame, under * view.focal_px, column, row)
        return
    if kind.below_mm == np.inf:
        return

    errors = _Errors(errors[0], errors[1], errors[2], errors.rough_mm + view.rough_mm)
    worst, worse, above = found.ground[frame].value, 0, kind.above_mm
    if not kind.ground:
        slack, height = slack + SNAP_PX / view.focal_px, height + view.sink_mm
        above += 2 * view.sink_mm
    for column in range(first, stop):  # a count vectorises, and is nearly always 0
        depth, rise = depths[np.uintp(column)], _rise(line, column)
        over_mm = height - _raised_mm(ground.heights_mm, frame, row, column)
        off, allowed = _off_ground(depth, rise, over_mm, above, slack, errors)
        worse += off > worst * allowed
    if worse:
        for column in range(first, stop):
            depth, rise = depths[column], _rise(line, column)
            over_mm = height - _raised_mm(ground.heights_mm, frame, row, column)
            off, allowed = _off_ground(depth, rise, over_mm, above, slack, errors)
            if depth and not np.isnan(over_mm):
                _worsen(found.ground, frame, max(off, 0.0) / allowed, column, row)


@kernel
def _walk(
    depth_mm: Array,
    semantic: Array,
    instance: Array,
    ground: _Ground,
    table: Array,
    errors: _Errors,
    ids: Array,
    labels: Array,
    starts: Array,
    slots: Array,
    found: Scan,
) -> None:
    frames, height, _ = semantic.shape
    for frame in range(frames):
        for slot in range(starts[frame], starts[frame + 1]):
            slots[ids[slot]] = slot
        for row in range(height):
            _walk_row(
                depth_mm[frame, row],
                semantic[frame, row],
                instance[frame, row],
                frame,
                row,
                ground,
                table,
                errors,
                labels,
                starts[frame],
                slots,
                found,
            )


@inline
def _all_are(classes: Array, numbers: Array, first: int, label: int, number: int) -> bool:
    """Of the next few pixels, which are compared at once."""
    others = np.uint16(0)
    for ahead in range(_LEAP):
        at = np.uintp(first + ahead)
        others = np.uint16(others | (classes[at] ^ label) | (numbers[at] ^ number))
    return not others


@inline
def _walk_row(
    depths: Array,
    classes: Array,
    numbers: Array,
    frame: int,
    row: int,
    ground: _Ground,
    table: Array,
    errors: _Errors,
    labels: Array,
    first_slot: int,
    slots: Array,
    found: Scan,
) -> None:
    stop, width = 0, len(classes)
    while stop < width:
        first, label, number = stop, classes[stop], numbers[stop]
        while stop + _LEAP <= width and _all_are(classes, numbers, stop, label, number):
            stop += _LEAP
        while stop < width and classes[np.uintp(stop)] == label:
            if numbers[np.uintp(stop)] != number:
                break
            stop += 1
        kind, slot = table[label], slots[number]
        _measure_run(depths, frame, row, first, stop, ground, kind, errors, found)
        if not kind.known:
            _count(found.unknown, frame, stop - first, first, row)
        if number == 0:
            if kind.countable:
                _count(found.unnumbered, frame, stop - first, first, row)
        elif slot < first_slot:  # it was set for an earlier frame, or never
            _count(found.unlisted, frame, stop - first, first, row)
        else:
            seen = found.seen[slot]
            if seen.pixels == 0:
                seen.left, seen.top = first, row
            seen.left, seen.right = min(seen.left, first), max(seen.right, stop)
            seen.bottom = row + 1
            seen.pixels += stop - first
            seen.other_class += (stop - first) * (label != labels[slot])


def pixel(findings: Array) -> Array:
    """A `Reading.where` from findings."""
    return np.column_stack([findings["column"], findings["row"]])
