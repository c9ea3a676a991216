"""Trial scenes, which show before a run whether each population ever has room."""

from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np

from framegate.renderer.data.scene import Scene
from framegate.renderer.data.stack import Rows
from framegate.renderer.record import first_tries
from framegate.renderer.scenarios.pilot import ScenarioError, percent
from framegate.renderer.spec.distributions import ROAD_TYPES
from framegate.renderer.spec.scene import SceneSection
from framegate.renderer.worlds import layout

_SCENES = (50, 2000)  # at least, and at most
_TRIES = (100_000, 2_000_000)  # likewise; crowded scenes reach these first
_ENOUGH_THINGS = 100  # to say that none fits
_MOST_OBSTACLES = 3  # that are named

_OBSTACLES = {
    layout.ZONE_EDGE: "it reaches over the edge of its zone ({zones})",
    layout.CAMERA_ROOM: "it is in the room that is kept for the camera and its vehicle",
    layout.NO_ANCHOR: "nothing of scene.things.{other} is placed",
    layout.NO_PARTNER: "scene.things.{other} has no second thing to stand between",
    layout.NARROW_GAP: "two of scene.things.{other} are too close for it and its gap_m",
    layout.SIDE_ROAD: "it is in the junction",
    layout.CREASE: "it would lie flat where the road is not",
    layout.NO_PARKING: "its row would cover the crossing or the junction",
    layout.NO_ZEBRA: "the scene has no zebra crossing (scene.crossing)",
    layout.NO_JUNCTION: "the scene has no such junction (scene.junction)",
    layout.NO_SHELVES: "the scene has no shelves (scene.shelves)",
    layout.SHELF_ABOVE: "it is too tall for the shelf above (scene.shelf_gap_m)",
}


def _drawable_models(section: SceneSection) -> dict[str, set[str]]:
    """By population, those that it can ask for on the types of road that the scene can have."""
    drawn = getattr(section, "road_type", None)
    road_types = [ROAD_TYPES.index(name) for name in drawn.names] if drawn else [0]
    return {
        name: {
            model
            for road_type in road_types
            if population.count.on(road_type).high
            for model in population.model.on(road_type).names
        }
        for name, population in section.things.items()
    }


class _Trials:
    """Counts, by population and model."""

    def __init__(self, section: SceneSection) -> None:
        self._section, self._models = section, section.model_names()
        self._names = [name.split()[0] for name in section.populations()]
        self._awaited = _drawable_models(section).items()
        self.asked: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.placed: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._obstacles: defaultdict[tuple[str, str], Counter[int]] = defaultdict(Counter)
        self.scenes = self.tries = 0

    def add(self, scene: Scene) -> None:
        things = scene.record["things"]
        self.scenes, self.tries = self.scenes + 1, self.tries + len(things)
        first = first_tries(Rows(things, np.array([0, len(things)])))
        columns = things["group"].astype(int), things["model"].astype(int), scene.obstacles, first
        tries = Counter(zip(*(column.tolist() for column in columns), strict=True))
        for (group, number, obstacle, is_first), times in tries.items():
            name, model = self._names[group], self._models[number]
            self.asked[name][model] += times * is_first
            if obstacle:
                self._obstacles[name, model][obstacle] += times
            else:
                self.placed[name][model] += times

    def is_settled(self) -> bool:
        """Whether more scenes would tell nothing: all was placed, or was tried often enough."""
        if self.scenes < _SCENES[0] and self.tries < _TRIES[0]:
            return False
        all_placed = all(self.placed[name].keys() >= models for name, models in self._awaited)
        return all_placed or self.scenes >= _SCENES[1] or self.tries >= _TRIES[1]

    def why(self, name: str, *models: str) -> str:
        """The commonest obstacles."""
        population, found = self._section.things[name], Counter[str]()
        zones = " or ".join(population.zone.names) if hasattr(population, "zone") else "any"
        other = population.place and population.place.other
        for obstacle, times in (n for m in models for n in self._obstacles[name, m].items()):
            if obstacle > 0:
                found[f"it touches scene.things.{self._names[obstacle - 1]}"] += times
            else:
                found[_OBSTACLES[obstacle].format(zones=zones, other=other)] += times
        return "; ".join(
            f"in {percent(times, found.total())} of the tries {text}"
            for text, times in found.most_common(_MOST_OBSTACLES)
        )


def check_room(
    section: SceneSection, scene_of: Callable[[np.uint64], Scene]
) -> list[ScenarioError]:
    """Raises ScenarioError if a population never has room, and returns the lesser troubles.

    One that sets its own `tries` is meant to take only the room that it finds, so that having
    none is a lesser trouble.
    """
    trials, warnings = _Trials(section), []
    while not trials.is_settled():
        trials.add(scene_of(np.uint64(trials.scenes)))
    for name in filter(section.things.__contains__, section.populations()):
        path, asked, placed = f"scene.things.{name}", trials.asked[name], trials.placed[name]
        if asked.total() < _ENOUGH_THINGS:
            continue
        if not placed:
            error = ScenarioError(
                path,
                f"never fits: none of {asked.total():,} things ({', '.join(sorted(asked))}) had "
                f"room in {trials.scenes:,} trial scenes: {trials.why(name, *asked)}. Move it, "
                f"make room for it, or remove it with `{name}: null`",
            )
            if section.things[name].tries is None:
                raise error
            warnings.append(error)
            continue
        for model in sorted(asked.keys() - placed.keys()):
            if asked[model] >= _ENOUGH_THINGS:
                problem = f"{model} never fits: {trials.why(name, model)}"
                warnings.append(ScenarioError(f"{path}.model", problem))
        if 2 * placed.total() < asked.total() and section.things[name].tries is None:
            share = percent(placed.total(), asked.total())
            warnings.append(
                ScenarioError(path, f"only {share} have room: {trials.why(name, *asked)}")
            )
    return warnings
