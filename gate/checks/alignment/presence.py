"""Each object of the masks is there in the depth, and in the image."""

from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from framegate.gate.checks.alignment.edges import depth_jumps, nearness_of
from framegate.gate.checks.alignment.registration import MASK, OUTLINE, is_misplaced
from framegate.gate.checks.alignment.windows import Window, each_object
from framegate.gate.checks.causes import with_cause
from framegate.gate.checks.each import Finding
from framegate.gate.clause import DISTANCES, NOTHING, FrameClause, Tolerance
from framegate.renderer.frame import Array

_FEWEST_EDGES = 40
_FEWEST_CROSSINGS = 2  # an edge of the background goes in, and comes out
_DEEP_JUMP = 0.05  # of the depth
_COARSEST = 0.002  # of the depth; a coarser step may hide a thing that stands before a wall
_LARGEST_SHARE = 0.25  # of the picture; a larger thing with no depth may be a backdrop
_FAR_M = 999  # few things that matter lie further, so a limit beyond this explains no gap

_FEWEST_IMAGE_EDGES = 200
_DARK = 50  # grey levels; a thing at night may show no outline at all
_SMOOTH = 12  # grey levels over three pixels, summed over the channels
_CLEAR_PX = 7  # pixels on each side of an edge that are looked at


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
        in_front += int((~straight & (b - c > 2 * np.maximum(abs(a - b), abs(c - d)))).sum())
    return seamless, in_front


def _crossings(own: Array, jumps: Array, nearness: Array) -> int:
    """How often a deep jump between columns goes on from a row in the object to one outside."""
    deep = abs(np.diff(nearness, append=nearness[:, -1:])) > _DEEP_JUMP * nearness
    jumps, both = jumps * deep, own & np.roll(own, -1, axis=1)
    neither = ~own & ~np.roll(own, -1, axis=1)
    through = (both[1:] & neither[:-1]) | (both[:-1] & neither[1:])
    return int((through & (jumps[1:] * jumps[:-1] > 0)).sum())


def _missing(window: Window, symptom: str, aligned: FrameClause, where: str) -> str:
    """Unless the outlines are off, and the object may be there, somewhere else."""
    is_off = is_misplaced(aligned, window.evidence)[window.position]
    symptom += f" the outline of {window.name} at {window.middle}"
    return with_cause(symptom, None if is_off else f"{window.name} is missing from the {where}")


def _in_depth(window: Window) -> Finding:
    """A decal is as seamless as a thing that is missing. So this refuses only what cannot be one:
    a thing of a solid class, one with no depth, or one that shows the edges of what is behind."""
    evidence, own, label = window.evidence, window.own, window.label
    assumptions, top_mm = evidence.declared.assumptions, evidence.declared.precision.depth_top_mm
    near, errors = map(window.of, evidence.shared(nearness_of))
    if is_empty := np.mean(near[own] == 0) > 0.5:
        far_m = min(assumptions.far_m or np.inf, top_mm / 1000 or np.inf)
        if far_m < _FAR_M or own.sum() > _LARGEST_SHARE * evidence.distances_mm[0].size:
            return Finding(NOTHING)
    seamless, in_front = np.add(_seams(own, near, errors), _seams(own.T, near.T, errors.T))
    is_coarse = np.median(errors[own]) > _COARSEST * np.median(near[own])
    if (
        seamless + in_front < _FEWEST_EDGES
        or is_coarse
        or label in assumptions.sky | assumptions.carried
    ):
        return Finding(NOTHING)
    share = seamless / (seamless + in_front)
    if share > OBJECT_DEPTH.tolerance.value and not (is_empty or label in assumptions.movable):
        across, down = (window.of(jumps) for jumps in evidence.shared(depth_jumps).swapaxes(0, 1))
        if _crossings(own, across, near) + _crossings(own.T, down.T, near.T) < _FEWEST_CROSSINGS:
            return Finding(NOTHING)
    symptom = f"depth runs straight through {share:.0%} of"
    says = partial(_missing, window, symptom, OUTLINE, "depth, which holds what is behind it")
    return Finding(share, says, window.middle)


def _changes(own: Array, image: Array) -> Array:
    """(3, edges) along rows: how much the colour changes over three pixels that span the outline,
    over three inside it, and over three outside. Only where neither side is a sliver."""
    found = []
    for step in 1, -1:
        inside, colours = sliding_window_view(own[:, ::step], 2 * _CLEAR_PX, 1), image[:, ::step]
        rows, at = np.nonzero(inside[..., _CLEAR_PX - 1] > inside[..., _CLEAR_PX])
        is_clear = (inside[rows, at] == (np.arange(2 * _CLEAR_PX) < _CLEAR_PX)).all(axis=1)
        rows, at = rows[is_clear], at[is_clear]
        found.append(
            [abs(colours[rows, at + n] - colours[rows, at + n + 3]).sum(axis=1) for n in (5, 0, 10)]
        )
    return np.hstack(found)


def _in_image(window: Window) -> Finding:
    image = window.of(window.evidence.stack.maps["image"]).astype(np.int16)
    if (
        min(window.own.shape) <= 2 * _CLEAR_PX
        or np.median(image[window.own]) < _DARK
        or not window.is_a_thing
    ):
        return Finding(NOTHING)
    over, *beside = np.hstack(
        [_changes(window.own, image), _changes(window.own.T, image.swapaxes(0, 1))]
    )
    if len(over) < _FEWEST_IMAGE_EDGES:
        return Finding(NOTHING)
    floor = window.evidence.declared.precision.image_step
    across, *sides = np.exp(np.log(np.add([over, *beside], floor)).mean(axis=1))
    if min(sides) > _SMOOTH + floor:  # clutter is as busy beside an outline as across it
        return Finding(NOTHING)
    says = partial(_missing, window, "the image runs straight through", MASK, "image")
    return Finding(min(sides) / across, says, window.middle)


OBJECT_DEPTH = FrameClause(
    "object-depth",
    "Each object stands out in the depth from what is behind it.",
    frozenset({"mask", DISTANCES}),
    Tolerance(0.9, "of its outline is seamless", "clean frames, where things touch the ground"),
    each_object(_in_depth, 2),
    unmeasured="no object is large enough, and sure not to be flat",
)
OBJECT_IMAGE = FrameClause(
    "object-image",
    "The colour changes more over each object's outline than it does beside it.",
    frozenset({"mask", "image"}),
    Tolerance(0.9, "beside, over across", "clean frames; where there is no object it is 1"),
    each_object(_in_image, _CLEAR_PX),
    unmeasured="no object with a box or a road user's class is large, bright and clear of clutter",
)
