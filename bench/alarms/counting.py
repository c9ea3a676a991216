"""Clean runs through the real factory and gate. A batch that passes is deleted at once."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from unittest.mock import patch

from framegate.bench.alarms.configs import random_config
from framegate.bench.alarms.scenarios import runnable
from framegate.bench.parallel import mapped
from framegate.factory.config.loading import Config
from framegate.factory.reports.messages import describe_failure
from framegate.factory.run.generating import generate
from framegate.factory.run.releasing import Releaser
from framegate.factory.run.source import ignore_progress
from framegate.factory.run.workers import Advance
from framegate.factory.store.locations import remove_folder
from framegate.factory.store.release import Release
from framegate.gate.errors import UnfinishedError
from framegate.gate.verdict import Verdict


class Closest(NamedTuple):
    """A clause's nearest approach to its limit."""

    measured: float
    limit: float
    unit: str

    @property
    def share(self) -> float:
        return self.measured / (self.limit or 1)


@dataclass
class Count:
    """Of one run."""

    name: str
    seed: int
    frames: int = 0
    clips: int = 0
    batches: int = 0
    refused: int = 0  # batches
    alarms: list[str] = field(default_factory=list)  # each failure, or why the run did not finish
    closest: dict[str, Closest] = field(default_factory=dict)

    def add(self, verdict: Verdict) -> None:
        self.frames += verdict.stop - verdict.first
        self.batches += 1
        self.refused += not verdict.passed
        self.alarms += [describe_failure(r, verdict.first, verdict.stop) for r in verdict.failures]
        for result in verdict.results:
            if result.measured is not None and result.limit is not None:
                self.note(result.clause, Closest(result.measured, result.limit, result.unit))

    def note(self, clause: str, found: Closest) -> None:
        self.closest[clause] = max(self.closest.get(clause, found), found, key=lambda c: c.share)


@contextmanager
def _kept_if_alarmed(count: Count, keep: Path | None) -> Iterator[Path]:
    with TemporaryDirectory(prefix="framegate-alarms-") as folder:
        yield Path(folder)
        if keep and count.alarms:
            shutil.copytree(folder, keep / f"seed-{count.seed}", dirs_exist_ok=True)


def _run(config: Config, folder: Path, count: Count, workers: int | None, advance: Advance) -> None:
    """One run however long, so that the clauses which span batches see all of it."""

    class Forgetful(Releaser):
        def decide(self, *arguments: Any, **options: Any) -> Verdict:
            verdict = super().decide(*arguments, **options)
            count.add(verdict)
            count.clips += (verdict.stop - verdict.first) // config.steps if config.clip else 0
            if verdict.passed:
                remove_folder(Release(folder).batch(verdict.first).folder)
            return verdict

        def seal(self, *_arguments: Any, **_options: Any) -> Any:
            """There is nothing left to seal."""

    with patch("framegate.factory.run.generating.Releaser", Forgetful):
        generate(config, folder, workers=workers, keep_going=True, advance=advance)


def count_in_run(
    name: str,
    config: Config,
    workers: int | None,
    keep: Path | None,
    advance: Advance = ignore_progress,
) -> Count:
    count = Count(name, config.seed)
    with _kept_if_alarmed(count, keep) as folder:
        _run(config, folder / "run", count, workers, advance)
    return count


def _count_in_random(keep: Path | None, any_camera: bool, drives: bool, seed: int) -> Count:
    themes, document = random_config(seed, any_camera, drives)
    size = "{width}x{height}".format_map(document["camera"])
    count = Count(", ".join([document["extends"], size, *themes]), seed)
    with _kept_if_alarmed(count, keep) as folder:
        config = runnable(document, folder / "config.yaml")
        try:
            _run(config, folder / "run", count, 1, ignore_progress)
        except UnfinishedError as error:
            count.alarms.append(f"did not finish: {error}")
    return count


def count_in_random(
    seeds: Sequence[int],
    workers: int | None,
    keep: Path | None,
    any_camera: bool = False,
    drives: bool = False,
) -> Iterator[Count]:
    return mapped(partial(_count_in_random, keep, any_camera, drives), seeds, workers)


def total(counts: Sequence[Count]) -> Count:
    summed = Count(f"{len(counts)} random configs", counts[0].seed)
    for count in counts:
        summed.frames += count.frames
        summed.clips += count.clips
        summed.batches += count.batches
        summed.refused += count.refused
        summed.alarms += [f"seed {count.seed} ({count.name}): {alarm}" for alarm in count.alarms]
        for clause, found in count.closest.items():
            summed.note(clause, found)
    return summed
