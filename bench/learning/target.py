"""The labelled set that the bench's detectors are graded on."""

import functools
from pathlib import Path

from framegate.factory.config.loading import load_config
from framegate.factory.exam.rendered import fresh_pictures
from framegate.factory.exam.sets import ExamSet
from framegate.factory.run.plugins import Plugin
from framegate.factory.run.source import FrameSource
from framegate.gate.exam.settings import ExamSettings
from framegate.gate.protocol.canary import Canary

SETTINGS = ExamSettings()

_MOST_RENDERED_PIXELS = 100_000_000


@functools.cache
def canary_on(target: str) -> Canary:
    """Of a release, a COCO file, or fresh frames of a config. Each process sets it up once."""
    if Path(target).is_dir() or Path(target).suffix == ".json":
        return Canary(ExamSet.open(Path(target), SETTINGS.max_frames).pictures, SETTINGS)
    config = load_config(target)
    most = _MOST_RENDERED_PIXELS // (config.camera.width * config.camera.height)
    frames = min(config.frames, SETTINGS.max_frames, most)
    source = FrameSource(Plugin(None), config.program)
    return Canary(fresh_pictures(source, config, "target", frames), SETTINGS)
