"""Runs every contender once a round, in turn, and takes each ratio within a round."""

import platform
import re
from collections.abc import Callable, Collection
from contextlib import ExitStack
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np

from framegate.bench.peers.shots import agreement, shots_of, with_whole_cards
from framegate.bench.speed import renders
from framegate.bench.speed.figures import Report, Spread, Target
from framegate.bench.speed.floors import floors_lap, least_work
from framegate.bench.speed.renders import Lap, StageTimer, first_seeds, lap
from framegate.bench.speed.runs import run_lap, start_seconds, stream_laps, worker_mb
from framegate.bench.speed.sweeps import sweeps_of
from framegate.factory.config.loading import load_config
from framegate.factory.run.workers import core_count
from framegate.gate.errors import UnfinishedError
from framegate.renderer import StreetRenderer
from framegate.renderer.frame import Array

_LAB_FRAMES = 10  # for each street frame
_BATCHES = {"street": 1, "lab": 5}
_BATCHES_A_WORKER = 2  # a new worker loads the gate during its first
_BARREL = {"model": "opencv", "coefficients": [-0.3, 0.1, 0.001, -0.001]}
_WIDE = {"camera.fov_deg": 150, "camera.lens.circle_deg": None, "scene.behind": True}
_CLIP_STEPS = 4
_SAME_RANGES = 0.9
_TEN_TIMES_THE_PIXELS = {"camera.width": 2024, "camera.height": 1138}
_NINE_MORE_CAMERAS = {f"camera_{n}": {"left_m": n / 20} for n in range(1, 10)}
_CAMERAS: dict[str, tuple[str, dict[str, object]]] = {
    "street": ("street", {}),
    "street, distorted": ("street", {"camera.lens": _BARREL}),
    "fisheye": ("fisheye", {}),
    "wide pinhole": ("fisheye", {"camera.lens.model": "pinhole", **_WIDE}),
    "dashcam": ("dashcam", {}),
}

# The name, the contender that should be slower, the faster one, and the bound on their ratio.
_RATIOS = (
    ("street, four stages, against MuJoCo", "street MuJoCo", "street", {"at_least": 4}),
    ("street, four stages, against moderngl", "street moderngl", "street", {"at_least": 3}),
    ("street released, against moderngl", "street moderngl", "street released", {"at_least": 1.5}),
    ("street streamed, against moderngl", "street moderngl", "street streamed", {"at_least": 2}),
    ("lab released, against moderngl", "lab moderngl", "lab released", {"at_least": 2}),
    ("a lidar's sweep, against Embree", "sweep Embree", "sweep", {"at_least": 1}),
    ("two workers over one", "street released", "street, 2 workers", {"at_least": 1.9}),
    ("fisheye over a wide pinhole", "fisheye", "wide pinhole", {"at_most": 1.5}),
    ("a step of a clip over a still", "clip's step", "clip's still", {"at_most": 0.9}),
    ("time for 10 times the pixels", "street, 10x pixels", "street", {"at_most": 10}),
    ("time for 10 times the objects", "street, 10x objects", "street", {"at_most": 10}),
    ("time for 10 times the steps", "a clip, 10x steps", "a clip", {"at_most": 10}),
    ("time for 10 times the cameras", "street, 10x cameras", "street", {"at_most": 10}),
)


def _machine() -> dict[str, str]:
    listing = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    return {
        "cpu": f"{model[1] if model else platform.machine()}, {core_count()} cores",
        "python": platform.python_version(),
        "numba": version("numba"),
    }


