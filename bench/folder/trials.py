"""Each fault's stored frames are written to a plain folder, and check-folder judges that."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from framegate.bench.comparing import fired_in, stored_batches
from framegate.bench.faults.injection import run_with
from framegate.bench.faults.suites import FAULTS
from framegate.bench.folder.plain import layout_of, write_frame, write_layout
from framegate.bench.folder.spoiling import SPOILERS
from framegate.bench.parallel import mapped
from framegate.factory.config.loading import Config
from framegate.factory.foreign.check import check_folder
from framegate.factory.run.plugins import Plugin
from framegate.factory.run.seeding import plan_rows
from framegate.factory.run.source import FrameSource
from framegate.gate.checks.pictures import sky_colour
from framegate.gate.provenance.manifest import Manifest
from framegate.renderer.classes import SKY
from framegate.renderer.data.stack import Stack
from framegate.renderer.frame import Frame

_SKY_MARGIN = 0.1  # of the range seen in clean frames, on each side

_Placed = tuple[Frame, tuple[int, str, int]]  # with its number, its split and its scene


class Outcome(NamedTuple):
    name: str
    frames: int
    fired: dict[str, int]  # how many frames each clause named; 0 if it is pooled
    first: str  # what the first failure says
    named: bool | None = None  # whether that is the true cause, where the bench knows its words


def _rendered(config: Config, seed: int, frames: int) -> Iterator[tuple[Manifest, Stack]]:
    rows = plan_rows(config.model_copy(update={"seed": seed}), 0, frames)
    return ((rows, stack) for stack in FrameSource(Plugin(None), config.program).stacks(rows))


def _layout(config: Config) -> dict[str, Any]:
    """Under a single light, the sky's range is that of clean frames from a seed of their own."""
    layout = layout_of(config.program)
    if len(config.look.light) > 1:
        return layout
    colours = (
        sky_colour(image, semantic == SKY)
        for _, stack in _rendered(config, config.seed ^ 1, config.frames)
        for image, semantic in zip(stack.maps["image"], stack.maps["semantic"], strict=True)
    )
    if ratios := [colour[2] / max(colour[0], 1) for colour in colours if colour is not None]:
        margin = _SKY_MARGIN * np.ptp(ratios)
        layout["sky"] = {"blue_over_red": [max(min(ratios) - margin, 0), max(ratios) + margin]}
    return layout


@dataclass(frozen=True)
class _Trial:
    config: Config
    layout: dict[str, Any]

    def check(
        self,
        name: str,
        frames: Iterable[_Placed],
        workers: int | None,
        changes: Mapping[str, Any] = {},
    ) -> Outcome:
        classes, settings = (
            self.config.class_table,
            [f"{k}={json.dumps(v)}" for k, v in changes.items()],
        )
        with TemporaryDirectory(prefix="framegate-folder-") as folder:
            for frame, place in frames:
                write_frame(Path(folder), classes, frame, *place)
            layout = write_layout(Path(folder), self.layout)
            verdict = check_folder(layout, settings=settings, workers=workers).verdict
        first = next((result.detail for result in verdict.failures), "")
        return Outcome(name, verdict.stop, fired_in([verdict]), first)

    def placed(self, stacks: Iterable[tuple[Manifest, Stack]]) -> Iterator[_Placed]:
        splits = sorted(self.config.splits)
        for rows, stack in stacks:
            for position, row in enumerate(np.searchsorted(rows.frame, stack.numbers)):
                place = rows.frame[row], splits[rows.split[row]], rows.scene_seed[row]
                yield stack.frame(position), place

    def clean(self, frames: int) -> Iterator[_Placed]:
        return self.placed(_rendered(self.config, self.config.seed, frames))

    def __call__(self, name: str) -> Outcome:
        with TemporaryDirectory(prefix="framegate-faults-") as folder:
            batches = stored_batches(run_with(FAULTS[name], self.config, folder).folder)
            manifests = ((batch, batch.manifest()) for batch in batches)
            stacks = ((rows, stack) for batch, rows in manifests for stack in batch.stacks(rows))
            return self.check(name, self.placed(stacks), workers=1)

    def spoilt(self, name: str) -> Outcome:
        spoiler, frames = SPOILERS[name], list[_Placed]()
        for _, steps in groupby(self.clean(self.config.frames), lambda placed: placed[1][2]):
            clip, places = zip(*steps, strict=True)
            frames += zip(spoiler.applied(list(clip)), places, strict=False)
        outcome = self.check(name, frames, 1, spoiler.layout)
        return outcome._replace(named=bool(re.search(spoiler.cause, outcome.first)))


def grade_folders(
    config: Config,
    names: Sequence[str],
    clean_frames: int,
    workers: int | None = None,
    advance: Callable[[int], None] = lambda _: None,
    *,
    spoilers: bool = False,
) -> tuple[Outcome, list[Outcome]]:
    """The outcome on a clean folder, and on that of each fault of the renderer, or each spoiler."""
    trial, outcomes = _Trial(config, _layout(config)), []
    control = trial.check("clean", trial.clean(clean_frames), workers)
    advance(1)
    for outcome in mapped(trial.spoilt if spoilers else trial, names, workers):
        outcomes.append(outcome)
        advance(1)
    return control, outcomes
