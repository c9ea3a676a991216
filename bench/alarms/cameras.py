"""Random cameras: any lens, mounting, motion and image processor that a config accepts."""

from random import Random
from typing import Any

from pydantic import ValidationError

from framegate.factory.config.loading import Config
from framegate.renderer.data.lens import FAMILIES
from framegate.renderer.spec.lens import Optics
from framegate.renderer.spec.sensor import COLOUR_FILTERS

Settings = dict[str, Any]  # by dotted key

# The range of each coefficient. Those that are not named lie within 0.01 of 0.
_RANGES = {
    "opencv": {"k1": (-0.4, 0.3), "k2": (-0.1, 0.2), "k3": (-0.05, 0.05), "k4": (-0.1, 0.5)},
    "fisheye": {"k1": (-0.08, 0.1), "k2": (-0.02, 0.02), "k3": (-0.003, 0.003), "k4": (0, 0.001)},
    "woodscape": {"k1": (1, 1), "k2": (-0.15, 0.1), "k3": (0, 0.2), "k4": (-0.03, 0.01)},
    "mei": {"xi": (0.3, 3.7), "k1": (-0.3, 1), "k2": (0, 2)},
    "eucm": {"alpha": (0.3, 0.8), "beta": (0.7, 1.4)},
    "double_sphere": {"xi": (-0.3, 0.3), "alpha": (0.4, 0.7)},
}


def near(dice: Random, low: float, high: float, share: float = 0.3) -> object:
    """A value in this range or, for some share, a distribution between two."""
    a, b = sorted(round(dice.uniform(low, high), 5) for _ in range(2))
    return {"uniform": [a, b]} if a < b and dice.random() < share else dice.choice((a, b))


def _optics(dice: Random, model: str, width: int, height: int) -> Settings:
    family, fleet = FAMILIES[model], dice.choice((0, 0, 0.4))
    names = family.coefficients[: dice.choice(family.counts)]
    ranges = (_RANGES[model].get(name, (-0.01, 0.01)) for name in names)
    lens: Settings = {"model": model, "coefficients": [near(dice, *r, fleet) for r in ranges]}
    if family.coefficients and dice.random() < 0.4:
        lens["circle_deg"] = dice.choice((90, 180, round(dice.uniform(30, 260), 1)))
    widest = 360 if model == "equirectangular" else 270 if family.is_wide else 130
    optics = {"lens": lens, "fov_deg": dice.choice((near(dice, 20, widest, fleet), None))}
    if optics["fov_deg"] is None and model != "equirectangular":
        focal = dice.uniform(0.15, 1) * width
        optics["fx_px"], optics["fy_px"] = (
            near(dice, 0.9 * focal, 1.1 * focal, fleet) for _ in "xy"
        )
        for key, side in (("cx_px", width), ("cy_px", height)):
            optics[key] = dice.choice((side // 2, near(dice, 0.35 * side, 0.65 * side, fleet)))
    return optics


def _unfolded(dice: Random, width: int, height: int) -> Settings:
    model = dice.choice(list(FAMILIES))
    for _ in range(100):
        optics = _optics(dice, model, width, height)
        try:
            Optics(width=width, height=height, **optics)
        except ValidationError:
            continue
        return optics
    return {}  # no such lens suits this shape of picture


def _ego(dice: Random, width: int, height: int) -> Settings | None:
    changes = sorted(dice.randint(0, width * height) for _ in range(2 * dice.randint(1, 8)))
    runs = (b - a for a, b in zip([0, *changes], [*changes, width * height], strict=True))
    colour = {"colour": [near(dice, 0, 1) for _ in "rgb"]}
    shape = {"shape": dice.choice(("bonnet", "bumper")), "lower_deg": dice.randint(-30, 30)}
    return dice.choice((None, None, shape | colour, {"runs": " ".join(map(str, runs))} | colour))


def random_lens(dice: Random, width: int, height: int) -> Settings:
    """And any vehicle in its view."""
    return {"fov_deg": None} | _unfolded(dice, width, height) | {"ego": _ego(dice, width, height)}


def _mounting(dice: Random, base: Config) -> Settings:
    settings = {
        "yaw_deg": near(dice, -180, 180),
        "pitch_deg": dice.choice((near(dice, -20, 40), near(dice, -90, 90))),
        "height_m": dice.choice((near(dice, 0.2, 2), near(dice, 2, 30))),
    }
    return settings | ({"across": near(dice, -3, 3)} if base.scene.world == "street" else {})


def random_sensor(dice: Random) -> Settings:
    return {
        "exposure_ms": near(dice, 0, dice.choice((10, 100))),
        "instants": dice.choice((3, 7)),
        "lateral_colour_px": near(dice, -8, 8),
        "bloom": near(dice, 0, dice.choice((0.05, 1))),
        "glare": near(dice, 0, dice.choice((0.05, 1))),
        "colour_filter": {
            "choice": dict.fromkeys(dice.sample(COLOUR_FILTERS[1:], dice.randint(1, 3)), 1)
        },
        "colour_matrix": [
            [near(dice, (r == c) - 0.5, (r == c) + 0.5) for c in "rgb"] for r in "rgb"
        ],
        "saturation": near(dice, 0, 3),
        "tone_curve": [near(dice, step / 5, (step + 1) / 5) for step in range(5)],
        "sharpening": near(dice, 0, 4),
        "jpeg_quality": near(dice, 1, 100),
    }


def random_camera(dice: Random, base: Config, width: int, height: int) -> Settings:
    """Each part of the chain is there about half of the time."""

    def some(prefix: str, settings: Settings) -> Settings:
        return {prefix + key: value for key, value in settings.items() if dice.random() < 0.5}

    fastest = dice.choice((15, 70))
    motion = {
        "speed_mps": near(dice, -fastest, fastest),
        "turn_deg_per_s": near(dice, -2.5 * fastest, 2.5 * fastest),
        "readout_ms": near(dice, -100, 100),
    }
    speeds = {f"{name}.speed_mps": near(dice, -fastest, fastest) for name in base.scene.things}
    own = random_lens(dice, width, height)
    return (
        {f"camera.{key}": value for key, value in own.items()}
        | some("camera.", _mounting(dice, base) | motion)
        | some("scene.things.", speeds)
        | some("sensor.", random_sensor(dice))
    )
