"""The releases of an export: their batches, the frames chosen of them, and their numbering."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from framegate.factory.choosing.facts import Facts
from framegate.factory.protocol.labbook import LabBook
from framegate.factory.reports.messages import shortest
from framegate.factory.store.frames import Frames
from framegate.factory.store.locations import PathOrUrl
from framegate.factory.store.release import LABBOOK, RELEASED, Release, Span, split_totals
from framegate.factory.store.spec import FrameSpec
from framegate.gate.errors import InputError
from framegate.gate.provenance.joins import in_two_splits
from framegate.gate.provenance.manifest import Manifest
from framegate.renderer.frame import Array, Frame


@dataclass(frozen=True)
class Source:
    """A release's frame n is number `offset + n` in the export."""

    release: Release
    spans: list[Span]
    refused: dict[tuple[int, int], str]  # by range of frames, the clauses that fail
    offset: int
    camera: str | None  # of the rig, if it stands in for the main one
    chosen: Array | None = None  # the numbers of its frames that are exported, unless all are

    @property
    def name(self) -> str:
        return shortest(self.release.folder)

    @property
    def spec(self) -> FrameSpec:
        """Of the camera that is exported."""
        whole = self.release.header.form
        return whole.rig[self.camera] if self.camera else whole

    @cached_property
    def facts(self) -> Facts:
        return Facts(self.release.header, self.spec)

    @cached_property
    def provides(self) -> set[str]:
        """Its frames' fields; `objects.COLUMN`, `record.TABLE`, `rig.CAMERA` and `lidar.NAME`; and
        whether it has scene seeds, clips and any lidar."""
        whole = self.release.header.form
        parts = {
            "objects": [name for name, _, _ in self.spec.objects or ()],
            "record": whole.record,
            "rig": whole.rig.keys() - {self.camera},
            "lidar": whole.lidars,
        }
        named = (f"{part}.{name}" for part, names in parts.items() for name in names)
        present = (part for part, names in parts.items() if names)
        clips = ["clips"] if self.rate_hz else []
        return {"scene_seed", *self.spec.fields, *named, *present, *clips}

    @property
    def rate_hz(self) -> float | None:
        """Steps a second, if it has clips."""
        clip = self.release.header.config.get("clip")
        return float(clip["rate_hz"]) if clip else None

    @property
    def licence(self) -> str | None:
        seal = self.release.seal
        return seal.licence if seal else self.release.header.config.get("licence")

    @cached_property
    def splits(self) -> Counter[str]:
        """How many frames it gives to each."""
        if self.chosen is None and not len(self._in_two_splits):
            return Counter(split_totals(self.spans))
        return Counter(self.rows().counts(self.release.splits))

    @cached_property
    def pairs(self) -> Counter[str]:
        """How many of those are followed by their clip's next step."""
        rows, steps = self.rows(), self.release.header.steps
        followed = np.isin(rows.frame + 1, rows.frame) & (rows.frame % steps < steps - 1)
        return +Counter(rows.take(followed).counts(self.release.splits))

    @property
    def withheld(self) -> int:
        """How many frames it does not give, since another split has their image."""
        return sum(span.withheld for span in self.spans) + len(self._in_two_splits)

    @cached_property
    def _in_two_splits(self) -> Array:
        """Format 1 could hold an image in two splits. Only the first split's are exported."""
        stored = Frames(self.release, self.spans, None)
        return in_two_splits(stored.manifests() if self.release.header.format == 1 else ())

    def given(self, split: str | None = None) -> Frames:
        """The frames that are exported."""
        frames = Frames(self.release, self.spans, split)
        if len(self._in_two_splits):
            frames = frames.only(np.setdiff1d(frames.numbers, self._in_two_splits))
        return frames if self.chosen is None else frames.only(self.chosen)

    def rows(self) -> Manifest:
        return self.given().rows()

    def frames(self, split: str) -> Iterator[tuple[int, Frame, int]]:
        """Each with its number in the export before it, and its scene seed after."""
        given = self.given(split)
        scene_seeds = (seed for rows in given.manifests() for seed in rows.scene_seed.tolist())
        for stack in given.stacks():
            for at, number in enumerate(stack.numbers.tolist()):
                yield self.offset + number, stack.frame(at), next(scene_seeds)

    def left_out(self) -> Iterator[dict[str, Any]]:
        """The ranges of its run that are not among `spans`, and why."""
        made = sorted([*((span.first, span.stop) for span in self.spans), *self.refused])
        seal = self.release.seal
        asked = seal.frames if seal else self.release.header.config.get("frames", 0)
        for (first, stop), clauses in self.refused.items():
            yield {"first": first, "stop": stop, "why": f"refused by {clauses}"}
        for (_, first), (stop, _) in zip([(0, 0), *made], [*made, (asked, 0)], strict=True):
            if first < stop:
                yield {"first": first, "stop": stop, "why": "not released"}


def open_sources(
    folders: Sequence[PathOrUrl], camera: str | None, *, partial: bool
) -> list[Source]:
    sources, offset = [], 0
    for folder in folders:
        release = Release(folder, check=True)
        if release.seal is None and not partial:
            raise InputError(
                f"{folder}: is not sealed: its run is unfinished or was refused. Run the same "
                "`framegate generate` again, or export its released batches with --partial"
            )
        spans, refused = _standing(release) if partial else (release.spans(), {})
        if not spans:
            raise InputError(f"{folder}: has no released batch")
        if camera not in (None, *(cameras := release.header.form.rig)):
            known = f"it has {', '.join(cameras)}" if cameras else "it has only the main one"
            raise InputError(f"--camera {camera}: the rig of {folder} has no such camera; {known}")
        sources.append(Source(release, spans, refused, offset, camera))
        offset += spans[-1].stop
    if not sources:
        raise InputError("name at least one release to export")
    return sources


def _standing(release: Release) -> tuple[list[Span], dict[tuple[int, int], str]]:
    """The released batches and the refused ones. An amendment can refuse one that was released."""
    book = LabBook(release) if (release.folder / LABBOOK).exists() else None
    spans, refused = [], {}
    for batch in sorted(release.batches() + release.refused(), key=lambda batch: batch.first):
        verdict = book.standing(batch.verdict()) if book else batch.verdict()
        if not verdict.passed:
            clauses = dict.fromkeys(result.clause for result in verdict.failures)
            refused[verdict.first, verdict.stop] = ", ".join(clauses)
        elif batch.folder.parent.name == RELEASED:
            spans.append(Span.of(verdict))
    return spans, refused
