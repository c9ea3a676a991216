"""Random valid configs, which lean towards the corners where a clause might wrongly fail."""

import functools
import math
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from framegate.bench.alarms.cameras import Settings, random_camera
from framegate.bench.alarms.drives import random_drive
from framegate.bench.alarms.scenarios import scenario
from framegate.bench.faults.models import OWN
from framegate.factory.config.loading import Config, load_config
from framegate.renderer.spec.distributions import Section

Theme = Callable[[Random, Config], Settings]

_BASES = ("lab", "lab-naive", "lab-target", "street", "street", "street", "yard", "yard")
_SIZES = ((1, 1), (400, 1), (1, 240), (7, 7), (400, 240))  # the most columns and rows
_MOST_PIXELS = 3_000_000  # in a run

_load_base = functools.cache(load_config)


def _between(dice: Random, low: float, high: float) -> float:
    """Evenly in the logarithm where the range spans decades."""
    wide = low > 0 and high > 20 * low
    value = low * (high / low) ** dice.random() if wide else dice.uniform(low, high)
    return min(max(float(f"{value:.4g}"), low), high)


def _distribution(dice: Random, low: float, high: float) -> object:
    """A distribution of any kind within these limits, or a constant at one of them."""
    a, b = sorted(_between(dice, low, high) for _ in range(2))
    options: list[object] = [a, dice.choice((low, high))]
    if a < b:
        options += [{"uniform": [a, b]}, {"choice": {a: 1, b: _between(dice, 0.01, 10)}}]
        options += [{"normal": [(a + b) / 2, (b - a) / dice.choice((1, 4))], "within": [a, b]}]
        options += [{"log_uniform": [a, b]}] * (a > 0)
    return dice.choice(options)


def _each_light(base: Config, **knobs: object) -> Settings:
    return {
        f"look.light.{name}.{k}": distribution
        for name in base.look.light
        for k, distribution in knobs.items()
    }


def night(dice: Random, base: Config) -> Settings:
    lamps = {"count": 6, "model": "street_lamp"}
    if base.scene.world == "street":
        lamps |= {"row_from_m": 0, "along_m": 12, "across": 0.03}
    glow = {"lamps": _distribution(dice, 0, 0.5), "windows": _distribution(dice, 0, 0.3)}
    dark = _each_light(base, sun=0, sky=_distribution(dice, 0.0001, 0.01), **glow)
    return dark | {
        f"scene.things.lamps.{knob}": distribution for knob, distribution in lamps.items()
    }


def fog(dice: Random, base: Config) -> Settings:
    return _each_light(base, fog_per_km=_distribution(dice, 10, 200))


def low_sun(dice: Random, base: Config) -> Settings:
    shadows = {
        "sun_elevation_deg": _distribution(dice, 1, 10),
        "shadow_blur_m": _distribution(dice, 0.01, 2),
    }
    texels = {"look.shadow_texels": dice.choice((8, 33, 256, 1024))}
    return _each_light(base, sun=_distribution(dice, 0.5, 10), **shadows) | texels


def weather(dice: Random, base: Config) -> Settings:
    knobs = ("occlusion", "wetness", "rain", "snow", "snowfall", "headlamps", "own_headlamps")
    return _each_light(base, **{knob: _distribution(dice, 0, 1) for knob in knobs})


def rough_road(dice: Random, base: Config) -> Settings:
    """As steep, as tight and as divided as it may be."""
    limits = {"grade": 0.15, "bend_deg": 90}
    road = {knob: _distribution(dice, -most, most) for knob, most in limits.items()}
    limits = {
        "camber": 0.05,
        "median_m": 6,
        "climb_at_m": 20,
        "bend_at_m": 20,
        "corner_radius_m": 30,
    }
    road |= {knob: _distribution(dice, 0, most) for knob, most in limits.items()}
    road |= {"bend_radius_m": 30, "junction": {"chance": 0.5}, "roundabout": {"chance": 0.5}}
    return {f"scene.{knob}": law for knob, law in road.items() if base.scene.world == "street"}


def saturation(dice: Random, _base: Config) -> Settings:
    return {
        "sensor.auto_exposure": dice.randint(0, 1),
        "sensor.exposure": _distribution(dice, 1, 1000),
    }


def starved_sensor(dice: Random, _base: Config) -> Settings:
    noise = {
        "sensor.read_noise_e": _distribution(dice, 0, 200),
        "sensor.full_well_e": _distribution(dice, 100, 3000),
    }
    return noise | {"sensor.noise": True, "sensor.gain": _distribution(dice, 4, 256)}


def no_noise(_dice: Random, _base: Config) -> Settings:
    return {"sensor.noise": False}


def empty(_dice: Random, base: Config) -> Settings:
    return {f"scene.things.{name}.count": 0 for name in base.scene.things}


def crowded(dice: Random, base: Config) -> Settings:
    crowd = {
        "count": {"poisson": dice.randint(100, 400)},
        "model": {"choice": {"person": 12, "cyclist": 1, "car": 1, "bus": 0.2}},
        "heading_deg": {"uniform": [-180, 180]},
    }
    if base.scene.world == "street":
        crowd["zone"] = {"choice": {"road": 1, "pavement": 1}}
        crowd |= {"along_m": {"uniform": [-5, 40]}, "beside": {"chance": 0.3}}
    else:
        crowd |= dict.fromkeys(("pitch_deg", "roll_deg"), crowd["heading_deg"])
        crowd["lift_m"] = _distribution(dice, 0, 5)
    return {f"scene.things.crowd.{knob}": distribution for knob, distribution in crowd.items()}


