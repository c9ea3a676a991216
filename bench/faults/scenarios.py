"""Faults in placing things, and in meeting requirements. They add a scenario to a street."""

from collections.abc import Callable
from typing import Any

import numpy as np

from framegate.bench.faults import parts
from framegate.bench.faults.injection import Sound, Stage, Suite
from framegate.renderer import Program, Seeds
from framegate.renderer.record import FIRST, REDRAWN
from framegate.renderer.scenarios.search import Search
from framegate.renderer.worlds.stage import SceneStage

SCENARIOS = Suite()

_BYSTANDERS, _REQUIREMENT = "scene.things.bystanders", "scene.require.bystander"
_SCENARIO = {
    "scene.things.queue": {
        "count": 4,
        "model": "car",
        "zone": "road",
        "row_from_m": 4,
        "along_m": {"uniform": [0.3, 3]},
        "across": 1,
    },
    _BYSTANDERS: {"count": {"chance": 0.5}, "place": {"between": "queue", "aside_m": 0.8}},
    _REQUIREMENT: {"share": 0.6, "population": "bystanders"},
}


def _scene_stage(sound: Sound, program: Program) -> SceneStage:
    return SceneStage(
        program.camera, program.scene, program.class_table, sound.library, sound.packed
    )


def _misread(sound: Sound, key: str, change: Callable[[Any], object]) -> SceneStage:
    return _scene_stage(sound, parts.misread(sound.program, key, change))


def _keeping(sound: Sound, columns: int) -> SceneStage:
    """So many of a thing's first draws stay the same in its later tries."""
    stage = _scene_stage(sound, sound.program)
    stage.draws = stage.draws._replace(kept_columns=columns)
    return stage


@SCENARIOS.replaces("search", settings=_SCENARIO, share=0.2)
def unmet_requirement(sound: Sound) -> Stage:
    """Now and then the first scene is kept, whatever it shows."""
    search = Search(sound.program)
    search.matchers = {}
    return search


@SCENARIOS.replaces("search", settings=_SCENARIO)
def wrong_share(sound: Sound) -> Stage:
    """A requirement is dealt to half its declared share of the scenes."""
    return Search(parts.misread(sound.program, f"{_REQUIREMENT}.share", lambda share: share / 2))


@SCENARIOS.replaces("search", settings=_SCENARIO)
def kept_as_first(sound: Sound) -> Stage:
    """The scene that met the requirement is recorded as the first that was drawn."""

    def search(seeds: Seeds, scene_of: Stage, label: Stage) -> object:
        kept, record = sound.search(seeds, scene_of, label)
        draws = sound.scene(np.uint64(kept.scene)).record
        return kept, record | {FIRST + name: draws[name] for name in REDRAWN if name in draws}

    return search


@SCENARIOS.replaces("scene", settings=_SCENARIO)
def biased_behind_requirement(sound: Sound) -> Stage:
    """Bystanders come at 0.4 times the declared rate, which drawing scenes again makes up for."""
    return _misread(sound, f"{_BYSTANDERS}.count", parts.times(0.4))


@SCENARIOS.replaces("scene", settings=_SCENARIO)
def given_up_early(sound: Sound) -> Stage:
    """A thing that has no room is left out after two tries."""
    return _misread(sound, f"{_BYSTANDERS}.tries", lambda _: 2)


@SCENARIOS.replaces("scene", settings=_SCENARIO)
def wrong_relation(sound: Sound) -> Stage:
    """Those who should stand between two cars stand ahead of one."""
    ahead = {"between": None, "on_path_of": "queue"}
    return _misread(sound, f"{_BYSTANDERS}.place", lambda place: place.model_copy(update=ahead))


@SCENARIOS.replaces("scene", settings=_SCENARIO)
def same_try_again(sound: Sound) -> Stage:
    """Every later try repeats the draws of the first."""
    return _keeping(sound, len(sound.program.scene.POPULATION.columns()))


@SCENARIOS.replaces("scene", settings=_SCENARIO)
def another_thing_again(sound: Sound) -> Stage:
    """A later try draws its variant and size again too, which favours small things."""
    return _keeping(sound, 0)
