"""Depth is as fine as declared, and was neither clamped nor wrapped on its way to the file."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from framegate.gate.checks.each import Finding, each_frame
from framegate.gate.clause import DISTANCES, NOTHING, Evidence, FrameClause, Precision, Tolerance
from framegate.renderer.frame import Array

_TERRACES = 6  # in a flight; a few may be boards that face the camera


def _fours(pixels: Array) -> Iterator[list[Array]]:
    """Every four pixels in a line, across and then down, as four views."""
    for lines in pixels, pixels.T:
        yield [lines[:, first : max(lines.shape[1] - 3, 0) + first] for first in range(4)]


def _stored(evidence: Evidence, position: int) -> Array:
    stored = evidence.stack.maps.get(evidence.declared.precision.depth_stored_as)
    return np.asarray((evidence.distances_mm if stored is None else stored)[position])


@each_frame
def _steps(evidence: Evidence, position: int) -> Finding:
    """Rounding turns a slope into terraces, with no depth anywhere in the frame between two."""
    depth = _stored(evidence, position)
    ascending = np.sort(depth, axis=None)
    levels = ascending[np.diff(ascending, prepend=np.uint32(0)) > 0]
    if len(levels) <= _TERRACES:
        return Finding(NOTHING)
    is_riser = np.zeros(len(levels), bool)
    for a, b, c, d in _fours(depth):
        edge = (a == b) & (c == d) & (b != c) & (b > 0) & (c > 0)
        near, far = np.searchsorted(levels, np.sort([b[edge], c[edge]], axis=0))
        is_riser[near[far == near + 1]] = True
    gaps = np.diff(levels) * is_riser[:-1]
    declared = 2 * evidence.declared.precision.depth_error_mm(levels[1:] * 1.0)
    flights = sliding_window_view(gaps / declared, _TERRACES).min(axis=1)
    at = int(np.argmax(flights))
    says = (
        f"depth moves in steps of {gaps[at]} mm at {levels[at] / 1000:g} m, where "
        f"{declared[at]:.3g} mm is declared; it has passed through a coarser type"
    )
    row, column = np.unravel_index(np.argmax(depth == levels[at]), depth.shape)
    return Finding(flights[at], says, (int(column), int(row)))


def _clamped(depth: Array, labels: Array, limit: int, error_mm: float) -> bool:
    """Whether two things each run on into a plateau at `limit`. A far wall is only one thing.

    Rounding makes plateaus too, so each must be heading past the limit by more than it allows.
    """
    crossing: set[int] = set()
    for line, (first, _, _, last) in zip(_fours(depth), _fours(labels), strict=True):
        for a, b, c, d in line, line[::-1]:
            enters = (a != limit) & (a > 0) & (c == limit) & (d == limit) & (first == last)
            outer, inner = a[enters] - float(limit), b[enters] - float(limit)
            past_mm = (2 * outer - 3 * inner) * np.sign(inner)
            crossing |= set(first[enters][past_mm > 6 * error_mm].tolist())
    return len(crossing) > 1


def _wrapped(depth: Array, precision: Precision) -> int:
    """How often a plane runs straight on if one turn of the counter is added past a drop."""
    count, turn = 0, precision.depth_top_mm + precision.depth_step_mm
    for line in _fours(depth):
        for a, b, c, d in line, line[::-1]:
            drop = (b > c + turn / 2) & (a > 0) & (a < b) & (c > 0) & (c < d)
            depths = np.array([a[drop], b[drop], c[drop] + turn, d[drop] + turn])
            bends = np.abs(np.diff(1 / depths, 2, axis=0)).max(axis=0)
            count += np.sum(bends <= 4 * precision.depth_error_mm(depths[0]) / depths[0] ** 2)
    return count


@each_frame
def _clipping(evidence: Evidence, position: int) -> Finding:
    depth, precision = _stored(evidence, position), evidence.declared.precision
    maps = evidence.stack.maps
    masks = [maps[name][position] for name in ("semantic", "instance") if name in maps]
    if not depth.any() or not (masks or precision.depth_top_mm):
        return Finding(NOTHING)
    farthest = depth.max()
    for limit in farthest, depth.min(initial=farthest, where=depth > 0):
        plateau = depth == limit
        if (count := int(np.count_nonzero(plateau))) < 8:
            continue
        row, column = map(int, np.unravel_index(np.argmax(plateau), depth.shape))
        says = f"{count} pixels are clamped at {limit / 1000:g} m"
        if limit == round(precision.depth_top_mm):
            says += ", the most that the file can hold; is that the value for nothing hit?"
            return Finding(count, says, (column, row))
        if masks and _clamped(depth, masks[0], limit, float(precision.depth_error_mm(limit))):
            return Finding(count, f"{says}, across several things", (column, row))
    if precision.depth_top_mm and (count := _wrapped(depth, precision)) >= 4:
        return Finding(count, f"depth wraps round past {precision.depth_top_mm / 1000:g} m")
    return Finding(0)


PRECISION = FrameClause(
    "precision",
    "Depth is no coarser than its declared encoding.",
    frozenset({DISTANCES}),
    Tolerance(3, "declared steps", "one step, and the rounding of each of its ends"),
    _steps,
)
CLIPPING = FrameClause(
    "clipping",
    "Depth is neither clamped at a limit nor wrapped round it.",
    frozenset({DISTANCES}),
    Tolerance(0, "pixels", "exact"),
    _clipping,
    unmeasured="without a mask, a limit cannot be told from a wall",
)
