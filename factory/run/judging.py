"""Renders a batch and puts it before the gate, for a release and for a stream alike."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from framegate.factory.config.loading import Config
from framegate.factory.formats.jpeg import step_at_quality
from framegate.factory.run.header import code_digest, drift
from framegate.factory.run.new_knobs import NewKnobs
from framegate.factory.run.seeding import stream_start
from framegate.factory.run.source import Beat, FrameSource, ignore_progress
from framegate.factory.run.stacking import Flaws
from framegate.factory.run.stopwatch import Stopwatch
from framegate.factory.store.files import DamageError
from framegate.factory.store.release import Header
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
from framegate.renderer.data.library import Library
from framegate.renderer.data.stack import Stack


def gate_for(
    header: Header, library: Callable[[], Library], config: Config, tolerances: Mapping[str, float]
) -> Gate:
    provides = frozenset(header.form.fields)
    quality = config.sensor.jpeg_quality
    worst = min(filter(None, map(float, quality.outcomes)), default=quality.low)  # 0 is no JPEG
    precision = Precision(image_step=step_at_quality(worst) if quality.high else 1.0)
    declared = Declared(
        provides,
        config.program,
        library() if "record" in provides else None,
        config.numbering,
        precision,
        classes=header.classes,
    )
    return Gate(clauses_for(declared), declared, tolerances)


@dataclass
class BatchWork:
    """One batch: `render` each of its splits, and then `judge` them all."""

    header: Header
    config: Config
    source: FrameSource
    gate: Gate
    beat: Beat = ignore_progress
    watch: Stopwatch = field(default_factory=Stopwatch)
    flaws: Flaws = field(default_factory=Flaws)

    def render(self, rows: Manifest, split: int) -> Iterator[Stack]:
        """The frames of one split. Their digests go into `rows`."""
        part = rows.take(rows.split == split)
        stacks = self.source.stacks(part, self.flaws, self.beat, self.config.siblings)
        for stack in self.watch.each("render", stacks):
            with self.watch.on("digest"):
                at = stack.numbers - rows.frame[0]
                rows.image_digest[at], rows.labels_digest[at] = digests_of(stack)
            yield stack

    def judge(
        self,
        span: range,
        rows: Manifest,
        stacks: Iterator[Stack],
        count: Callable[[Stack], None] = lambda _: None,
    ) -> Verdict:
        """A verdict that lacks its files and the run's own clauses. `count` is shown each stack."""
        findings, repeatable = self._inspect(span, rows, stacks, count)
        with self.watch.on("replay"):
            replayed = self._replay(rows)
        return Verdict(
            identity=self.header.identity,
            first=span.start,
            stop=span.stop,
            results=[self.flaws.result(self.header.form), *findings.results, replayed],
            not_checked=_unchecked_in(self.header.form, findings.results),
            splits=rows.counts(sorted(self.header.splits)),
            digest=rows.digest(),
            files={},
            tallies={name: Packed.of(tally) for name, tally in findings.tallies.items()},
            may_repeat=repeatable,
        )

    def _inspect(
        self, span: range, rows: Manifest, stacks: Iterator[Stack], count: Callable[[Stack], None]
    ) -> tuple[Findings, list[int]]:
        """The clauses and the integrity audit, and the frames that may repeat.

        A clause that needs a flawed field fails, and never sees the zeros that stand in for it.
        """
        gate, watch, promised = self.gate, self.watch, self.gate.declared
        usable = promised  # the same object, so that what the gate derived from it is kept
        if self.flaws.problems:
            provides = promised.provides - set(self.flaws.problems)
            usable = replace(promised, provides=provides, stated_assumptions=promised.assumptions)
        inspection, integrity = Inspection(replace(gate, declared=usable)), Integrity(rows)
        new_knobs = NewKnobs(self.header.form, draw_tables_of(usable))
        repeatable: list[int] = []
        try:
            for stack in watch.each("read back", stacks):
                with watch.on("integrity"):
                    integrity.add(stack)
                evidence = inspection.add(new_knobs.filled_in(stack))
                with watch.on("dup"):
                    repeatable += _may_repeat(evidence)
                count(stack)
                self.beat(0)
            audit = integrity.finish()
        except DamageError as damage:
            audit = replace(
                integrity.finish(), status="fail", detail=f"{damage.path.name} {damage.problem}"
            )
            return Findings([audit], {}), []
        results, tallies = inspection.finish(span.start, span.start + len(rows))
        watch.add({f"clause {name}": seconds for name, seconds in inspection.seconds.items()})
        for clause, result in zip(gate.clauses, results, strict=True):
            if clause.needs <= promised.facts and (lacking := clause.needs - usable.facts):
                result.status = "fail"
                result.detail = (
                    f"needs {', '.join(sorted(lacking))}, which was not given as promised"
                )
        return Findings([*results, audit], tallies), sorted(repeatable)

    def _replay(self, rows: Manifest) -> Result:
        first, key = int(rows.frame[0]), stream_start(self.config.seed, "replay")
        sample = replay_sample(first, first + len(rows), self.config.gate.replay_rows, key + first)
        render = partial(self.source.stacks, beat=lambda _: self.beat(0))
        result = replay(rows.take(sample - first), render, len(rows))
        if result.status == "pass" and (reason := drift(self.header, self.source)):
            if code_digest() != self.header.code_digest:
                raise UnfinishedError(f"a worker cannot contribute: {reason}")
            # The same code on the driver's machine drew another frame from the same seeds.
            return replace(result, status="fail", measured=1, detail=f"in a worker, {reason}")
        return result


def _unchecked_in(spec: FrameSpec, results: Iterable[Result]) -> list[str]:
    outputs = {name: output.clauses for name, output in spec.outputs.items()}
    tables = [name for name in spec.fields if name not in outputs]
    outputs |= {f"rig.{name}": ["lidar"] for name in spec.lidars}
    return not_checked(outputs, tables, spec.objects_dtype.names or (), results)


def _may_repeat(evidence: Evidence) -> list[int]:
    """The frames whose image the declared sensor could give twice. It takes a record to tell."""
    if not {"image", "record"} <= evidence.declared.provides:
        return []
    try:
        frames: list[int] = evidence.stack.numbers[may_repeat(evidence)].tolist()
    except (ValueError, LookupError):
        return []  # a record that makes no sense excuses nothing, and fails its own clauses
    return frames
