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
from framegate.factory.exam.stored import stored_pictures
from framegate.factory.store.batches import Batch
from framegate.factory.store.files import damage_in
from framegate.factory.store.frames import Frames, open_release
from framegate.gate.errors import InputError, RefusedError
from framegate.gate.exam.pictures import Picture
from framegate.gate.manifest import Manifest
from framegate.renderer.frame import Array

_THUMBNAIL = 32, 16
_SAME_PICTURE = 0.05  # rms difference over contrast; well over what saving as JPEG changes


@dataclass(frozen=True)
class ExamSet:
    path: Path
    pictures: list[Picture]
    image_digests: Array
    photographs: Photographs | None = None
    thumbnails: Array | None = None  # of photographs, which may have been saved again

    @classmethod
    def open(
        cls, path: Path, most: int, *, split: str | None = None, images: Path | None = None
    ) -> "ExamSet":
        """A sealed release, or a COCO file."""
        if path.is_dir():
            frames = open_release(path, split)
            pictures, digests = first_pictures(frames, most)
            return cls(path, pictures, digests)
        if split is not None:
            raise InputError(f"{path}: only a release has splits")
        photographs = Photographs(path, most, images)
        pixels = (picture.pixels() for picture in photographs.pictures)
        hashes, small = zip(
            *((xxh3_64_intdigest(p.data), _thumbnail(p)) for p in pixels), strict=True
        )
        return cls(
            path, photographs.pictures, np.array(hashes, np.uint64), photographs, np.array(small)
        )

    def digest(self) -> str:
        """Of every pixel and label that the exam sees."""
        labels = repr([(picture.figures, picture.sequence) for picture in self.pictures])
        return xxh3_64(self.image_digests.astype("<u8").tobytes() + labels.encode()).hexdigest()

    def refuse_overlap(self, training: Iterable[Manifest]) -> None:
        rendered = [] if self.photographs else self.pictures
        scenes = np.array([picture.scene for picture in rendered], np.uint64)
        for rows in training:
            for what, theirs, ours in [
                ("image", rows.image_digest, self.image_digests),
                ("scene", rows.scene_seed, scenes),
            ]:
                _, in_training, here = np.intersect1d(theirs, ours, return_indices=True)
                if len(here):
                    frame = f"frame {rows.frame[in_training[0]]}"
                    raise self._shared(int(here[0]), f"has the same {what} as", frame)

    def watching(self, training: Sequence[Picture]) -> list[Picture]:
        """These pictures; reading one that a photograph is a copy of refuses the exam."""
        thumbnails = self.thumbnails
        if thumbnails is None or self.pictures[0].scored_whole:
            return list(training)
        squares = np.square(thumbnails).sum(axis=1)

        def read(picture: Picture) -> Array:
            pixels = picture.pixels()
            small = _thumbnail(pixels)
            nearest = int(np.argmin(squares - 2 * (thumbnails @ small)))
            if (
                np.sqrt(np.mean(np.square(thumbnails[nearest] - small)))
                < _SAME_PICTURE * small.std()
            ):
                raise self._shared(nearest, "is a near copy of", picture.name)
            return pixels

        return [replace(picture, pixels=partial(read, picture)) for picture in training]

    def _shared(self, position: int, how: str, training: str) -> RefusedError:
        return RefusedError(
            f"{self.path}: {self.pictures[position].name} {how} {training} of the training set. "
            "A detector cannot be graded on what it was taught: use other scenes."
        )


def first_pictures(frames: Frames, most: int) -> tuple[list[Picture], Array]:
    """The first frames of a release's split, and their images' digests."""
    release = frames.release
    if not frames:
        raise InputError(f"{release.folder}: its split {frames.split!r} has no frames")
    batches = (_intact(release.batch(span.first)) for span in frames.spans)
    digests = islice((digest for rows in frames.manifests() for digest in rows.image_digest), most)
    return stored_pictures(batches, frames.split, most), np.fromiter(digests, np.uint64)


def _intact(batch: Batch) -> Batch:
    for damage in damage_in(batch.folder, batch.verdict().files):
        raise damage
    return batch


def _thumbnail(pixels: Array) -> Array:
    small = Image.fromarray(pixels).resize(_THUMBNAIL, Image.Resampling.BOX)
    return np.asarray(small, np.float32).ravel()
