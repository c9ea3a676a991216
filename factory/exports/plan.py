"""What goes into an export: its releases' frames, with one numbering and one table of classes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

from framegate.factory.exports.options import Options
from framegate.factory.exports.renaming import Renaming
from framegate.factory.exports.sources import Source
from framegate.factory.exports.unseen import UnseenObjects
from framegate.renderer.classes import Classes
from framegate.renderer.frame import Array, Frame

_WITH_MIRRORS = ("car", "truck", "bus")


class Exported(NamedTuple):
    number: int  # in the export
    frame: Frame
    scene_seed: int
    classes: Classes  # the export's
    step: int  # in its clip; a still is a clip of one step
    rate_hz: float | None  # if all the releases have clips
    unseen: Array | None  # rows for the scene's other objects, where the export needs them
    with_mirrors: frozenset[int]  # the instances that are vehicles, whatever their new name
    source: Source
    record: dict[str, Array]  # the frame's, even if another release has none
    following: Frame | None = None  # the next step, in an export of pairs

    @property
    def clip(self) -> int:
        """A clip is known by the number of its first step."""
        return self.number - self.step


@dataclass(frozen=True)
class Plan:
    sources: list[Source]
    options: Options
    renaming: Renaming
    pairs: bool  # only the frames that have a next step, each with that step
    boxes_3d: bool  # as driving datasets draw them: without mirrors, and a rider with the bicycle
    hidden: bool  # whether objects that show no pixel are listed

    @cached_property
    def splits(self) -> dict[str, int]:
        counts = (source.pairs if self.pairs else source.splits for source in self.sources)
        return dict(sorted(sum(counts, Counter()).items()))

    @cached_property
    def provides(self) -> set[str]:
        """What all of the releases have."""
        return set.intersection(*(source.provides for source in self.sources))

    @cached_property
    def outputs(self) -> list[str]:
        """The fields with a value for each pixel that all of the releases have."""
        return [name for name in self.sources[0].spec.outputs if name in self.provides]

    @property
    def classes(self) -> Classes:
        return self.renaming.classes

    def named(self, part: str) -> list[str]:
        """The cameras under `rig`, or the lidars under `lidar`, that all of the releases have."""
        prefix = f"{part}."
        return sorted(n.removeprefix(prefix) for n in self.provides if n.startswith(prefix))

    def short_name(self, split: str) -> str:
        """Most loaders know the validation split as `val`."""
        return "val" if split == "validation" and "val" not in self.splits else split

    def frames(self, split: str) -> Iterator[Exported]:
        """A split's frames by rising number, each checked against its digests."""
        frames = (each for at in range(len(self.sources)) for each in self._frames_of(at, split))
        if not self.pairs:
            return frames
        return (
            one._replace(following=other.frame)
            for one, other in pairwise(frames)
            if (other.clip, other.step) == (one.clip, one.step + 1)
        )

    @cached_property
    def _unseen(self) -> list[UnseenObjects]:
        return [UnseenObjects(source.release) for source in self.sources]

    def _frames_of(self, release: int, split: str) -> Iterator[Exported]:
        source = self.sources[release]
        header, sensors = source.release.header, [*self.named("rig"), *self.named("lidar")]
        vehicles = [header.classes.ids.get(name) for name in _WITH_MIRRORS]
        rate_hz = source.rate_hz if "clips" in self.provides else None
        # Only a row tells the state of a light that a lidar alone sees.
        renames_points = "lidar" in self.provides and self.options.rename
        completes = "objects.rides" in self.provides and (self.boxes_3d or renames_points)
        for number, whole, scene_seed in source.frames(split):
            rig, record = whole.rig or {}, whole.record or {}
            frame = rig[source.camera] if source.camera else whole
            listed = frame.objects if completes else None
            unseen = None if listed is None else self._unseen[release](whole, listed)
            frame.record, frame.rig = whole.record, {name: rig[name] for name in sensors} or None
            for name in set(source.spec.fields) - self.provides:
                setattr(frame, name, None)
            rows = chain(*(rows for rows in (frame.objects, unseen) if rows is not None))
            mirrored = frozenset(
                int(row["instance"]) for row in rows if self.boxes_3d and row["label"] in vehicles
            )
            self.renaming.apply(release, frame, unseen)
            step = (number - source.offset) % header.steps
            yield Exported(
                number,
                frame,
                scene_seed,
                self.classes,
                step,
                rate_hz,
                unseen,
                mirrored,
                source,
                record,
            )
