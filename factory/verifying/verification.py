"""`verify` asks two things apart: is a release intact, and does this installation remake it?"""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from framegate.factory.reports.messages import describe_failure, list_frames
from framegate.factory.run.generator import other_generator
from framegate.factory.run.header import changes, drift
from framegate.factory.run.plugins import BUILT_IN, Plugin, RendererSource
from framegate.factory.run.seeding import lineage_of
from framegate.factory.run.source import FrameSource, ignore_progress
from framegate.factory.run.workers import (
    STALL_S,
    Advance,
    check_workers,
    core_count,
    in_process,
    on_local_workers,
)
from framegate.factory.store.files import DamageError, damage_in
from framegate.factory.store.frames import open_release
from framegate.factory.store.locations import Location, PathOrUrl, locate, name_within
from framegate.factory.store.release import (
    HEADER,
    LABBOOK,
    LOCK,
    QUARANTINE,
    SEAL,
    STAGING,
    Release,
    Seal,
)
from framegate.factory.verifying.checking import Checked, CheckJob
from framegate.factory.verifying.replaying import source_for, why_no_replay
from framegate.gate.errors import InputError, RefusedError
from framegate.gate.provenance import audits
from framegate.gate.provenance.joins import Joins, in_two_splits, overlaps
from framegate.gate.provenance.manifest import Manifest
from framegate.renderer.frame import Array

DEFAULT_REPLAY = 59  # finds a fault on 5% of the frames with 95% probability

_UNSEALED = {SEAL, QUARANTINE, LABBOOK, STAGING, LOCK, "lost+found"}
_WORTH_WORKERS_BYTES = 2**29  # of decoded frames; below this, starting them takes longer


@dataclass
class Verification:
    """What `verify` found. Each list holds one kind of trouble, and is empty if there is none."""

    folder: str
    generator: int | None = None  # the version that made it
    frames: int = 0
    files: int = 0
    damaged: list[dict[str, str]] = field(default_factory=list)  # each a file and its problem
    unsealed: list[str] = field(default_factory=list)  # why the run is not whole
    failed: list[str] = field(default_factory=list)  # the joins, worked out again
    drift: list[str] = field(default_factory=list)  # how this installation's frames differ
    leaks: list[str] = field(default_factory=list)  # across the splits of two releases
    # Frames whose image an earlier one has in another split, which generator 1 allowed:
    in_two_splits: list[int] = field(default_factory=list)
    replayed: int = 0
    differing: list[int] = field(default_factory=list)  # the replayed frames that differ
    # What the replay could find, or why there was none:
    replay: str = "not replayed: no intact manifest holds a chosen frame"
    shared: list[dict[str, Any]] = field(default_factory=list)  # with the other release

    @property
    def intact(self) -> bool:
        """Whether it is whole, and as it was released."""
        return not (self.damaged or self.unsealed or self.failed)

    @property
    def remade(self) -> bool | None:
        """Whether this installation makes the same frames; None if it did not try."""
        return not self.drift if self.drift or self.replayed else None

    @property
    def passed(self) -> bool:
        return self.intact and not (self.drift or self.leaks)

    def __bool__(self) -> bool:
        return self.passed

    def note(self, damage: DamageError) -> None:
        name = name_within(self.folder, damage.path)
        if not any(found["file"] == name for found in self.damaged):
            self.damaged.append({"file": name, "problem": damage.problem})


def verify(
    folder: PathOrUrl,
    replay: int | Literal["all"] | None = None,
    against: PathOrUrl | None = None,
    *,
    renderer: RendererSource = None,
    workers: int | None = None,
    advance: Advance = ignore_progress,
) -> Verification:
    """Check every file and every stored frame, and make `replay` of the frames again.

    A plug-in's frames are replayed only if `renderer` names it, and the built-in renderer's only
    by the generator version that made them. Nothing is written.
    """
    if not (replay in (None, "all") or (isinstance(replay, int) and replay >= 0)):
        raise InputError(f"--replay takes a number of frames or `all`, not {replay!r}")
    check_workers(workers)
    found = Verification(str(locate(folder)))
    other = None if against is None else open_release(against)
    try:
        release = Release(folder, check=True)
    except DamageError as damage:
        found.note(damage)
        found.replay = f"not replayed: {HEADER} is damaged"
        return found
    spans = _check_listing(release, found)
    found.generator, found.frames = release.header.generator, sum(map(len, spans))
    plugin, source = _renderer_for(release, found, renderer, replay)
    sample = _sample(spans, DEFAULT_REPLAY if replay is None else replay)
    job = CheckJob(release.folder, plugin, sample, source)
    work = found.frames * release.header.form.frame_bytes * (4 if sample is None and plugin else 1)
    workers = workers or (core_count() if work > _WORTH_WORKERS_BYTES else 1)
    if workers == 1 or len(spans) == 1 or (plugin and not plugin.travels):
        batches = in_process(job, spans, advance)
    else:
        batches = on_local_workers(job, spans, advance, workers, STALL_S)
    kept: list[Manifest] = []
    with closing(batches):
        manifests = _gather(batches, found, kept if other is not None else None)
        if other_generator(release.header):
            found.in_two_splits = in_two_splits(rows for rows, _ in manifests).tolist()
        else:
            _join(manifests, release, found)
    if found.replayed:
        found.replay = audits.replay_reach(found.replayed, found.frames)
    if found.differing:
        found.drift.append(
            f"{len(found.differing)} of {found.replayed} replayed frames differ from the manifest: "
            f"{list_frames(found.differing)}{changes(release.header)}"
        )
    if other is not None:
        _compare(Manifest.join(kept), release, other.rows(), other.release, found)
    return found


