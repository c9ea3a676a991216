"""`generate`: begins, resumes, extends or mends a run."""

import logging
import math
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter

from framegate.factory.config.loading import Config, as_config
from framegate.factory.protocol.labbook import LabBook
from framegate.factory.protocol.running import NamedProtocol, release_cleared
from framegate.factory.reports.messages import describe_refusal
from framegate.factory.reports.populations import PopulationCounts
from framegate.factory.run.batch import BatchJob, Staged
from framegate.factory.run.plugins import BUILT_IN, Plugin, RendererSource
from framegate.factory.run.releasing import Releaser
from framegate.factory.run.resuming import (
    Step,
    all_steps,
    begin_run,
    check_installation,
    existing_run,
    existing_steps,
    mend_library,
    readable_seal,
)
from framegate.factory.run.source import FrameSource, ignore_progress
from framegate.factory.run.stopwatch import Stopwatch
from framegate.factory.run.workers import (
    STALL_S,
    Advance,
    check_workers,
    core_count,
    in_process,
    on_local_workers,
)
from framegate.factory.store.locations import Location, PathOrUrl, locate
from framegate.factory.store.release import MAX_SEALED_FILES, QUARANTINE, Release, split_totals
from framegate.factory.store.writing import Writer, writing
from framegate.gate.errors import InputError, RefusedError, UnfinishedError
from framegate.gate.verdict import Verdict

Runner = Callable[[BatchJob, Iterable[range], Advance], Generator[Staged, None, None]]

_log = logging.getLogger("framegate")


@dataclass
class Outcome:
    """How a run stands after a call of `generate`."""

    folder: Location
    frames: int  # asked for
    renderer: str
    passed: bool = False  # all of them are released and sealed
    splits: dict[str, int] = field(default_factory=dict)  # released frames, up to any refusal
    made: int = 0  # frames that this call made, released or not
    mended: list[int] = field(default_factory=list)  # damaged batches made again, by first frame
    refused: list[Verdict] = field(default_factory=list)
    repeats: int = 0  # released frames that repeat an image of their split, as the sensor explains
    withheld: int = 0  # frames in no split, since another split than theirs had their image first
    # In the frames that this call made.
    populations: PopulationCounts = field(default_factory=PopulationCounts)
    elapsed_s: float = 0
    seconds: dict[str, float] = field(default_factory=dict)  # by step, over all workers

    def verdicts(self) -> list[Verdict]:
        """Of every batch, released or refused, in order."""
        release = Release(self.folder)
        batches = sorted(release.batches() + release.refused(), key=lambda batch: batch.first)
        return [batch.verdict() for batch in batches]

    def refusals(self) -> Iterator[str]:
        return (describe_refusal(v, self.folder, self.renderer) for v in self.refused)


