"""Trial scenes, which show before a run whether its requirements are met often enough.

Their seeds are fixed, so the answer belongs to the program and not to a run of it.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import count, product

import numpy as np

from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array, Frame
from framegate.renderer.scenarios.matching import Matcher, values_of
from framegate.renderer.spec.requirements import RANGES, Quotas

HITS = 8  # for each set of requirements that one frame can be dealt
SCENES_A_HIT = 250  # it gives up once it is two hits behind this rate


class ScenarioError(ValueError):
    """The program asks for what its scenes do not give."""

    def __init__(self, path: str, problem: str) -> None:
        super().__init__(path, problem)
        self.path, self.problem = path, problem

    def __str__(self) -> str:
        return f"{self.path}: {self.problem}"


def percent(part: int, whole: int) -> str:
    return f"{100 * part / whole:.3g}%"


class _Funnel:
    """How many scenes still meet one requirement, as its keys are added one by one."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher, self._keys = matcher, matcher.requirement.object_keys
        self._scenes = 0
        self._left = np.zeros(len(self._keys) + 2, int)  # before any key, after each, and at last
        self._values: dict[str, list[Array]] = {key: [] for key in self._keys if key in RANGES}

    def add(self, scene: Scene, frame: Frame) -> bool:
        """Returns whether this scene meets it."""
        matcher, steps = self._matcher, list(self._matcher.narrowed(scene, frame))
        met = matcher.least <= len(steps[-1]) <= matcher.most
        self._scenes += 1
        self._left += [*(len(objects) > 0 or matcher.least < 1 for objects in steps), met]
        for key, objects in zip(self._keys, steps, strict=False):
            if key in self._values:
                self._values[key].append(values_of(objects, key))
        return met

    def error(self, path: str) -> ScenarioError:
        """It blames the key that lets the least share through."""
        parts, before = ["", *self._keys, "count"], np.append(self._scenes, self._left[:-1])
        cause = parts[int(np.argmin((self._left + 0.5) / (before + 0.5)))]
        rates = ", ".join(
            f"{part or 'any visible object'} {percent(left, self._scenes)}"
            for part, left in zip(parts, self._left.tolist(), strict=True)
        )
        if len(values := np.concatenate(self._values.get(cause, [np.zeros(0)]))):
            low, middle, high = np.quantile(values, (0, 0.5, 1))
            advice = (
                f"Among the objects that got so far, {cause} ran from {low:.3g} to {high:.3g}, "
                f"with a median of {middle:.3g}. Widen it, or place things so that they meet it"
            )
        else:
            advice = "Loosen it, or place more such things in view"
        return ScenarioError(
            f"{path}.{cause}" if cause else path,
            f"is almost never met: {self._left[-1]} of {self._scenes:,} trial scenes meet {path}, "
            f"and a run needs about 1 in {SCENES_A_HIT}. The share of scenes that is left as each "
            f"part is added: {rates}. {advice}",
        )


def _clash(paths: Sequence[str], hits: int, alone: Mapping[str, int], scenes: int) -> ScenarioError:
    rates = ", ".join(f"{path} {percent(alone[path], scenes)}" for path in paths)
    return ScenarioError(
        min(paths, key=alone.__getitem__),
        f"is almost never met together with the others that a frame can be dealt: {hits} of "
        f"{scenes:,} trial scenes meet them all, and a run needs about 1 in {SCENES_A_HIT}. Each "
        f"alone: {rates}. Loosen one, or make them entries of one quota",
    )


def check_requirements(
    quotas: Quotas,
    matchers: Mapping[str, Matcher],
    scene_of: Callable[[np.uint64], Scene],
    label: Callable[[Scene], Frame],
    beat: Callable[[], None],
) -> None:
    """Raises ScenarioError unless all that a frame can be dealt at once is met often enough."""
    choices = (
        [path for path, requirement in quota.items() if requirement.share and path in matchers]
        for quota in quotas.values()
    )
    hits = {paths: 0 for paths in product(*filter(None, choices)) if paths}
    funnels = {path: _Funnel(matchers[path]) for paths in hits for path in paths}
    alone: Counter[str] = Counter()
    for scenes in count(1):
        if not hits or hits[rarest := min(hits, key=hits.__getitem__)] >= HITS:
            return
        if scenes > (hits[rarest] + 2) * SCENES_A_HIT:
            path = min(rarest, key=alone.__getitem__)
            if alone[path] * SCENES_A_HIT < scenes:
                raise funnels[path].error(path)
            raise _clash(rarest, hits[rarest], alone, scenes - 1)
        beat()
        frame = label(scene := scene_of(np.uint64(scenes)))
        met = {path for path, funnel in funnels.items() if funnel.add(scene, frame)}
        alone.update(met)
        hits = {paths: so_far + met.issuperset(paths) for paths, so_far in hits.items()}
