"""Counts the canary's false alarms on clean runs that its baseline never saw."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import fmean, stdev

import numpy as np

from framegate.bench.learning.target import canary_on
from framegate.bench.parallel import mapped
from framegate.factory.config.loading import Config
from framegate.factory.protocol.freezing import clean_readings
from framegate.factory.run.plugins import Plugin
from framegate.factory.run.source import FrameSource
from framegate.gate.protocol.canary import SAMPLES, Alarm
from framegate.gate.protocol.frozen import BASELINE_RUNS, CANARY_FALSE_ALARM_RATE

_RATES = (0.1, 0.01, CANARY_FALSE_ALARM_RATE)
_OTHER_BASELINES = 2000
_RUNS_A_TASK = 10


@dataclass
class Level:
    declared: float
    alarm_at: float
    resolution: float
    alarms: int  # among the fresh runs
    baselines_within_rate: float  # of many drawn from the fresh readings, each judging them all
    caught_at_resolution: float  # the share of fresh runs that it stops once they lose that much


@dataclass
class FalseAlarms:
    runs: int
    mean: float
    sd: float
    levels: list[Level]


def readings(
    config: Config,
    target: str,
    purpose: str,
    runs: int,
    workers: int | None = 1,
    advance: Callable[[int], None] = lambda _: None,
) -> list[float]:
    """Of clean runs. With the purpose "baseline" they are those that `protocol freeze` takes."""
    tasks = [range(runs)[first : first + _RUNS_A_TASK] for first in range(0, runs, _RUNS_A_TASK)]
    found = []
    for some in mapped(partial(_read, config, target, purpose), tasks, workers):
        found += some
        advance(len(some))
    return found


def _read(config: Config, target: str, purpose: str, runs: range) -> list[float]:
    source = FrameSource(Plugin(None), config.program)
    return clean_readings(canary_on(target), source, config, purpose, runs)


def count_false_alarms(baseline: list[float], fresh: list[float]) -> FalseAlarms:
    """`fresh` holds each run's readings in turn. One baseline may be lucky, so others are tried."""
    random, aucs, levels = np.random.default_rng(0), np.array(fresh), []
    best = aucs.reshape(-1, SAMPLES).max(axis=1)
    others = [random.choice(aucs, BASELINE_RUNS).tolist() for _ in range(_OTHER_BASELINES)]
    for rate in _RATES:
        alarm = Alarm(baseline, rate)
        within = (np.mean(aucs < Alarm(runs, rate).threshold) ** SAMPLES <= rate for runs in others)
        alarms = int(np.sum(best < alarm.threshold))
        caught = float(np.mean(best - alarm.resolution < alarm.threshold))
        levels.append(Level(rate, alarm.threshold, alarm.resolution, alarms, fmean(within), caught))
    return FalseAlarms(len(best), fmean(fresh), stdev(fresh), levels)
