"""Runs each mutant in a copy of the source, and says what became of it."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from framegate.bench.comparing import (
    Difference,
    differences,
    fired_in,
    paired_frames,
    stored_batches,
)
from framegate.bench.mutants import subject
from framegate.bench.mutants.mutations import RENDERER, Mutation
from framegate.bench.mutants.reseeding import other_draws, other_noise
from framegate.bench.parallel import mapped
from framegate.factory.config.loading import bundled_configs, load_config
from framegate.gate.errors import RefusedError, UnfinishedError
from framegate.renderer.frame import Frame
from framegate.renderer.numeric.cache import cache_folder
from framegate.renderer.record import sheets

PROBE = Path(__file__).with_name("probe.yaml")
FATES = ("crashed", "unchanged", "reseeded", "caught", "survived")

_PACKAGES = ("renderer", "gate", "factory", "bench", "configs")
_WALL_PER_CPU_S = 20


@dataclass
class Trial:
    mutation: Mutation
    code: str  # its line, with the change marked
    fate: str = "crashed"
    error: str = ""
    caught_by: list[str] = field(default_factory=list)
    effect: dict[str, Difference] = field(default_factory=dict)
    seconds: float = 0

    def as_json(self) -> dict[str, object]:
        rest = {name: value for name, value in vars(self).items() if name != "mutation"}
        effect = {name: difference._asdict() for name, difference in self.effect.items()}
        return self.mutation._asdict() | rest | {"effect": effect}


def _copy_source(root: Path, folder: Path) -> None:
    for package in _PACKAGES:
        shutil.copytree(root / package, folder / "framegate" / package)


def _fired(results: Path) -> list[str]:
    return list(fired_in(batch.verdict() for batch in stored_batches(results / subject.RUN)))


@dataclass(frozen=True)
class _Laboratory:
    sound: Path  # holds a copy of the source, so editing the original meanwhile does no harm
    source: str
    frames: int
    limit_s: int

    def run(self, folder: Path) -> str:
        """Run the copy in this folder. Gives why it did not finish, if it did not."""
        command = [sys.executable, "-m", subject.__name__, self.source, self.frames, folder]
        paths = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
        environment = os.environ | {
            "PYTHONPATH": paths,
            "FRAMEGATE_CACHE": str(cache_folder().absolute()),
        }
        timeout = None
        if folder != self.sound:
            command += [self.sound / "framegate", self.sound, self.limit_s]
            environment["NUMBA_OPT"] = "1"  # compiles faster, and gives the same bits
            timeout = _WALL_PER_CPU_S * self.limit_s
        try:
            done = subprocess.run(
                list(map(str, command)),
                cwd=folder,
                env=environment,
                timeout=timeout,
                capture_output=True,
                errors="replace",
                check=False,
            )
        except subprocess.TimeoutExpired:
            return "ran out of time"
        if done.returncode < 0:
            cause = signal.Signals(-done.returncode)
            return "ran out of time" if cause == signal.SIGXCPU else f"killed by {cause.name}"
        return done.stderr.strip()[-400:] or "failed" if done.returncode else ""

    def __call__(self, mutation: Mutation) -> Trial:
        with TemporaryDirectory(dir=self.sound.parent) as name:
            folder, started = Path(name), perf_counter()
            _copy_source(self.sound / "framegate", folder)
            path = folder / "framegate" / "renderer" / mutation.file
            trial = Trial(mutation, mutation.shown_in(path.read_bytes()))
            path.write_bytes(mutation.applied_to(path.read_bytes()))
            trial.error = self.run(folder)
            if not trial.error:
                self._judge(trial, folder)
            trial.seconds = perf_counter() - started
        return trial

    def _judge(self, trial: Trial, folder: Path) -> None:
        trial.caught_by = _fired(folder)
        sound, mutant = paired_frames(self.sound / subject.RUN, folder / subject.RUN)
        trial.effect = differences(sound, mutant)
        if not trial.effect:
            trial.fate = "unchanged"
        elif trial.caught_by:
            trial.fate = "caught"
        else:
            trial.fate = "reseeded" if self._reseeded(trial, sound, mutant, folder) else "survived"

    def _reseeded(
        self, trial: Trial, sound: list[Frame], mutant: list[Frame], folder: Path
    ) -> bool:
        if list(trial.effect) != ["image"]:
            return other_draws(sound, mutant, sheets(load_config(self.source).program))
        quiet = np.load(self.sound / subject.QUIET)
        images = (np.array([f.image for f in run[: len(quiet)]], float) for run in (sound, mutant))
        same_light = np.array_equal(quiet, np.load(folder / subject.QUIET))
        return same_light and other_noise(*(noisy - quiet for noisy in images))


def run_mutants(
    mutations: Sequence[Mutation],
    config: str | None = None,
    frames: int | None = None,
    workers: int | None = None,
    limit_s: int = 60,
) -> Iterator[Trial]:
    """Each trial as it ends, in order, after a control run of the sound source."""
    source = config or str(PROBE)
    frames = load_config(source, frames=frames).frames
    if Path(source).is_file() or source not in bundled_configs():
        source = str(Path(source).expanduser().absolute())
    with TemporaryDirectory(prefix="framegate-mutants-") as name:
        laboratory = _Laboratory(Path(name, "sound"), source, frames, limit_s)
        _copy_source(RENDERER.parent, laboratory.sound)
        if error := laboratory.run(laboratory.sound):
            raise UnfinishedError(f"the sound source did not finish its run: {error}")
        if fired := _fired(laboratory.sound):
            raise RefusedError(f"the sound source was refused by {', '.join(fired)}")
        yield from mapped(laboratory, mutations, workers)