def own_files(dice: Random, base: Config) -> Settings:
    """A model with cut-outs and glass, a photograph, a picture of the sky, and new classes."""
    things: Settings = {"model": "barrier", "count": {"poisson": 5}, "zone": "floor"}
    things |= {"scale": _distribution(dice, 0.2, 1), "heading_deg": {"uniform": [-180, 180]}}
    if base.scene.world == "street":
        things |= {"zone": "road", "along_m": {"log_uniform": [3, 80]}}
    photos = {"file": str(OWN / "paving.png"), "width_m": _between(dice, 0.05, 20)}
    return {
        "classes.barrier.kind": dice.choice(("object", "stuff")),
        "classes.marking.models": ["markings"],
        "scene.assets.barrier": {
            "file": str(OWN / "barrier.gltf"),
            "label": "barrier",
            "unit_m": 1,
        },
        **{f"scene.things.barriers.{knob}": value for knob, value in things.items()},
        f"look.paints.{dice.choice(('road', 'wall', 'top'))}.photos": photos,
        "look.light.own.picture.file": str(OWN / "sky.hdr"),
    }


def steep_camera(dice: Random, _base: Config) -> Settings:
    return {
        "camera.pitch_deg": _distribution(dice, -90, 90),
        "camera.height_m": _distribution(dice, 0.2, 100),
    }


def rolled_camera(dice: Random, _base: Config) -> Settings:
    return {f"camera.{angle}_deg": _distribution(dice, -180, 180) for angle in ("roll", "yaw")}


def _knobs(section: object, path: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Every drawn field of a config, with its declared limits."""
    if isinstance(section, Section):
        for knob in section.knobs():
            if knob in ("age", "posture") and "person" not in dict(section)["model"].names:
                continue
            if knob == "beside" and dict(section)["road"] == "roundabout":
                continue
            limits: Any = type(section).model_fields[knob].json_schema_extra
            yield f"{path}{knob}", limits
    if isinstance(section, Section | dict):
        for name, part in dict(section).items():
            yield from _knobs(part, f"{path}{name}.")


def wild_knobs(dice: Random, base: Config) -> Settings:
    """Some knobs of each stage, anywhere within their limits. A new knob joins by itself."""
    settings: Settings = {}
    for stage in ("camera", "scene", "look", "sensor"):
        knobs = list(_knobs(getattr(base, stage), f"{stage}."))
        for key, limits in dice.sample(knobs, 1 + len(knobs) // 10):
            if key == "camera.across" and base.scene.world != "street":
                continue
            if limits.get("names"):
                names = [name for name in limits["names"] if name not in ("rgb", "photo")]
                settings[key] = {"choice": dict.fromkeys(dice.sample(names, 2), 1)}
            elif limits.get("whole"):
                settings[key] = {"chance": round(dice.random(), 2)}
            elif "low" in limits:
                settings[key] = _distribution(dice, limits["low"], limits["high"])
    return settings


THEMES: tuple[Theme, ...] = (
    *(night, fog, low_sun, saturation, starved_sensor, no_noise),
    *(empty, crowded, steep_camera, rolled_camera, wild_knobs, scenario, own_files),
    *(weather, rough_road),
)


def _pinhole(dice: Random, width: int, height: int) -> Settings:
    lens: Settings = {"fov_deg": dice.choice((60, _between(dice, 1, 150)))}
    if dice.random() < 0.3:
        focal = width * _between(dice, 0.2, 3)
        centre = {"cx_px": width * dice.uniform(0.2, 0.8), "cy_px": height * dice.uniform(0.2, 0.8)}
        lens = {"fov_deg": None, "fx_px": focal, "fy_px": focal * dice.uniform(0.8, 1.25)} | centre
    return {f"camera.{key}": value for key, value in lens.items()}


def random_config(
    seed: int, any_camera: bool = False, drives: bool = False
) -> tuple[list[str], dict[str, Any]]:
    """Its themes, and what its YAML file holds. Consecutive seeds go through every theme.

    Its camera is a still pinhole with few surprises, unless it may be any. Drives are small.
    """
    dice = Random(seed)
    source = dice.choice(_BASES + ("drive",) * 8 * drives)
    base = _load_base(source)
    width, height = (dice.randint(1, most) for most in dice.choices(_SIZES, (1, 1, 1, 2, 15))[0])
    if drives:
        width, height = math.ceil(width / 2), math.ceil(height / 2)
    frames = (
        1 if dice.random() < 0.1 else min(dice.randint(2, 300), _MOST_PIXELS // (width * height))
    )
    settings: Settings = {
        "extends": source,
        "seed": seed,
        "frames": frames,
        "batch_size": math.ceil(frames / dice.choice((1, 1, 2, 5))),
        "siblings": dice.choice((1, 1, 2, 7)),
        "sensor.gamma": dice.choice((2.2, _between(dice, 1, 3))),
        "labels.visible_min_pixels": dice.choice((1, 20, 500)),
        "labels.range_map": dice.random() < 0.5,
        "labels.normals": dice.random() < 0.5,
    }
    settings |= {
        "camera.width": width,
        "camera.height": height,
        "camera.samples": dice.choice((1, 4)),
    }
    settings |= (
        random_camera(dice, base, width, height) if any_camera else _pinhole(dice, width, height)
    )
    themes = dict.fromkeys([THEMES[seed % len(THEMES)], *dice.sample(THEMES, dice.randint(0, 2))])
    for theme in themes:
        settings |= theme(dice, base)
    if drives:
        settings |= {"clip": None, "labels.flow": False} | random_drive(dice, base)
    document: dict[str, Any] = {}
    for key, value in settings.items():
        *parents, name = key.split(".")
        holder = document
        for parent in parents:
            holder = holder.setdefault(parent, {})
        holder[name] = value
    return [theme.__name__ for theme in themes], document
