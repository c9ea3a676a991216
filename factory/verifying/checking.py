"""The part of `verify` that a worker does on one batch: its hashes, integrity and replay."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from framegate.factory.reports.messages import list_frames
from framegate.factory.run.plugins import Plugin
from framegate.factory.run.source import Beat, FrameSource
from framegate.factory.store.batches import VERDICT
from framegate.factory.store.files import DamageError, damage_in
from framegate.factory.store.locations import Location
from framegate.factory.store.release import (
    Release,
    Span,
)
from framegate.factory.verifying.replaying import source_for
from framegate.gate.provenance import audits
from framegate.gate.provenance.manifest import Manifest
from framegate.renderer.frame import Array


@dataclass
class Checked:
    """One batch, as a worker found it."""

    damage: list[DamageError]
    rows: Manifest | None = None
    may_repeat: Array = field(default_factory=lambda: np.zeros(0, bool))  # for each of the rows
    withheld: int = 0
    replayed: int = 0
    differing: list[int] = field(default_factory=list)


@dataclass
class CheckJob:
    """Checks any batch of one run. Without a plug-in it replays nothing."""

    folder: Location
    plugin: Plugin | None
    sample: Array | None  # the frames to replay; None for all
    given_source: FrameSource | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return CheckJob, (self.folder, self.plugin, self.sample)

    @cached_property
    def release(self) -> Release:
        return Release(self.folder)

    @cached_property
    def source(self) -> FrameSource:
        assert self.plugin is not None
        return self.given_source or source_for(self.release, self.plugin)

    def __call__(self, span: range, beat: Beat) -> Checked:
        batch, checked = self.release.batch(span.start), Checked([])
        try:
            verdict = batch.verdict()
            if not verdict.passed:
                raise DamageError(batch.folder / VERDICT, "is that of a refused batch")
            for name, due in verdict.files.items():
                checked.damage += damage_in(batch.folder, {name: due})
                beat(0)
            rows = checked.rows = self.release.rows_of(Span.of(verdict))
            checked.may_repeat, checked.withheld = verdict.repeatable(rows), verdict.withheld
            self._replay(rows, checked, beat)
            damaged = {damage.path for damage in checked.damage}
            for code, split in enumerate(batch.splits):
                if batch.path_of(split) in damaged:
                    continue  # pyarrow can abort the process on a damaged footer
                integrity = audits.Integrity(rows.take(rows.split == code))
                for stack in batch.stacks(rows, split):
                    integrity.add(stack)
                    beat(len(stack))
                if failed := integrity.finish().frames:
                    problem = f"fails the integrity audit on {list_frames(failed)}"
                    checked.damage.append(DamageError(batch.path_of(split), problem))
        except DamageError as damage:
            checked.damage.append(damage)
        return checked

    def _replay(self, rows: Manifest, checked: Checked, beat: Beat) -> None:
        chosen = rows if self.sample is None else rows.take(np.isin(rows.frame, self.sample))
        if self.plugin is not None and len(chosen):
            render = partial(self.source.stacks, beat=lambda _: beat(0))
            checked.differing = audits.replay(chosen, render, len(rows)).frames
            checked.replayed = len(chosen)
