"""Frames show something, ids are not blended, and the sky has its declared colour."""

import numpy as np

from framegate.gate.checks.alignment.edges import interior
from framegate.gate.checks.causes import with_cause
from framegate.gate.checks.each import Finding, each_frame
from framegate.gate.clause import NOTHING, Evidence, FrameClause, Tolerance
from framegate.renderer.frame import Array

_FEWEST_PIXELS = 64
_BY_CHANCE = 60  # clean crossings credited to a mask, so that a few thin things decide nothing


@each_frame
def _blank(evidence: Evidence, position: int) -> Finding:
    maps = {name: stack[position] for name, stack in evidence.stack.maps.items()}
    image = maps["image"]
    if image[..., 0].size < _FEWEST_PIXELS:
        return Finding(NOTHING)
    if max(np.ptp(image[..., c]) for c in range(3)) <= evidence.declared.precision.image_step:
        colour = tuple(image[0, 0].tolist())
        return Finding(
            1, f"the image is {colour} all over: it is {'blank' if any(colour) else 'black'}"
        )
    masks = [maps[name] for name in ("semantic", "instance") if name in maps]
    depth = maps.get(evidence.declared.lens_model.distance_map)
    if depth is not None and not depth.any() and any(map(np.ptp, masks)):
        return Finding(1, "the depth map is empty, though the masks show things")
    return Finding(0)


def _blended(labels: Array) -> tuple[float, tuple[int, int]]:
    """The share of crossings from one solid thing to another that pass through a sliver."""
    is_solid = np.zeros(int(labels.max()) + 1, bool)
    is_solid[labels[interior(labels)]] = True
    direct, slivers, where = 0, 0, (-1, -1)
    solid = is_solid[labels]
    for turned, (ids, firm) in enumerate([(labels, solid), (labels.T, solid.T)]):
        direct += int(np.count_nonzero((ids[:, 1:] != ids[:, :-1]) & firm[:, 1:] & firm[:, :-1]))
        for gap in 1, 2:
            between = (ids[:, gap + 1 :] != ids[:, : -gap - 1]) & firm[:, gap + 1 :]
            between &= firm[:, : -gap - 1] & ~firm[:, 1:-gap] & ~firm[:, gap:-1]
            if between.any():
                slivers += int(between.sum())
                line, place = map(int, np.argwhere(between)[0])
                where = (line, place + 1) if turned else (place + 1, line)
    return slivers / (direct + slivers + _BY_CHANCE), where


@each_frame
def _blend(evidence: Evidence, position: int) -> Finding:
    names = sorted(evidence.declared.provides & {"instance", "semantic"})
    if not any(np.ptp(evidence.stack.maps[name][position]) for name in names):
        return Finding(NOTHING)
    (share, where), name = max((_blended(evidence.stack.maps[n][position]), n) for n in names)
    says = (
        f"{share:.0%} of the {name} mask's outlines are lined with values that no area has: "
        "it was anti-aliased, resized or compressed"
    )
    return Finding(share, says, where)


def sky_colour(image: Array, sky: Array) -> Array | None:
    """The median, two pixels clear of all that a lens could blur into it."""
    inner = interior(sky) & sky
    colours = image[inner & interior(inner)]
    return np.median(colours, axis=0) if len(colours) >= 16 else None


@each_frame
def _sky(evidence: Evidence, position: int) -> Finding:
    assumptions, maps = evidence.declared.assumptions, evidence.stack.maps
    assert assumptions.sky_blue_over_red is not None
    colour = sky_colour(
        maps["image"][position], np.isin(maps["semantic"][position], [*assumptions.sky])
    )
    if colour is None:
        return Finding(NOTHING)
    (red, _, blue), (low, high) = colour, assumptions.sky_blue_over_red

    def beyond(blue: float, red: float) -> float:
        return max(low * red - blue, blue - high * red, 0) / evidence.declared.precision.image_step

    says = (
        f"the sky has red {red:g} and blue {blue:g}, but blue / red is declared {low:g} to {high:g}"
    )
    cause = None if beyond(red, blue) else "red and blue are swapped"
    return Finding(beyond(blue, red), with_cause(says, cause))


BLANK = FrameClause(
    "blank",
    "No image is of one colour, and no depth map is empty where the masks show things.",
    frozenset({"image"}),
    Tolerance(0, "maps", "one colour means to within the image's own step"),
    _blank,
)
BLEND = FrameClause(
    "blend",
    "Masks go from one value to the next with nothing in between.",
    frozenset({"mask"}),
    Tolerance(0.4, "of outlines", "clean frames, whose thin things lie between others by chance"),
    _blend,
    unmeasured="no mask has an outline",
)
SKY = FrameClause(
    "sky",
    "The sky's blue over its red is in the declared range.",
    frozenset({"image", "semantic", "sky", "sky_colour"}),
    Tolerance(2, "grey steps", "the rounding of the two channels"),
    _sky,
    unmeasured="no frame shows enough sky",
)
