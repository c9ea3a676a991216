"""Random clips and rigs, for any other random config."""

from random import Random

from framegate.bench.alarms.cameras import Settings, near, random_lens, random_sensor
from framegate.factory.config.loading import Config
from framegate.renderer.spec.clip import TURNS

_MOST_STEPS, _MOST_CLIPS = 16, 4
_NOT_INHERITED: Settings = dict.fromkeys(("fx_px", "fy_px", "cx_px", "cy_px"))
_NOT_INHERITED["lens"] = {"model": "pinhole"}
_ANY_TURN = {"choice": dict.fromkeys(TURNS, 1)}


def _clip(dice: Random, base: Config) -> Settings:
    length, fastest = dice.randint(1, _MOST_STEPS), dice.choice((3, 15, 15, 70))
    clip = {
        "length": length,
        "rate_hz": dice.choice((1, 2, 10, 10, 30, round(dice.uniform(1, 240), 2))),
        "adapt_steps": dice.choice((1, 3, 60)),
        "turn": _ANY_TURN,
        "bounce_m": near(dice, 0, dice.choice((0.01, 0.1))),
        "pitch_deg": near(dice, 0, dice.choice((0.3, 5))),
        "bump_m": near(dice, 0.5, 20),
    }
    settings: Settings = {"clip": clip, "labels.flow": dice.random() < 0.8}
    settings["frames"] = length * dice.randint(2, _MOST_CLIPS)
    settings["batch_size"] = length * dice.randint(1, _MOST_CLIPS)
    settings["camera.speed_mps"] = near(dice, -fastest / 4, fastest)
    for name in base.scene.things:
        if dice.random() < 0.2:
            settings[f"scene.things.{name}.speed_mps"] = near(dice, -fastest / 4, fastest)
        if base.scene.world == "street":
            settings[f"scene.things.{name}.turn"] = _ANY_TURN
    return settings


def _lidar(dice: Random) -> Settings:
    beams, steepest = dice.choice((1, 4, 16, 64)), dice.choice((25, 90))
    elevations = sorted(dice.sample(range(-100, 101), dice.choice((2, beams))))
    return {
        "beams": beams,
        "elevations_deg": [steepest * each / 100 for each in elevations],
        "firings": dice.choice((4, 255, 512)),
        "rate_hz": dice.choice((5, 10, 100)),
        "least_range_m": dice.choice((0.5, 4)),
        "most_range_m": dice.choice((10, 120, 1000)),
        "range_noise_m": dice.choice((0, near(dice, 0, 0.1))),
        "dropout": dice.choice((0, near(dice, 0, 0.9))),
        "compensated": dice.random() < 0.5,
    }


def _mount(dice: Random) -> Settings:
    reach_m, most_deg = dice.choice((0.5, 2, 10)), dice.choice((0, 2, 90))
    mount: Settings = {
        "ahead_m": near(dice, -reach_m, reach_m),
        "left_m": near(dice, -reach_m, reach_m),
        "up_m": near(dice, 0, reach_m),
        "yaw_deg": near(dice, -2 * most_deg, 2 * most_deg),
        "pitch_deg": near(dice, -most_deg, most_deg),
        "roll_deg": near(dice, -2 * most_deg, 2 * most_deg),
        "axes": dice.choice((None, "camera", "vehicle")),
    }
    if dice.random() < 0.4:
        return mount | {"lidar": _lidar(dice)}
    if dice.random() < 0.6:
        width, height = dice.randint(1, 160), dice.randint(1, 100)
        own = _NOT_INHERITED | random_lens(dice, width, height)
        own["lens"] = {"circle_deg": None} | own["lens"]
        mount["camera"] = own | {"width": width, "height": height}
        mount["camera"]["readout_ms"] = dice.choice((0, near(dice, -50, 50)))
    if dice.random() < 0.5:
        mount["sensor"] = {k: v for k, v in random_sensor(dice).items() if dice.random() < 0.3}
    return mount


def random_drive(dice: Random, base: Config) -> Settings:
    """A rig of up to three more sensors. Nine in ten make clips."""
    rig = {f"rig.sensor_{n}": _mount(dice) for n in range(dice.randint(1, 3))}
    if dice.random() < 0.3:
        rig["rig.right"] = {"left_m": near(dice, -1, -0.05)}
    time = _clip(dice, base) if dice.random() < 0.9 else {"frames": 12, "batch_size": 6}
    return rig | time | {"labels.lanes": base.scene.world == "street"}
