"""A rig's lidar points, over a camera's picture and from above."""

import numpy as np
from PIL import Image

from framegate.factory.reports.drawing import INSTANCE_COLOURS, Picture, Size
from framegate.renderer.frame import Array, Frame, Sweep

ABOVE_REACH_M = 40  # to each side of the middle, along the picture's width

_NEAR_TO_FAR = np.array([(255, 30, 30), (255, 220, 0), (30, 220, 60), (0, 200, 255), (50, 60, 255)])
_RANGE_SPAN_M = (4, 80)
_WIDE_DOTS_PX = 600  # this width has room for dots of two pixels, unless the lens is a wide one


def sweeps_of(frame: Frame) -> dict[str, Sweep]:
    return {name: one for name, one in (frame.rig or {}).items() if isinstance(one, Sweep)}


def _range_colours(range_m: Array) -> Array:
    place = np.log(np.clip(np.nan_to_num(range_m), *_RANGE_SPAN_M))
    near, far = np.log(_RANGE_SPAN_M)
    stops = np.linspace(near, far, len(_NEAR_TO_FAR))
    return np.stack([np.interp(place, stops, channel) for channel in _NEAR_TO_FAR.T], axis=-1)


def _dot(pixels: Array, places: Array, colours: Array, side: int) -> None:
    """`places` are measured from the picture's corner. Later dots cover earlier ones."""
    for offset in np.ndindex(side, side):
        at = np.floor(places + offset - (side - 1) / 2)
        inside = ((at >= 0) & (at < pixels.shape[1::-1])).all(axis=1)
        columns, rows = at[inside].astype(int).T
        pixels[rows, columns, :3], pixels[rows, columns, 3:] = colours[inside], 255


def _in_camera(sweep: Sweep, world_from_camera: Array) -> Array:
    axes, eye, pose = world_from_camera[:3, :3].T, world_from_camera[:3, 3], sweep.world_from_sensor
    turned = np.einsum("ij,nj->ni", axes @ pose[:3, :3], sweep.points_m)  # BLAS would start threads
    return np.asarray(turned + axes @ (pose[:3, 3] - eye))


def lidar_layer(frame: Frame, size: Size) -> Picture:
    """From red at 4 m to blue at 80 m. Points that the camera cannot see are drawn too."""
    assert frame.image is not None
    pixels, scale = np.zeros((*size[::-1], 4), np.uint8), size[0] / frame.image.shape[1]
    for sweep in sweeps_of(frame).values():
        if camera := frame.camera:
            with np.errstate(all="ignore"):
                points = _in_camera(sweep, camera.world_from_camera)
                range_m = sweep.points["range_m"]
                order = np.argsort(-range_m)
                order = order[points[order, 2] > 0] if camera.model.is_pinhole else order
                places = (camera.project(points[order]) + 0.5) * scale
            has_room = size[0] >= _WIDE_DOTS_PX and camera.model.distance_map == "depth_mm"
            _dot(pixels, places, _range_colours(range_m[order]), 1 + has_room)
    return Image.fromarray(pixels)


def from_above(sweep: Sweep, size: Size) -> Picture:
    """Its x points right. Objects have the colours of their ids, and the rest is grey."""
    points, pixels = sweep.points, np.zeros((*size[::-1], 3), np.uint8)
    places = sweep.points_m[:, :2] * (1, -1) * size[0] / (2 * ABOVE_REACH_M) + np.divide(size, 2)
    greys = 70 + 185 * np.sqrt(np.clip(np.nan_to_num(points["intensity"]), 0, 1))
    _dot(pixels, places, greys[:, None].repeat(3, axis=1), 1)
    owned = points["instance"] > 0
    _dot(pixels, places[owned], INSTANCE_COLOURS[points["instance"][owned] % 256], 2)
    return Image.fromarray(pixels)
