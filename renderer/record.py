"""A frame's record: every draw, the proposals and instances made from them, and the exposure.

Draws are kept in tables of float32 with a column for each drawn field of a config section, so a
new knob is drawn, recorded and tested with no further code. `group` says which named group (a
population, a light, a paint) a row was drawn under, and `index` which member it is.
"""

import functools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from framegate.renderer.data.numbering import Seed
from framegate.renderer.spec.camera import CameraSection
from framegate.renderer.spec.distributions import Distribution, Section
from framegate.renderer.spec.look import LookSection
from framegate.renderer.spec.program import Program
from framegate.renderer.spec.scene import SceneSection
from framegate.renderer.spec.sensor import SensorSection

EXPOSURE = np.dtype(
    [
        ("level", "f4", 3),  # the linear value that radiance 1 gives, in each channel
        ("gain", "f4", 3),
    ]
)


@functools.cache
def _row_type(columns: tuple[str, ...]) -> np.dtype[np.void]:
    return np.dtype([(name, "f4") for name in ("group", "index", *columns)])


@dataclass(frozen=True)
class DrawTable:
    """What a program declares about one table of draws."""

    seed: Seed
    laws: dict[str, dict[str, Distribution]]  # by the group's path in the config, then by column
    columns: tuple[str, ...]
    # A named outcome is recorded as its position here.
    names: Mapping[str, tuple[str, ...]]

    @property
    def dtype(self) -> np.dtype[np.void]:
        return _row_type(self.columns)

    def values(self, column: str, distribution: Distribution) -> list[float]:
        """What is recorded for each outcome of a choice."""
        return [
            self.names[column].index(o) if isinstance(o, str) else o for o in distribution.outcomes
        ]


def _table(
    seed: Seed,
    groups: Mapping[str, Section],
    columns: tuple[str, ...],
    names: Mapping[str, tuple[str, ...]],
) -> DrawTable:
    declared = {path: {c: getattr(group, c) for c in columns} for path, group in groups.items()}
    return DrawTable(seed, declared, columns, names)


def _of_all_knobs(seed: Seed, groups: Mapping[str, Section]) -> DrawTable:
    section = next(iter(groups.values()))
    declared = {path: group.draws() for path, group in groups.items()}
    return DrawTable(seed, declared, tuple(section.draws()), section.choices())


def scene_tables(camera: CameraSection, scene: SceneSection) -> dict[str, DrawTable]:
    things = {f"scene.things.{name}": group for name, group in scene.populations().items()}
    per_thing = tuple(knob for knob in scene.POPULATION.knobs() if knob != "count")
    names = {"model": scene.model_names()} | scene.POPULATION.choices()
    return {
        "camera": _of_all_knobs("scene", {"camera": camera}),
        "scene": _of_all_knobs("scene", {"scene": scene}),
        "counts": _table("scene", things, ("count",), {}),
        "things": _table("scene", things, per_thing, names),
    }


def look_tables(look: LookSection) -> dict[str, DrawTable]:
    lights = {f"look.light.{name}": group for name, group in sorted(look.light.items())}
    weights = Distribution.model_validate({"choice": {p: g.weight for p, g in lights.items()}})
    paints = {f"look.paints.{name}": paint for name, paint in look.paints}
    return {
        "look": DrawTable(
            "look", {"look": {"light": weights}}, ("light",), {"light": tuple(lights)}
        ),
        "light": _of_all_knobs("look", lights),
        "paints": _of_all_knobs("look", paints),  # a row's `index` is an `owner`
    }


def sensor_table(sensor: SensorSection) -> DrawTable:
    return _of_all_knobs("sensor", {"sensor": sensor})


def sheets(program: Program) -> dict[str, DrawTable]:
    """The tables of draws, by their name in a record."""
    return (
        scene_tables(program.camera, program.scene)
        | look_tables(program.look)
        | {"sensor": sensor_table(program.sensor)}
    )
