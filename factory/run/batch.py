"""The batch function: render, store, read back, and gate what was stored.

It runs in a worker and leaves the batch in staging. Only the driver releases one.
"""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from framegate.factory.config.loading import Config
from framegate.factory.reports.populations import PopulationCounts
from framegate.factory.run.header import drift
from framegate.factory.run.judging import BatchWork, gate_for
from framegate.factory.run.plugins import Plugin
from framegate.factory.run.seeding import plan_rows
from framegate.factory.run.source import Beat, FrameSource
from framegate.factory.store.batches import MANIFEST, Batch, batch_name
from framegate.factory.store.columns import schema_of, table_of
from framegate.factory.store.files import checksum, sync
from framegate.factory.store.locations import Location, names_in
from framegate.factory.store.parquet import frame_writer, write_manifest
from framegate.factory.store.release import Release
from framegate.gate.judge import Gate
from framegate.gate.provenance.manifest import Manifest
from framegate.gate.verdict import Verdict


class Staged(NamedTuple):
    """What a worker tells the driver. It holds no pixels."""

    folder: Location
    verdict: Verdict  # without the run's own clauses
    rows: Manifest
    seconds: dict[str, float]
    populations: PopulationCounts


def gate_of(release: Release, config: Config, tolerances: Mapping[str, float]) -> Gate:
    """The gate of a run, which judges against the release's own copy of the library."""
    return gate_for(release.header, release.library, config, tolerances)


@dataclass
class BatchJob:
    """Makes any batch of one run. A copy in another process sets up its own renderer and gate."""

    folder: Location
    staging: Location
    config: Config
    plugin: Plugin
    tolerances: Mapping[str, float]
    given_source: FrameSource | None = field(default=None, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return BatchJob, (self.folder, self.staging, self.config, self.plugin, self.tolerances)

    @cached_property
    def release(self) -> Release:
        return Release(self.folder)

    @cached_property
    def source(self) -> FrameSource:
        spec = self.release.header.form
        return self.given_source or FrameSource(self.plugin, self.config.program, spec)

    @cached_property
    def gate(self) -> Gate:
        return gate_of(self.release, self.config, self.tolerances)

    def unfit(self) -> str | None:
        """Why this process may not contribute, if it may not."""
        return drift(self.release.header, self.source)

    def __call__(self, span: range, beat: Beat) -> Staged:
        first, populations = span.start, PopulationCounts()
        batch = self.release.batch_in(self.staging / f"{batch_name(first)}-{uuid.uuid4()}", first)
        batch.folder.mkdir()
        work = BatchWork(self.release.header, self.config, self.source, self.gate, beat)
        _store(batch, plan_rows(self.config, first, span.stop), work)
        rows, count = batch.manifest(), partial(populations.add, draws=work.header.draws)
        verdict = work.judge(span, rows, batch.stacks(rows), count)
        with work.watch.on("sync"):
            for name in names_in(batch.folder):
                verdict.files[name] = checksum(batch.folder / name)
                beat(0)
                sync(batch.folder / name)
        return Staged(batch.folder, verdict, rows, dict(work.watch.seconds), populations)


def _store(batch: Batch, rows: Manifest, work: BatchWork) -> None:
    """Render each split's frames into its file, and then write the manifest."""
    schema = schema_of(batch.spec)
    for code in np.unique(rows.split).tolist():
        with frame_writer(batch.path_of(batch.splits[code]), schema) as writer:
            for stack in work.render(rows, code):
                with work.watch.on("encode"):
                    writer.write_table(table_of(stack, batch.spec, schema))
    with work.watch.on("encode"):
        write_manifest(batch.folder / MANIFEST, rows, batch.splits)
