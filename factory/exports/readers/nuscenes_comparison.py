"""Compares a nuScenes sample with a frame of the release, in the world's frame."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from framegate.factory.exports.plan import Exported, Plan
from framegate.factory.exports.readers.found import Found
from framegate.factory.exports.readers.road_users import due_objects
from framegate.factory.exports.sensors import cameras_of, sweeps_of
from framegate.renderer.classes import BUILT_IN_CLASSES
from framegate.renderer.frame import Frame, Sweep

_WITHIN_M = 1e-3
# What the category of a built-in class must contain, if not the class's own name.
_WORDS = {"person": "pedestrian", "rider": "cycle", "road": "driveable", "ego_vehicle": "ego"}
_WORDS |= dict.fromkeys(("building", "wall", "fence", "pole"), "manmade")
_WORDS |= dict.fromkeys(("traffic_light", "traffic_sign"), "manmade")


def _can_be(name: str, category: str) -> bool:
    return name not in BUILT_IN_CLASSES.ids or _WORDS.get(name, name) in category


def differences(found: Found, exported: Exported, plan: Plan) -> Iterator[str]:
    frame, sensors = exported.frame, dict(found.more["sensors"])
    assert frame.record is not None
    ego, steps = frame.record["ego"][0], found.more["since_first"]
    if steps > exported.step or abs(found.more["since_first_us"] - steps * _step_us(exported)) > 1:
        yield "its scene or its time is not the release's"
    if not all(np.allclose(s["vehicle"], ego["world_from_vehicle"]) for s in sensors.values()):
        yield "its ego pose is not the release's"
    for name, each in [("", frame), *cameras_of(frame).items()]:
        channel = {"": "CAM_FRONT", "front": "CAM__FRONT"}.get(name, f"CAM_{name.upper()}")
        if each.camera and each.camera.model.is_pinhole:
            yield from (f"{channel} {p}" for p in _camera(sensors.pop(channel, None), each))
    if "LIDAR_TOP" not in sensors:
        yield "it has no LIDAR_TOP"
    for name, sweep in sweeps_of(frame).items():
        channel = own if (own := f"LIDAR_{name.upper()}") in sensors else "LIDAR_TOP"
        yield from (f"{channel} {p}" for p in _lidar(sensors.pop(channel, None), sweep, exported))
    yield from (f"{channel} is not the release's" for channel in sensors)
    yield from _boxes(found.more["boxes"], exported, plan)


def _step_us(exported: Exported) -> float:
    return 1e6 / exported.rate_hz if exported.rate_hz else 0


def _camera(found: dict[str, Any] | None, frame: Frame) -> Iterator[str]:
    assert frame.camera is not None and frame.image is not None
    if found is None or not np.array_equal(found["image"], frame.image):
        yield "is missing or has another image"
    elif not np.allclose(found["pose"], frame.camera.world_from_camera, 0, 1e-6):
        yield "has the wrong pose"
    elif not np.allclose(found["intrinsics"], frame.camera.lens.matrix()):
        yield "has the wrong intrinsics"


def _lidar(found: dict[str, Any] | None, sweep: Sweep, exported: Exported) -> Iterator[str]:
    if found is None or not len(found["points"]) == len(found["indices"]) == len(sweep.points):
        yield "is missing or has another number of points"
        return
    places = [
        points[:, :3] @ pose[:3, :3].T + pose[:3, 3]
        for points, pose in [
            (found["points"], found["pose"]),
            (sweep.points_m, sweep.world_from_sensor),
        ]
    ]
    if not np.allclose(places[0], places[1], 0, _WITHIN_M):
        yield "has its points in the wrong places"
    due = np.column_stack([sweep.points["intensity"], sweep.points["ring"]])
    if not np.allclose(found["points"][:, 3:] / [255, 1], due, 0, 1e-6):
        yield "has the wrong intensities or rings"
    pairs = np.unique(sweep.points["label"].astype(int) * 256 + found["indices"])
    for label, index in zip(*np.divmod(pairs, 256), strict=True):
        if not _can_be(name := exported.classes.names[label], found["categories"][index]):
            yield f"labels {name} as {found['categories'][index]}"


def _boxes(found: list[dict[str, Any]], exported: Exported, plan: Plan) -> Iterator[str]:
    frame, boxes = exported.frame, {box["track_id"]: box for box in found}
    if len(boxes) < len(found):
        yield "it has two boxes for one track"
    cameras = [frame, *cameras_of(frame).values()]
    views = np.concatenate([each.objects for each in cameras if each.objects is not None])
    hits = np.concatenate([sweep.points["instance"] for sweep in sweeps_of(frame).values()])
    hits = hits[hits > 0]
    for row in due_objects(exported, plan):
        name, parts = exported.classes.names[row["label"]], [row["instance"], row["rides"]]
        of_parts = [views[views["instance"] == part] for part in parts]
        seen = max(v["pixels"].sum() / max(v["amodal_pixels"].sum(), 1) for v in of_parts)
        points = int(np.isin(hits, parts).sum())
        if name in plan.options.classes and (points or seen):
            if (box := boxes.pop(int(row["instance"]), None)) is None:
                yield f"the {name} {row['instance']} has no box"
                continue
            for part in _wrong_parts(box, row, name, points, seen):
                yield f"the {name} {row['instance']} has the wrong {part}"
    yield from (f"it has a box for {track}, which no sensor sees" for track in boxes)


def _wrong_parts(box: dict[str, Any], row: Any, name: str, points: int, seen: float) -> list[str]:
    (width, length, height), heading = box["size"], math.radians(row["heading_deg"])
    least, most = map(int, box["level"].removeprefix("v").split("-"))
    axes = np.array([[math.cos(heading), 0], [math.sin(heading), 0], [0, 1]])
    states = {attribute.partition(".")[2] for attribute in box["attributes"]}
    moves, is_cycle = math.hypot(*row["velocity_mps"]) > 0.2, "cycle" in box["category"]
    if is_cycle:
        due_states = {"with_rider" if row["rides"] or name == "rider" else "without_rider"}
    else:
        due_states = {"moving"} if moves else {"standing", "stopped", "parked"}
    has_states = box["category"].startswith(("human.", "vehicle."))
    right = {
        "class": box["class"] == name and (row["rides"] or _can_be(name, box["category"])),
        "centre": np.allclose(box["pose"][:3, 3], row["centre_m"], 0, _WITHIN_M),
        "size": np.allclose([length, width, height], row["size_m"], 0, _WITHIN_M),
        "heading": np.allclose(box["pose"][:3, [0, 2]], axes, 0, 1e-6),
        "number of points": box["num_lidar_pts"] == points,
        "visibility": least / 100 <= seen <= most / 100,
        "attribute": len(states) == has_states and states <= due_states,
    }
    return [part for part, is_right in right.items() if not is_right]
