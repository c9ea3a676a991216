"""One camera at one step, as something that points can be laid on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from framegate.gate.checks.each import Finding, reading_of, worst
from framegate.gate.clause import Evidence, Reading
from framegate.renderer.data.lens import Lens
from framegate.renderer.frame import Array, Camera, Frame

_SAMPLED_PIXELS = 5000
_ROUGHEST = 0.02  # of 1 / depth; a sharper bend is an edge, across which nothing is interpolated
_SLACK_PX = 0.25  # where in a pixel a renderer samples
_SLACK_RAD = 2e-4  # a pose that was kept to four decimals


@dataclass(frozen=True, eq=False)
class Step:
    evidence: Evidence
    position: int

    @cached_property
    def frame(self) -> Frame:
        return self.evidence.stack.frame(self.position)

    @property
    def number(self) -> int:
        return int(self.evidence.stack.numbers[self.position])

    @property
    def camera(self) -> Camera:
        assert self.frame.camera
        return self.frame.camera

    @property
    def shape(self) -> tuple[int, ...]:
        return next(iter(self.evidence.stack.maps.values())).shape[1:3]

    def distances_m(self, pixels: Array) -> Array:
        """NaN where nothing is hit."""
        distances = self.evidence.distances_mm[self.position][pixels[..., 1], pixels[..., 0]]
        return np.where(distances > 0, distances / 1000, np.nan)

    def errors_m(self, distances_m: Array) -> Array:
        return self.evidence.declared.precision.depth_error_mm(1000 * distances_m) / 1000

    def points_m(self, pixels: Array, lens: Lens | None = None) -> Array:
        rays = (lens or self.camera.lens).depth_rays(pixels[..., 0], pixels[..., 1])
        return np.asarray(rays * self.distances_m(pixels)[..., None])

    def stands_still(self, pixels: Array) -> Array:
        """Whether each is of no class that may move by itself."""
        assumptions, semantic = self.evidence.declared.assumptions, self.frame.semantic
        if semantic is None:
            return np.ones(len(pixels), bool)
        return ~np.isin(
            semantic[pixels[:, 1], pixels[:, 0]], [*assumptions.movable, *assumptions.carried]
        )

    @cached_property
    def still_pixels(self) -> Array:
        """(N, 2) columns and rows from all over the picture, which have a depth and stand still."""
        height, width = self.shape
        stride = max(round(np.sqrt(height * width / _SAMPLED_PIXELS)), 1)
        pixels = (
            np.mgrid[stride // 2 : width : stride, stride // 2 : height : stride].reshape(2, -1).T
        )
        return np.asarray(pixels[np.isfinite(self.distances_m(pixels)) & self.stands_still(pixels)])

    @cached_property
    def _surface(self) -> Array:
        """(H - 3, W - 3, 5). For each square of four pixels inside the border: their 1 / distance,
        and how far what lies between them may be from their blend."""
        depth = self.evidence.distances_mm[self.position].astype(np.float32)
        near = np.divide(1000, depth, out=np.zeros_like(depth), where=depth > 0)
        bend = np.maximum(
            abs(np.diff(near[1:-1], 2, axis=1)), abs(np.diff(near[:, 1:-1], 2, axis=0))
        )
        near = near[1:-1, 1:-1]
        a, b, c, d = near[:-1, :-1], near[:-1, 1:], near[1:, :-1], near[1:, 1:]
        bend = np.maximum(bend[:-1], bend[1:])
        bend = np.maximum(bend[:, :-1], bend[:, 1:])
        doubt = np.where(
            bend <= _ROUGHEST * a, bend / 2 + _SLACK_PX * (abs(b - a) + abs(c - a)), np.nan
        )
        return np.dstack([a, b, c, d, doubt])

    def misses(self, points_m: Array, slack_m: Array | float, lens: Lens | None = None) -> Array:
        """How far in front of the stored surface each point of its own frame is, over what is
        allowed. NaN beside an edge, and infinite outside the picture."""
        lens, surface = lens or self.camera.lens, self._surface
        distances, places = lens.distances(points_m), lens.project(points_m) - 1
        inside = (distances > 0) & ((places >= 0) & (places < surface.shape[1::-1])).all(axis=1)
        if not inside.any():
            return np.full(len(points_m), np.inf)
        places[~inside] = 0
        corner = places.astype(int)
        (x, y), (a, b, c, d, doubt) = (places - corner).T, surface[corner[:, 1], corner[:, 0]].T
        stored = (a + x * (b - a)) * (1 - y) + (c + x * (d - c)) * y
        allowed_m = slack_m + self.errors_m(distances) + _SLACK_RAD * distances
        return np.where(
            inside, (1 / distances - stored) / (doubt + allowed_m / distances**2), np.inf
        )


def moved(points_m: Array, source: Array, target: Array) -> Array:
    """From one sensor's frame to another's, given the pose of each in the world."""
    return np.asarray(
        (points_m @ source[:3, :3].T + (source[:3, 3] - target[:3, 3])) @ target[:3, :3]
    )


def runs_of(evidence: Evidence) -> list[list[Step]]:
    """Every frame of the stack, with those that follow one another in one list.

    The first list may begin in the stack before.
    """
    earlier_of = {at: Step(earlier, position) for earlier, position, at in evidence.consecutive()}
    runs: list[list[Step]] = []
    for at in range(len(evidence.stack)):
        if at not in earlier_of or not runs:
            runs.append([earlier_of[at]] if at in earlier_of else [])
        runs[-1].append(Step(evidence, at))
    return runs


def each_step(
    look: Callable[[list[Step], int], Iterator[Finding]],
) -> Callable[[Evidence], Reading]:
    """A clause's `measure`, from a function of a run of steps and a place in it."""

    def measure(evidence: Evidence) -> Reading:
        own = [(run, n) for run in evidence.shared(runs_of) for n in range(len(run))]
        with np.errstate(all="ignore"):
            reading = reading_of([worst(look(*step)) for step in own[-len(evidence.stack) :]])
        assert reading.explain
        return reading._replace(explain=np.errstate(all="ignore")(reading.explain))

    return measure
