"""A frame's seeds and split, which follow from the run's seed and the frame's number alone."""

from collections.abc import Mapping

import numpy as np
import xxhash

from framegate.factory.config.loading import Config
from framegate.gate.provenance.manifest import Manifest
from framegate.gate.provenance.splits import Lineage


def stream_start(seed: int, stream: str) -> int:
    """Under 2^62, so that seeds counting up from it fit a signed integer too."""
    return xxhash.xxh3_64_intdigest(f"{stream} {seed}".encode()) >> 2


def lineage_of(seed: int, splits: Mapping[str, float]) -> Lineage:
    first_seeds = {name: stream_start(seed, f"scene of {name}") for name in splits}
    return Lineage(splits, stream_start(seed, "split"), first_seeds)


def first_sensor_seed(config: Config) -> int:
    """A whole number of clips, so that a frame's sensor seed tells its step."""
    return stream_start(config.seed, "sensor") // config.steps * config.steps


def plan_rows(config: Config, first: int, stop: int) -> Manifest:
    """The manifest of frames [first, stop), but for its digests."""
    rows = Manifest.blank(first, stop)
    numbers = rows.frame.astype(np.uint64)
    lineage, scope = lineage_of(config.seed, config.splits), config.numbering.scope
    rows.scene_seed, rows.split = lineage.scenes(scope("scene", numbers))
    looks = [stream_start(config.seed, f"look of {name}") for name in sorted(config.splits)]
    rows.look_seed = np.array(looks, np.uint64)[rows.split] + scope("look", numbers)
    rows.sensor_seed = first_sensor_seed(config) + numbers
    if config.clip:
        rows.more = dict(zip(("clip", "step"), np.divmod(rows.frame, config.steps), strict=True))
    return rows
