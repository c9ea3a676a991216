"""Prepares a run's folder, new or not, and works out what is left to do in it."""

import logging
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from framegate.factory.config.identity import differences
from framegate.factory.config.loading import Config
from framegate.factory.run.generator import other_generator
from framegate.factory.run.header import changes, drift, header_of
from framegate.factory.run.source import FrameSource
from framegate.factory.run.workers import core_count
from framegate.factory.store.batches import VERDICT, Batch, batch_name, firsts_in
from framegate.factory.store.files import (
    DamageError,
    checksum,
    damage_in,
    json_bytes,
    sync,
)
from framegate.factory.store.locations import Location, name_within, names_in, through_disk
from framegate.factory.store.release import (
    HEADER,
    LIBRARY,
    LOCK,
    RELEASED,
    SEAL,
    STAGING,
    Release,
    Seal,
    Span,
    check_outside_releases,
)
from framegate.factory.store.writing import Writer
from framegate.factory.verifying.replaying import config_of
from framegate.gate.errors import InputError, RefusedError
from framegate.gate.protocol.frozen import Protocol
from framegate.gate.provenance.audits import replay, sample_among
from framegate.gate.provenance.manifest import Manifest
from framegate.gate.verdict import Checksum
from framegate.renderer.spec.program import Program

_OF_AN_EMPTY_FOLDER = {LOCK, STAGING, ".DS_Store", "lost+found"}
_MOST_DIFFERENCES = 10

_log = logging.getLogger("framegate")


class Step(NamedTuple):
    """One batch of the run, and how it stands."""

    span: range
    state: Literal["new", "released", "damaged", "refused"]
    digest: str | None = None  # of a damaged batch's manifest, if any record of it is left

    @property
    def to_make(self) -> bool:
        return self.state in ("new", "damaged")


def existing_run(folder: Location, config: Config, renderer: str) -> Release | None:
    """The run in `folder`, if there is one. Refuses any other run, and anything else."""
    check_outside_releases(folder)
    if isinstance(folder, Path):
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        if not nearest.is_dir():
            advice = (
                "; choose another --out" if nearest == folder else ", so --out cannot lie in it"
            )
            raise InputError(f"{nearest}: is not a folder{advice}")
    held = [name for name in names_in(folder) if name not in _OF_AN_EMPTY_FOLDER]
    if not held:
        return None
    if HEADER not in held:
        raise InputError(
            f"{folder}: holds {held[0]} and no {HEADER}, so it is not a framegate run; choose an "
            "empty or new folder for --out"
        )
    try:
        release = Release(folder, check=True)
    except DamageError as damage:
        raise InputError(f"{damage}; restore it, or choose another folder for --out") from None
    _check_same_run(release, config, renderer)
    return release


def _check_same_run(release: Release, config: Config, renderer: str) -> None:
    folder, header = release.folder, release.header
    if reason := other_generator(header):
        raise InputError(
            f"{folder}: cannot be added to: {reason}. It still opens, verifies and exports; for "
            "new frames, choose another --out"
        )
    try:
        found = differences(config_of(release), config)
    except RefusedError as refusal:
        raise RefusedError(f"{folder}: this installation cannot add to it: {refusal}") from None
    if config.seed_is_derived and len(found) > 1:
        found.pop("seed", None)  # it follows from the others
    if renderer != header.renderer:
        found = {"--renderer": f"{header.renderer} there, {renderer} here"} | found
    if found:
        listed = "".join(f"\n  {key}: {found[key]}" for key in list(found)[:_MOST_DIFFERENCES])
        raise InputError(f"{folder}: holds another run; use its config, or another --out{listed}")


def begin_run(
    folder: Location,
    writer: Writer,
    config: Config,
    renderer: str,
    source: FrameSource,
    protocol: Protocol,
) -> Release:
    """Write the header, which makes the folder a run's, and then the library."""
    staged = writer.staging / LIBRARY
    library = _stage_library(staged, config.program) if "record" in source.provides else {}
    header = header_of(config, renderer, source, library, protocol)
    writer.write(folder / HEADER, json_bytes(header))
    sync(folder.parent)
    if library:
        writer.publish(staged, folder / LIBRARY)
    return Release(folder)


def _stage_library(staged: Location, program: Program) -> dict[str, Checksum]:
    from framegate.renderer.models.catalogue import build_library, compressed

    with through_disk(staged) as folder:
        build_library(program).save(folder, compressed)
        paths = sorted(folder.iterdir())
        for path in paths:
            sync(path)
        return {f"{LIBRARY}/{path.name}": checksum(path) for path in paths}


