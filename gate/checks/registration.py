"""The edges of the image, the masks and the depth lie on one another.

Outlines from one map are laid on the contrast of another, as declared and in each rival way:
shifted, flipped, or taken from another frame. A rival wins by the sum of its gains over small
tiles or grid lines, in units of that sum's spread, so that no one long edge or bright lamp decides.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from framegate.gate.checks.edges import Edges, depth_contrast, depth_jumps, image_contrast, outlines
from framegate.gate.clause import (
    NOTHING,
    Declared,
    Evidence,
    FrameClause,
    PooledClause,
    Reading,
    Tolerance,
)
from framegate.renderer.frame import Array

_TILE_PX = 4
_REACH_PX = 3
_SURE_SD = 6
_AMPLE_EDGES = 10_000
_GRID_LINES = 64  # those further apart share a sum
_FEWEST_VOTES = 8


class _Outline(NamedTuple):
    """The edges of one direction, as indices into that direction's array."""

    frame: Array
    line: Array
    place: Array

    def under(self, contrast: Array, shift: int = 0) -> Array:
        place = np.clip(self.place + shift, 0, contrast.shape[2] - 1)
        return np.asarray(contrast[self.frame, self.line, place])

    def by_grid_line(self, values: Array, shape: tuple[int, ...]) -> Array:
        """Edges on one line of the grid may share one fraction of a pixel, so they count once."""
        sums = np.bincount(self.frame * shape[2] + self.place, values, shape[0] * shape[2])
        return sums.reshape(shape[0], -1)

    def by_tile(self, values: Array, shape: tuple[int, ...]) -> Array:
        """Sums of a value on each edge: (frames, tiles)."""
        down, across = shape[1] // _TILE_PX + 1, shape[2] // _TILE_PX + 1
        tile = (self.frame * down + self.line // _TILE_PX) * across + self.place // _TILE_PX
        return np.bincount(tile, values, shape[0] * down * across).reshape(shape[0], -1)


def _outline(edges: Array) -> _Outline:
    return _Outline(*np.unravel_index(np.flatnonzero(edges), edges.shape))


def _lead(gains: Array) -> Array:
    return np.asarray(gains.sum(axis=1) / np.sqrt((gains**2).sum(axis=1) + 1))


def _apart(edges: Array, others: Array) -> _Outline:
    """The edges that are over a pixel from any of the others; a nearer one is a matter of shift."""
    near = others.copy()
    near[..., 1:] |= others[..., :-1]
    near[..., :-1] |= others[..., 1:]
    return _outline(edges & ~near)


def _gains(rival: Edges, declared: Edges, contrast: Edges) -> Array:
    gains = []
    for theirs, ours, values in zip(rival, declared, contrast, strict=True):
        won, lost = (
            one.by_tile(one.under(values), values.shape)
            for one in (_apart(theirs, ours), _apart(ours, theirs))
        )
        gains.append(won - lost)
    return np.hstack(gains)


def _best_partners(edges: Edges, contrast: Edges) -> Array:
    """For each frame's contrast, the position of the frame whose outlines suit it best."""
    count = len(edges[0])
    suits = sum(
        values.reshape(count, -1) @ one.reshape(count, -1).T.astype(np.float32)
        for one, values in zip(edges, contrast, strict=True)
    )
    return np.asarray(np.argmax(suits, axis=1))


class _Rival(NamedTuple):
    """By frame: how surely it wins, by how much, and what that would mean."""

    lead: Array
    gain: Array
    says: list[str]


def _rivals(edges: Edges, contrast: Edges, numbers: Array) -> Iterator[_Rival]:
    for axis, one, values in zip("xy", edges, contrast, strict=True):
        sides = _outline(one > 0), _outline(one < 0)
        for shift in (*range(-_REACH_PX, 0), *range(1, _REACH_PX + 1)):
            rising, falling = (
                side.by_grid_line(side.under(values, shift) - side.under(values), values.shape)
                for side in sides
            )
            # A shift moves both sides of things. A kerb or a glow beside an outline draws one.
            lead = np.min([_lead(rising + falling), 3 * _lead(rising), 3 * _lead(falling)], axis=0)
            says = f"it is off by {-shift:+d} px in {axis}"
            yield _Rival(lead, (rising + falling).sum(axis=1), [says] * len(numbers))
    edges = across, down = edges[0] != 0, edges[1] != 0
    for says, flipped in {
        "one is upside down: its rows are bottom first": (across[:, ::-1], down[..., ::-1]),
        "one is mirrored": (across[..., ::-1], down[:, ::-1]),
        "one is turned by 180 degrees": (across[:, ::-1, ::-1], down[:, ::-1, ::-1]),
    }.items():
        gains = _gains(flipped, edges, contrast)
        yield _Rival(_lead(gains), gains.sum(axis=1), [says] * len(numbers))
    partners = _best_partners(edges, contrast)
    gains = _gains((across[partners], down[partners]), edges, contrast)
    others = [f"that of frame {number} does" for number in numbers[partners]]
    yield _Rival(_lead(gains), gains.sum(axis=1), others)


def _mask_outlines(evidence: Evidence) -> dict[str, Edges]:
    maps = evidence.stack.maps
    names = sorted(evidence.declared.provides & {"instance", "semantic"})
    return {f"{name} mask": outlines(maps[name]) for name in names}


def _depth_outlines(evidence: Evidence) -> dict[str, Edges]:
    return {"depth": evidence.shared(depth_jumps)}


def _large_enough(evidence: Evidence) -> bool:
    return bool(min(next(iter(evidence.stack.maps.values())).shape[1:3]) > 2 * _REACH_PX)


def _registers(
    outlines_of: Callable[[Evidence], dict[str, Edges]],
    contrast_of: Callable[[Evidence], Edges],
    other: str,
) -> Callable[[Evidence], Reading]:
    def measure(evidence: Evidence) -> Reading:
        if not _large_enough(evidence):
            return Reading(np.full(len(evidence.stack), NOTHING))
        leads, rivals = [], []
        for name, edges in evidence.shared(outlines_of).items():
            seen = edges[0].any(axis=(1, 2)) | edges[1].any(axis=(1, 2))
            for rival in _rivals(edges, evidence.shared(contrast_of), evidence.stack.numbers):
                leads.append(np.where(seen, rival.lead, NOTHING))
                rivals.append((name, rival))

        def explain(at: int) -> str:
            surest = max(rival.lead[at] for _, rival in rivals)
            likely = [(name, rival) for name, rival in rivals if rival.lead[at] >= surest - 2]
            name, rival = max(likely, key=lambda pair: pair[1].gain[at])
            return f"the {name} does not lie on the {other}: {rival.says[at]}"

        return Reading(np.max(leads, axis=0), explain)

    return measure


def _tally_offsets(evidence: Evidence) -> Array:
    """For x and y and each grid line, the phase of the contrast around the outlines.

    With a period of four pixels, `ahead` is its sine and `on` its cosine.
    """
    tally = np.zeros((4, 2, _GRID_LINES))
    if not _large_enough(evidence):
        return tally
    masks = evidence.shared(_mask_outlines).values()
    for axis, values in enumerate(evidence.shared(image_contrast)):
        outline = _outline(np.any([edges[axis] for edges in masks], axis=0))
        at = {shift: outline.under(values, shift) for shift in range(-2, 3)}
        ahead, on = at[1] - at[-1], at[0] - (at[2] + at[-2]) / 2
        for row, sums in enumerate((ahead, on, ahead**2 + on**2, None)):
            tally[row, axis] = np.bincount(outline.place % _GRID_LINES, sums, _GRID_LINES)
    return tally


def _judge_offsets(tally: Array, declared: Declared) -> tuple[float, str]:
    ahead, on, energy, edges = tally
    phases, noise = on - 1j * ahead, _TILE_PX * energy  # neighbouring edges vary together
    if (np.abs(phases.sum(axis=1)) <= _SURE_SD * np.sqrt(noise.sum(axis=1) / 2)).all():
        if edges.sum() < _AMPLE_EDGES:
            return NOTHING, "too few outlines show in the images"
        return np.inf, "the images show no trace of the masks' outlines; do they belong together?"
    # A level horizon is at one fraction of a pixel in every frame, so a grid line has one vote.
    votes = phases / np.sqrt(np.abs(phases) ** 2 + noise + 1e-9)
    total = votes.sum(axis=1)
    if not (clear := np.abs(total) >= _FEWEST_VOTES).any():
        return NOTHING, "the outlines lie on too few rows and columns"
    offsets = np.angle(total) * 2 / np.pi * clear
    errors = np.linalg.norm((votes / np.where(clear, total, np.inf)[:, None]).imag, axis=1)
    least = np.maximum(np.abs(offsets) - _SURE_SD * errors * 2 / np.pi, 0)
    says = f"the masks are ({offsets[0]:+.2f}, {offsets[1]:+.2f}) px from the images"
    if least.max() > OFFSET.tolerance.value:
        halves = np.rint(np.abs(offsets) * 2)
        axes = " and ".join(np.array(["x", "y"])[halves == halves.max()])
        size = {1: "half a pixel", 2: "one pixel"}.get(halves.max(), "over a pixel")
        says += f": {size} off in {axes}"
    return float(least.max()), says


_LEAD = Tolerance(4, "sd", "clean frames; the floor under contrast is the image's own step")

MASK = FrameClause(
    "mask",
    "The image's edges lie where the masks' do.",
    frozenset({"image", "mask"}),
    _LEAD,
    _registers(_mask_outlines, image_contrast, "image"),
)
OUTLINE = FrameClause(
    "outline",
    "The depth jumps where the masks have edges.",
    frozenset({"depth_mm", "mask"}),
    _LEAD,
    _registers(_mask_outlines, depth_contrast, "depth"),
)
SILHOUETTE = FrameClause(
    "silhouette",
    "The image's edges lie where the depth jumps.",
    frozenset({"image", "depth_mm"}),
    _LEAD,
    _registers(_depth_outlines, image_contrast, "image"),
)
OFFSET = PooledClause(
    "offset",
    "Over many frames, the masks lie on the images to a fraction of a pixel.",
    frozenset({"image", "mask"}),
    Tolerance(0.25, "px", "clean frames, where gamma and shadows move edges; less 6 sd"),
    _tally_offsets,
    _judge_offsets,
)
