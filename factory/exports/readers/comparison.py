"""Compares what a reader found with a frame of the release. It chooses the objects afresh."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from framegate.factory.exports.plan import Exported, Plan
from framegate.factory.exports.readers.found import Found, Thing
from framegate.factory.exports.readers.road_users import due_objects
from framegate.renderer.frame import Array, Camera, Frame

_BOX_ROUNDING_PX = 0.01  # seven decimals of the longest side, with room
_FLOAT32_ROUNDING = 2.0**-22


def differences(
    found: Found, exported: Exported, plan: Plan, holds: Collection[str]
) -> Iterator[str]:
    """`holds` names the fields, and the objects' columns, that the export must have."""
    frame = exported.frame
    for name, due in vars(frame).items():
        if name in holds and not _same_map(found, name, due):
            yield f"its {name} is missing or not the release's"
    if "scene_seed" in holds and found.scene_seed != exported.scene_seed:
        yield f"its scene seed is {found.scene_seed}, not {exported.scene_seed}"
    if found.listed_size not in (None, size := found.maps["image"].shape[1::-1]):
        yield f"its width and height are listed as {found.listed_size}, but are {size}"
    if frame.camera is not None:
        yield from _camera(found, frame.camera, holds)
    if not plan.options.boxes:
        return
    waiting: dict[tuple[int, ...], list[Thing]] = defaultdict(list)
    for thing in found.things:
        box = tuple(round(float(side)) for side in thing.box)
        if max(abs(a - b) for a, b in zip(box, thing.box, strict=True)) > _BOX_ROUNDING_PX:
            yield f"a box lies between pixels, at {[round(side, 2) for side in thing.box]}"
        waiting[box].append(thing)
    for name, box, ignored, row in _due(exported, plan):
        fitting = (
            place
            for place, thing in enumerate(waiting[box])
            if thing.ignored == ignored
            and name in (thing.classes or [name])
            and thing.columns.get("instance", row["instance"]) == row["instance"]
        )
        if (place := next(fitting, None)) is None:
            yield f"the {name} at {list(box)} is missing or misplaced"
            continue
        for part in _wrong_parts(waiting[box].pop(place), row, found, frame, holds):
            yield f"the {name} at {list(box)} has the wrong {part}"
    for box in (box for box, things in waiting.items() if things):
        yield f"it has an object at {list(box)} that the release has not"


def _same_map(found: Found, name: str, due: Array) -> bool:
    values = found.maps.get(name)
    if values is None or values.shape != due.shape:
        return False
    if name == "depth_mm" and found.depth_step_mm:
        due = np.where(due <= found.depth_reach_mm, due, 0)
        return bool(np.abs(values - due).max() <= found.depth_step_mm / 2)
    return values.dtype == due.dtype and np.array_equal(values, due, equal_nan=True)


def _camera(found: Found, camera: Camera, holds: Collection[str]) -> Iterator[str]:
    for name, due in camera.matrices().items():
        if f"camera.{name}" in holds and not np.allclose(found.camera[name], due, 1e-9, 1e-6):
            yield f"its {name} is not the release's"
    model = camera.model._asdict() | {"coefficient_names": list(camera.model.coefficient_names)}
    if "camera.lens" in holds and found.camera.get("lens") != model:
        yield "its lens model is not the release's"


def _due(exported: Exported, plan: Plan) -> Iterator[tuple[str, tuple[int, ...], bool, Any]]:
    frame, options = exported.frame, plan.options
    assert frame.image is not None
    height, width = frame.image.shape[:2]
    for row in due_objects(exported, plan):
        name = exported.classes.names.get(row["label"])
        if name is None or name not in options.classes:
            continue
        if row["amodal_pixels" if plan.hidden else "pixels"] == 0:
            continue
        left, top, right, bottom = row["box"].tolist()
        if options.boxes == "amodal":
            left, top, right, bottom = row["amodal_box"].tolist()
            left = max(left, 0)
            top = max(top, 0)
            right = min(right, width)
            bottom = min(bottom, height)
        if options.min_pixels is None:
            faint = "visible" in row.dtype.names and not row["visible"]
        else:
            faint = row["pixels"] < options.min_pixels
        hidden = options.min_visibility > 0 and row["visible_fraction"] < options.min_visibility
        ignored = bool(faint or hidden or bottom - top < options.min_height_px)
        if options.ignore_regions or not ignored:
            yield name, (left, top, right, bottom), ignored, row


def _wrong_parts(
    thing: Thing, row: Any, found: Found, frame: Frame, holds: Collection[str]
) -> Iterator[str]:
    if "masks" in holds and not _same_mask(thing, row, frame):
        yield "mask"
    columns = dict(thing.columns)
    if "objects.state" in holds:
        columns.setdefault("state", 0)
    if "objects.keypoints" in holds and row["keypoints"].any() and "keypoints" not in columns:
        yield "keypoints"
    if found.camera_from_labels is not None and frame.camera is not None and not thing.ignored:
        pose = frame.camera.world_from_camera
        world_from_labels = pose[:3, :3] @ found.camera_from_labels
        columns["centre_m"] = world_from_labels @ columns["centre_m"] + pose[:3, 3]
        heading = math.radians(row["heading_deg"])
        x, _, z = [math.cos(heading), math.sin(heading), 0] @ world_from_labels
        turned = math.atan2(x, z) - math.pi / 2 - columns.pop("heading")
        if not abs(math.remainder(turned, math.tau)) <= thing.within["heading"]:
            yield "heading"
    for name, value in columns.items():
        due = np.asarray(row[name], float)
        limit = thing.within.get(name, 0) + _FLOAT32_ROUNDING * np.abs(due)
        if np.shape(value) != due.shape or not (np.abs(value - due) <= limit).all():
            yield f"{name}: {np.round(value, 3).tolist()!s:.60}, not {due.round(3).tolist()!s:.60}"


def _same_mask(thing: Thing, row: Any, frame: Frame) -> bool:
    """The gate has shown that `pixels` counts the object's mask."""
    assert frame.instance is not None
    if thing.mask is None or len(thing.mask[0]) != row["pixels"]:
        return False
    return bool((frame.instance[thing.mask] == row["instance"]).all())
