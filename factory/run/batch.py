"""The batch function: render, store, read back, and gate what was stored.

It runs in a worker and leaves the batch in staging. Only the driver releases one.
"""

import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from framegate.factory.config.loading import Config
from framegate.factory.formats.jpeg import step_at_quality
from framegate.factory.reports.populations import PopulationCounts
from framegate.factory.run.header import code_digest, drift
from framegate.factory.run.new_knobs import NewKnobs
from framegate.factory.run.plugins import Plugin
from framegate.factory.run.seeding import plan_rows, stream_start
from framegate.factory.run.source import Beat, FrameSource, ignore_progress
from framegate.factory.run.stacking import Flaws
from framegate.factory.store.batches import MANIFEST, Batch, batch_name
from framegate.factory.store.columns import schema_of, table_of
from framegate.factory.store.files import DamageError, checksum, sync
from framegate.factory.store.parquet import frame_writer, write_manifest
from framegate.factory.store.release import Release
from framegate.factory.store.spec import FrameSpec
from framegate.gate.clause import Declared, Evidence, Precision, Result
from framegate.gate.clauses import clauses_for
from framegate.gate.errors import UnfinishedError
from framegate.gate.judge import Findings, Gate, Inspection
from framegate.gate.provenance.audits import Integrity, replay, replay_sample
from framegate.gate.provenance.digests import digests_of
from framegate.gate.provenance.manifest import Manifest
from framegate.gate.record.tables import draw_tables_of
from framegate.gate.unchecked import not_checked
from framegate.gate.verdict import Packed, Verdict
from framegate.gate.witness.repeats import may_repeat
from framegate.renderer.data.stack import Stack


class Stopwatch:
    """Seconds by step. They are for people and benchmarks, and are never stored."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def on(self, step: str) -> Iterator[None]:
        started = perf_counter()
        yield
        self.seconds[step] += perf_counter() - started

    def each(self, step: str, stacks: Iterator[Stack]) -> Iterator[Stack]:
        while True:
            with self.on(step):
                stack = next(stacks, None)
            if stack is None:
                return
            yield stack

    def add(self, seconds: Mapping[str, float]) -> None:
        for step, more in seconds.items():
            self.seconds[step] += more


class Staged(NamedTuple):
    """What a worker tells the driver. It holds no pixels."""

    folder: Path
    verdict: Verdict  # without the run's own clauses
    rows: Manifest
    seconds: dict[str, float]
    populations: PopulationCounts


def unchecked_in(spec: FrameSpec, results: Iterable[Result]) -> list[str]:
    outputs = {name: output.clauses for name, output in spec.outputs.items()}
    tables = [name for name in spec.fields if name not in outputs]
    outputs |= {f"rig.{name}": ["lidar"] for name in spec.lidars}
    return not_checked(outputs, tables, spec.objects_dtype.names or (), results)


def gate_of(release: Release, config: Config, tolerances: Mapping[str, float]) -> Gate:
    """The gate of a run, which judges against the release's own copy of the library."""
    provides = frozenset(release.header.form.fields)
    library = release.library() if "record" in provides else None
    quality = config.sensor.jpeg_quality
    worst = min(filter(None, map(float, quality.outcomes)), default=quality.low)  # 0 is no JPEG
    precision = Precision(image_step=step_at_quality(worst) if quality.high else 1.0)
    declared = Declared(
        provides,
        config.program,
        library,
        config.numbering,
        precision,
        classes=release.header.classes,
    )
    return Gate(clauses_for(declared), declared, tolerances)


