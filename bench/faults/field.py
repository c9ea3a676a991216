"""Faults that were reported in public against other generators."""

import copy
from typing import Any

import numpy as np

from framegate.bench.faults import parts
from framegate.bench.faults.injection import Sound, Stage, Suite, chosen
from framegate.factory.run.seeding import plan_rows
from framegate.renderer import Frame, Seeds
from framegate.renderer.classes import CLASSES, PERSON
from framegate.renderer.data.scene import Scene
from framegate.renderer.raster.view import View

FIELD = Suite()

_SPEEDS_M_S = {"person": 1.4, "rider": 5, "bicycle": 5, "car": 10, "truck": 10, "bus": 10}


@FIELD.replaces("labels")
def late_boxes(sound: Sound) -> Stage:
    """Boxes are those of a tenth of a second later."""
    steps_m = np.zeros(256)
    steps_m[[CLASSES[name] for name in _SPEEDS_M_S]] = [0.1 * v for v in _SPEEDS_M_S.values()]

    def labels(scene: Scene, view: View) -> Any:
        frame: Any = copy.deepcopy(sound.labels(scene, view))
        moved = scene.instances.copy()
        step = steps_m[sound.packed.meshes["label"][moved["mesh"]]]
        ahead = moved["world_from_mesh"][..., 0]
        moved["world_from_mesh"][..., 3] += ahead * (step / np.linalg.norm(ahead, axis=1))[:, None]
        later: Any = parts.labels_of(sound, scene, moved).objects
        boxes = dict(zip(later["instance"], later["box"], strict=True))
        for row in frame.objects:
            row["box"] = boxes.get(row["instance"], 0)
        return frame

    return labels


@FIELD.spoils()
def blank_image(frame: Any) -> None:
    """The image is all zeros."""
    frame.image[:] = 0


@FIELD.spoils()
def flipped_image(frame: Any) -> None:
    """Only the image is upside down."""
    frame.image = frame.image[::-1]


@FIELD.spoils()
def byte_depth(frame: Any) -> None:
    """Depth passes through whole metres in 8 bits."""
    frame.distance_mm[:] = frame.distance_mm // 1000 % 256 * 1000


@FIELD.spoils()
def wrapped_ids(frame: Any) -> None:
    """Instance ids are raised by 255 and kept in 8 bits."""
    for ids in (frame.instance, frame.objects["instance"]):
        ids[ids > 0] = (ids[ids > 0] + 255) % 256


@FIELD.replaces("labels")
def missing_occluder(sound: Sound) -> Stage:
    """Masks and boxes are made without the thing that hides most of the most hidden object."""

    def labels(scene: Scene, view: View) -> Any:
        frame: Any = copy.deepcopy(sound.labels(scene, view))
        hidden = frame.objects["amodal_pixels"] - frame.objects["pixels"]
        if not hidden.any():
            return frame
        others = scene.instances["instance"] != frame.objects["instance"][hidden.argmax()]
        alone: Any = parts.labels_of(sound, scene, parts.without(scene, others)).instance
        numbered = scene.instances.copy()
        numbered["instance"] = np.arange(len(numbered)) + 1
        seen: Any = parts.labels_of(sound, scene, numbered).instance
        in_front = np.bincount(seen[alone > 0], minlength=len(numbered) + 1)[1:] * others
        wrong = parts.labels_of(sound, scene, parts.without(scene, in_front.argmax()))
        frame.instance = wrong.instance
        frame.semantic = wrong.semantic
        frame.objects = wrong.objects
        return frame

    return labels


@FIELD.spoils()
def hidden_boxes(frame: Any) -> None:
    """A fully hidden object gets its amodal box as a visible one."""
    hidden = frame.objects["pixels"] == 0
    frame.objects["box"][hidden] = parts.clipped(frame.objects["amodal_box"][hidden], frame)


@FIELD.spoils()
def flat_boxes(frame: Any) -> None:
    """Half of all people have boxes of no width."""
    for row in frame.objects:
        if row["label"] == PERSON and chosen(int(1000 * row["range_m"]), 0.5):
            row["box"][2] = row["box"][0]


@FIELD.spoils()
def opengl_pose(frame: Any) -> None:
    """The stored pose has its y and z axes negated."""
    frame.camera.world_from_camera[:3, 1:3] *= -1


@FIELD.replaces("render")
def forked_streams(sound: Sound) -> Stage:
    """Four forked workers share their random streams, while the rows record distinct seeds."""

    def render(seeds: Seeds) -> Frame:
        first = sound.number_of(seeds) // 4 * 4
        return sound.render(plan_rows(sound.config, first, first + 1).seeds()[0])

    return render


@FIELD.replaces("look")
def unseeded_look(sound: Sound) -> Stage:
    """Light and colours come from the system's entropy, while the row records a seed."""
    return lambda scene, _seed: sound.look(scene, parts.entropy())
