"""The reference study's seventeen faults, each with what that study's gate made of it."""

from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np

from framegate.bench.faults import parts
from framegate.bench.faults.injection import Sound, Stage, Suite, chosen, in_one_batch
from framegate.factory.config.loading import Config
from framegate.factory.run.seeding import plan_rows
from framegate.factory.store.columns import table_of
from framegate.gate.provenance.manifest import Manifest
from framegate.renderer import Frame, Seeds
from framegate.renderer.data.outputs import OUTPUTS
from framegate.renderer.data.stack import Stack
from framegate.renderer.worlds.stage import SceneStage

STUDY = Suite()


@STUDY.spoils(share=0.25, study="c 1, k95 11")
def upside_down(frame: Any) -> None:
    """Image, masks and labels are flipped together."""
    for name in OUTPUTS:
        if (values := getattr(frame, name)) is not None:
            setattr(frame, name, values[::-1])
    height, objects = len(frame.image), frame.objects
    for name, present in (("box", objects["pixels"] > 0), ("amodal_box", slice(None))):
        objects[name][present, 1::2] = height - objects[name][present, :0:-2]
    joints = objects["keypoints"]
    joints[..., 1] = np.where(joints[..., 2] > 0, height - 1 - joints[..., 1], 0)


@STUDY.spoils(share=0.5, study="c 0.12, k95 49")
def mirrored_image(frame: Any) -> None:
    """The image is mirrored, and the labels are not."""
    frame.image = frame.image[:, ::-1]


@STUDY.spoils(study="c 0.31")
def swapped_channels(frame: Any) -> None:
    """Red and blue are exchanged."""
    frame.image = frame.image[..., ::-1]


@STUDY.spoils(study="invariant")
def depth_is_range(frame: Any) -> None:
    """The depth map holds the distance along the ray."""
    rows, columns = np.indices(frame.distance_mm.shape, sparse=True)
    lengths = np.linalg.norm(frame.camera.rays(columns, rows), axis=-1)
    frame.distance_mm[:] = np.rint(frame.distance_mm * np.nan_to_num(lengths))


@STUDY.replaces("visibility", study="invariant")
def wrong_focal(sound: Sound) -> Stage:
    """Rays follow a focal length 5% longer than the declared one."""
    return parts.visibility_through(sound, lambda lens: lens.zoomed(1.05))


@STUDY.replaces("labels", study="c 0.39, k95 7")
def mask_shift(sound: Sound) -> Stage:
    """The masks lie one pixel to the right, and boxes and pixel counts are taken from them."""

    def labels(*arguments: Any) -> Any:
        frame: Any = sound.labels(*arguments)
        for mask in (frame.instance, frame.semantic):
            mask[:, 1:] = mask[:, :-1]
        for row in frame.objects:
            rows, columns = np.nonzero(frame.instance == row["instance"])
            row["pixels"], row["box"] = len(rows), 0
            if len(rows):
                row["box"] = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
            row["visible"] = len(rows) >= sound.program.labels.visible_min_pixels
            row["visible_fraction"] = len(rows) / row["amodal_pixels"]
        return frame

    return labels


@STUDY.replaces("labels", study="flagged")
def threshold_factor(sound: Sound) -> Stage:
    """An object needs twice the declared pixels to count as visible."""

    def labels(*arguments: Any) -> Any:
        frame: Any = sound.labels(*arguments)
        threshold = 2 * sound.program.labels.visible_min_pixels
        frame.objects["visible"] = frame.objects["pixels"] >= threshold
        return frame

    return labels


@STUDY.replaces("visibility", study="invariant")
def corner_centres(sound: Sound) -> Stage:
    """Rays go through the corners of pixels."""
    return parts.visibility_through(sound, lambda lens: lens.shifted(0.5, 0.5))


@STUDY.replaces("render", study="flagged")
def double_gamma(sound: Sound) -> Stage:
    """Gamma is applied twice."""
    again = np.rint(255 * np.linspace(0, 1, 256) ** (1 / sound.program.sensor.gamma))

    def render(seeds: Seeds) -> Any:
        frame: Any = sound.render(seeds)
        frame.image = again.astype(np.uint8)[frame.image]
        return frame

    return render


@STUDY.replaces("sensor", one_batch=True, study="pool")
def no_read_noise(sound: Sound) -> Stage:
    """One batch has no read noise, though its records say so."""
    return parts.sensor_off_by(sound, "read_noise_e", 0)


@STUDY.replaces("scene", study="rate")
def mistyped_chance(sound: Sound) -> Stage:
    """Pedestrians come at 0.6 times the declared rate."""
    program = sound.program
    for name, population in program.scene.things.items():
        if "person" in population.model.names:
            program = parts.misread(program, f"scene.things.{name}.count", parts.times(0.6))
    return SceneStage(
        program.camera, program.scene, program.class_table, sound.library, sound.packed
    )


@STUDY.replaces("look", study="missed")
def fixed_palette(sound: Sound) -> Stage:
    """Everybody wears the same blue."""
    return parts.look_with_clothes(sound, {"hue_deg": 220, "saturation": 0.4, "value": 0.4})


@STUDY.replaces("sensor", after_run=True, study="replay")
def dependency_drift(sound: Sound) -> Stage:
    """After the run, a blur of 0.70 px becomes 0.72."""
    return parts.sensor_off_by(sound, "blur_px", 0.72 / 0.70)


@STUDY.replaces("sensor", share=0.1, study="replay")
def unseeded_noise(sound: Sound) -> Stage:
    """The noise comes from the system's entropy."""
    return parts.sensor_with_noise_of(sound, parts.entropy)


@STUDY.replaces("render", study="dup, replay")
def stale_buffer(sound: Sound) -> Stage:
    """One frame in twenty is not drawn, and the last one is stored again."""
    drawn: list[Frame] = []

    def render(seeds: Seeds) -> Frame:
        if not drawn or not chosen(sound.number_of(seeds), 0.05):
            drawn[:] = [sound.render(seeds)]
        return drawn[0]

    return render


@STUDY.replaces("factory", study="dup, lineage")
def reused_seeds(config: Config) -> object:
    """Three held-out frames in ten take the seeds of a training frame."""
    rows = plan_rows(config, 0, config.frames)
    training = rows.split == np.argmax(list(config.splits.values()))
    takers = [number for number in np.flatnonzero(~training).tolist() if chosen(number, 0.3)]
    givers = np.resize(np.flatnonzero(training), len(takers))
    for seeds in (rows.scene_seed, rows.look_seed, rows.sensor_seed):
        seeds[takers] = seeds[givers]

    def plan(_config: Config, first: int, stop: int) -> Manifest:
        return rows.take(np.arange(first, stop))

    return patch("framegate.factory.run.batch.plan_rows", plan)


@STUDY.replaces("factory", study="a clause, integrity")
def label_order(config: Config) -> object:
    """One batch's labels are written in reverse order."""

    def encode(stack: Stack, *arguments: Any) -> object:
        if in_one_batch(config, stack.numbers[0]):
            frames = [stack.frame(at) for at in range(len(stack))]
            pairs = zip(frames, frames[::-1], strict=True)
            stack = Stack.of(stack.numbers, [replace(b, image=a.image) for a, b in pairs])
        return table_of(stack, *arguments)

    return patch("framegate.factory.run.batch.table_of", encode)
