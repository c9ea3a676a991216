"""The set that a detector is graded on, and the proof that it was not trained on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image
from xxhash import xxh3_64, xxh3_64_intdigest

from framegate.factory.exam.coco import Photographs
from framegate.factory.exam.exported import scenes_in_export
from framegate.factory.exam.stored import stored_pictures
from framegate.factory.store.batches import Batch
from framegate.factory.store.files import damage_in
from framegate.factory.store.frames import Frames, open_release
from framegate.factory.store.release import Release
from framegate.gate.errors import InputError, RefusedError
from framegate.gate.exam.pictures import Picture
from framegate.gate.provenance.manifest import Manifest
from framegate.renderer.frame import Array

# Thumbnails are grey, since JPEG keeps little colour, and a cell averages three rows or more.
_THUMBNAIL_COLUMNS, _THUMBNAIL_ROWS, _FEWER_ROWS = 32, 16, 8
# Their rms difference over their contrast. Among 3,000 x 3,000 unrelated frames of `lab`, the
# plainest bundled config that has noise, the least was twice this.
_SAME_PICTURE = 0.085


@dataclass(frozen=True)
class ExamSet:
    path: Path
    pictures: list[Picture]
    image_digests: Array
    scene_seeds: dict[int, int]  # by position, of the pictures that are known to be rendered
    photographs: Photographs | None = None
    thumbnails: Array | None = None  # of photographs, which may have been saved again

    @classmethod
    def open(
        cls, path: Path, most: int, *, split: str | None = None, images: Path | None = None
    ) -> "ExamSet":
        """A sealed release, or a COCO file."""
        if path.is_dir():
            pictures, digests = first_pictures(open_release(path, split), most)
            return cls(path, pictures, digests, dict(enumerate(p.scene for p in pictures)))
        if split is not None:
            raise InputError(f"{path}: only a release has splits")
        photographs = Photographs(path, most, images)
        pictures, rows = photographs.pictures, _rows_for(photographs.pictures[0])
        pixels = (picture.pixels() for picture in pictures)
        hashes, small = zip(
            *((xxh3_64_intdigest(p.data), _thumbnail(p, rows)) for p in pixels), strict=True
        )
        digests = np.array(hashes, np.uint64)
        return cls(path, pictures, digests, photographs.scene_seeds, photographs, np.array(small))

    def with_thumbnails(self) -> "ExamSet":
        rows = _rows_for(self.pictures[0])
        return replace(
            self, thumbnails=np.array([_thumbnail(p.pixels(), rows) for p in self.pictures])
        )

    def traced_to(self, release: Release) -> "ExamSet":
        """With the scenes of any more pictures that were exported from this release."""
        found = scenes_in_export(
            self.path, {n: self.pictures[n].name for n in self._untraced()}, release
        )
        return replace(self, scene_seeds=self.scene_seeds | found)

    def _untraced(self) -> list[int]:
        return [number for number in range(len(self.pictures)) if number not in self.scene_seeds]

    def digest(self) -> str:
        """Of every pixel and label that the exam sees."""
        labels = repr([(picture.figures, picture.sequence) for picture in self.pictures])
        return xxh3_64(self.image_digests.astype("<u8").tobytes() + labels.encode()).hexdigest()

    def refuse_overlap(self, training: Iterable[Manifest]) -> None:
        scenes = np.array(list(self.scene_seeds.values()), np.uint64)
        for rows in training:
            for what, theirs, ours, positions in [
                ("image", rows.image_digest, self.image_digests, range(len(self.pictures))),
                ("scene", rows.scene_seed, scenes, list(self.scene_seeds)),
            ]:
                _, in_training, here = np.intersect1d(theirs, ours, return_indices=True)
                if len(here):
                    frame = f"frame {rows.frame[in_training[0]]}"
                    raise self._shared(positions[here[0]], f"has the same {what} as", frame)

    def watching(self, training: Sequence[Picture]) -> list[Picture]:
        """These pictures; reading one that a photograph is a copy of refuses the exam.

        A picture whose scene is known needs no watching: `refuse_overlap` has settled it.
        """
        if self.thumbnails is None or not (untraced := self._untraced()):
            return list(training)
        thumbnails, rows = self.thumbnails[untraced], _rows_for(self.pictures[0])
        squares = np.square(thumbnails).sum(axis=1)

        def read(picture: Picture) -> Array:
            pixels = picture.pixels()
            small = _thumbnail(pixels, rows)
            nearest = int(np.argmin(squares - 2 * (thumbnails @ small)))
            if (
                np.sqrt(np.mean(np.square(thumbnails[nearest] - small)))
                < _SAME_PICTURE * small.std()
            ):
                raise self._shared(untraced[nearest], "is a near copy of", picture.name)
            return pixels

        return [replace(picture, pixels=partial(read, picture)) for picture in training]

    def _shared(self, position: int, how: str, training: str) -> RefusedError:
        return RefusedError(
            f"{self.path}: {self.pictures[position].name} {how} {training} of the training set. "
            "A model cannot be graded on what it was taught: use other scenes."
        )


def first_pictures(frames: Frames, most: int) -> tuple[list[Picture], Array]:
    """The first frames of a release's split, and their images' digests."""
    release = frames.release
    if not frames:
        raise InputError(f"{release.folder}: its split {frames.split!r} has no frames")
    batches = (_intact(release.batch(span.first)) for span in frames.spans)
    digests = islice((digest for rows in frames.manifests() for digest in rows.image_digest), most)
    return stored_pictures(release, batches, frames.split, most), np.fromiter(digests, np.uint64)


def _intact(batch: Batch) -> Batch:
    for damage in damage_in(batch.folder, batch.verdict().files):
        raise damage
    return batch


def _rows_for(picture: Picture) -> int:
    return _FEWER_ROWS if picture.scored_whole else _THUMBNAIL_ROWS


def _thumbnail(pixels: Array, rows: int) -> Array:
    grey = Image.fromarray(pixels).convert("L")
    small = grey.resize((_THUMBNAIL_COLUMNS, rows), Image.Resampling.BOX)
    return np.asarray(small, np.float32).ravel()
