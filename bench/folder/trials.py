"""Each fault's stored frames are written to a plain folder, and check-folder judges that."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from framegate.bench.comparing import fired_in, stored_batches
from framegate.bench.faults.injection import Fault, run_with
from framegate.bench.faults.suites import FAULTS
from framegate.bench.folder.plain import layout_of, write_frame, write_layout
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

_SKY_MARGIN = 0.1  # of the range seen in clean frames, on each side


class Outcome(NamedTuple):
    name: str
    frames: int
    fired: dict[str, int]  # how many frames each clause named; 0 if it is pooled


def _rendered(config: Config, seed: int, frames: int) -> Iterator[tuple[Manifest, Stack]]:
    rows = plan_rows(config.model_copy(update={"seed": seed}), 0, frames)
    return ((rows, stack) for stack in FrameSource(Plugin(None), config.program).stacks(rows))


def _layout(config: Config) -> dict[str, Any]:
    """The sky's range is that of clean frames from a seed that nothing else here uses."""
    colours = (
        sky_colour(image, semantic == SKY)
        for _, stack in _rendered(config, config.seed ^ 1, config.frames)
        for image, semantic in zip(stack.maps["image"], stack.maps["semantic"], strict=True)
    )
    layout = layout_of(config.program)
    if ratios := [colour[2] / max(colour[0], 1) for colour in colours if colour is not None]:
        margin = _SKY_MARGIN * np.ptp(ratios)
        layout["sky"] = {"blue_over_red": [max(min(ratios) - margin, 0), max(ratios) + margin]}
    return layout


@dataclass(frozen=True)
class _Trial:
    config: Config
    layout: dict[str, Any]

    def check(
        self, name: str, stacks: Iterable[tuple[Manifest, Stack]], workers: int | None
    ) -> Outcome:
        splits, classes = sorted(self.config.splits), self.config.class_table
        with TemporaryDirectory(prefix="framegate-folder-") as folder:
            for rows, stack in stacks:
                for position, row in enumerate(np.searchsorted(rows.frame, stack.numbers)):
                    place = rows.frame[row], splits[rows.split[row]], rows.scene_seed[row]
                    write_frame(Path(folder), classes, stack.frame(position), *place)
            verdict = check_folder(write_layout(Path(folder), self.layout), workers=workers).verdict
        return Outcome(name, verdict.stop, fired_in([verdict]))

    def __call__(self, name: str) -> Outcome:
        with TemporaryDirectory(prefix="framegate-faults-") as folder:
            batches = stored_batches(run_with(FAULTS[name], self.config, folder).folder)
            manifests = ((batch, batch.manifest()) for batch in batches)
            stacks = ((rows, stack) for batch, rows in manifests for stack in batch.stacks(rows))
            return self.check(name, stacks, workers=1)


def grade_folders(
    config: Config,
    faults: Sequence[Fault],
    clean_frames: int,
    workers: int | None = None,
    advance: Callable[[int], None] = lambda _: None,
) -> tuple[Outcome, list[Outcome]]:
    """The outcome on a clean folder, and on each fault's."""
    trial, outcomes = _Trial(config, _layout(config)), []
    control = trial.check("clean", _rendered(config, config.seed, clean_frames), workers)
    advance(1)
    for outcome in mapped(trial, [fault.name for fault in faults], workers):
        outcomes.append(outcome)
        advance(1)
    return control, outcomes
