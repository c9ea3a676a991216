"""Reads labelled photographs, and a detector's results on them, from COCO files."""

import json
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

import numpy as np
from PIL import Image, ImageOps
from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat, TypeAdapter, ValidationError

from framegate.factory.tabular.names import one_spelling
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

Parsed = TypeVar("Parsed")


def _as_text(value: object) -> object:
    """Tools write an id as 7, 7.0 or "7", sometimes in more than one way in a file."""
    return str(value).removesuffix(".0") if isinstance(value, int | float) else value


Name = Annotated[str, BeforeValidator(_as_text)]
Length = Annotated[FiniteFloat, Field(ge=0)]
Box = tuple[FiniteFloat, FiniteFloat, Length, Length]


class _Image(BaseModel):
    id: Name
    file_name: str
    width: int = Field(ge=8)
    height: int = Field(ge=8)
    sequence: Name | None = None
    scene_seed: int | None = Field(None, ge=0, lt=2**64)  # of a frame that framegate exported


class _Annotation(BaseModel):
    image_id: Name
    category_id: Name
    bbox: Box
    iscrowd: bool = False
    ignore: bool = False
    visible_fraction: FiniteFloat = Field(1.0, ge=0, le=1)


class _Category(BaseModel):
    id: Name
    name: str


class _Dataset(BaseModel):
    images: list[_Image] = Field(min_length=1)
    annotations: list[_Annotation]
    categories: list[_Category]


class _Detection(BaseModel):
    image_id: Name
    category_id: Name
    bbox: Box
    score: FiniteFloat


class Photographs:
    """A COCO file's images; of more than `most`, that many evenly spaced."""

    def __init__(self, path: Path, most: int, folder: Path | None = None) -> None:
        self._path, dataset = path, _read(path, _Dataset)
        names = {category.id: category.name.strip().lower() for category in dataset.categories}
        self._people = {key for key, name in names.items() if name in _PEDESTRIANS}
        if not self._people:
            raise InputError(f"{path}: has no category named {' or '.join(_PEDESTRIANS)}")
        self._images = {image.id: image for image in dataset.images}
        if len(self._images) < len(dataset.images):
            repeated = Counter(image.id for image in dataset.images).most_common(1)[0][0]
            raise InputError(f"{path}: more than one image has the id {repeated}")
        unnamed = [image for image in dataset.images if image.sequence is None]
        if 0 < len(unnamed) < len(dataset.images):
            raise InputError(f"{path}: {unnamed[0].file_name} has no `sequence`, and others have")

        figures = defaultdict(list)
        for number, label in enumerate(dataset.annotations):
            image = self._image(label.image_id, f"{path}: annotations.{number}")
            if (name := names.get(label.category_id)) is None:
                raise InputError(
                    f"{path}: annotations.{number}: no category has the id {label.category_id}"
                )
            if name in _PEDESTRIANS + _NEITHER_WAY:
                figures[image.id].append(_figure(label, image, name in _PEDESTRIANS))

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
                image.width,
                image.height,
                partial(_pixels, self._file(image, folder), image),
                figures[image.id],
                self.scene_seeds.get(number, number),
                image.sequence and sequences[number],
            )
            for number, image in enumerate(self._chosen)
        ]

    def detections(self, path: Path) -> list[Array]:
        """Each picture's people in a COCO results file: (left, top, right, bottom, score)."""
        results, found = _read(path, list[_Detection]), defaultdict(list)
        for number, result in enumerate(results):
            image = self._image(result.image_id, f"{path}: {number}")
            if result.category_id in self._people:
                found[image.id].append([*_corners(result.bbox, image), result.score])
        if results and not found:
            raise InputError(
                f"{path}: no result has the category_id {min(self._people)}, which is that of "
                f"people in {self._path}"
            )
        return [np.reshape(found[image.id], (-1, 5)) for image in self._chosen]

    def _image(self, key: str, place: str) -> _Image:
        if key not in self._images:
            raise InputError(f"{place}: no image in {self._path.name} has the id {key}")
        return self._images[key]

    def _file(self, image: _Image, folder: Path | None) -> Path:
        """By default it is near the file, or where annotations/instances_SPLIT.json has it."""
        beside, split = self._path.absolute().parent, self._path.stem.split("_", 1)[-1]
        usual = [beside, beside / "images", beside.parent / "images" / split, beside.parent / split]
        folders = [folder] if folder else usual
        for place in folders:
            if (file := place / image.file_name.replace("\\", "/")).is_file():
                return file
        raise InputError(
            f"{self._path}: {image.file_name} is not in {folders[0]}; "
            "name the photographs' folder with --images"
        )


def _read(path: Path, kind: type[Parsed]) -> Parsed:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: is over the limit of {MAX_BYTES // 2**20} MB")
        return TypeAdapter(kind).validate_python(json.loads(path.read_bytes()))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: is not JSON: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the top level"
        problem = "should be an object" if first["type"] == "model_type" else first["msg"]
        raise InputError(f"{path}: is not in COCO's form: {where}: {problem}") from None


def _corners(box: Box, image: _Image) -> tuple[float, float, float, float]:
    left, right = (min(max(x, 0), image.width) for x in (box[0], box[0] + box[2]))
    top, bottom = (min(max(y, 0), image.height) for y in (box[1], box[1] + box[3]))
    return left, top, right, bottom


def _figure(label: _Annotation, image: _Image, on_foot: bool) -> Figure:
    left, top, right, bottom = box = _corners(label.bbox, image)
    counts = on_foot and right > left and bottom > top and not (label.iscrowd or label.ignore)
    return Figure(box, counts, label.visible_fraction)


def _pixels(path: Path, declared: _Image) -> Array:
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
