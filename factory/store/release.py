"""A run's folder: its header, its batches and its seal. Reading one runs none of its content."""

import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator

from framegate.factory.store import format1
from framegate.factory.store.batches import MANIFEST, Batch, batch_name, firsts_in
from framegate.factory.store.files import DamageError, damage_in, read_json
from framegate.factory.store.locations import Location, PathOrUrl, locate, names_in, on_disk
from framegate.factory.store.meanings import Draws
from framegate.factory.store.spec import MAX_BATCH_SIZE, MAX_FRAMES, FrameSpec, SplitName
from framegate.gate.errors import InputError
from framegate.gate.provenance.manifest import Manifest
from framegate.gate.verdict import Checksum, Verdict
from framegate.renderer.classes import Classes
from framegate.renderer.data.library import Library
from framegate.renderer.data.numbering import Numbering

HEADER, SEAL = "run.json", "release.json"
LIBRARY, RELEASED, QUARANTINE, LABBOOK = "library", "released", "quarantine", "labbook"
STAGING, LOCK = ".staging", ".lock"  # only while a run writes, or after it was killed

MAX_SEALED_FILES = 2_000_000
_MAX_SEAL_BYTES = 512 * 2**20  # room for that many

# No part begins with a dot, so no path leaves the folder.
_PART = "[A-Za-z0-9][A-Za-z0-9_.-]*"
InnerPath = Annotated[str, StringConstraints(pattern=f"^{_PART}(/{_PART})*$", max_length=200)]


class Header(BaseModel):
    """run.json. It is written once, before any batch."""

    format: Literal[1, 2] = 2
    generator: int  # the version that makes these frames again
    identity: str  # a hash of the program, seed, siblings, splits, assets, renderer and generator
    renderer: str  # its name, for people to read: nothing is ever imported from here
    golden_digest: str
    code_digest: str
    versions: dict[str, str]
    protocol: dict[str, Any]
    seed: int
    siblings: int = Field(ge=1)
    steps: int = Field(1, ge=1)  # of each clip
    splits: dict[SplitName, Annotated[float, Field(ge=0, le=1)]] = Field(
        min_length=1, max_length=32
    )
    form: FrameSpec  # names the fields that the digests cover
    classes: Classes
    draws: dict[str, Draws]  # by table of the record
    clauses: dict[str, str]  # what each one holds, in words
    config: dict[str, Any]  # resolved, as the run began; plain data, whatever today's schema is
    library: dict[InnerPath, Checksum]

    @model_validator(mode="before")
    @classmethod
    def _of_any_format(cls, stored: Any) -> Any:
        if not isinstance(stored, dict) or stored.get("format") != 1:
            return stored
        try:
            return format1.described(stored)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise ValueError(f"it is not a header of format 1: {error!r}") from None

    @property
    def numbering(self) -> Numbering:
        return Numbering(self.siblings, self.steps)

    @model_validator(mode="after")
    def _draws_are_recorded(self) -> Self:
        for name, table in self.draws.items():
            columns = {"group", *(column for group in table.groups.values() for column in group)}
            if not columns <= {column for column, _, _ in self.form.record.get(name, ())}:
                raise ValueError(f"the record lacks a column that draws.{name} describes")
        return self


class Span(BaseModel):
    """A batch's frames, [first, stop), and how many of them each split holds."""

    first: int = Field(ge=0)
    stop: int
    splits: dict[SplitName, Annotated[int, Field(ge=1)]]
    withheld: int = Field(0, ge=0)  # those whose image an earlier frame has in another split
    digest: str  # of its manifest's values

    @classmethod
    def of(cls, verdict: Verdict) -> Self:
        return cls(**{name: getattr(verdict, name) for name in cls.model_fields})

    @property
    def released(self) -> int:
        return sum(self.splits.values())

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        if not 0 < self.released + self.withheld == self.stop - self.first <= MAX_BATCH_SIZE:
            raise ValueError("its counts do not add up")
        return self


def split_totals(spans: Iterable[Span]) -> dict[str, int]:
    totals: Counter[str] = Counter()
    for span in spans:
        totals.update(span.splits)
    return dict(sorted(totals.items()))


