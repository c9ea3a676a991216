"""The ways in which an outline could be off, and the one that fits best."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from framegate.gate.checks.alignment.overlay import (
    WARP_TERMS,
    Outline,
    displaced,
    lead_if_moved,
    share_in_line,
    simple_warps,
    support_by_shift,
    support_by_warp,
)
from framegate.renderer.frame import Array

SURE_SD = 4

_REACH_PX = 16
_PROBE_PX = 3
_REGIONS = 3  # a side
_FEWEST_EDGES = 100  # of a region or an object that is judged by itself
_AN_EDGE = 0.5  # in contrast
# Among so many parts and shifts, some find a few strong edges by chance. A true one finds this
# share more of the part's edges than lie in place.
_FOUND_SHARE = 0.35
_IN_LINE_SHARE = 0.8  # one straight line fits any beside it, as a faint kerb does a painted line
_MANY_PARTS_SD = 0.5  # taken off a part's lead, as a frame has dozens of them
_PAST_GLOW_PX = 3  # blur and glow move all the edges of a bright thing outwards, by less than this
_SEARCHED_EDGES = 1500
_FLIPS = {
    (False, True): "one is upside down: its rows are bottom first",
    (True, False): "one is mirrored",
    (True, True): "one is turned by 180 degrees",
}


class Rival(NamedTuple):
    outline: Outline  # all of the edges, where it would have them
    says: str
    lead: float
    where: tuple[int, int] = (-1, -1)


def describe_shift(x: int, y: int) -> str:
    """Of an outline that must be moved so far to fit."""
    ways = ("right", "left"), ("down", "up")
    parts = [
        f"{-move:+d} px in {axis} ({abs(move)} px {way[move > 0]})"
        for move, axis, way in zip((x, y), "xy", ways, strict=True)
        if move
    ]
    return f"off by {' and '.join(parts)}"


def _describe_warp(terms: Array, shape: tuple[int, ...], other: str) -> str:
    amounts, corner_px = dict(zip(WARP_TERMS, terms.tolist(), strict=True)), math.hypot(*shape) / 2
    if radial_px := amounts["radial"] + amounts["radial_4"]:
        kind = "barrel" if radial_px < 0 else "pincushion"
        amount = f"{abs(radial_px):.0f} px at its corners"
        return f"the {other} is warped by a {kind} lens distortion, of {amount}"
    if amounts["turn"]:
        return f"the {other} is turned by {np.degrees(amounts['turn'] / corner_px):+.2g} degrees"
    name = max(WARP_TERMS[:3], key=lambda name: abs(amounts[name]))
    how = "zoomed" if name == "zoom" else f"stretched in {name[-1]}"
    return f"the {other} is {how} by {1 + amounts[name] / corner_px:.3f}, as if resized or cropped"


@dataclass(frozen=True)
class Overlay:
    """One frame's outline, on the contrast of the `other` map."""

    outline: Outline
    contrast: Array  # (2, H, W)
    other: str
    slack_px: int = 0  # how rough the outline is
    owners: Array | None = None  # (2, edges): the objects on each side
    name_of: Callable[[int], str] = str

    @property
    def shape(self) -> tuple[int, ...]:
        return self.contrast.shape[1:]

    @property
    def _reach(self) -> tuple[int, int]:
        return min(_REACH_PX, self.shape[0] // 3), min(_REACH_PX, self.shape[1] // 3)

    def support(self, outline: Outline) -> float:
        return float(outline.under(self.contrast).sum())

    def _rival(self, moved: Outline, says: str) -> Rival:
        return Rival(moved, says, lead_if_moved(self.contrast, self.outline, moved, self.slack_px))

    def shift(self, x: int, y: int) -> Rival:
        return self._rival(self.outline.shifted(x, y), f"it is {describe_shift(x, y)}")

    def warp(self, terms: Array) -> Rival:
        says = _describe_warp(terms, self.shape, self.other)
        moved, slack_px = self.outline.warped(self.shape, terms), self.slack_px + _PAST_GLOW_PX - 1
        return Rival(moved, says, lead_if_moved(self.contrast, self.outline, moved, slack_px))

    def is_telling(self) -> bool:
        """Whether it would have been refused, had it been a few pixels off."""
        off = self.outline.shifted(*[_PROBE_PX + self.slack_px] * 2)
        return lead_if_moved(self.contrast, off, self.outline, self.slack_px) > SURE_SD

    @cached_property
    def _regions(self) -> Array:
        down, across = (
            (place * _REGIONS // side).clip(0, _REGIONS - 1)
            for place, side in zip(self.outline[1:3], self.shape, strict=True)
        )
        return np.asarray(down * _REGIONS + across)

    @cached_property
    def _by_region(self) -> Array:
        return support_by_shift(self.contrast, self.outline, self._regions, self._reach)

    def _best(self, sums: Array, least_px: int) -> tuple[int, int] | None:
        """The best shift, unless it is a small one."""
        down, across = divmod(int(sums.argmax()), sums.shape[1])
        x, y = across - self._reach[1], down - self._reach[0]
        return (
            (x, y) if max(abs(x), abs(y)) >= least_px + self.slack_px and sums.max() > 0 else None
        )

    def best_shift(self) -> tuple[int, int] | None:
        return self._best(self._by_region.sum(axis=0), 1)

    def _searched(self) -> Outline:
        return self.outline.take(np.s_[:: len(self.outline.axis) // _SEARCHED_EDGES + 1])

    def best_warp(self) -> Array | None:
        warps = np.vstack([np.zeros(len(WARP_TERMS)), simple_warps(*self.shape)])
        best = warps[support_by_warp(self.contrast, self._searched(), warps).argmax()]
        return best if best.any() else None

    def refined(self, terms: Array, free: list[int]) -> Array:
        """The best warp near this one, with only some terms changed."""
        moves = np.zeros((5 ** len(free), len(WARP_TERMS)))
        moves[:, free] = list(product((0, -1, 1, -2, 2), repeat=len(free)))
        for step_px in (8, 4, 4, 2, 2, 1, 1, 0.5):
            nearby = terms + step_px * moves
            terms = nearby[support_by_warp(self.contrast, self.outline, nearby).argmax()]
        return terms

    def whole_rivals(self) -> Iterator[Rival]:
        if shift := self.best_shift():
            yield self.shift(*shift)
        own = self.support(self.outline)
        for flip, says in _FLIPS.items():
            if self.support(flipped := self.outline.flipped(self.shape, *flip)) > own:
                yield self._rival(flipped, says)
        if (terms := self.best_warp()) is not None:
            yield self.warp(terms)

    def _part(self, which: Array, sums: Array, name: str) -> Iterator[Rival]:
        if which.sum() >= _FEWEST_EDGES and (shift := self._best(sums, _PAST_GLOW_PX)):
            part = self.outline.take(which)
            where = int(np.median(part.column)), int(np.median(part.row))
            says = f"{name} at {where} is {describe_shift(*shift)}"
            moved = self.outline.shifted(shift[0] * which, shift[1] * which)
            before, after, _ = displaced(self.outline, moved, self.slack_px)
            ours, theirs = (own.under(self.contrast) > _AN_EDGE for own in (before, after))
            is_enough = theirs.sum() - ours.sum() >= _FOUND_SHARE * max(len(ours), _FEWEST_EDGES)
            if is_enough and share_in_line(after.take(theirs & ~ours)) <= _IN_LINE_SHARE:
                yield Rival(moved, says, self._rival(moved, says).lead - _MANY_PARTS_SD, where)

    def partial_rivals(self) -> Iterator[Rival]:
        """Each region and each object, shifted by itself."""
        for region, sums in enumerate(self._by_region):
            yield from self._part(self._regions == region, sums, "the region")
        if self.owners is None:
            return
        ids, groups, counts = np.unique(
            self.owners.ravel(), return_inverse=True, return_counts=True
        )
        large = (counts >= _FEWEST_EDGES) & (ids > 0)
        chosen = np.flatnonzero(large[groups])
        edges = self.outline.take(chosen % self.owners.shape[1])
        by_object = support_by_shift(
            self.contrast, edges, (np.cumsum(large) - 1)[groups[chosen]], self._reach
        )
        for number, sums in zip(ids[large].tolist(), by_object, strict=False):
            yield from self._part((self.owners == number).any(axis=0), sums, self.name_of(number))

    def rivals(self) -> list[Rival]:
        return [*self.whole_rivals(), *self.partial_rivals()]

    def is_mended_by(self, outline: Outline) -> bool:
        owners = self.owners if len(outline.axis) == len(self.outline.axis) else None
        mended = replace(self, outline=outline, owners=owners)
        return mended.is_telling() and all(rival.lead <= SURE_SD for rival in mended.rivals())

    def _corrections(self, rivals: list[Rival]) -> Iterator[Rival]:
        """The simplest first, among those that fit about as well as any."""
        found = [*rivals]
        if (shift := self.best_shift()) and min(map(abs, shift)) == 1 < max(map(abs, shift)):
            found.insert(0, self.shift(*(move * (abs(move) > 1) for move in shift)))
        if (terms := self.best_warp()) is not None:
            radial = [WARP_TERMS.index(name) for name in ("zoom", "radial", "radial_4")]
            found += [
                self.warp(self.refined(terms, free))
                for free in ([int(abs(terms).argmax())], radial)
            ]
        supports = np.array([self.support(rival.outline) for rival in found])
        yield from (
            rival for rival, own in zip(found, supports, strict=True) if own >= 0.8 * supports.max()
        )

    def cause(self, rivals: list[Rival]) -> str | None:
        return next(
            (r.says for r in self._corrections(rivals) if self.is_mended_by(r.outline)), None
        )
