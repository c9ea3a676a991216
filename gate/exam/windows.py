"""The detector for large frames: gradient histograms of a 32x64 window, and a linear model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from framegate.gate.exam.histograms import cell_histograms, mirrored, normalised_blocks
from framegate.gate.exam.pictures import WINDOW_HEIGHT_PX, Picture, shared_area
from framegate.gate.exam.samples import Linear, Samples, Scorer
from framegate.gate.exam.settings import ExamSettings
from framegate.renderer.frame import Array

_WIDTH_PX = 32
_PERSON_PX = 50  # of the window's height; the rest is the person's surroundings
_ASPECT = 0.4  # of the person whom a background window might have held
_CELL_PX, _BINS = 8, 9

# A window's features take 3 kB, so a training set's stay under 100 MB.
_MOST_PEOPLE = 8000  # for training
_MOST_BACKGROUND = 40_000
_MOST_TRAINING_BACKGROUND = 24_000


@dataclass(frozen=True)
class WindowDetector:
    settings: ExamSettings
    name = "windows"

    def samples(self, pictures: Sequence[Picture], *, training: bool) -> Samples:
        """A window on each person who counts, and some where there is nobody at all."""
        boxes = [picture.boxes(self.settings) for picture in pictures]
        everybody = np.concatenate([people for people, _ in boxes])
        most = _MOST_TRAINING_BACKGROUND if training else _MOST_BACKGROUND
        count = min(self.settings.background_windows, max(most // len(pictures), 2))
        kept_share = min(_MOST_PEOPLE / len(everybody), 1) if training else 1
        parts = []
        for position, (picture, (people, ignored)) in enumerate(zip(pictures, boxes, strict=True)):
            random = np.random.default_rng([position, training])
            empty = _background(
                picture, np.concatenate([people, ignored]), everybody, count, random
            )
            people = people[random.random(len(people)) < kept_share]
            box = np.concatenate([people, empty])
            windows = cut_windows(picture.pixels(), box)
            parts.append(
                Samples(
                    normalised_blocks(cell_histograms(windows, _CELL_PX, _BINS)),
                    np.arange(len(box)) < len(people),
                    box,
                    np.full(len(box), position),
                    windows[:, ::4, ::4].mean(axis=(1, 2, 3)),
                )
            )
        return Samples(*map(np.concatenate, zip(*parts, strict=True)))

    def fit(self, samples: Samples) -> Scorer:
        """Each person is also shown mirrored."""
        blocks = samples.features.reshape(
            len(samples.features), -1, _WIDTH_PX // _CELL_PX - 1, 2, 2, _BINS
        )
        people = mirrored(blocks[samples.person][:, :, ::-1, :, ::-1])
        features = np.concatenate([people.reshape(len(people), -1), samples.features])
        person = np.concatenate([np.ones(len(people), bool), samples.person])
        return Linear.fit(features, person, self.settings)


def _background(
    picture: Picture, figures: Array, everybody: Array, count: int, random: np.random.Generator
) -> Array:
    """Up to `count` boxes that touch no figure.

    Each is as tall as somebody in the set, so that size tells nothing. Half of them stand on that
    person's rows, among the poles, doors and wheels; the rest are anywhere.
    """
    model = everybody[random.integers(len(everybody), size=4 * count)]
    height = np.minimum(model[:, 3] - model[:, 1], picture.height)
    width = np.minimum(_ASPECT * height, picture.width)
    left = random.random(len(model)) * (picture.width - width)
    top = random.random(len(model)) * (picture.height - height)
    top[::2] = np.clip(model[::2, 1], 0, picture.height - height[::2])
    boxes = np.column_stack([left, top, left + width, top + height])
    return boxes[~shared_area(boxes, figures).any(axis=1)][:count]


def cut_windows(pixels: Array, boxes: Array) -> Array:
    """The window around each box, with the picture's edge repeated past it: (n, 64, 32, 3)."""
    size = _WIDTH_PX, WINDOW_HEIGHT_PX
    scale = (boxes[:, 3:] - boxes[:, 1:2]) / _PERSON_PX
    centre, half = (boxes[:, :2] + boxes[:, 2:]) / 2, scale * size / 2
    margin = int(half[:, 0].max(initial=0)) + 2
    image = Image.fromarray(np.pad(pixels, ((margin, margin), (margin, margin), (0, 0)), "edge"))
    windows = np.empty((len(boxes), WINDOW_HEIGHT_PX, _WIDTH_PX, 3), np.uint8)
    regions = np.hstack([centre - half, centre + half]) + margin
    for window, region in zip(windows, regions.tolist(), strict=True):
        window[:] = np.asarray(image.resize(size, Image.Resampling.BILINEAR, region))
    return windows
