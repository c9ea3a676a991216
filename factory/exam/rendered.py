"""Fresh frames as labelled pictures, made in memory and never released."""

from collections.abc import Iterable
from functools import partial

from framegate.factory.config.loading import Config
from framegate.factory.run.seeding import plan_rows, stream_start
from framegate.factory.run.source import Beat, FrameSource, ignore_progress
from framegate.gate.errors import InputError
from framegate.gate.exam.pictures import Picture, figures_of
from framegate.gate.provenance.manifest import Manifest
from framegate.renderer.classes import BUILT_IN_CLASSES
from framegate.renderer.data.stack import Stack


def fresh_rows(config: Config, purpose: str, frames: int) -> Manifest:
    """The start of a run like this config's, under a seed that no user would pick."""
    seed = stream_start(config.seed, purpose)
    return plan_rows(config.model_copy(update={"seed": seed}), 0, frames)


def pictures_in(stacks: Iterable[Stack], rows: Manifest) -> list[Picture]:
    """Of the frames of `rows`, which count from 0."""
    pictures = []
    for stack in stacks:
        if stack.objects is None:
            raise InputError("The renderer provides no objects, so no detector can be trained.")
        images = stack.maps["image"]
        for at, frame in enumerate(stack.numbers.tolist()):
            figures = figures_of(stack.objects.of(at), BUILT_IN_CLASSES.names)
            scene = int(rows.scene_seed[frame])
            pixels, (height, width) = partial(images.__getitem__, at), images.shape[1:3]
            pictures.append(Picture(f"frame {frame}", width, height, pixels, figures, scene))
    return pictures


def fresh_pictures(
    source: FrameSource, config: Config, purpose: str, frames: int, beat: Beat = ignore_progress
) -> list[Picture]:
    rows = fresh_rows(config, purpose, frames)
    return pictures_in(source.stacks(rows, beat=beat), rows)
