"""A frame's seeds and split, which follow from the run's seed and the frame's number alone."""

import numpy as np
import xxhash

from framegate.factory.config import Config
from framegate.gate.manifest import Manifest
from framegate.gate.splits import split_of
from framegate.renderer.frame import Array


def stream_start(seed: int, stream: str) -> int:
    """Under 2^62, so that seeds counting up from it fit a signed integer too."""
    return xxhash.xxh3_64_intdigest(f"{stream} {seed}".encode()) >> 2


def seeds_of(config: Config, frames: Array) -> tuple[Array, Array, Array]:
    """The scene, look and sensor seeds. They count up, so they cost a manifest almost nothing."""
    scene, look, sensor = (stream_start(config.seed, name) for name in ("scene", "look", "sensor"))
    numbers = frames.astype(np.uint64)
    return scene + numbers // config.siblings, look + numbers, sensor + numbers


def plan_rows(config: Config, first: int, stop: int) -> Manifest:
    """The manifest of frames [first, stop), but for its digests."""
    rows = Manifest.blank(first, stop)
    rows.scene_seed, rows.look_seed, rows.sensor_seed = seeds_of(config, rows.frame)
    rows.split = split_of(rows.scene_seed, config.splits)
    return rows
