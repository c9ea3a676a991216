"""Lidar sweeps of the street, by framegate and by Embree."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from framegate.bench.speed.renders import Lap, first_seeds, lap
from framegate.factory.config.loading import load_config
from framegate.gate.errors import InputError
from framegate.renderer import StreetRenderer

# The vehicle stands still, since Embree is given one instant.
_LIDAR = {
    "rig.lidar": {"up_m": 0.2, "lidar": {"beams": 64, "firings": 1024}},
    "camera.speed_mps": 0,
}


class Sweeps(NamedTuple):
    ours: Callable[[], Lap]
    embree: Callable[[], Lap]
    agreement: float  # the share of framegate's points whose range is within 2% of Embree's


def sweeps_of(count: int) -> Sweeps:
    try:
        from framegate.bench.peers.embree import job_of, ranges_m
    except ImportError as error:
        raise InputError(f"Embree cannot start ({error}). It needs the extra `peers`") from error
    config = load_config("street", _LIDAR)
    renderer, lidar = StreetRenderer(config.program), config.program.lidars["lidar"]
    stage, calls, jobs, agree = renderer.rig.lidars["lidar"], [], [], []

    def compared(*arguments: Any) -> Any:
        (scene, pose, *_), sweep = arguments, stage(*arguments)
        calls.append(deepcopy(arguments))
        jobs.append(job_of(renderer.packed, scene.instances, lidar, pose))
        theirs = ranges_m(jobs[-1]).reshape(lidar.firings, lidar.beams)
        met = theirs[sweep.points["firing"], sweep.points["ring"]]
        agree.extend(abs(met / sweep.points["range_m"] - 1) < 0.02)
        return sweep

    vars(renderer.rig)["lidars"] = {"lidar": compared}
    for seeds in first_seeds(config, count):
        renderer.render(seeds)
    ours = partial(lap, lambda arguments: stage(*arguments), calls)
    return Sweeps(ours, partial(lap, ranges_m, jobs), float(np.mean(agree)))