def mend_library(release: Release, writer: Writer, program: Program) -> None:
    if not (damage := damage_in(release.folder, release.header.library)):
        return
    staged = writer.staging / f"{LIBRARY}-again"
    remade = _stage_library(staged, program)
    for found in damage:
        name = name_within(release.folder, found.path)
        if remade.get(name) != release.header.library[name]:
            raise RefusedError(f"{found}, and this installation makes it differently")
        writer.publish(staged / found.path.name, found.path)


def readable_seal(release: Release) -> Seal | None:
    """The seal, if it is intact. Every batch vouches for itself too, so a new one can be made."""
    with suppress(DamageError):
        return release.seal
    _log.warning("%s is damaged, and will be made again.", SEAL)
    return None


def existing_steps(release: Release, seal: Seal | None, frames: int, *, rehash: bool) -> list[Step]:
    """How each batch that was ever released or refused stands, in order."""
    sealed = {span.first: span for span in seal.batches} if seal else {}
    firsts = sorted({*sealed, *firsts_in(release.folder / RELEASED)})

    def examine(first: int) -> Step:
        files = seal.files if seal and first in sealed else {}
        due = files.get(f"{RELEASED}/{batch_name(first)}/{VERDICT}")
        return _examined(release.batch(first), sealed.get(first), due, rehash)

    pool = ThreadPoolExecutor(core_count())
    try:
        steps = list(pool.map(examine, firsts))
    finally:
        pool.shutdown(cancel_futures=True)
    steps += [Step(range(b.first, b.verdict().stop), "refused") for b in release.refused()]
    steps, reached = sorted((step for step in steps if step.span), key=lambda s: s.span.start), 0
    for step in steps:
        if step.span.start < reached:
            name = batch_name(step.span.start)
            raise InputError(f"{release.folder}: {name} overlaps the batch before it; move it away")
        reached = step.span.stop
    if reached > frames:
        raise InputError(
            f"{release.folder}: has got to {reached} frames, and a run never shrinks; ask for "
            f"--frames {reached} or more"
        )
    return steps


def _examined(batch: Batch, sealed: Span | None, due: Checksum | None, rehash: bool) -> Step:
    known = (sealed.stop, sealed.digest) if sealed else None
    try:
        verdict = batch.verdict()
        known = known or (verdict.stop, verdict.digest)
        files = verdict.files | ({VERDICT: due} if due else {})
        if damage := damage_in(batch.folder, files, rehash=rehash):
            raise damage[0]
        if not verdict.passed:
            raise InputError(f"{batch.folder}: was refused, and does not belong here; move it away")
        return Step(range(batch.first, verdict.stop), "released")
    except DamageError as damage:
        _log.warning("%s; its batch will be made again.", damage)
    if known is None:
        with suppress(DamageError):
            if len(rows := batch.manifest()):
                known = int(rows.frame[-1]) + 1, rows.digest()
    if known is None:
        raise InputError(
            f"{batch.folder}: nothing is left to say what it held; move it away, and its frames "
            "will be made again"
        )
    return Step(range(batch.first, known[0]), "damaged", known[1])


def all_steps(existing: list[Step], frames: int, batch_size: int) -> Iterator[Step]:
    """The existing batches, and new ones in the gaps and after the end."""
    reached = 0
    for step in [*existing, Step(range(frames, frames), "new")]:
        for first in range(reached, step.span.start, batch_size):
            yield Step(range(first, min(first + batch_size, step.span.start)), "new")
        if step.span:
            yield step
        reached = step.span.stop


def check_installation(release: Release, steps: list[Step], source: FrameSource, rows: int) -> None:
    """Refuse to add to a run unless this installation makes its golden frame and a sample."""
    reason = drift(release.header, source)
    spans = [step.span for step in steps if step.state == "released"]
    if spans and not reason:
        sample, firsts = sample_among(spans, rows), np.array([span.start for span in spans])
        owners = np.unique(firsts[np.searchsorted(firsts, sample, side="right") - 1]).tolist()
        parts = (release.batch(first).manifest() for first in owners)
        chosen = Manifest.join([part.take(np.isin(part.frame, sample)) for part in parts])
        result = replay(chosen, source.stacks, len(chosen))
        if result.status == "fail":
            reason = f"{result.detail}, such as frame {result.frames[0]}{changes(release.header)}"
    if reason:
        raise RefusedError(
            f"{release.folder}: this installation no longer makes the same frames: {reason}. "
            "Go back to the one that began the run, or start a new run in another folder"
        )
