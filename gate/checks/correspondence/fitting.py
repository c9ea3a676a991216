"""Lays points on a stored depth as declared, and looks for a pose that fits far better."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from framegate.gate.checks.correspondence.steps import Step
from framegate.gate.checks.correspondence.voting import FAR_OFF, ODDS, Votes, fitted
from framegate.gate.clause import NOTHING
from framegate.renderer.data.lens import Lens
from framegate.renderer.frame import Array

_FEWEST_POINTS = 200
_LEAST_NEAR = 0.15  # of the points in view; if fewer are even near the surface, nothing fits


@dataclass(frozen=True)
class Placing:
    """Points in the frame of a camera, whose depth they should lie on."""

    points_m: Array
    slack_m: Array | float
    target: Step
    votes: Votes
    probe_m: Array  # a shift that must show, for a pass to mean something
    lens: Lens | None = None  # in place of the camera's own

    def misses(self, shift_m: Array | float = 0) -> Array:
        return self.target.misses(self.points_m + shift_m, self.slack_m, self.lens)

    def fitted_motion(self, start_m: Array) -> Array:
        """The misses after the shift and the turn that fit best."""
        from scipy.spatial.transform import Rotation

        def misses(motion: Array) -> Array:
            turned = self.points_m @ Rotation.from_rotvec(motion[3:]).as_matrix()
            return self.misses(turned - self.points_m + motion[:3])

        return misses(fitted(misses, np.r_[start_m, 0, 0, 0], np.repeat([1e-3, 1e-4], 3)))

    def _lead(self, rival: "Placing", declared: Array) -> float:
        """A point that has left the picture speaks against only if it tells a distance: any shift
        along a floor fits that."""
        misses = rival.misses()
        telling = np.isinf(declared) & (abs(rival.misses(rival.probe_m)) > FAR_OFF)
        is_lost = np.isinf(declared).mean() > 0.7
        declared = np.where(np.isinf(declared) & ~(telling & is_lost), np.nan, declared)
        return self.votes.odds_of(in_view(misses), declared)

    def odds_against(self, rivals: Callable[[], Iterable["Placing"]] = tuple) -> float:
        """Of the best among some rivals, and among rigid motions near the likeliest of them."""
        declared = self.misses()
        seen = in_view(declared)
        for_it = self.votes.odds_of(seen, in_view(self.misses(self.probe_m)))
        if for_it > max(ODDS.value, self.votes.cells_with(abs(seen) > FAR_OFF)):
            return 0
        odds = [self._lead(rival, declared) for rival in rivals()]
        starts = [self.probe_m * times for times in (0, -4, -2, -1, 1, 2, 4)]
        start = max(starts, key=lambda shift: np.count_nonzero(abs(self.misses(shift)) <= FAR_OFF))
        odds += [self.votes.odds_of(in_view(self.fitted_motion(start)), seen)]
        known = abs(seen[np.isfinite(seen)])
        if len(known) >= _FEWEST_POINTS and np.mean(known <= FAR_OFF) < _LEAST_NEAR:
            odds += [self.votes.cells_with(np.isfinite(seen))]
        return max(odds) if max(for_it, *odds) > ODDS.value else NOTHING

    def shares(self) -> Array:
        """Of the points: those that lie on the surface, those near it, and those far off."""
        misses = abs(in_view(self.misses()))
        kinds = misses <= 1, (misses > 1) & (misses <= FAR_OFF), misses > FAR_OFF
        return np.array([np.count_nonzero(kind) / max(len(misses), 1) for kind in kinds])

    def share_off(self) -> float:
        """Of the points that land on a surface."""
        shares = self.shares()
        return float(shares[2] / shares.sum()) if shares.sum() else 1.0


def mends(corrected: list[Placing], declared: Placing) -> bool:
    """Whether a correction passes wherever it was tried, and puts many of the stray points right.

    One that only resembles the true cause leaves many near the surface, but not on it.
    """
    odds = np.array([placing.odds_against() for placing in corrected])
    if not (odds >= 0).any() or (odds > ODDS.value).any():
        return False
    (on, _, off), (now_on, now_near, now_off) = declared.shares(), corrected[0].shares()
    return bool(now_on - on > max(off / 3, 3 * now_near) and now_off < 2 * off / 3)


def in_view(misses: Array) -> Array:
    return np.where(np.isinf(misses), np.nan, misses)


def best_factor(placing: Callable[[float], Placing], starts: Iterable[float]) -> float:
    start = max(
        starts, key=lambda factor: np.count_nonzero(abs(placing(factor).misses()) <= FAR_OFF)
    )
    nudge = np.array([1e-3 * abs(start)])
    return float(fitted(lambda factor: placing(factor[0]).misses(), np.array([start]), nudge)[0])
