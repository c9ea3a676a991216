"""Reads labelled photographs, and a detector's results on them, from COCO files."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image, ImageOps

from framegate.factory.formats import coco
from framegate.factory.formats.names import one_spelling
from framegate.gate.errors import InputError
from framegate.gate.exam.pictures import Figure, Picture
from framegate.renderer.frame import Array

MAX_BYTES = 2**30

_PEDESTRIANS = ("person", "pedestrian")
_NEITHER_WAY = (
    "rider",
    "cyclist",
    "bicyclist",
    "motorcyclist",
    "people",
    "person_sitting",
    "crowd",
)

_SMALLEST_PX = 8

Parsed = TypeVar("Parsed")


class Photographs:
    """A COCO file's images; of more than `most`, that many evenly spaced."""

    def __init__(self, path: Path, most: int, folder: Path | None = None) -> None:
        self._path, dataset = path, _read(path, coco.Dataset)
        names = {key: name.strip().lower() for key, name in dataset.names().items()}
        self._people = {key for key, name in names.items() if name in _PEDESTRIANS}
        if not self._people:
            raise InputError(f"{path}: has no category named {' or '.join(_PEDESTRIANS)}")
        try:
            labelled = dataset.by_image()
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None
        _check_sizes(path, dataset)
        self._images = {image.id: image for image in dataset.images}
        unnamed = [image for image in dataset.images if image.sequence is None]
        if 0 < len(unnamed) < len(dataset.images):
            raise InputError(f"{path}: {unnamed[0].file_name} has no `sequence`, and others have")

        figures = {
            image.id: [
                _figure(label, image, names[label.category_id] in _PEDESTRIANS)
                for label in labels
                if names[label.category_id] in _PEDESTRIANS + _NEITHER_WAY
            ]
            for image, labels in labelled
        }

        places = np.linspace(0, len(self._images) - 1, min(most, len(self._images)))
        self._chosen = [dataset.images[round(place)] for place in places]
        sequences = one_spelling(image.sequence or "" for image in self._chosen)
        self.scene_seeds = {  # by position in `pictures`, where the file gives one
            number: image.scene_seed
            for number, image in enumerate(self._chosen)
            if image.scene_seed is not None
        }
        self.pictures = [
            Picture(
                image.file_name,
                *_size(image),
                partial(_pixels, self._file(image, folder), image),
                figures[image.id],
                self.scene_seeds.get(number, number),
                image.sequence and sequences[number],
            )
            for number, image in enumerate(self._chosen)
        ]

    def detections(self, path: Path) -> list[Array]:
        """Each picture's people in a COCO results file: (left, top, right, bottom, score)."""
        results, found = _read(path, list[coco.Detection]), defaultdict(list)
        _check_boxes(path, "", results)
        for number, result in enumerate(results):
            image = self._image(result.image_id, f"{path}: {number}")
            if result.category_id in self._people:
                found[image.id].append([*_corners(result, image), result.score])
        if results and not found:
            raise InputError(
                f"{path}: no result has the category_id {min(self._people)}, which is that of "
                f"people in {self._path}"
            )
        return [np.reshape(found[image.id], (-1, 5)) for image in self._chosen]

    def _image(self, key: str, place: str) -> coco.Image:
        if key not in self._images:
            raise InputError(f"{place}: no image in {self._path.name} has the id {key}")
        return self._images[key]

    def _file(self, image: coco.Image, folder: Path | None) -> Path:
        """By default it is near the file, or where annotations/instances_SPLIT.json has it."""
        beside, split = self._path.absolute().parent, self._path.stem.split("_", 1)[-1]
        usual = [beside, beside / "images", beside.parent / "images" / split, beside.parent / split]
        folders = [folder] if folder else usual
        for place in folders:
            if (file := place / image.path).is_file():
                return file
        raise InputError(
            f"{self._path}: {image.file_name} is not in {folders[0]}; "
            "name the photographs' folder with --images"
        )


def _read(path: Path, kind: type[Parsed]) -> Parsed:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: is over the limit of {MAX_BYTES // 2**20} MB")
        return coco.read_whole(path, kind)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _size(image: coco.Image) -> tuple[int, int]:
    return image.width or 0, image.height or 0


def _check_sizes(path: Path, dataset: coco.Dataset) -> None:
    if not dataset.images:
        raise InputError(f"{path}: images: there are none")
    for number, image in enumerate(dataset.images):
        if min(_size(image)) < _SMALLEST_PX:
            raise InputError(
                f"{path}: images.{number}: needs a width and a height of {_SMALLEST_PX} or more"
            )
    _check_boxes(path, "annotations.", dataset.annotations)


def _check_boxes(path: Path, under: str, rows: Sequence[coco.Annotation]) -> None:
    for number, row in enumerate(rows):
        if min(row.bbox[2:]) < 0:
            raise InputError(f"{path}: {under}{number}.bbox: has a width or a height under 0")


def _corners(label: coco.Annotation, image: coco.Image) -> tuple[float, float, float, float]:
    left, top, right, bottom = np.clip(label.sides, 0, _size(image) * 2).tolist()
    return left, top, right, bottom


def _figure(label: coco.Annotation, image: coco.Image, on_foot: bool) -> Figure:
    left, top, right, bottom = box = _corners(label, image)
    counts = on_foot and right > left and bottom > top and not (label.iscrowd or label.ignore)
    return Figure(box, counts, label.visible_fraction)


def _pixels(path: Path, declared: coco.Image) -> Array:
    """Upright, as the file's EXIF orientation says and as labelling tools show it."""
    try:
        with Image.open(path) as image:
            stored_size = image.size
            ImageOps.exif_transpose(image, in_place=True)
            if image.size != (declared.width, declared.height):
                turned = "" if image.size == stored_size else " once its EXIF tag turns it upright"
                raise InputError(
                    f"{path}: is {image.width}x{image.height}{turned}, and its labels are for "
                    f"{declared.width}x{declared.height}"
                )
            if image.mode.startswith(("I", "F")):
                raise InputError(f"{path}: has more than 8 bits a channel; convert it first")
            return np.asarray(image.convert("RGB"))
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: cannot be read as an image: {error}") from None
