"""Overlays of what a clip adds to a frame: flow, occlusion, track ids and lane lines."""

from itertools import pairwise

import numpy as np
from PIL import Image

from framegate.factory.reports.drawing import Picture, Size, canvas, colour_of, on_canvas, picture
from framegate.renderer.frame import Array, Frame

FULL_FLOW = 1 / 16  # of the picture's width: the flow that has the wheel's full colour

# Middlebury's wheel: its corners, and where each lies among its 55 colours.
_WHEEL = np.array([(1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 1, 1), (0, 0, 1), (1, 0, 1), (1, 0, 0)])
_WHEEL_STOPS = np.array([0, 15, 21, 25, 36, 49, 55]) / 55
_FLOW_OPACITY = 170
# By value: visible, hidden, out of the picture, no such step, and any other.
_OCCLUSION_COLOURS = np.array(
    [(0, 0, 0), (255, 255, 255), (70, 130, 220), (90, 90, 90), (255, 0, 0)], np.uint8
)
_LEAST_TRACK_PX = 8  # a lower box has no room for its id


def flow_colours(flow: Array) -> Array:
    """The hue is the direction. It is white at rest, and black where there is no flow.

    Saturation follows the square root of the length, so that what is far away shows too.
    """
    known = np.isfinite(flow).all(axis=-1, keepdims=True)
    x, y = np.moveaxis(np.where(known, flow, 0).astype(float), -1, 0)
    turn = np.arctan2(y, x) / (2 * np.pi) % 1
    hues = np.stack([np.interp(turn, _WHEEL_STOPS, channel) for channel in _WHEEL.T], axis=-1)
    saturation = np.sqrt(np.minimum(np.hypot(x, y) / (FULL_FLOW * flow.shape[1]), 1))
    return np.asarray(255 * known * (1 - saturation[..., None] * (1 - hues)), np.uint8)


def occlusion_colours(occlusion: Array) -> Array:
    return np.asarray(_OCCLUSION_COLOURS.take(occlusion, axis=0, mode="clip"))


def flow_layer(frame: Frame, size: Size) -> Picture:
    if frame.flow is None:
        return Image.new("RGBA", size)
    opacity = _FLOW_OPACITY * np.isfinite(frame.flow).all(axis=-1).astype(np.uint8)
    return picture(np.dstack([flow_colours(frame.flow), opacity]), size)


def tracks_layer(frame: Frame, size: Size) -> Picture:
    """Each visible box under its id, in a colour that follows from the id."""
    layer, pen, scale = canvas(frame, size)
    for row in [] if frame.objects is None else frame.objects[frame.objects["box"].any(axis=1)]:
        left, top, right, bottom = on_canvas(row["box"] * scale)
        name, colour = str(row["instance"]), colour_of(row["instance"])
        pen.rectangle((left, top, max(left, right - 1), max(top, bottom - 1)), outline=colour)
        if bottom - top >= _LEAST_TRACK_PX:
            upper = max(0, top - 12)
            pen.rectangle((left, upper, left + pen.textlength(name) + 1, upper + 11), colour)
            pen.text((left + 1, upper), name, "black")
    return layer


def lanes_layer(frame: Frame, size: Size) -> Picture:
    """Each line in a colour of its own, and thin where it is hidden."""
    layer, pen, scale = canvas(frame, size)
    for one, other in pairwise((frame.record or {}).get("lanes", ())):
        ends = np.array([one["pixel"], other["pixel"]], float)
        if one["line"] == other["line"] and ends[:, 2].all():
            places, is_visible = (ends[:, :2] + 0.5) * scale - 0.5, (ends[:, 2] == 2).all()
            pen.line(on_canvas(places), colour_of(int(one["line"]) + 1), 3 if is_visible else 1)
    return layer