class RunRefusedError(RefusedError):
    """The gate refused a batch, and the run stopped there."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome)
        self.outcome = outcome

    def __str__(self) -> str:
        return "\n".join(self.outcome.refusals())


def generate(
    config: Config | str | os.PathLike[str],
    out: PathOrUrl,
    *,
    frames: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    keep_going: bool = False,
    renderer: RendererSource = None,
    scheduler: str | None = None,
    stall_s: float = STALL_S,
    rehash: bool = True,
    advance: Advance = ignore_progress,
) -> Outcome:
    """Make a config's frames in `out`, a folder or an S3 URL; gate, release and seal them.

    A refused batch raises `RunRefusedError`. With `keep_going` the other batches are made too, and
    the outcome tells. `workers=1` works in this process; the default is a process for each core.
    Without `rehash`, a resumed run checks only the sizes of the files that it finds.
    """
    started, folder = perf_counter(), locate(out)
    config = as_config(config, frames, seed)
    check_workers(workers)
    if not stall_s > 0:
        raise InputError(f"--stall-seconds must be above 0, not {stall_s}")
    plugin = Plugin(renderer)
    config = plugin.configure(config)
    begun = existing_run(folder, config, plugin.name)
    source = FrameSource(
        plugin, config.program, begun.header.form if begun else None, config.places
    )
    named = NamedProtocol(config, source, resuming=begun is not None)
    _check_sealable(config, source.spec.longest_batch)
    outcome = Outcome(folder, config.frames, plugin.name)
    try:
        with (
            _runner(plugin, config, workers, scheduler, stall_s) as runner,
            writing(folder) as writer,
        ):
            # Asked again under the lock: another run may have begun here meanwhile.
            if existing_run(folder, config, plugin.name) is None:
                begin_run(folder, writer, config, plugin.name, source, named.protocol)
            book = named.book_of(Release(folder))
            tolerances = book.protocol.tolerances
            job = BatchJob(folder, writer.staging, config, plugin, tolerances, source)
            _drive(job, writer, named, book, runner, outcome, keep_going, rehash, advance)
    except OSError as error:
        raise UnfinishedError(
            f"{folder}: could not finish: {error}. What was released is whole; run the same "
            "command to resume"
        ) from error
    outcome.elapsed_s = perf_counter() - started
    if outcome.refused and not keep_going:
        raise RunRefusedError(outcome)
    return outcome


def _check_sealable(config: Config, longest_batch: int) -> None:
    batches = math.ceil(config.frames / min(config.batch_size, longest_batch))
    if batches * (len(config.splits) + 2) > MAX_SEALED_FILES:
        problem = f"{batches:,} batches are over a release's limit of {MAX_SEALED_FILES:,} files"
        raise config.places.error(("frames",), f"{problem}; raise batch_size")


def _runner(
    plugin: Plugin, config: Config, workers: int | None, scheduler: str | None, stall_s: float
) -> AbstractContextManager[Runner]:
    if scheduler is not None:
        from framegate.factory.run.cluster import on_cluster

        if workers is not None:
            raise InputError(
                "give --workers or --scheduler, not both: a cluster has its own workers"
            )
        if not plugin.travels:
            raise InputError(f"a cluster's workers cannot import {plugin.name}; put it in a module")
        return on_cluster(scheduler, stall_s)
    one_batch = config.frames <= config.batch_size and plugin.name == BUILT_IN
    if workers == 1 or (workers is None and one_batch):
        return nullcontext(in_process)
    if not plugin.travels:
        _log.warning("Workers cannot import %s, so it runs in this process alone.", plugin.name)
        return nullcontext(in_process)
    return nullcontext(partial(on_local_workers, count=workers or core_count(), stall_s=stall_s))


def _drive(
    job: BatchJob,
    writer: Writer,
    named: NamedProtocol,
    book: LabBook,
    runner: Runner,
    outcome: Outcome,
    keep_going: bool,
    rehash: bool,
    advance: Advance,
) -> None:
    config, release, watch = job.config, Release(job.folder, check=True), Stopwatch()
    former = readable_seal(release)
    book.check_kept(former)
    release_cleared(release, writer, book)
    existing = existing_steps(release, former, config.frames, rehash=rehash)
    batch_size = release.header.form.batch_frames(config.batch_size, config.steps)

    def steps() -> Iterator[Step]:
        return all_steps(existing, config.frames, batch_size)

    # A refusal stands, and is never made again in the hope that it passes.
    standing = [step.span.start for step in existing if step.state == "refused"]
    outcome.refused = [
        book.standing(release.batch(first, QUARANTINE).verdict()) for first in standing
    ]
    if standing and not keep_going:
        outcome.splits = split_totals(release.spans(partial=True))
        return
    check_installation(release, existing, job.source, config.gate.replay_rows)
    mend_library(release, writer, config.program)
    releaser = Releaser(release, writer, job.gate, book)
    with closing(runner(job, (step.span for step in steps() if step.to_make), advance)) as made:
        for step in steps():
            if not step.to_make:
                if step.state == "released":
                    releaser.recall(step.span.start, last=step.span.stop == config.frames)
                else:
                    releaser.recall_refused(step.span.start)
                advance(len(step.span))
                continue
            staged = next(made)
            watch.add(staged.seconds)
            with watch.on("driver"):
                verdict = releaser.decide(staged, named, step.digest)
            outcome.made += len(step.span)
            outcome.populations.merge(staged.populations)
            if not verdict.passed:
                outcome.refused.append(verdict)
                if not keep_going:
                    break
            elif step.state == "damaged":
                outcome.mended.append(step.span.start)
    if not outcome.refused:
        with watch.on("seal"):
            releaser.seal(config.licence, former)
    outcome.passed, outcome.repeats = not outcome.refused, releaser.repeats
    outcome.withheld = sum(span.withheld for span in releaser.spans)
    outcome.splits, outcome.seconds = split_totals(releaser.spans), dict(watch.seconds)
