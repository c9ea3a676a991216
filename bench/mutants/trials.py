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
from framegate.factory.config.loading import load_config
from framegate.gate.errors import RefusedError, UnfinishedError
from framegate.renderer.frame import Frame
from framegate.renderer.numeric.cache import cache_folder
from framegate.renderer.record import sheets

PROBES = [
    Path(__file__).with_name(f"{name}.yaml")
    for name in ("street", "yard", "dashcam", "fisheye", "scenario", "drive")
]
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


def _fired(run: Path) -> list[str]:
    return list(fired_in(batch.verdict() for batch in stored_batches(run)))


def _own_cache(folder: Path) -> Path:
    """One that has the usual cache's kernels and models, and keeps a mutant's models to itself."""
    usual, own = cache_folder().absolute(), folder / "cache"
    (own / "models").mkdir(parents=True)
    for kept in (usual / "kernels", *usual.glob("models/*")):
        (own / kept.relative_to(usual)).symlink_to(kept)
    return own


@dataclass(frozen=True)
class _Laboratory:
    sound: Path  # holds a copy of the source, so editing the original meanwhile does no harm
    limit_s: int

    def run(self, folder: Path) -> str:
        """Run the copy in this folder. Gives why it did not finish, if it did not."""
        command = [sys.executable, "-m", subject.__name__, folder, self.sound, self.limit_s]
        paths = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
        environment = os.environ | {
            "PYTHONPATH": paths,
            "FRAMEGATE_CACHE": str(cache_folder().absolute()),
        }
        timeout = None
        if folder != self.sound:
            environment["FRAMEGATE_CACHE"] = str(_own_cache(folder))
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
        """One refusal catches it. Else it survives if any probe's frames are wrongly changed."""
        fates = set()
        for probe in subject.probes_in(self.sound):
            sound, mutant = paired_frames(self.sound / probe.stem, folder / probe.stem)
            effect, fired = differences(sound, mutant), _fired(folder / probe.stem)
            trial.effect = effect | trial.effect
            trial.caught_by += [clause for clause in fired if clause not in trial.caught_by]
            if effect and not fired:
                fates.add(
                    "reseeded"
                    if self._reseeded(probe, effect, sound, mutant, folder)
                    else "survived"
                )
        if not trial.effect:
            trial.fate = "unchanged"
        else:
            trial.fate = "caught" if trial.caught_by else max(fates, key=FATES.index)

    def _reseeded(
        self,
        probe: Path,
        effect: dict[str, Difference],
        sound: list[Frame],
        mutant: list[Frame],
        folder: Path,
    ) -> bool:
        if not all(name.endswith("image") for name in effect):
            return other_draws(sound, mutant, sheets(load_config(probe).program))
        quiet = np.load(self.sound / f"{probe.stem}.npy")
        images = (np.array([f.image for f in run[: len(quiet)]], float) for run in (sound, mutant))
        same_light = np.array_equal(quiet, np.load(folder / f"{probe.stem}.npy"))
        return same_light and other_noise(*(noisy - quiet for noisy in images))


def run_mutants(
    mutations: Sequence[Mutation],
    config: str | None = None,
    frames: int | None = None,
    workers: int | None = None,
    limit_s: int = 120,
) -> Iterator[Trial]:
    """Each trial as it ends, in order, after a control run of the sound source."""
    configs = [load_config(source, frames=frames) for source in ([config] if config else PROBES)]
    with TemporaryDirectory(prefix="framegate-mutants-") as name:
        laboratory = _Laboratory(Path(name, "sound"), limit_s)
        _copy_source(RENDERER.parent, laboratory.sound)
        for number, each in enumerate(configs):
            # With every default written out, so that a mutant cannot declare something else.
            (laboratory.sound / f"probe-{number}.yaml").write_text(each.model_dump_json(), "utf-8")
        if error := laboratory.run(laboratory.sound):
            raise UnfinishedError(f"the sound source did not finish its run: {error}")
        for probe in subject.probes_in(laboratory.sound):
            if fired := _fired(laboratory.sound / probe.stem):
                raise RefusedError(f"the sound source was refused by {', '.join(fired)}")
        yield from mapped(laboratory, mutations, workers)
