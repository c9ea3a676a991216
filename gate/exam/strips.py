"""The detector for small frames: one template, slid across the frame. Its best fit is the score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from framegate.gate.exam.histograms import cell_histograms
from framegate.gate.exam.pictures import Picture
from framegate.gate.exam.samples import Linear, Samples, Scorer
from framegate.gate.exam.settings import ExamSettings
from framegate.renderer.frame import Array

_SIZE = _WIDTH_PX, _HEIGHT_PX = 96, 24
_STEP_PX = 2  # the width of a cell, and the template's stride
_ROWS, _COLUMNS, _BINS = 6, 3, 4
_PLACES = _WIDTH_PX // _STEP_PX
_OPPONENTS = np.array([[1, -1, 0], [-0.5, -0.5, 1]], np.float32).T  # red-green, blue-yellow
_BACKGROUND_STRIPS = 6  # from each empty frame


@dataclass(frozen=True)
class StripDetector:
    """6 x 3 cells of four orientations and two colours: 108 weights and a bias."""

    settings: ExamSettings
    name = "whole frames"

    def samples(self, pictures: Sequence[Picture], *, training: bool) -> Samples:
        """Each frame, but for those with nobody who counts and somebody who does not."""
        positions, boxes, images = [], [], []
        for position, picture in enumerate(pictures):
            people, ignored = picture.boxes(self.settings)
            if len(people) or not len(ignored):
                image = Image.fromarray(picture.pixels()).resize(_SIZE, Image.Resampling.BILINEAR)
                stretch = np.tile(np.divide(_SIZE, (picture.width, picture.height)), 2)
                positions.append(position)
                boxes.append(people[0] * stretch if len(people) else np.zeros(4))
                images.append(np.asarray(image))
        box, pixels = np.array(boxes), np.array(images)
        brightness = pixels.mean(axis=(1, 2, 3))
        return Samples(_cells(pixels), box[:, 3] > 0, box, np.array(positions), brightness)

    def fit(self, samples: Samples) -> Scorer:
        """Learn the strips that people stand in against strips of empty frames.

        The second round adds the strip of each empty frame that the first liked best.
        """
        strips = _strips(samples.features)
        full, empty = np.flatnonzero(samples.person), np.flatnonzero(~samples.person)
        middle = samples.box[full][:, [0, 2]].mean(axis=1)
        people = strips[full, np.minimum(middle // _STEP_PX, _PLACES - 1).astype(int)]
        places = np.random.default_rng(0).integers(_PLACES, size=(_BACKGROUND_STRIPS, len(empty)))
        first = self._template(people, np.concatenate(strips[empty, places]))
        places = np.vstack([places, _slide(first, samples.features[empty]).argmax(axis=1)])
        second = self._template(people, np.concatenate(strips[empty, places]))
        return lambda cells: _slide(second, cells).max(axis=1)

    def _template(self, people: Array, background: Array) -> Linear:
        strips = np.concatenate([people, people[..., ::-1][:, :, _MIRRORED], background])
        person = np.arange(len(strips)) < 2 * len(people)
        return Linear.fit(strips.reshape(len(strips), -1), person, self.settings)


_MIRRORED = [0, 3, 2, 1, 4, 5]  # a mirror exchanges the two diagonal orientations


def _cells(images: Array) -> Array:
    """Edges against the frame's own contrast, and hue: (n, rows, places, 6)."""
    grid = len(images), _ROWS, -1, _PLACES
    edges = cell_histograms(images, _STEP_PX, _BINS).reshape(*grid, _BINS).mean(axis=2)
    edges /= edges.mean(axis=(1, 2, 3), keepdims=True) + 0.25
    colour = images.reshape(*grid, _STEP_PX, 3).mean(axis=(2, 4), dtype=np.float32)
    hue = colour @ _OPPONENTS / (colour.mean(axis=-1, keepdims=True) + 16)
    return np.concatenate([np.sqrt(edges) / 2, 2 * hue], axis=-1)


def _strips(cells: Array) -> Array:
    """A view of the cells under the template at each place: (n, places, rows, 6, columns)."""
    padded = np.pad(cells, ((0, 0), (0, 0), (_COLUMNS // 2, _COLUMNS // 2), (0, 0)), "edge")
    return sliding_window_view(padded, _COLUMNS, axis=2).swapaxes(1, 2)


def _slide(template: Linear, cells: Array) -> Array:
    weights = template.weights.reshape(_ROWS, -1, _COLUMNS)
    return np.asarray(np.einsum("nprfc,rfc->np", _strips(cells), weights) + template.bias)
