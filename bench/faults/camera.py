"""Faults in the lens, the shutter and the image processor."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from framegate.bench.faults import parts
from framegate.bench.faults.injection import Sound, Stage, Suite
from framegate.renderer import Camera, Seeds
from framegate.renderer.classes import EGO_VEHICLE, SKY, UNLABELLED
from framegate.renderer.data.lens import Lens
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array
from framegate.renderer.raster.shutter import at_instant
from framegate.renderer.sensor.processor import through_jpeg
from framegate.renderer.sensor.stage import SensorStage
from framegate.renderer.spec.sensor import COLOUR_FILTERS

CAMERA = Suite("dashcam")

_CIRCLE = {"camera.lens.circle_deg": 100}


def _undistorted(lens: Lens) -> Lens:
    return Lens(lens.intrinsics)


def _through(scene: Scene, changed: Callable[[Lens], Lens]) -> Scene:
    camera = Camera.of(changed(scene.camera.lens), scene.camera.world_from_camera)
    return scene._replace(camera=camera)


def _all_through(sound: Sound, changed: Callable[[Lens], Lens]) -> Stage:
    """The picture and the labels agree with each other, and the frame gives the declared lens."""
    wrong: Any = copy.copy(sound)
    wrong.scene = lambda seed: _through(sound.scene(seed), changed)

    def render(seeds: Seeds) -> object:
        frame = wrong.render(seeds)
        frame.camera = sound.scene(np.uint64(seeds.scene)).camera
        return frame

    return render


def _with_coefficients(lens: Lens, change: Callable[[dict[str, float]], dict[str, float]]) -> Lens:
    named = dict(zip(lens.model.coefficient_names, lens.coefficients, strict=True))
    changed = named | change(dict.fromkeys(("k1", "p1", "p2"), 0.0) | named)
    return replace(lens, coefficients=np.array([changed[name] for name in named], float))


@CAMERA.replaces("render")
def warped_image(sound: Sound) -> Stage:
    """The image is distorted, and the labels are a pinhole's."""
    straight = _all_through(sound, _undistorted)

    def render(seeds: Seeds) -> object:
        frame, bent = straight(seeds), sound.render(seeds)
        for name in ("image", "raw", "raw_rgb", "record"):
            setattr(frame, name, getattr(bent, name))
        return frame

    return render


@CAMERA.replaces("render")
def warped_labels(sound: Sound) -> Stage:
    """The labels are distorted, and the image is a pinhole's."""
    straight = _all_through(sound, _undistorted)

    def render(seeds: Seeds) -> object:
        frame, other = sound.render(seeds), straight(seeds)
        for name in ("image", "raw", "raw_rgb"):
            setattr(frame, name, getattr(other, name))
        return frame

    return render


@CAMERA.replaces("render")
def unapplied_lens(sound: Sound) -> Stage:
    """A distortion is declared, and nothing has it."""
    return _all_through(sound, _undistorted)


@CAMERA.replaces("render")
def wrong_k1(sound: Sound) -> Stage:
    """All is drawn with a k1 that is 5% smaller than the declared one."""
    return _all_through(
        sound, lambda lens: _with_coefficients(lens, lambda k: {"k1": 0.95 * k["k1"]})
    )


@CAMERA.replaces("render")
def exchanged_p1_p2(sound: Sound) -> Stage:
    """All is drawn with the two tangential coefficients exchanged."""
    return _all_through(
        sound, lambda lens: _with_coefficients(lens, lambda k: {"p1": k["p2"], "p2": k["p1"]})
    )


@CAMERA.spoils()
def rounded_coefficients(frame: Any) -> None:
    """The frame's coefficients are rounded to three decimals."""
    frame.camera.coefficients = frame.camera.coefficients.round(3)


@CAMERA.spoils(settings=_CIRCLE)
def sky_in_the_corners(frame: Any) -> None:
    """Outside the image circle, pixels are labelled as sky."""
    frame.semantic[frame.semantic == UNLABELLED] = SKY


@CAMERA.spoils()
def unlabelled_bonnet(frame: Any) -> None:
    """The ego vehicle is labelled as `static`."""
    frame.semantic[frame.semantic == EGO_VEHICLE] = 4


@CAMERA.replaces("scene")
def reversed_shutter(sound: Sound) -> Stage:
    """The rows are exposed from the bottom up, in the image and the labels alike."""

    def scene(seed: np.uint64) -> Scene:
        made = sound.scene(seed)
        return made._replace(motion=made.motion._replace(row_times_s=-made.motion.row_times_s))

    return scene


@CAMERA.replaces("scene")
def frozen_things(sound: Sound) -> Stage:
    """Things stand still while the shutter is open, whatever speed was drawn."""

    def scene(seed: np.uint64) -> Scene:
        made = sound.scene(seed)
        made.motion.velocities[:] = made.motion.velocities[0]
        return made

    return scene


@CAMERA.replaces("visibility")
def no_motion_blur(sound: Sound) -> Stage:
    """Every part of the exposure sees the same instant."""

    def visibility(scene: Scene) -> object:
        back = at_instant(scene, -scene.motion.instant_s)
        return sound.visibility(back._replace(motion=scene.motion._replace(instant_s=0.0)))

    return visibility


@CAMERA.replaces("sensor")
def reversed_fringes(sound: Sound) -> Stage:
    """Lateral colour puts blue outside, and red inside."""
    return parts.sensor_off_by(sound, "lateral_colour_px", -1)


@CAMERA.replaces("halos")
def no_halos(_sound: Sound) -> Stage:
    """Bloom and glare are declared, and not drawn."""
    return lambda *_: None


def _next_phase(draws: Any) -> Array:
    """The same Bayer filter, one column along."""
    name = COLOUR_FILTERS[int(np.ravel(draws["colour_filter"])[0])]
    moved = name[1::-1] + name[:1:-1] if name not in ("rgb", "mono") else name
    return parts.with_knob(np.atleast_1d(draws), "colour_filter", COLOUR_FILTERS.index(moved))


@CAMERA.replaces("processor")
def bayer_phase_in_demosaic(sound: Sound) -> Stage:
    """The mosaic is as declared, and is demosaiced as if it began one column along."""
    return lambda raw, drawn: sound.processor(raw, _next_phase(drawn)[0])


@CAMERA.replaces("render")
def bayer_phase_throughout(sound: Sound) -> Stage:
    """The mosaic begins one column along, and is demosaiced so. The image looks right."""
    wrong: Any = copy.copy(sound)
    wrong.sensor_draws = lambda seed: _next_phase(sound.sensor_draws(seed))

    def render(seeds: Seeds) -> object:
        frame = wrong.render(seeds)
        frame.record["sensor"] = sound.sensor_draws(np.uint64(seeds.sensor))
        return frame

    return render


@CAMERA.replaces("processor")
def jpeg_twice(sound: Sound) -> Stage:
    """The image goes through JPEG a second time, at the same quality."""

    def processor(raw: Array, drawn: np.void) -> Array:
        image, quality = sound.processor(raw, drawn), int(drawn["jpeg_quality"] + 0.5)
        return through_jpeg(image, quality) if quality else image

    return processor


@CAMERA.replaces("sensor")
def uniform_noise(sound: Sound) -> Stage:
    """The noise has the declared variance, and is uniform instead of normal."""
    camera = sound.program.camera
    wrong: Any = SensorStage(sound.program.sensor, camera.width, camera.height)
    levels = wrong._space.normals
    levels[:] = np.linspace(-1, 1, len(levels)) * np.sqrt(3) * levels.any()
    return lambda *arguments: wrong(*arguments)
