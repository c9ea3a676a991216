"""A theme of random relations and requirements, and what to do with a config that asks too much."""

import re
from pathlib import Path
from random import Random
from typing import Any

from ruamel.yaml import YAML

from framegate.bench.alarms.cameras import Settings
from framegate.factory.config.loading import Config, load_config
from framegate.gate.errors import InputError
from framegate.renderer import StreetRenderer
from framegate.renderer.scenarios.pilot import ScenarioError
from framegate.renderer.spec.models import AGES, POSTURES
from framegate.renderer.spec.relations import CAMERA, OF_THE_CAMERA, RELATIONS

_ANY_HEADING = {"uniform": [-180, 180]}


def _related(dice: Random, others: list[str]) -> Settings:
    relation = dice.choice(RELATIONS)
    place = {
        relation: dice.choice([*others, *[CAMERA] * (relation in OF_THE_CAMERA)]),
        "gap_m": dice.choice((0, 0.3, {"uniform": [0, 4]})),
        "aside_m": dice.choice((0, {"uniform": [-2, 2]})),
        "which": dice.choice((0, 1, {"uniform": [0, 1]})),
    }
    return {
        "count": dice.choice((1, {"poisson": 3})),
        "model": {"choice": {"person": 4, dice.choice(("cyclist", "car", "tree", "patch")): 1}},
        "age": dice.choice(AGES),
        "posture": {"choice": dict.fromkeys(dice.sample(POSTURES, 2), 1)},
        "heading_deg": dice.choice((0, 90, _ANY_HEADING)),
        "tries": dice.choice((1, 3, None)),
        "place": place,
    }


def scenario(dice: Random, base: Config) -> Settings:
    things: dict[str, Settings] = {}
    if base.scene.world == "street":
        taper = {"taper_m": {"uniform": [-30, 30]}, "aside_m": {"uniform": [-0.1, 0.2]}}
        things["works"] = {"count": {"poisson": 6}, "model": "bollard", "place": taper}
        crossing = {"crossing": dice.choice(("road", "zebra")), "aside_m": {"uniform": [-1, 1]}}
        things["crossers"] = {"count": 2, "model": "person", "place": crossing}
    for name in ("x1", "x2", "x3", "x4"):
        things[name] = _related(dice, [*base.scene.things, *things])
    hidden = {"visible_fraction": [0.05, 0.95], "hidden_by": dice.choice(("car", *things))}
    wanted = dice.choice(({"label": "person"}, {"population": "x1"}, {"count": [0, 1]}, hidden))
    sizes = {"small": {"share": 0.3, "height_px": [None, 20]}, "free": {"share": 0.2}}
    sizes["lit"] = {"share": dice.choice((0.1, 0.5)), "light": dice.choice(sorted(base.look.light))}
    return {
        **{f"scene.things.{name}": population for name, population in things.items()},
        "scene.require.wanted": wanted | {"share": dice.choice((1, 0.5, 0.03))},
        "scene.quotas.sizes": sizes,
    }


def runnable(document: dict[str, Any], path: Path) -> Config:
    """Write a config and load it, with whatever the pilot rightly refuses switched off.

    A sensor that could sink into the ground is raised.
    """
    while True:
        YAML().dump(document, path)
        try:
            config = load_config(path)
        except InputError as error:
            if not (sunk := re.search(r"rig\.(\w+): can come under", str(error))):
                raise
            mount = document["rig"].setdefault(sunk[1], {})
            mount |= {"axes": "vehicle", "up_m": {"uniform": [13, 15]}}
            continue
        try:
            StreetRenderer(config.program).pilot()
        except ScenarioError as error:
            keys = error.path.split(".")
            holder = document
            for key in keys[: 4 if keys[1] == "quotas" else 3]:
                holder = holder.setdefault(key, {})
            holder["count" if keys[1] == "things" else "share"] = 0
        else:
            return config