class Race:
    def __init__(self, parts: Collection[str], frames: int, stack: ExitStack) -> None:
        self.report = Report(_machine())
        self._stack = stack
        self._contenders: dict[str, Callable[[], Lap]] = {}
        self._laps: dict[str, list[Lap]] = {}
        for name, count in (("street", frames), ("lab", _LAB_FRAMES * frames)):
            config = load_config(name)
            if "render" in parts or "stages" in parts:
                seeds = first_seeds(config, count)
                self._contenders[f"{name} stages"] = partial(StageTimer(config.program).lap, seeds)
                if name == "street":  # lab's are under a microsecond
                    self._contenders["street floor"] = partial(
                        floors_lap, least_work(config, seeds)
                    )
            if "render" in parts:
                self._enter_peers(name, count)
            if "release" in parts or ("workers" in parts and name == "street"):
                self._contenders[f"{name} released"] = partial(run_lap, config, _BATCHES[name])
        if "release" in parts:
            self._contenders["street streamed"] = stream_laps(load_config("street"))
        if "clips" in parts:
            self._enter_clips(frames)
        if "lidar" in parts:
            self._enter_sweeps(frames)
        if "workers" in parts:
            batches = 2 * _BATCHES_A_WORKER
            self._contenders["street, 2 workers"] = partial(
                run_lap, load_config("street"), batches, 2
            )
        if "scaling" in parts:
            self._enter_scaled(frames)
        for name, (source, settings) in _CAMERAS.items() if "cameras" in parts else ():
            config = load_config(source, settings, seed=load_config("street").seed)
            render = StreetRenderer(config.program).render
            self._contenders[name] = partial(lap, render, first_seeds(config, frames))

    def _enter_peers(self, name: str, count: int) -> None:
        config = load_config(name)
        renderer, seeds = StreetRenderer(config.program), first_seeds(config, count)
        shots, packed = shots_of(renderer, seeds), renderer.packed
        peers = self._stack.enter_context(renders.open_peers(renderer, shots))
        self._contenders[name] = partial(lap, renderer.render, seeds)
        for who, peer in peers.items():
            frames = [
                *map((renderer if peer.cuts_out else with_whole_cards(renderer)).render, seeds)
            ]
            found = agreement(frames, [peer.draw(shot) for shot in shots])
            if not found.same_scene:
                raise UnfinishedError(f"{who} did not draw {name}'s scenes: {found}")
            self.report.agreement[f"{name} {who}"] = found._asdict()
            self.report.machine |= {who: version(who), "OpenGL": peer.driver}
            self._contenders[f"{name} {who}"] = partial(lap, peer.draw, shots)
        triangles = np.mean([shot.triangles(packed) for shot in shots])
        self.report.notes[f"triangles in a {name} scene"] = round(triangles)

    def _enter_clips(self, count: int) -> None:
        still, config = load_config("street"), load_config("street", {"clip.length": _CLIP_STEPS})
        seeds = first_seeds(config, count)
        self._contenders["clip's step"] = partial(lap, StreetRenderer(config.program).render, seeds)
        apart = sorted(seeds, key=lambda each: each.sensor % _CLIP_STEPS)  # or they share a view
        self._contenders["clip's still"] = partial(lap, StreetRenderer(still.program).render, apart)

    def _enter_sweeps(self, count: int) -> None:
        self._contenders["sweep"], self._contenders["sweep Embree"], share = sweeps_of(count)
        if share < _SAME_RANGES:
            raise UnfinishedError(f"Embree did not trace the street: {share:.0%} of ranges agree")
        self.report.notes["share of a sweep's ranges that Embree's match"] = round(share, 3)
        self.report.machine["embreex"] = version("embreex")

    def _enter_scaled(self, count: int) -> None:
        config = load_config("street")
        plain, seeds = StreetRenderer(config.program), first_seeds(config, count)
        large = StreetRenderer(load_config("street", _TEN_TIMES_THE_PIXELS).program)
        rig = StreetRenderer(load_config("street", {"rig": _NINE_MORE_CAMERAS}).program)
        things = renders.things_placed(plain, seeds)
        crowded = renders.crowded("street", 10 * things, seeds)
        self.report.notes["objects in a street scene"] = round(things)
        self.report.notes["objects in a crowded one"] = round(renders.things_placed(crowded, seeds))
        self._contenders["street"] = partial(lap, plain.render, seeds)
        for name, renderer in {"pixels": large, "objects": crowded, "cameras": rig}.items():
            self._contenders[f"street, 10x {name}"] = partial(lap, renderer.render, seeds)
        for name, steps in {"a clip": _CLIP_STEPS, "a clip, 10x steps": 10 * _CLIP_STEPS}.items():
            clips = load_config("street", {"clip.length": steps}, frames=steps, seed=config.seed)
            self._contenders[name] = renders.clip_laps(clips, count // _CLIP_STEPS)

    def run_round(self, number: int) -> None:
        """Odd rounds go backwards, so that a drift in the machine's speed favours nobody."""
        for name in list(self._contenders)[:: -1 if number % 2 else 1]:
            self._laps.setdefault(name, []).append(self._contenders[name]())

    def _series(self, contender: str, part: str = "frame") -> Array:
        return np.array([each[part] for each in self._laps[contender]])

    def sum_up(self) -> None:
        report, targets = self.report, self.report.targets
        for name, laps in self._laps.items():
            if "frame" in laps[0]:
                report.frame_ms[name] = Spread.of(self._series(name))
            config, _, kind = name.partition(" ")
            if kind in ("stages", "released", "floor") and config in _BATCHES:
                steps = (step for step in laps[0] if step not in ("frame", "bytes"))
                costs = {step: Spread.of(self._series(name, step)) for step in steps}
                report.stage_ms.setdefault(name if kind == "floor" else config, {}).update(costs)
        for name, slower, faster, bound in _RATIOS:
            if {slower, faster} <= self._laps.keys():
                ratio = Spread.of(self._series(slower) / self._series(faster))
                targets.append(Target(name, ratio, "x", **bound))
        for name in (name for name in _CAMERAS if name != "street" and name in self._laps):
            ratio = Spread.of(self._series(name) / self._series("street"))
            report.notes[f"time for {name}, over street's"] = round(ratio.median, 1)
        for config in _BATCHES:
            if (run := f"{config} released") in self._laps:
                share = Spread.of(100 * self._series(run, "gate") / self._series(run))
                targets.append(
                    Target(f"the gate's share of a {config} run", share, "%", at_most=30)
                )
        if "street released" in self._laps:
            size = Spread.of(self._series("street released", "bytes") / 1000)
            targets.append(
                Target("a street frame on disk, but for its image", size, "kB", at_most=150)
            )


def measure(
    parts: Collection[str], rounds: int, frames: int, advance: Callable[[int], None]
) -> Report:
    with ExitStack() as stack:
        race = Race(parts, frames, stack)
        for number in range(rounds):
            race.run_round(number)
            advance(1)
    race.sum_up()
    if "warm" in parts:
        for config in _BATCHES:
            start_seconds(config)  # fills the cache
            seconds = Spread.of([start_seconds(config) for _ in range(rounds)])
            race.report.targets.append(Target(f"warm start of {config}", seconds, "s", at_most=2))
    if "memory" in parts:
        peak = Spread.of([worker_mb("street", frames, 1920, 1080)])
        race.report.targets.append(Target("a street worker at 1920x1080", peak, "MB", at_most=1000))
    if "cold" in parts:
        seconds = Spread.of([start_seconds("street", first=True)])
        race.report.targets.append(Target("first start of street", seconds, "s", at_most=60))
    return race.report
