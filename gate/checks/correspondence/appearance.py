"""Patches of one image are found in another, where flow or a stereo pair's geometry says."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from framegate.gate.checks.causes import with_cause
from framegate.gate.checks.correspondence.reprojection import rig_steps
from framegate.gate.checks.correspondence.rigid_flow import FLOW_SLIPS, flows_of, landings
from framegate.gate.checks.correspondence.steps import Step, each_step, moved
from framegate.gate.checks.correspondence.voting import ODDS, Votes
from framegate.gate.checks.each import Finding
from framegate.gate.clause import DISTANCES, NOTHING, FrameClause
from framegate.renderer.frame import Array

_BLOCKS = 48  # a side; each gives one patch, at its sharpest edge
_PATCH = np.mgrid[-2:3, -2:3].reshape(2, -1).T
_LEAST_SD = 4  # grey levels of a patch, after a blur that leaves little noise
_MATCH = 0.15  # 1 less the correlation of two patches that are the same
_FEWEST_PATCHES = 100
_LEAST_FOUND, _WELL_FOUND = 0.1, 0.5  # of the patches
_SCALES = (0.5, 0.67, 0.8, 0.9, 1.1, 1.25, 1.5, 2)


def _grey(step: Step) -> Array:
    from scipy.ndimage import gaussian_filter

    assert step.frame.image is not None
    return np.asarray(gaussian_filter(step.frame.image @ np.full(3, 1 / 3, np.float32), 0.8))


def _centred(patches: Array) -> Array:
    return np.asarray(patches - patches.mean(axis=1, keepdims=True))


def _patches(grey: Array) -> Array:
    """(N, 25, 2): the columns and rows of those that have a pattern."""
    inner, side = grey[2:-2, 2:-2], max(round(np.sqrt(grey.size) / _BLOCKS), 1)
    down, across = np.floor_divide(inner.shape, side)
    slopes = abs(inner - grey[2:-2, 3:-1]) + abs(inner - grey[3:-1, 2:-2])
    blocks = slopes[: down * side, : across * side].reshape(down, side, across, side).swapaxes(1, 2)
    rows, columns = np.divmod(blocks.reshape(down, across, side**2).argmax(axis=2), side)
    centres = np.dstack(
        [columns + side * np.arange(across), rows + side * np.arange(down)[:, None]]
    )
    pixels = centres.reshape(-1, 1, 2) + 2 + _PATCH
    return np.asarray(pixels[grey[pixels[..., 1], pixels[..., 0]].std(axis=1) >= _LEAST_SD])


class _Search:
    """For the source's patches in the target's image."""

    def __init__(self, source: Step, target: Step) -> None:
        grey, self._target = _grey(source), _grey(target)
        self.pixels = _patches(grey)
        self._patches = _centred(grey[self.pixels[..., 1], self.pixels[..., 0]])
        self._votes = Votes.of(self.pixels.mean(axis=1), source.shape, source.frame.instance)

    def _misses(self, places: Array) -> Array:
        from scipy.ndimage import map_coordinates

        coordinates = np.nan_to_num(np.moveaxis(places, 2, 0)[::-1], nan=-9, posinf=-9, neginf=-9)
        found = _centred(map_coordinates(self._target, coordinates, order=1, cval=np.nan))
        sizes = np.linalg.norm(self._patches, axis=1) * (np.linalg.norm(found, axis=1) + 1e-3)
        return np.asarray((1 - (self._patches * found).sum(axis=1) / sizes) / _MATCH)

    def judge(self, places: Array, rivals: dict[str, Array], symptom: str) -> Finding:
        """It can pass only if the first rival, which is no motion at all, would have failed."""
        declared, tried = (
            self._misses(places),
            {says: self._misses(own) for says, own in rivals.items()},
        )
        odds = max(self._votes.odds_of(rival, declared) for rival in tried.values())
        known = declared[np.isfinite(declared)]
        if len(known) >= _FEWEST_PATCHES and np.mean(known <= 1) < _LEAST_FOUND:
            odds = max(odds, self._votes.cells_with(np.isfinite(declared)))
        if odds <= ODDS.value >= self._votes.odds_of(declared, next(iter(tried.values()))):
            return Finding(NOTHING)

        def says() -> str:
            name = max(tried, key=lambda name: np.count_nonzero(tried[name] <= 1))
            best = tried[name]
            passes = all(self._votes.odds_of(other, best) <= ODDS.value for other in tried.values())
            passes &= bool(np.mean(best[np.isfinite(best)] <= 1) >= _WELL_FOUND)
            return with_cause(symptom.format(1 - np.mean(known <= 1)), name if passes else None)

        return Finding(odds, says)


def _warp(flow: Array, source: Step, target: Step) -> Finding:
    search, size = _Search(source, target), np.array(source.shape[::-1])
    stored = flow[search.pixels[..., 1], search.pixels[..., 0]]
    rivals = {"the images do not move": 0 * stored} | {
        says: undo(stored, size) for says, undo in FLOW_SLIPS.items()
    }
    rivals |= {f"about {scale:g} times the flow would fit": scale * stored for scale in _SCALES}
    symptom = f"{{:.0%}} of the patches of frame {source.number} are not where its flow leads"
    return search.judge(
        search.pixels + stored, {says: search.pixels + own for says, own in rivals.items()}, symptom
    )


def _stereo(run: list[Step], at: int) -> Iterator[Finding]:
    source = run[at]
    for name, target in rig_steps(source):
        if target.frame.image is None:
            continue
        search = _Search(source, target)
        points_m = source.points_m(search.pixels)
        eye_m = moved(np.zeros(3), target.camera.world_from_camera, source.camera.world_from_camera)
        land = partial(landings, source, target)
        scales = {
            "both images were drawn from the same place": 0,
            "left and right are swapped": -1.0,
        }
        scales |= {
            f"a baseline of about {scale:g} times the declared one would fit": scale
            for scale in _SCALES
        }
        rivals = {says: land(points_m + (1 - scale) * eye_m) for says, scale in scales.items()}
        for rows in -4, -2, 2, 4:
            rivals[f"the image of rig.{name} is about {rows:+d} px off in y"] = land(points_m) + [
                0,
                rows,
            ]
        symptom = (
            f"{{:.0%}} of the patches are not where depth puts them in the image of rig.{name}"
        )
        yield search.judge(land(points_m), rivals, symptom)


WARP = FrameClause(
    "warp",
    "Patches of one step's image are found in the other's, where the flow leads.",
    frozenset({"a clip", "a flow", "image"}),
    ODDS,
    each_step(lambda run, at: (_warp(*flow) for flow in flows_of(run, at))),
    of_each_camera=False,
    unmeasured="too little that has a pattern moves by a few pixels",
)
STEREO = FrameClause(
    "stereo",
    "Patches of the main image are found in each other camera's, where depth and the rig put them.",
    frozenset({"a second camera", "image", "intrinsics", DISTANCES, "a global shutter"}),
    ODDS,
    each_step(_stereo),
    of_each_camera=False,
    unmeasured="too little that has a pattern is seen by both, a few pixels apart",
)
