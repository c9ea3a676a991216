"""A frame's record: every draw, the proposals and instances made from them, and the exposure.

Draws are kept in tables of float32 with a column for each drawn field of a config section, so a
new knob is drawn, recorded and tested with no further code. `group` says which named group (a
population, a light, a paint) a row was drawn under, and `index` which member it is.

What is kept is biased: it had room, or it met a requirement. So a record also holds what was drawn
first. `things` has a row for every try, and with requirements the first attempt has its own tables.
"""

import functools
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from framegate.renderer.data.numbering import Seed
from framegate.renderer.data.stack import Rows
from framegate.renderer.frame import Array
from framegate.renderer.spec.camera import CameraSection
from framegate.renderer.spec.distributions import Distribution, Section
from framegate.renderer.spec.look import LookSection
from framegate.renderer.spec.program import Program
from framegate.renderer.spec.requirements import NO_REQUIREMENT, Quotas, shares_of
from framegate.renderer.spec.scene import SceneSection
from framegate.renderer.spec.sensor import SensorSection

EXPOSURE = np.dtype(
    [
        ("level", "f4", 3),  # the linear value that radiance 1 gives, in each channel
        ("gain", "f4", 3),
    ]
)
ATTEMPTS = np.dtype([("scene", "i4"), ("look", "i4")])  # how many were drawn, the kept one included

METER = np.dtype([("light", "f4", 3)])  # what a clip's light meter read at one step
LANE_POINT = np.dtype(
    [
        ("line", "u1"),  # the points of one polyline follow each other
        ("kind", "u1"),  # its position in `LANE_LINES`
        ("position_m", "f4", 3),  # in the world
        ("pixel", "f4", 3),  # column, row and flag, as a keypoint's
    ]
)

# A clip's record has `ego` and `movers` for its own step, and with these names before them for the
# steps on each side. They are given here with how far ahead each is.
NEIGHBOURS = {"next": 1, "previous": -1}

FIRST = "first_"  # before a table's name: that table of the first attempt
REDRAWN = ("camera", "scene", "counts", "things", "look")

_SEEDS_OF_A_MOUNT: dict[str, Seed] = {"camera": "scene", "sensor": "sensor", "lidar": "sensor"}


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
    draws = {path: group.draws() for path, group in groups.items()}
    declared = {path: {c: own[c] for c in columns} for path, own in draws.items()}
    return DrawTable(seed, declared, columns, names)


def _of_all_knobs(seed: Seed, groups: Mapping[str, Section]) -> DrawTable:
    section = next(iter(groups.values()))
    declared = {path: group.draws() for path, group in groups.items()}
    return DrawTable(seed, declared, tuple(section.draws()), section.choices())


def scene_tables(camera: CameraSection, scene: SceneSection) -> dict[str, DrawTable]:
    things = {f"scene.things.{name}": group for name, group in scene.populations().items()}
    names = {"model": scene.model_names()} | scene.POPULATION.choices()
    return {
        "camera": _of_all_knobs("scene", {"camera": camera}),
        "scene": _of_all_knobs("scene", {"scene": scene}),
        "counts": _table("scene", things, ("count",), {}),
        "things": _table("scene", things, scene.POPULATION.columns(), names),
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


def rig_table(sensor: str, table: str) -> str:
    """The name in the record of a table that belongs to one sensor of the rig."""
    return f"rig_{sensor}_{table}"


def clip_and_rig_tables(program: Program) -> dict[str, DrawTable]:
    tables = {"clip": _of_all_knobs("scene", {"clip": program.clip})} if program.clip else {}
    for name, mount in sorted(program.rig.items()):
        tables[rig_table(name, "mount")] = _of_all_knobs("scene", {f"rig.{name}": mount})
        for key, seed in _SEEDS_OF_A_MOUNT.items():
            if section := getattr(mount, key):
                tables[rig_table(name, key)] = _of_all_knobs(seed, {f"rig.{name}.{key}": section})
    return tables


def requirements_table(quotas: Quotas) -> DrawTable:
    """Which requirement of each quota a scene was dealt."""
    laws = {
        path: {"requirement": Distribution.model_validate({"choice": shares_of(quota)})}
        for path, quota in quotas.items()
    }
    names = (NO_REQUIREMENT, *(path for quota in quotas.values() for path in quota))
    return DrawTable("scene", laws, ("requirement",), {"requirement": names})


def sheets(program: Program) -> dict[str, DrawTable]:
    """The tables of draws, by their name in a record."""
    tables = (
        scene_tables(program.camera, program.scene)
        | look_tables(program.look)
        | {"sensor": sensor_table(program.sensor)}
        | clip_and_rig_tables(program)
    )
    if quotas := program.scene.all_quotas():
        tables |= {FIRST + name: tables[name] for name in REDRAWN}
        tables["requirements"] = requirements_table(quotas)
    return tables


def unbiased(tables: Collection[str]) -> list[str]:
    """Those of a record's tables that no requirement has had a say in."""
    return [name for name in tables if FIRST + name not in tables]


def first_tries(table: Rows) -> Array:
    """Whether each row is the first of its member. A thing's later tries follow its first."""
    group, index = table.rows["group"], table.rows["index"]
    first = np.ones(len(group), bool)
    first[1:] = (group[1:] != group[:-1]) | (index[1:] != index[:-1])
    first[table.starts[table.starts < len(first)]] = True
    return first
