"""Reads what a report shows from a run's folder, in memory that does not grow with the run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from framegate.factory.protocol.labbook import LabBook
from framegate.factory.reports import populations, views
from framegate.factory.reports.messages import describe_failure, frames_to_show
from framegate.factory.reports.pages.gallery import MOST_STEPS, Gallery, Plate, Reel
from framegate.factory.reports.pages.grid import Grid
from framegate.factory.reports.populations import PopulationCounts
from framegate.factory.reports.report.counts import COLUMNS, ObjectCounts
from framegate.factory.reports.report.draws import DrawCounts
from framegate.factory.store.batches import Batch
from framegate.factory.store.files import DamageError, damage_in
from framegate.factory.store.locations import PathOrUrl, name_within
from framegate.factory.store.parquet import FrameFile
from framegate.factory.store.release import Release, Seal
from framegate.gate.verdict import Verdict
from framegate.renderer.frame import Frame

MOST_REFUSALS = 50  # described in words; the grid shows them all
DRAWN_FRAMES = 20_000  # about so many frames' draws are counted

_SAMPLES, _CLIPS = 12, 4
_SAMPLES_BYTES, _REFUSALS_BYTES = 2 * 2**20, 3 * 2**20  # clips take what refusals leave
_RIG_BYTES, _ABOVE_SIZE = 2**20, (640, 360)
_FRAMES_A_REFUSAL = 4
_MOST_CHARACTERS = 400


@dataclass
class Refusal:
    first: int
    stop: int
    failures: list[str]
    plates: list[Plate]
    frame: int  # one to look at


@dataclass
class Summary:
    release: Release
    grid: Grid
    counts: ObjectCounts
    seal: Seal | None = None
    book: LabBook | None = None
    splits: dict[str, int] = field(default_factory=dict)  # released frames
    withheld: int = 0
    tracks: int = 0  # objects that show a pixel, counted once in each clip
    released_batches: int = 0
    refused_batches: int = 0
    refused_frames: int = 0
    refusals: list[Refusal] = field(default_factory=list)
    damage: dict[str, str] = field(default_factory=dict)  # by file
    unchecked: set[str] = field(default_factory=set)  # outputs that no clause judged
    samples: list[Plate] = field(default_factory=list)
    reels: list[Reel] = field(default_factory=list)
    rig: list[Plate] = field(default_factory=list)  # one frame, from each sensor
    draws: DrawCounts | None = None
    why_no_draws: str = ""
    populations: PopulationCounts = field(default_factory=PopulationCounts)

    @property
    def frames(self) -> int:
        return sum(self.splits.values())

    @property
    def overlays(self) -> list[str]:
        """Beyond those that every page has."""
        return views.optional_overlays(self.release.header.form)

    @property
    def state(self) -> Literal["passed", "refused", "damaged", "unfinished"]:
        if self.refused_batches:
            return "refused"
        if self.damage:
            return "damaged"
        whole = self.seal and self.seal.frames == self.frames + self.withheld
        return "passed" if whole else "unfinished"

    def gallery(self, room_bytes: int) -> Gallery:
        classes = self.release.header.classes
        return Gallery(room_bytes, classes.names, classes.keypoints)

    def note(self, damage: DamageError) -> None:
        name = name_within(self.release.folder, damage.path)
        self.damage.setdefault(name, damage.problem[:_MOST_CHARACTERS])

    @contextmanager
    def noting_damage(self) -> Iterator[None]:
        try:
            yield
        except DamageError as damage:
            self.note(damage)


def summary_of(folder: PathOrUrl, advance: Callable[[int], None] = lambda more: None) -> Summary:
    """Every verdict and every object is read; pixels only for the frames that are shown."""
    release = Release(folder, check=True)
    released, refused = release.batches(), release.refused()
    counts = ObjectCounts(release.header.classes.names)
    summary = Summary(release, Grid(len(released) + len(refused)), counts)
    with summary.noting_damage():
        summary.seal = release.seal
    with summary.noting_damage():
        summary.book = LabBook(release)
    for damage in damage_in(
        release.folder, summary.seal.files if summary.seal else {}, rehash=False
    ):
        summary.note(damage)
    _prepare_draws(summary)
    gallery, refused_firsts = summary.gallery(_REFUSALS_BYTES), {batch.first for batch in refused}
    batches = sorted(released + refused, key=lambda batch: batch.first)
    stride = 1 + batches[-1].first // DRAWN_FRAMES if batches else 1
    for place, batch in enumerate(batches):
        with summary.noting_damage():
            verdict = summary.book.standing(batch.verdict()) if summary.book else batch.verdict()
            summary.grid.add(verdict.first, verdict.stop, verdict.results)
            if is_refused := batch.first in refused_firsts or not verdict.passed:
                _add_refusal(summary, batch, verdict, gallery)
            else:
                summary.released_batches += 1
                summary.withheld += verdict.withheld
                summary.unchecked.update(verdict.not_checked)
                for split, count in verdict.splits.items():
                    summary.splits[split] = summary.splits.get(split, 0) + count
            _count(summary, batch, verdict, objects=not is_refused, draws=place % stride == 0)
            advance(verdict.stop - verdict.first)
    if released and "rig" in release.header.form.fields:
        _add_rig(summary, released[0])
    if released and release.header.steps > 1:
        _add_clips(summary, released, gallery)
    _add_samples(summary, released)
    return summary


def _prepare_draws(summary: Summary) -> None:
    header = summary.release.header
    if not header.draws:
        summary.why_no_draws = "These frames hold no record of the draws that the config declares."
        return
    try:
        summary.draws = DrawCounts(header.draws, header.numbering)
    except ValueError:
        summary.why_no_draws = "This framegate does not know one of the declared distributions."


def _count(summary: Summary, batch: Batch, verdict: Verdict, *, objects: bool, draws: bool) -> None:
    columns = [*COLUMNS] * objects
    tables = [*summary.draws.draw_tables] if summary.draws and draws else []
    if objects and draws:
        columns, tables = [*columns, *populations.COLUMNS], [*tables, *populations.TABLES]
    tracks: set[int] = set()
    for split in verdict.splits if objects or tables else ():
        for stack in FrameFile(batch.path_of(split), batch.spec).tables(columns, tables):
            if stack.objects is not None:
                summary.counts.add(split, stack.objects.rows)
                clips = stack.numbers[stack.objects.owners()] // summary.release.header.steps
                seen = stack.objects.rows["pixels"] > 0
                tracks.update((clips << 16 | stack.objects.rows["instance"])[seen].tolist())
            if summary.draws and stack.record:
                summary.draws.add(stack)
            summary.populations.add(stack, summary.release.header.draws)
    summary.tracks += len(tracks)


def _add_refusal(summary: Summary, batch: Batch, verdict: Verdict, gallery: Gallery) -> None:
    summary.refused_batches += 1
    summary.refused_frames += verdict.stop - verdict.first
    if len(summary.refusals) == MOST_REFUSALS:
        return
    failures, numbers = verdict.failures, frames_to_show(verdict, _FRAMES_A_REFUSAL)
    words = [describe_failure(r, verdict.first, verdict.stop)[:_MOST_CHARACTERS] for r in failures]
    refusal = Refusal(verdict.first, verdict.stop, words, [], numbers[0])
    summary.refusals.append(refusal)
    rows = batch.manifest()
    for number in filter(rows.frame.__contains__, numbers):
        if gallery.room_bytes <= 0:
            break
        clauses = ", ".join(dict.fromkeys(r.clause for r in failures if number in r.frames))
        caption = f"Frame {number} " + (f"fails {clauses}" if clauses else "is one of the batch")
        marks = [mark[1:] for r in failures for mark in r.marks if mark[0] == number]
        frame = batch.stack_at(rows, number).frame(0)
        if plate := gallery.plate(frame, caption, marks):
            refusal.plates.append(plate)


def _add_clips(summary: Summary, released: list[Batch], gallery: Gallery) -> None:
    header, shown = summary.release.header, set()
    rate_hz = header.config["clip"]["rate_hz"]
    for place in np.arange(_CLIPS) * len(released) / _CLIPS:
        with summary.noting_damage():
            batch = released[int(place)]
            rows = batch.manifest()
            clips = rows.frame // header.steps
            if not len(rows) or (clip := int(clips[int(place % 1 * len(rows))])) in shown:
                continue
            shown.add(clip)
            numbers = rows.frame[clips == clip][:MOST_STEPS].tolist()
            split = batch.place_of(rows, numbers[0])[0]
            caption = f"Clip {clip}, {split}: frames {numbers[0]} to {numbers[-1]}"
            frames = (batch.stack_at(rows, number).frame(0) for number in numbers)
            if not (reel := gallery.reel(frames, rate_hz, caption)):
                return
            summary.reels.append(reel)


def _add_rig(summary: Summary, batch: Batch) -> None:
    with summary.noting_damage():
        rows, gallery = batch.manifest(), summary.gallery(_RIG_BYTES)
        for number in rows.frame[:1].tolist():
            frame = batch.stack_at(rows, number).frame(0)
            cameras = {f"The main camera, frame {number}": frame} | views.rig_cameras(frame)
            above = views.lidar_views(frame, _ABOVE_SIZE).items()
            cameras |= {caption: Frame(np.asarray(drawn)) for caption, drawn in above}
            summary.rig = [p for name, one in cameras.items() if (p := gallery.plate(one, name))]


def _add_samples(summary: Summary, released: list[Batch]) -> None:
    """Spread evenly over the released batches, and chosen without a look at them."""
    gallery, shown = summary.gallery(_SAMPLES_BYTES), set()
    for place in np.arange(_SAMPLES if released else 0) * len(released) / _SAMPLES:
        with summary.noting_damage():
            batch = released[int(place)]
            rows = batch.manifest()
            if len(rows) and (number := int(rows.frame[int(place % 1 * len(rows))])) not in shown:
                shown.add(number)
                caption = f"Frame {number}, {batch.place_of(rows, number)[0]}"
                if (steps := summary.release.header.steps) > 1:
                    caption += f": step {number % steps} of clip {number // steps}"
                if plate := gallery.plate(batch.stack_at(rows, number).frame(0), caption):
                    summary.samples.append(plate)