def _sample(spans: list[range], count: int | Literal["all"]) -> Array | None:
    total = sum(map(len, spans))
    return None if count == "all" or count >= total else audits.sample_among(spans, count)


def _check_listing(release: Release, found: Verification) -> list[range]:
    """Check the files outside the batches, look for extra ones, and return the batches."""
    seal: Seal | None = None
    try:
        seal = release.seal
        if seal is None:
            found.unsealed.append(f"{SEAL} is missing: the run is unfinished or was refused")
    except DamageError as error:
        found.note(error)
    for batch in release.refused():
        found.unsealed.append(f"{name_within(release.folder, batch.folder)} was refused")
    if seal is None:
        for damage in damage_in(release.folder, release.header.library):
            found.note(damage)
        return list(_unsealed_spans(release, found))
    found.files = len(seal.files) + 1
    # Workers hash the Parquet files against each batch's verdict, so long as that is intact.
    small = {name: due for name, due in seal.files.items() if not name.endswith(".parquet")}
    doubted = set()
    for damage in damage_in(release.folder, small):
        found.note(damage)
        doubted.add(damage.path.parent)
    large = {n: due for n, due in seal.files.items() if (release.folder / n).parent in doubted}
    for damage in damage_in(release.folder, large):
        found.note(damage)
    later = [batch.folder for batch in release.batches() if batch.first >= seal.frames]
    for path in _files_in(release.folder):
        if name_within(release.folder, path) not in seal.files:
            why = "; an extension of the run is unfinished" if path.parent in later else ""
            found.note(DamageError(path, f"is extra: the seal does not list it{why}"))
    return [range(span.first, span.stop) for span in seal.batches]


def _unsealed_spans(release: Release, found: Verification) -> Iterator[range]:
    for batch in release.batches():
        try:
            yield range(batch.first, batch.verdict().stop)
        except DamageError as damage:
            found.note(damage)


def _files_in(folder: Location) -> Iterator[Location]:
    if not isinstance(folder, Path):
        yield from (folder / name for name in folder.files() if name.split("/")[0] not in _UNSEALED)
        return
    for place, folders, files in os.walk(folder):
        if place == str(folder):
            folders[:], files = (sorted(set(names) - _UNSEALED) for names in (folders, files))
        links = [name for name in folders if Path(place, name).is_symlink()]
        yield from (Path(place, name) for name in sorted(files + links))


def _renderer_for(
    release: Release, found: Verification, renderer: RendererSource, replay: object
) -> tuple[Plugin | None, FrameSource | None]:
    if replay == 0:
        found.replay = "not replayed, as asked"
        return None, None
    if why_not := why_no_replay(release, renderer):
        found.replay = f"not replayed: {why_not}"
        if replay is not None and renderer is None and release.header.renderer != BUILT_IN:
            raise InputError(f"{release.folder}: {found.replay}")
        return None, None
    plugin = Plugin(renderer)
    try:
        source = source_for(release, plugin)
    except DamageError as damage:
        found.note(damage)
        found.replay = "not replayed: the library is damaged"
        return None, None
    except RefusedError as refusal:
        found.drift.append(str(refusal))
        found.replay = "not replayed: this installation cannot run the program"
        return None, None
    if reason := drift(release.header, source):
        found.drift.append(reason)
    return plugin, source


def _gather(
    batches: Iterator[Checked], found: Verification, kept: list[Manifest] | None
) -> Iterator[tuple[Manifest, Array]]:
    """Note what the workers found, and give each intact manifest with its rows that may repeat."""
    for checked in batches:
        for damage in checked.damage:
            found.note(damage)
        found.frames -= checked.withheld
        found.replayed += checked.replayed
        found.differing += checked.differing
        if (rows := checked.rows) is not None and not checked.damage:
            if kept is not None:
                kept.append(rows)
            yield rows, checked.may_repeat


def _join(
    manifests: Iterator[tuple[Manifest, Array]], release: Release, found: Verification
) -> None:
    joins = Joins(lineage_of(release.header.seed, release.header.splits))
    for rows, may_repeat in manifests:
        for result in joins.judge(rows, may_repeat)[0]:
            if result.status == "fail":
                found.failed.append(describe_failure(result, rows.frame[0], rows.frame[-1] + 1))
        joins.images.add(rows, may_repeat)


def _compare(
    rows: Manifest, release: Release, other_rows: Manifest, other: Release, found: Verification
) -> None:
    for overlap in overlaps(rows, release.splits, other_rows, other.splits):
        frames = overlap.frames[:100].tolist()
        found.shared.append(overlap._asdict() | {"count": len(overlap.frames), "frames": frames})
        if overlap.leaks:
            found.leaks.append(
                f"{len(overlap.frames)} frames of {overlap.split} share their {overlap.kind} with "
                f"{overlap.other_split} of {other.folder}: {list_frames(overlap.frames.tolist())}"
            )
