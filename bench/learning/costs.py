"""What each fault does to a detector: the canary's reading, and the cost on the exam."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from statistics import fmean, stdev
from tempfile import TemporaryDirectory

import numpy as np

from framegate.bench.comparing import stored_batches
from framegate.bench.faults.injection import Fault, FaultyRenderer, run_with
from framegate.bench.faults.suites import FAULTS
from framegate.bench.learning.canary import readings
from framegate.bench.learning.target import canary_on
from framegate.bench.parallel import mapped
from framegate.factory.config.loading import Config
from framegate.factory.exam.rendered import pictures_in
from framegate.factory.exam.stored import stored_pictures
from framegate.factory.run.plugins import Plugin
from framegate.factory.run.seeding import plan_rows, stream_start
from framegate.factory.run.source import FrameSource
from framegate.factory.store.release import Release
from framegate.gate.exam.pictures import WINDOW_HEIGHT_PX, Picture
from framegate.gate.protocol.canary import SAMPLES, Alarm, Canary
from framegate.gate.protocol.frozen import BASELINE_RUNS, CANARY_FALSE_ALARM_RATE, CANARY_FRAMES
from framegate.renderer.frame import Array

SEEDS = 3

_STUDY = {
    "control": "canary 0.810 ± 0.015; misses 46.8% ± 0.6",
    "swapped-channels": "canary sounds; +19.4",
    "fixed-palette": "canary 0.782; +9.8",
    "mask-shift": "+2.4",
    "mirrored-image": "+2.9 ± 2.6",
    "upside-down": "+0.5 ± 0.5",
}


@dataclass
class Cost:
    """Each list has an entry for each seed."""

    canary_auc: list[float]
    canary_alarms: int
    miss_at_10: list[float]
    cost_points: list[float]  # of that miss rate, over the control's under the same seed
    study: str


@dataclass
class Costs:
    alarm: Alarm
    by_name: dict[str, Cost]  # the control's too

    def legend(self) -> str:
        return (
            f"Means ± sd over {SEEDS} seeds. The cost is in points of the miss rate at 10% false "
            f"alarms. The canary's {self.alarm}."
        )

    def add_to(self, rows: Iterable[dict[str, object]]) -> None:
        """Give each fault's JSON its `exam`."""
        for row in rows:
            if cost := self.by_name.get(str(row["name"])):
                row["exam"] = asdict(cost)

    def figures(self) -> tuple[list[str], list[list[str]]]:
        head = ["Fault", "Canary", "Alarms", "Missed", "Cost", "The study"]
        return head, [
            [
                name,
                _spread(cost.canary_auc, ".3f"),
                f"{cost.canary_alarms} of {SEEDS}",
                _spread(cost.miss_at_10, ".1%"),
                "" if name == "control" else _spread(cost.cost_points, "+.1f"),
                cost.study,
            ]
            for name, cost in self.by_name.items()
        ]


def _spread(values: list[float], spec: str) -> str:
    return f"{fmean(values):{spec}} ± {stdev(values):{spec.lstrip('+')}}"


def measure_costs(
    config: Config,
    faults: Sequence[Fault],
    target: str,
    workers: int | None = None,
    advance: Callable[[int], None] = lambda _: None,
) -> Costs:
    """Train on whole faulty runs, as if no gate had stopped them."""
    alarm = Alarm(readings(config, target, "baseline", BASELINE_RUNS), CANARY_FALSE_ALARM_RATE)
    names, found = ["control", *(fault.name for fault in faults)], []
    for trial in mapped(partial(_trials, config, target), names, workers):
        found.append(trial)
        advance(1)
    clean = found[0][:, 1]
    return Costs(
        alarm,
        {
            name: Cost(
                aucs.tolist(),
                int(np.sum(aucs < alarm.threshold)),
                misses.tolist(),
                (100 * (misses - clean)).tolist(),
                _STUDY.get(name, ""),
            )
            for name, (aucs, misses) in zip(names, (trial.T for trial in found), strict=True)
        },
    )


def _trials(config: Config, target: str, name: str) -> Array:
    """For each seed, the better of the canary's readings and the exam's miss rate."""
    frames = 1600 if config.camera.height < WINDOW_HEIGHT_PX else 400
    size = {"frames": frames, "batch_size": frames // 10}
    runs = (
        config.model_copy(update=size | {"seed": stream_start(config.seed, f"cost {seed}")})
        for seed in range(SEEDS)
    )
    return np.array([_trial(FAULTS.get(name), run, canary_on(target)) for run in runs])


def _trial(fault: Fault | None, config: Config, canary: Canary) -> tuple[float, float]:
    """Only a fault of the factory needs its frames to be stored."""
    with TemporaryDirectory(prefix="framegate-costs-") as folder:
        pictures: list[Picture]
        if fault and fault.place == "factory":
            batches = stored_batches(run_with(fault, config, folder).folder)
            pictures = stored_pictures(Release(folder), batches, None, config.frames)
        else:
            plugin = Plugin(partial(FaultyRenderer, fault, config) if fault else None)
            rows = plan_rows(config, 0, config.frames)
            pictures = pictures_in(FrameSource(plugin, config.program).stacks(rows), rows)
        best = max(canary.read(pictures[n * CANARY_FRAMES :]) for n in range(SAMPLES))
        return best, float(canary.rates(pictures)[1])