class Seal(BaseModel):
    """release.json: exactly what a run that passed consists of."""

    format: Literal[1, 2] = 2
    identity: str
    frames: int = Field(ge=1, le=MAX_FRAMES)
    licence: str | None
    repeats: int  # frames whose image repeats an earlier one, as the sensor explains
    batches: list[Span]
    files: dict[InnerPath, Checksum]

    @model_validator(mode="after")
    def _no_gap(self) -> Self:
        stops = [0, *(batch.stop for batch in self.batches)]
        if stops != [*(batch.first for batch in self.batches), self.frames]:
            raise ValueError("its batches do not cover its frames")
        return self

    @property
    def released(self) -> int:
        """Its frames, less those that were withheld."""
        return sum(batch.released for batch in self.batches)


class Release:
    """A run's folder, sealed or not. With `check`, header and seal must match their own hashes."""

    def __init__(self, folder: PathOrUrl, *, check: bool = False) -> None:
        self.folder = locate(folder)
        self._check = check
        if not any((self.folder / name).exists() for name in (HEADER, SEAL, RELEASED)):
            why = f"it has no {HEADER}" if self.folder.is_dir() else "there is no such folder"
            raise InputError(f"{folder}: is not a framegate release: {why}")
        self.header = read_json(self.folder / HEADER, Header, check=check)
        self.splits = sorted(self.header.splits)

    @cached_property
    def seal(self) -> Seal | None:
        if SEAL not in names_in(self.folder):
            return None
        return read_json(self.folder / SEAL, Seal, check=self._check, limit=_MAX_SEAL_BYTES)

    def library(self) -> Library:
        """The meshes and textures that records refer to. Only frames with a record have them."""
        if damage := damage_in(self.folder, self.header.library):
            raise damage[0]
        try:
            with on_disk(self.folder, self.header.library) as folder:
                return Library.load(folder / LIBRARY)
        except (ValueError, FileNotFoundError) as error:
            raise DamageError(self.folder / LIBRARY, f"cannot be used: {error}") from None

    def batch(self, first: int, place: str = RELEASED) -> Batch:
        return self.batch_in(self.folder / place / batch_name(first), first)

    def batch_in(self, folder: Location, first: int) -> Batch:
        return Batch(folder, first, self.header.form, self.splits, self.header.identity)

    def batches(self, place: str = RELEASED) -> list[Batch]:
        """Those on disk under `RELEASED` or `QUARANTINE`, in order, whatever the seal says."""
        return [self.batch(first, place) for first in firsts_in(self.folder / place)]

    def refused(self) -> list[Batch]:
        """The quarantined batches that were not released later, under an amended protocol."""
        kept = self.batches(QUARANTINE)
        released = set(firsts_in(self.folder / RELEASED) if kept else ())
        return [batch for batch in kept if batch.first not in released]

    def spans(self, *, partial: bool = False) -> list[Span]:
        """The sealed batches, or with `partial` all that are released so far."""
        if partial:
            return [Span.of(batch.verdict()) for batch in self.batches()]
        if self.seal is None:
            raise InputError(
                f"{self.folder}: is not sealed: its run is unfinished or was refused. Run the same "
                "`framegate generate` again, or ask for the partial release"
            )
        return self.seal.batches

    def rows_of(self, span: Span) -> Manifest:
        batch = self.batch(span.first)
        rows = batch.manifest()
        if (rows.digest(), rows.counts(self.splits)) != (span.digest, span.splits):
            raise DamageError(
                batch.folder / MANIFEST, "is altered: its rows are not the released ones"
            )
        return rows


def check_outside_releases(out: Location) -> None:
    """A file added to a release would make `verify` refuse it."""
    for parent in (Path(os.path.realpath(out)) if isinstance(out, Path) else out).parents:
        if _holds_a_release(parent):
            raise InputError(
                f"--out {out}: is inside the release {parent}, which may hold only its own files; "
                "name a place beside it"
            )


def _holds_a_release(folder: Location) -> bool:
    with suppress(PermissionError):  # credentials may reach no higher than one prefix
        return (folder / HEADER).exists() and any(
            (folder / name).exists() for name in (RELEASED, QUARANTINE)
        )
    return False
