"""Faults that are done to finished frames, as a script that saves them would do them."""

import copy
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from framegate.renderer.classes import CLASSES, ROAD
from framegate.renderer.data.lens import Lens
from framegate.renderer.frame import Array, Frame, blank_rows

Clip = list[Any]  # of frames that have every output of the bundled `drive`, and normals

_NEW_ID = 60_000


class Spoiler(NamedTuple):
    name: str
    spoil: Callable[[Clip], None]
    cause: str  # an expression that the first failure must match
    layout: dict[str, Any] = {}  # noqa: RUF012 (it is never changed)

    def applied(self, clip: list[Frame]) -> list[Frame]:
        self.spoil(spoilt := copy.deepcopy(clip))
        return spoilt


def _each(change: Callable[[Any], None]) -> Callable[[Clip], None]:
    def spoil(clip: Clip) -> None:
        for frame in clip:
            change(frame)

    return spoil


def _mapped(name: str, change: Callable[[Array], Array]) -> Callable[[Clip], None]:
    def spoil(frame: Any) -> None:
        held = getattr(frame, name)
        changed = change(held)
        held[:] = changed if held.dtype.kind == "f" else np.rint(changed)

    return _each(spoil)


def _resampled(spread: Callable[[Array], Array | float]) -> Callable[[Clip], None]:
    """`spread` is given each pixel's squared distance from the middle, with 1 at the corners."""

    def change(image: Array) -> Array:
        middle = (np.array(image.shape[:2]) - 1)[:, None, None] / 2
        places = np.indices(image.shape[:2]) - middle
        places = middle + places * spread(np.square(places).sum(axis=0) / np.square(middle).sum())
        channels = np.moveaxis(image, 2, 0)
        return np.dstack(
            [ndimage.map_coordinates(c, places, order=1, mode="nearest") for c in channels]
        )

    return _mapped("image", change)


def _slip_the_largest_object(frame: Any) -> None:
    left, top, right, bottom = frame.objects["box"][frame.objects["pixels"].argmax()]
    window = frame.image[top:bottom, max(left - 8, 0) : right + 8]
    window[:] = np.roll(window, 5, axis=1)


def _add_a_car(frame: Any, *, to_image: bool) -> None:
    """A board on the nearest clear stretch of road, in the masks and in one of the other two."""
    height, width = frame.instance.shape
    size = height // 4, width // 8
    clear = np.argwhere(
        ndimage.minimum_filter(frame.semantic == ROAD, np.add(size, 16), mode="constant")
    )
    if not len(clear):
        return
    top, left = clear[-1] - np.floor_divide(size, 2)
    window = np.s_[top : top + size[0], left : left + size[1]]
    frame.instance[window], frame.semantic[window] = _NEW_ID, CLASSES["car"]
    row = blank_rows(1, frame.objects.dtype)
    row["instance"], row["label"], row["visible"] = _NEW_ID, CLASSES["car"], True
    row["box"], row["pixels"] = (left, top, left + size[1], top + size[0]), np.prod(size)
    frame.objects = np.append(frame.objects, row)
    if to_image:
        frame.image[window] = (200, 30, 30)
    else:
        frame.depth_mm[window], frame.normal[window] = frame.depth_mm[window].min(), (0, 0, -127)


def _stray_pixels(frame: Any) -> None:
    for thing in np.sort(frame.objects[frame.objects["pixels"] > 200], order="pixels")[:1]:
        frame.instance[2, 2:4], frame.semantic[2, 2:4] = thing["instance"], thing["label"]
        frame.depth_mm[2, 2:4] = np.median(frame.depth_mm[frame.instance == thing["instance"]])
        own = frame.objects["instance"] == thing["instance"]
        frame.objects["box"][own, :2] = np.minimum(thing["box"][:2], 2)


def _default_intrinsics(frame: Any) -> None:
    frame.camera.intrinsics = Lens.of(277, 277, 100, 60).intrinsics


