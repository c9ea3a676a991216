"""Deals each scene its requirements, and draws scenes and looks until they are met."""

from collections.abc import Callable, Sequence
from itertools import accumulate, count

import numpy as np
import xxhash

from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array, Frame, Seeds
from framegate.renderer.numeric.draws import Sampler
from framegate.renderer.record import ATTEMPTS, FIRST, REDRAWN, look_tables, requirements_table
from framegate.renderer.scenarios.matching import Matcher
from framegate.renderer.scenarios.pilot import ScenarioError, check_requirements
from framegate.renderer.spec.program import Program
from framegate.renderer.spec.requirements import shares_of

# The pilot wants 8 hits in at most 2,250 scenes. It gives a rate of 1 in 3,000 that with a chance
# under 2e-6, and at that rate one of 1e9 frames uses up its attempts with a chance under 4e-6.
# At any other rate, the two chances multiply to under 1e-7.
MOST_ATTEMPTS = 100_000
_ATTEMPTS_BEFORE_A_PILOT = 1000  # for a caller that has not run one
_STRATA = 20

Record = dict[str, Array]


def _hash(*parts: object) -> int:
    return xxhash.xxh3_64_intdigest(" ".join(map(str, parts)).encode())


def stratified(name: str, seed: int) -> float:
    """A uniform number. Each block of consecutive seeds has one in every stratum, shuffled."""
    block, place = divmod(seed, _STRATA)
    order = sorted(range(_STRATA), key=lambda at: _hash(name, "order", block, at))
    return (order[place] + (_hash(name, seed) >> 32) / 2**32) / _STRATA


def seed_of_attempt(seed: int, attempt: int) -> int:
    return _hash("attempt", seed, attempt) if attempt else seed


class Search:
    """Rejection sampling: a kept scene is distributed as a declared one that meets its needs."""

    def __init__(self, program: Program) -> None:
        self.quotas, self._lights = program.scene.all_quotas(), sorted(program.look.light)
        self._table = requirements_table(self.quotas)
        self._light_draws = Sampler(look_tables(program.look)["look"]).one_of_each
        self._requirements = {p: r for quota in self.quotas.values() for p, r in quota.items()}
        self.matchers = {
            path: Matcher(requirement, program)
            for path, requirement in self._requirements.items()
            if requirement.is_about_objects
        }
        self.beat: Callable[[], None] = lambda: None  # called at each attempt, to show it is alive
        self._piloted = False
        self._last: dict[object, int] = {}  # siblings come one after another

    def pilot(
        self, scene_of: Callable[[np.uint64], Scene], label: Callable[[Scene], Frame]
    ) -> None:
        """Raises ScenarioError if a requirement is almost never met."""
        if not self._piloted:
            check_requirements(self.quotas, self.matchers, scene_of, label, self.beat)
        self._piloted = True

    def deal(self, seed: int) -> list[str]:
        """For each quota, the path of a requirement or the name of none."""
        dealt = []
        for path, quota in self.quotas.items():
            shares = shares_of(quota)
            ends = list(accumulate(shares.values()))
            drawn = stratified(path, seed) * ends[-1]
            dealt.append(next(name for name, end in zip(shares, ends, strict=True) if drawn < end))
        return dealt

    def _scene_attempt(
        self,
        seed: int,
        dealt: Sequence[str],
        scene_of: Callable[[np.uint64], Scene],
        label: Callable[[Scene], Frame],
    ) -> int:
        matchers = [self.matchers[path] for path in dealt if path in self.matchers]
        if not matchers:
            return 0
        for attempt in range(MOST_ATTEMPTS):
            self.beat()
            if attempt == _ATTEMPTS_BEFORE_A_PILOT:
                self.pilot(scene_of, label)
            scene = scene_of(np.uint64(seed_of_attempt(seed, attempt)))
            if not any(matcher.is_hopeless(scene) for matcher in matchers):
                frame = label(scene)
                if all(matcher.is_met(scene, frame) for matcher in matchers):
                    return attempt
        raise ScenarioError("scene", f"none of {MOST_ATTEMPTS:,} scenes met {', '.join(dealt)}")

    def _look_attempt(self, seed: int, dealt: Sequence[str]) -> int:
        """No draw of a look depends on which light it has, so the others stay unbiased."""
        lights = (self._requirements[path].light for path in dealt if path in self._requirements)
        if (wanted := next(filter(None, lights), None)) is None:
            return 0
        drawn = (self._light_draws(np.uint64(seed_of_attempt(seed, n))) for n in count())
        return next(
            n for n, row in enumerate(drawn) if self._lights[int(row["light"][0])] == wanted
        )

    def __call__(
        self, seeds: Seeds, scene_of: Callable[[np.uint64], Scene], label: Callable[[Scene], Frame]
    ) -> tuple[Seeds, Record]:
        """The seeds of the attempt that is kept, and what the record gains."""
        if not self.quotas:
            return seeds, {}
        scene_seed, look_seed = int(seeds.scene), int(seeds.look)
        dealt = self.deal(scene_seed)
        if scene_seed not in self._last:
            self._last = {scene_seed: self._scene_attempt(scene_seed, dealt, scene_of, label)}
        scenes, looks = self._last[scene_seed], self._look_attempt(look_seed, dealt)

        first = scene_of(np.uint64(scene_seed)).record
        first = first | {"look": self._light_draws(np.uint64(look_seed))}
        names = self._table.names["requirement"]
        rows = [(group, 0, names.index(path)) for group, path in enumerate(dealt)]
        record = {FIRST + name: first[name] for name in REDRAWN} | {
            "requirements": np.array(rows, self._table.dtype),
            "attempts": np.array([(scenes + 1, looks + 1)], ATTEMPTS),
        }
        kept = seed_of_attempt(scene_seed, scenes), seed_of_attempt(look_seed, looks)
        return Seeds(*kept, seeds.sensor), record
