"""Images with a class for each pixel, and the crops that training cuts from them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from framegate.renderer.frame import Array

IGNORED = 255  # in a mask: counts neither in training nor in grading
ROWS = 360  # taller pictures are shrunk to this
CROP_PX = 224
MASK_STRIDE = 2  # the loss is taken at every other pixel

_ZOOMS = 0.67, 1.5
_CENTRED_SHARE = 0.5  # of crops; without them a rare class is in too few to be learnt


class Example(NamedTuple):
    name: str
    image: Array  # (H, W, 3) uint8
    mask: Array  # (H, W) uint8: a place in the exam's list of classes, or IGNORED
    sequence: str = ""

    @classmethod
    def shrunk(cls, name: str, image: Array, mask: Array, sequence: str = "") -> "Example":
        height, width = mask.shape
        if height > ROWS:
            size = max(round(width * ROWS / height), 1), ROWS
            image = np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BILINEAR))
            mask = np.asarray(Image.fromarray(mask).resize(size, Image.Resampling.NEAREST))
        return cls(name, image, mask, sequence)


def crops(examples: Sequence[Example], random: np.random.Generator) -> Iterator[Example]:
    """Without end. Some are centred near a pixel of a class, with all classes equally likely."""
    shows = np.array([np.bincount(e.mask.ravel(), minlength=256)[:IGNORED] for e in examples]) > 0
    classes = np.flatnonzero(shows.any(axis=0))
    while True:
        side = CROP_PX / np.exp(random.uniform(*np.log(_ZOOMS)))
        if random.random() < _CENTRED_SHARE:
            label = random.choice(classes)
            example = examples[random.choice(np.flatnonzero(shows[:, label]))]
            pixel = random.choice(np.flatnonzero(example.mask == label))
            corner = np.array(divmod(pixel, example.mask.shape[1])) - side * random.random(2)
        else:
            example = examples[int(random.integers(len(examples)))]
            corner = random.random(2) * (np.array(example.mask.shape) - side)
        yield _cut(example, corner, side, mirrored=random.random() < 0.5)


def _cut(example: Example, corner: Array, side: float, mirrored: bool) -> Example:
    """A square, moved to lie within the picture. What a small picture cannot fill is ignored."""
    room = np.array(example.mask.shape)
    extent = np.minimum(side, room)
    top, left = np.clip(corner, 0, room - extent)
    box = left, top, left + extent[1], top + extent[0]
    rows, columns = np.maximum(np.rint(extent / side * CROP_PX / MASK_STRIDE), 1).astype(int)
    image = np.zeros((CROP_PX, CROP_PX, 3), np.uint8)
    mask = np.full((CROP_PX // MASK_STRIDE,) * 2, IGNORED, np.uint8)
    size = columns * MASK_STRIDE, rows * MASK_STRIDE
    colours = Image.fromarray(example.image).resize(size, Image.Resampling.BILINEAR, box)
    labels = Image.fromarray(example.mask).resize((columns, rows), Image.Resampling.NEAREST, box)
    image[: size[1], : size[0]], mask[:rows, :columns] = np.asarray(colours), np.asarray(labels)
    step = -1 if mirrored else 1
    return example._replace(image=image[:, ::step], mask=mask[:, ::step])


def spaced(count: int, most: int) -> list[int]:
    """Places from all over a list."""
    taken = min(count, most)
    return [(2 * place + 1) * count // (2 * taken) for place in range(taken)]
