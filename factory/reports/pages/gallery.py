"""Frames under overlays that the reader switches, which `frames.jinja` draws."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from framegate.factory.reports import drawing, motion, views
from framegate.factory.reports.drawing import Layer, Picture
from framegate.factory.reports.pages.page import inline
from framegate.renderer.frame import Frame

MOST_STEPS = 30  # of a played clip: a WebP has at most 16,383 rows

_SIDE_PX, _PLAYED_SIDE_PX = 640, 480
_QUALITY, _PLAYED_QUALITY = 85, 60
_SMOOTH = ("depth", "flow")  # overlays that lossy compression suits
_NOT_PLAYED = ("depth", "boxes", "keypoints")


class Plate(NamedTuple):
    caption: str
    urls: dict[str, str]  # of the image and of each overlay, from the lowest


class Reel(NamedTuple):
    """Its pictures hold a clip's steps one under another, and the page slides them past."""

    plate: Plate
    size: drawing.Size  # of one step
    steps: int
    seconds: float


def _drawn(frame: Frame, side_px: int, layers: Mapping[str, Layer]) -> dict[str, Picture]:
    assert frame.image is not None
    size = drawing.within(frame.image.shape[1], frame.image.shape[0], side_px)
    overlays = {name: draw(frame, size) for name, draw in layers.items()}
    return {"image": drawing.picture(frame.image, size)} | overlays


class Gallery:
    """Makes plates until they fill its room, so that no run's pictures make a page too large."""

    def __init__(self, room_bytes: int, names: Mapping[int, str], keypoints: Sequence[str]) -> None:
        self.room_bytes, self._layers = room_bytes, views.overlays(names, keypoints)

    def plate(
        self, frame: Frame, caption: str, marks: Sequence[Sequence[int]] = ()
    ) -> Plate | None:
        """`marks` are columns and rows to ring."""
        assert frame.image is not None
        drawn = _drawn(frame, _SIDE_PX, self._layers)
        drawn["evidence"] = drawing.marks_layer(frame, drawn["image"].size, marks)
        is_magnified = drawn["image"].width > 2 * frame.image.shape[1]
        return self._kept(caption, drawn, _QUALITY, exact=is_magnified)

    def reel(self, frames: Iterable[Frame], rate_hz: float, caption: str) -> Reel | None:
        """Of up to `MOST_STEPS` frames."""
        layers = {name: draw for name, draw in self._layers.items() if name not in _NOT_PLAYED}
        layers["tracks"] = motion.tracks_layer
        steps = [_drawn(frame, _PLAYED_SIDE_PX, layers) for frame in frames]
        strips = {
            name: Image.fromarray(np.vstack([np.asarray(s[name]) for s in steps]))
            for name in steps[0]
        }
        plate = self._kept(caption, strips, _PLAYED_QUALITY, exact=False)
        return plate and Reel(plate, steps[0]["image"].size, len(steps), len(steps) / rate_hz)

    def _kept(
        self, caption: str, drawn: dict[str, Picture], quality: int, *, exact: bool
    ) -> Plate | None:
        urls = {"image": inline(drawn.pop("image"), None if exact else quality)}
        for name, layer in drawn.items():
            if layer.getbbox():
                urls[name] = inline(layer, quality if name in _SMOOTH else None)
        self.room_bytes -= sum(map(len, urls.values()))
        return Plate(caption, urls) if self.room_bytes >= 0 else None
