"""A frame's record: every draw, the instances made from them, and the exposure.

Draws are kept in tables of float32 with a column for each drawn field of a config section, so a
new knob is drawn, recorded and tested with no further code. `group` says which named group (a
population, a light, a paint) a row was drawn under, and `index` which member it is.
"""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from framegate.renderer.spec.distributions import Distribution, Section
from framegate.renderer.spec.program import (
    CENTRE_LINES,
    EDGE_LINES,
    MODELS,
    PATTERNS,
    SIDES,
    ZONES,
    Paints,
    Population,
    Program,
)

INSTANCE = np.dtype(
    [
        ("mesh", "i4"),  # in the library
        ("level", "i4"),  # of detail; 0 is the finest
        ("owner", "i4"),  # 1 + its row in `things`, or 0 for the ground
        ("instance", "i4"),  # its id in `Frame.instance`, or 0 if it is not countable
        ("position_m", "f4", 3),
        ("heading_deg", "f4"),
        ("scale", "f4", 3),
    ]
)

EXPOSURE = np.dtype(
    [
        ("level", "f4", 3),  # the linear value that radiance 1 gives, in each channel
        ("gain", "f4", 3),
    ]
)

PAINTS = tuple(Paints.model_fields)


@functools.cache
def _row_type(columns: tuple[str, ...]) -> np.dtype[np.void]:
    return np.dtype([(name, "f4") for name in ("group", "index", *columns)])


@dataclass(frozen=True)
class DrawTable:
    """What a program declares about one table of draws."""

    seed: Literal["scene", "look", "sensor"]
    laws: dict[str, dict[str, Distribution]]  # by the group's path in the config, then by column
    columns: tuple[str, ...]
    # A named outcome is recorded as its position here.
    names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def dtype(self) -> np.dtype[np.void]:
        return _row_type(self.columns)

    def values(self, column: str, distribution: Distribution) -> list[float]:
        """What is recorded for each outcome of a choice."""
        return [
            self.names[column].index(o) if isinstance(o, str) else o for o in distribution.outcomes
        ]


def populations(program: Program) -> dict[str, Population]:
    """In the order of placing, which does not depend on the order in the file."""
    things = program.scene.things.items()
    return dict(sorted(things, key=lambda item: (item[1].row_from_m is None, item[0])))


def model_names(program: Program) -> tuple[str, ...]:
    return (*MODELS, *sorted(program.scene.assets))


def _sheet(
    seed: Literal["scene", "look", "sensor"],
    groups: Mapping[str, Section],
    columns: tuple[str, ...] | None = None,
    **names: tuple[str, ...],
) -> DrawTable:
    if columns is None:
        columns = next(iter(groups.values())).knobs()
    laws = {path: {c: getattr(group, c) for c in columns} for path, group in groups.items()}
    return DrawTable(seed, laws, columns, names)


def sheets(program: Program) -> dict[str, DrawTable]:
    """The tables of draws, by their name in a record."""
    things = {f"scene.things.{name}": group for name, group in populations(program).items()}
    per_thing = tuple(knob for knob in Population.knobs() if knob != "count")
    lights = {f"look.light.{name}": group for name, group in sorted(program.look.light.items())}
    weights = Distribution.model_validate({"choice": {p: g.weight for p, g in lights.items()}})
    paints = {f"look.paints.{name}": getattr(program.look.paints, name) for name in PAINTS}
    return {
        "camera": _sheet("scene", {"camera": program.camera}),
        "scene": _sheet(
            "scene", {"scene": program.scene}, centre_line=CENTRE_LINES, edge_line=EDGE_LINES
        ),
        "counts": _sheet("scene", things, ("count",)),
        "things": _sheet(
            "scene", things, per_thing, model=model_names(program), zone=ZONES, side=SIDES
        ),
        "look": DrawTable(
            "look", {"look": {"light": weights}}, ("light",), {"light": tuple(lights)}
        ),
        "light": _sheet("look", lights),
        "paints": _sheet("look", paints, pattern=PATTERNS),  # a row's `index` is an `owner`
        "sensor": _sheet("sensor", {"sensor": program.sensor}),
    }
