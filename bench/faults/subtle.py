"""Faults too small to see, or that leave each frame plausible. Records keep the declared values."""

from typing import Any
from unittest.mock import patch

import numpy as np

from framegate.bench.faults import parts
from framegate.bench.faults.injection import Sound, Stage, Suite
from framegate.factory.config.loading import Config
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array

SUBTLE = Suite()

_WARDROBE = {
    "hue_deg": {"choice": {35: 1, 100: 1, 220: 1, 350: 1}},
    "saturation": {"choice": {0.1: 1, 0.45: 1}},
    "value": {"choice": {0.2: 1, 0.5: 1}},
}


@SUBTLE.replaces("sensor")
def over_exposure(sound: Sound) -> Stage:
    """The exposure is 3% longer than recorded."""
    return parts.sensor_off_by(sound, "exposure", 1.03)


@SUBTLE.replaces("sensor")
def colour_cast(sound: Sound) -> Stage:
    """The red gain is 3% higher than recorded."""
    return parts.sensor_off_by(sound, "red_gain", 1.03)


@SUBTLE.replaces("shading")
def bright_shading(sound: Sound) -> Stage:
    """All radiance is 3% too high, which auto-exposure then hides."""

    def shading(*arguments: Any) -> Array:
        return sound.shading(*arguments) * np.float32(1.03)

    return shading


@SUBTLE.replaces("sensor")
def soft_lens(sound: Sound) -> Stage:
    """The blur is 5% wider than recorded."""
    return parts.sensor_off_by(sound, "blur_px", 1.05)


@SUBTLE.replaces("sensor")
def shared_noise(sound: Sound) -> Stage:
    """Every frame has the same noise, at the right strength."""
    return parts.sensor_with_noise_of(sound, lambda: np.uint64(0))


@SUBTLE.replaces("look")
def palette_in_draw(sound: Sound) -> Stage:
    """Clothes are drawn from sixteen hard-coded colours, and recorded as drawn."""
    return parts.look_with_clothes(sound, _WARDROBE)


@SUBTLE.replaces("look")
def palette_in_shading(sound: Sound) -> Stage:
    """Clothes are drawn and recorded as declared, and shaded in sixteen hard-coded colours."""
    wrong = parts.look_with_clothes(sound, _WARDROBE)

    def look(scene: Scene, seed: np.uint64) -> object:
        return wrong(scene, seed)[0], sound.look(scene, seed)[1]

    return look


@SUBTLE.replaces("factory")
def kept_repeats(_config: Config) -> object:
    """No frame is withheld, so a sensor without noise puts one image in two splits."""
    return patch("framegate.factory.run.releasing.withhold", lambda _, verdict: verdict)