@dataclass
class BatchJob:
    """Makes any batch of one run. A copy in another process sets up its own renderer and gate."""

    folder: Path
    staging: Path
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
        watch, flaws, first, stop = Stopwatch(), Flaws(), span.start, span.stop
        batch = self.release.batch_in(self.staging / f"{batch_name(first)}-{uuid.uuid4()}", first)
        batch.folder.mkdir()
        planned = plan_rows(self.config, first, stop)
        self._store(batch, planned, flaws, watch, beat)
        rows, populations = batch.manifest(), PopulationCounts()
        count = partial(populations.add, draws=self.release.header.draws)
        findings, repeatable = inspect(batch, rows, self.gate, flaws.problems, watch, beat, count)
        with watch.on("replay"):
            replayed = self._replay(rows, beat)
        with watch.on("sync"):
            files = {path.name: checksum(path) for path in sorted(batch.folder.iterdir())}
            for name in files:
                beat(0)
                sync(batch.folder / name)
        verdict = Verdict(
            identity=batch.identity,
            first=first,
            stop=stop,
            results=[flaws.result(batch.spec), *findings.results, replayed],
            not_checked=unchecked_in(batch.spec, findings.results),
            splits=rows.counts(batch.splits),
            digest=rows.digest(),
            files=files,
            tallies={name: Packed.of(tally) for name, tally in findings.tallies.items()},
            may_repeat=repeatable,
        )
        return Staged(batch.folder, verdict, rows, dict(watch.seconds), populations)

    def _store(
        self, batch: Batch, rows: Manifest, flaws: Flaws, watch: Stopwatch, beat: Beat
    ) -> None:
        """Render each split's frames into its file, and write their digests into the manifest."""
        schema = schema_of(batch.spec)
        for code in np.unique(rows.split).tolist():
            part = rows.take(rows.split == code)
            stacks = self.source.stacks(part, flaws, beat, self.config.siblings)
            with frame_writer(batch.path_of(batch.splits[code]), schema) as writer:
                for stack in watch.each("render", stacks):
                    with watch.on("digest"):
                        at = stack.numbers - batch.first
                        rows.image_digest[at], rows.labels_digest[at] = digests_of(stack)
                    with watch.on("encode"):
                        writer.write_table(table_of(stack, batch.spec, schema))
        with watch.on("encode"):
            write_manifest(batch.folder / MANIFEST, rows, batch.splits)

    def _replay(self, rows: Manifest, beat: Beat) -> Result:
        first, key = int(rows.frame[0]), stream_start(self.config.seed, "replay")
        sample = replay_sample(first, first + len(rows), self.config.gate.replay_rows, key + first)
        render = partial(self.source.stacks, beat=lambda _: beat(0))
        result = replay(rows.take(sample - first), render, len(rows))
        if result.status == "pass" and (reason := self.unfit()):
            if code_digest() != self.release.header.code_digest:
                raise UnfinishedError(f"a worker cannot contribute: {reason}")
            # The same code on the driver's machine drew another frame from the same seeds.
            return replace(result, status="fail", measured=1, detail=f"in a worker, {reason}")
        return result


def inspect(
    batch: Batch,
    rows: Manifest,
    gate: Gate,
    flawed: Iterable[str] = (),
    watch: Stopwatch | None = None,
    beat: Beat = ignore_progress,
    count: Callable[[Stack], None] = lambda _: None,
) -> tuple[Findings, list[int]]:
    """The clauses and the integrity audit on a stored batch, and the frames that may repeat.

    A clause that needs a `flawed` field fails, and never sees the zeros that stand in for it.
    `count` is shown each stack as it was read back.
    """
    watch, promised = watch or Stopwatch(), gate.declared
    usable = replace(
        promised, provides=promised.provides - set(flawed), stated_assumptions=promised.assumptions
    )
    inspection, integrity = Inspection(replace(gate, declared=usable)), Integrity(rows)
    new_knobs = NewKnobs(batch.spec, draw_tables_of(usable))
    repeatable: list[int] = []
    try:
        for stack in watch.each("read back", batch.stacks(rows)):
            with watch.on("integrity"):
                integrity.add(stack)
            evidence = inspection.add(new_knobs.filled_in(stack))
            with watch.on("dup"):
                repeatable += _may_repeat(evidence)
            count(stack)
            beat(0)
        audit = integrity.finish()
    except DamageError as damage:
        audit = replace(
            integrity.finish(), status="fail", detail=f"{damage.path.name} {damage.problem}"
        )
        return Findings([audit], {}), []
    results, tallies = inspection.finish(batch.first, batch.first + len(rows))
    watch.add({f"clause {name}": seconds for name, seconds in inspection.seconds.items()})
    for clause, result in zip(gate.clauses, results, strict=True):
        if clause.needs <= promised.facts and (lacking := clause.needs - usable.facts):
            result.status = "fail"
            result.detail = f"needs {', '.join(sorted(lacking))}, which was not given as promised"
    return Findings([*results, audit], tallies), sorted(repeatable)


def _may_repeat(evidence: Evidence) -> list[int]:
    """The frames whose image the declared sensor could give twice. It takes a record to tell."""
    if not {"image", "record"} <= evidence.declared.provides:
        return []
    try:
        frames: list[int] = evidence.stack.numbers[may_repeat(evidence)].tolist()
    except (ValueError, LookupError):
        return []  # a record that makes no sense excuses nothing, and fails its own clauses
    return frames
