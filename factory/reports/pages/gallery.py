"""Frames under overlays that the reader switches, which `frames.jinja` draws."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from framegate.factory.reports import drawing
from framegate.factory.reports.pages.page import inline
from framegate.renderer.frame import Frame

_SIDE_PX = 640
_QUALITY = 85


class Plate(NamedTuple):
    caption: str
    urls: dict[str, str]  # of the image and of each overlay, from the lowest


class Gallery:
    """Makes plates until they fill its room, so that no run's pictures make a page too large."""

    def __init__(self, room_bytes: int, names: Mapping[int, str], keypoints: Sequence[str]) -> None:
        self.room_bytes, self._layers = room_bytes, drawing.layers_for(names, keypoints)

    def plate(
        self, frame: Frame, caption: str, marks: Sequence[Sequence[int]] = ()
    ) -> Plate | None:
        """`marks` are columns and rows to ring."""
        assert frame.image is not None
        height, width = frame.image.shape[:2]
        scale = _SIDE_PX // max(width, height) or _SIDE_PX / max(width, height)
        size = max(1, round(width * scale)), max(1, round(height * scale))
        layers = {name: draw(frame, size) for name, draw in self._layers.items()}
        layers["evidence"] = drawing.marks_layer(frame, size, marks)
        urls = {
            "image": inline(drawing.picture(frame.image, size), None if scale > 2 else _QUALITY)
        }
        for name, layer in layers.items():
            if layer.getbbox():
                urls[name] = inline(layer, _QUALITY if name == "depth" else None)
        self.room_bytes -= sum(map(len, urls.values()))
        return Plate(caption, urls) if self.room_bytes >= 0 else None
