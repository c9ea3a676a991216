"""Parses COCO files: for the exam, for `check-folder`, and for reading an export back.

Every problem is a ValueError whose message can follow the file's name.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

import ijson
import numpy as np
from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat, TypeAdapter, ValidationError

from framegate.renderer.frame import Array

Parsed = TypeVar("Parsed")


def _as_text(value: object) -> object:
    """Tools write an id as 7, 7.0 or "7", sometimes in more than one way in a file."""
    return str(value).removesuffix(".0") if isinstance(value, int | float) else value


Id = Annotated[str, BeforeValidator(_as_text)]
Box = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]  # left, top, width, height


class Image(BaseModel):
    id: Id
    file_name: str
    width: int | None = None
    height: int | None = None
    sequence: Id | None = None
    scene_seed: int | None = Field(None, ge=0, lt=2**64)  # of a frame that framegate exported

    @property
    def path(self) -> str:
        return self.file_name.replace("\\", "/").removeprefix("./")


class Category(BaseModel):
    id: Id
    name: Id


class Annotation(BaseModel):
    id: Id | None = None
    image_id: Id
    category_id: Id
    bbox: Box
    area: float | None = None
    iscrowd: bool | None = False
    ignore: bool | None = False
    visible_fraction: FiniteFloat = Field(1.0, ge=0, le=1)
    segmentation: Any = None
    keypoints: Any = None
    num_keypoints: int | None = None
    attributes: Any = None
    track_id: Any = None

    @property
    def sides(self) -> tuple[float, float, float, float]:
        left, top, width, height = self.bbox
        return left, top, left + width, top + height

    def runs(self) -> list[int] | None:
        """Its run-length mask, which starts with a gap and runs down the columns, if it has one."""
        return runs_of(self.segmentation) if isinstance(self.segmentation, dict) else None


class Detection(Annotation):
    """A row of a results file."""

    score: FiniteFloat


class Dataset(BaseModel):
    images: list[Image]
    annotations: list[Annotation]
    categories: list[Category]

    def names(self) -> dict[str, str]:
        return {category.id: category.name for category in self.categories}

    def by_image(self) -> list[tuple[Image, list[Annotation]]]:
        """Once every id is shown to lead somewhere."""
        ids = Counter(image.id for image in self.images)
        names = self.names()
        rows = defaultdict(list)
        if len(ids) < len(self.images):
            raise ValueError(f"more than one image has the id {ids.most_common(1)[0][0]}")
        for number, row in enumerate(self.annotations):
            if row.image_id not in ids:
                raise ValueError(f"annotations.{number}: no image has the id {row.image_id}")
            if row.category_id not in names:
                raise ValueError(f"annotations.{number}: no category has the id {row.category_id}")
            rows[row.image_id].append(row)
        return [(image, rows[image.id]) for image in self.images]


def _validated(kind: TypeAdapter[Parsed], data: object, *under: object) -> Parsed:
    try:
        return kind.validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, (*under, *first["loc"]))) or "the top level"
        problem = "should be an object" if first["type"] == "model_type" else first["msg"]
        raise ValueError(f"is not in COCO's form: {where}: {problem}") from None


def read_whole(path: Path, kind: type[Parsed]) -> Parsed:
    """A `Dataset`, or a list of `Detection`."""
    try:
        data = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"is not JSON: {error}") from None
    return _validated(TypeAdapter(kind), data)


def read_each(path: Path, key: str, kind: type[Parsed]) -> Iterator[Parsed]:
    """One of a dataset's lists, a row at a time, so that a file of any size can be read."""
    adapter = TypeAdapter(kind)
    with path.open("rb") as file:
        try:
            for number, row in enumerate(ijson.items(file, f"{key}.item", use_float=True)):
                yield _validated(adapter, row, key, number)
        except ijson.JSONError as error:
            raise ValueError(f"is not JSON: {error}") from None


def runs_of(segmentation: dict[str, Any]) -> list[int]:
    counts: str | list[int] = segmentation["counts"]
    return _unpacked(counts) if isinstance(counts, str) else counts


def _unpacked(text: str) -> list[int]:
    """Each count is signed, five bits a character, and from the fourth on is a difference."""
    counts: list[int] = []
    value = shift = 0
    for code in (ord(character) - ord("0") for character in text):
        value, shift = value | (code & 31) << shift, shift + 5
        if not code & 32:
            value -= (code & 16) << (shift - 4)
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return counts


def mask_pixels(runs: list[int], width: int, height: int) -> tuple[Array, Array]:
    """The rows and the columns that a run-length mask covers."""
    counts = np.array(runs, np.int64)
    if counts.sum() != width * height or (counts < 0).any():
        raise ValueError(f"has a mask of {counts.sum()} pixels for an image of {width}x{height}")
    # The k-th pixel of the mask lies after k others of it, and after the gaps so far.
    gaps_before = np.repeat(np.cumsum(counts[::2])[: len(counts) // 2], counts[1::2])
    columns, rows = np.divmod(gaps_before + np.arange(len(gaps_before)), height)
    return rows, columns