def _late_poses(clip: Clip) -> None:
    """Steady motion looks the same a step later, so two steps change places first."""
    clip[-2:] = clip[:-3:-1]
    for frame, earlier in pairwise(clip[::-1]):
        frame.camera, frame.rig["right"].camera = earlier.camera, earlier.rig["right"].camera
        frame.rig["lidar"].world_from_sensor = earlier.rig["lidar"].world_from_sensor
    del clip[0]


def _late_lidar(clip: Clip) -> None:
    for frame, later in pairwise(clip):
        frame.rig["lidar"].points = later.rig["lidar"].points
    del clip[-1]


def _same_eyes(frame: Any) -> None:
    noise = np.random.default_rng(0).normal(0, 1.5, frame.image.shape)
    frame.rig["right"].image[:] = np.clip(frame.image + noise, 0, 255)
    frame.rig["right"].depth_mm[:] = frame.depth_mm


def _half_baseline(frame: Any) -> None:
    right = frame.rig["right"].camera.world_from_camera
    right[:] = (right + frame.camera.world_from_camera) / 2


def _renumbered(clip: Clip) -> None:
    for step, frame in enumerate(clip):
        frame.instance[frame.instance > 0] += 1000 * step


def _gamma(normal: Array) -> Array:
    return np.asarray(254 * (normal / 254 + 0.5) ** (1 / 2.2) - 127)


_BARREL = {"camera.lens": {"model": "opencv", "coefficients": [-0.1, 0, 0, 0, 0]}}

_ALL = (
    Spoiler(
        "shifted-image",
        _mapped("image", lambda i: np.roll(i, (3, -6), (0, 1))),
        r"\+6 px in x.* -3 px in y",
    ),
    Spoiler("warped-image", _resampled(lambda squared: 1 + 0.15 * squared), "barrel"),
    Spoiler("zoomed-image", _resampled(lambda _: 0.95), "zoomed by 1.05"),
    Spoiler("slipped-object", _each(_slip_the_largest_object), r" at .* is off by -5 px in x"),
    Spoiler("see-through", _each(partial(_add_a_car, to_image=True)), "missing from the depth"),
    Spoiler("unseen-object", _each(partial(_add_a_car, to_image=False)), "missing from the image"),
    Spoiler("stray-pixels", _each(_stray_pixels), "stray pixels"),
    Spoiler("unapplied-lens", _each(lambda _: None), "distortion was not applied", _BARREL),
    Spoiler("default-intrinsics", _each(_default_intrinsics), "intrinsics are wrong"),
    Spoiler("offset-depth", _mapped("depth_mm", lambda d: d + 1000 * (d > 0)), r"constant, -1 m"),
    Spoiler(
        "long-depth",
        _mapped("depth_mm", lambda d: d * 1.1),
        r"depths times 0.909",
        {"ground": None},
    ),
    Spoiler("late-pose", _late_poses, "poses are one step late", {"flow": None}),
    Spoiler("negated-flow", _mapped("flow", lambda flow: flow * [-1, 1]), "x is negated"),
    Spoiler(
        "halved-flow",
        _mapped("flow", lambda flow: flow / 2),
        "2 times the flow",
        {"waive": ["flow"]},
    ),
    Spoiler("gamma-normals", _mapped("normal", _gamma), "went through .* gamma"),
    Spoiler(
        "opengl-normals", _mapped("normal", lambda normal: normal * [1, -1, -1]), r"\(x, -y, -z\)"
    ),
    Spoiler("same-eyes", _each(_same_eyes), "from the same place"),
    Spoiler(
        "half-baseline", _each(_half_baseline), r"baseline of (about )?(2|2\.0\d*|1\.9\d*) times"
    ),
    Spoiler("late-lidar", _late_lidar, "one step late"),
    Spoiler("renumbered-ids", _renumbered, "its track switches"),
)
SPOILERS = {spoiler.name: spoiler for spoiler in _ALL}
# For the bundled `drive`. Only a level road can test a focal length.
SETTINGS = {"labels.normals": True, "clip.length": 4, "scene.camber": 0, "scene.grade": 0}
