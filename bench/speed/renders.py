"""Bare renders, by framegate and by its peers. They are timed in CPU time, over all threads."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from time import process_time
from typing import Any, TypeVar

import numpy as np

from framegate.bench.peers.shots import Peer, Shot
from framegate.factory.config.loading import Config, load_config
from framegate.factory.run.seeding import plan_rows
from framegate.gate.errors import InputError, UnfinishedError
from framegate.renderer import Seeds, StreetRenderer

Job = TypeVar("Job")
Lap = dict[str, float]  # milliseconds a frame: "frame", and any parts of it

STAGES = ("scene", "visibility", "look", "shadows", "shading", "sensor", "labels")


def first_seeds(config: Config, count: int) -> list[Seeds]:
    return list(plan_rows(config, 0, count).seeds())


def lap(draw: Callable[[Job], object], jobs: Sequence[Job]) -> Lap:
    draw(jobs[-1])  # another contender has just had the caches
    started = process_time()
    for job in jobs:
        draw(job)
    return {"frame": 1000 * (process_time() - started) / len(jobs)}


def clip_laps(config: Config, clips: int) -> Callable[[], Lap]:
    """Here a "frame" is a whole clip."""
    renderer, seeds = StreetRenderer(config.program), first_seeds(config, clips * config.steps)
    return lambda: {"frame": config.steps * lap(renderer.render, seeds)["frame"]}


class StageTimer(StreetRenderer):
    """The clock costs a little, so ratios to peers come from a plain renderer."""

    def lap(self, seeds: Sequence[Seeds]) -> Lap:
        spent: Lap = defaultdict(float)
        stages = {name: getattr(self, name) for name in STAGES}

        def timed(name: str) -> Callable[..., Any]:
            def stage(*arguments: Any) -> Any:
                started = process_time()
                result = stages[name](*arguments)
                spent[name] += 1000 * (process_time() - started) / len(seeds)
                return result

            return stage

        self.render(seeds[-1])
        vars(self).update({name: timed(name) for name in STAGES})
        for each in seeds:
            self.render(each)
        vars(self).update(stages)
        return spent


@contextmanager
def open_peers(renderer: StreetRenderer, shots: Sequence[Shot]) -> Iterator[dict[str, Peer]]:
    """On llvmpipe with one thread, whatever graphics card the machine has."""
    os.environ.update(LP_NUM_THREADS="0", LIBGL_ALWAYS_SOFTWARE="1", MUJOCO_GL="egl")
    program, library = renderer.program, renderer.library
    with ExitStack() as stack:
        try:
            from framegate.bench.peers.mjr import MuJoCo
            from framegate.bench.peers.opengl import ModernGL

            shader = stack.enter_context(closing(ModernGL(program, library)))
        except Exception as error:  # moderngl raises nothing narrower
            raise InputError(
                f"the peers cannot start ({error}). They need the extra `peers` "
                "and Mesa's EGL (on Debian: libegl1, libgl1, libgl1-mesa-dri)"
            ) from error
        simulator = stack.enter_context(closing(MuJoCo(program, library, shots)))
        for driver in (shader.driver, simulator.driver):
            if "llvmpipe" not in driver:
                raise UnfinishedError(f"the peers must run on llvmpipe, but EGL gave {driver}")
        yield {"MuJoCo": simulator, "moderngl": shader}


def things_placed(renderer: StreetRenderer, seeds: Sequence[Seeds]) -> float:
    scenes = (renderer.scene(np.uint64(each.scene)) for each in seeds)
    return float(np.mean([np.count_nonzero(scene.instances["owner"]) for scene in scenes]))


def crowded(name: str, things: float, seeds: Sequence[Seeds]) -> StreetRenderer:
    """The config with people and clutter added ahead, until it places this many things."""
    count = int(things / 4)
    while True:
        crowd = {
            "count": count,
            "zone": {"choice": {"road": 1, "pavement": 2, "frontage": 1}},
            "along_m": {"uniform": [6, 100]},
            "heading_deg": {"uniform": [-180, 180]},
        }
        clutter = {"choice": {"bollard": 1, "bin": 1, "sign": 1, "bicycle": 1}}
        added = {
            "scene.things.x_crowd": crowd,
            "scene.things.x_clutter": crowd | {"model": clutter},
        }
        renderer = StreetRenderer(load_config(name, added).program)
        placed = things_placed(renderer, seeds)
        if placed >= things or count == 1000:
            return renderer
        count = min(int(1.03 * count * things / placed) + 1, 1000)
