"""Objects as KITTI and nuScenes draw them: no wing mirrors, and a rider one with the bicycle."""

import math
from typing import Any, NamedTuple

import numpy as np

from framegate.factory.exports.options import Options
from framegate.factory.exports.plan import Exported
from framegate.factory.exports.sensors import cameras_of, sweeps_of
from framegate.renderer.frame import Array, Frame


class Sighting(NamedTuple):
    """What all of a frame's sensors see of one object."""

    pixels: int
    visible_fraction: float
    points: int


def road_users(exported: Exported, options: Options) -> Array:
    """All of the scene's, in view or not. A release without `rides` has its rows as they are."""
    assert exported.frame.objects is not None and exported.frame.image is not None
    if exported.unseen is None:
        return exported.frame.objects
    rows = np.concatenate([exported.frame.objects, exported.unseen])
    rows["size_m"][:, 1] = _widths_of(rows, exported.with_mirrors)
    by_instance, joined = {int(row["instance"]): row for row in rows}, []
    for rider in by_instance.values():
        name = exported.classes.names.get(int(rider["label"]))
        if int(rider["rides"]) in by_instance and name in options.classes and name != "person":
            bicycle = by_instance[int(rider["rides"])]
            rider["centre_m"], rider["size_m"] = _box_round(rider, bicycle)
            _join_in_the_image(rider, bicycle, exported.frame.image.shape[1::-1])
            joined.append(rider["rides"])
        else:
            rider["rides"] = 0
    return rows[~np.isin(rows["instance"], joined)]


def _widths_of(rows: Array, with_mirrors: frozenset[int]) -> Array:
    are_vehicles = np.isin(rows["instance"], list(with_mirrors))
    return np.where(are_vehicles, rows["base_width_m"], rows["size_m"][:, 1])


def _box_round(rider: Any, bicycle: Any) -> tuple[Array, Array]:
    """Its centre and size. The two are parts of one thing, and so have one heading."""
    heading = math.radians(rider["heading_deg"])
    cos, sin = math.cos(heading), math.sin(heading)
    axes = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    ends = [
        axes @ row["centre_m"] + side * row["size_m"] / 2
        for row in (rider, bicycle)
        for side in (-1, 1)
    ]
    low, high = np.min(ends, axis=0), np.max(ends, axis=0)
    return (low + high) / 2 @ axes, high - low


def _join_in_the_image(rider: Any, bicycle: Any, size: tuple[int, ...]) -> None:
    for box, count in ("box", "pixels"), ("amodal_box", "amodal_pixels"):
        if boxes := [row[box] for row in (rider, bicycle) if row[count]]:
            rider[box] = [*np.min(boxes, axis=0)[:2], *np.max(boxes, axis=0)[2:]]
        rider[count] += bicycle[count]
    # Each hides some of the other, which does not make the cyclist occluded.
    rider["visible_fraction"] = max(rider["visible_fraction"], bicycle["visible_fraction"])
    rider["visible"] |= bicycle["visible"]
    if rider["amodal_pixels"]:
        whole = rider["amodal_box"].reshape(2, 2).astype(float)
        areas = np.diff([whole.clip(0, size), whole], axis=1).prod(axis=(1, 2))
        rider["truncation"] = 1 - areas[0] / areas[1]


def sightings(frame: Frame, rows: Array) -> list[Sighting]:
    """For each row of `road_users`."""
    pixels, amodal, points = np.zeros((3, 2**16), np.int64)
    for camera in [frame, *cameras_of(frame).values()]:
        if (objects := camera.objects) is not None:
            pixels[objects["instance"]] += objects["pixels"]
            amodal[objects["instance"]] += objects["amodal_pixels"]
    for sweep in sweeps_of(frame).values():
        points += np.bincount(sweep.points["instance"], minlength=len(points))
    points[0] = 0
    return [
        Sighting(
            int(pixels[parts].sum()),
            float((pixels[parts] / amodal[parts].clip(1)).max()),
            int(points[parts].sum()),
        )
        for parts in np.column_stack([rows["instance"], rows["rides"]])
    ]
