"""Reads a Cityscapes folder."""

import json
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import value_indices
from scipy.spatial.transform import Rotation

from framegate.factory.exports.plan import Exported, Plan
from framegate.factory.exports.readers.found import Found, Thing, numbers_in, pixels_of, require
from framegate.factory.exports.sensors import cameras_of, right_camera
from framegate.factory.formats.cityscapes import LABELS
from framegate.renderer.frame import Array

_PREFIX = "framegate_000000_"
# Cityscapes' label ids, in the order of their training ids. Other classes follow them.
_TRAINED = (7, 8, 11, 12, 13, 17, *range(19, 29), 31, 32, 33)
_ANGLES = ("yaw", "pitch", "roll")
_ROUNDING = 1e-9  # nine decimals
_RIGID = 1e-4  # the gate lets a pose be 1e-5 from a rotation, and three angles each gather that


def read(folder: Path, split: str) -> Iterator[Found]:
    if split == "validation" and not (folder / "gtFine" / split).exists():
        split = "val"
    images, truth = (folder / kind / split / "framegate" for kind in ("leftImg8bit", "gtFine"))
    class_ids = json.loads((folder / "export.json").read_bytes())["class_ids"]
    names, train_ids = {label: name for name, label in class_ids.items()}, np.full(256, 255)
    for train_id, label in enumerate([*_TRAINED, *sorted(set(names) - set(range(34)))]):
        train_ids[label] = train_id
    for number in numbers_in(images, _PREFIX, "_leftImg8bit.png"):
        stem = f"{_PREFIX}{number:06d}"
        labels, trained, ids = (
            pixels_of(truth / f"{stem}_gtFine_{kind}Ids.png")
            for kind in ("label", "labelTrain", "instance")
        )
        require((train_ids[labels] == trained).all(), "its training ids are not its labels'")
        counted = ids >= 1000
        require((np.where(counted, ids // 1000, ids) == labels).all(), "an id has another class")
        things = []
        for value, (rows, columns) in value_indices(ids * counted, ignore_value=0).items():
            box = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            things.append(Thing([names[value // 1000]], box, mask=(rows, columns)))
        image = pixels_of(images / f"{stem}_leftImg8bit.png")
        found = Found(number, {"image": image, "semantic": labels}, things)
        found.more = {
            "ids": ids,
            "colours": pixels_of(truth / f"{stem}_gtFine_color.png"),
            "polygons": json.loads((truth / f"{stem}_gtFine_polygons.json").read_bytes()),
        }
        for kind, ending in ("camera", "json"), ("disparity", "png"), ("rightImg8bit", "png"):
            if (path := folder / kind / split / "framegate" / f"{stem}_{kind}.{ending}").exists():
                found.more[kind] = (
                    pixels_of(path) if ending == "png" else json.loads(path.read_bytes())
                )
        yield found


def differences(found: Found, exported: Exported, plan: Plan) -> Iterator[str]:
    palette = np.array([(*LABELS.get(label, ("", (0, 0, 0)))[1], 255) for label in range(256)])
    if not np.array_equal(palette[found.maps["semantic"]], found.more["colours"]):
        yield "its colours are not its labels'"
    yield from _wrong_polygons(found.more["polygons"], found.more["ids"], plan)
    frame, right = exported.frame, right_camera(exported.frame)
    due: Any = right and cameras_of(frame)[right].image
    if right and not np.array_equal(found.more.get("rightImg8bit", ()), due):
        yield "its right image is missing or not the release's"
    if not (frame.camera and frame.camera.model.is_pinhole):
        return
    placed, lens = found.more["camera"]["extrinsic"], found.more["camera"]["intrinsic"]
    focal_and_centre = frame.camera.lens.matrix()[[0, 1, 0, 1], [0, 1, 2, 2]]
    if not np.allclose([lens[n] for n in ("fx", "fy", "u0", "v0")], focal_and_centre, 0, _ROUNDING):
        yield "its intrinsics are not the release's"
    if abs(placed["baseline"] - (frame.baseline_m(right) if right else 0.22)) > _ROUNDING:
        yield "its baseline is not the release's"
    if not _is_placed(placed, frame.camera.world_from_camera, exported.record):
        yield "its extrinsics are not the release's"
    if frame.depth_mm is not None:
        coded = found.more["disparity"]
        steps = np.nan_to_num(256 * lens["fx"] * placed["baseline"] / frame.points_m()[..., 2])
        may_lack = (steps == 0) | (steps > 2**16 - 2)
        is_right = (abs(coded - 1.0 - steps) < 0.501) & (steps > 0)
        if not np.where(coded > 0, is_right, may_lack).all():
            yield "its disparity is not the release's"


def _is_placed(placed: dict[str, float], pose: Array, record: dict[str, Array]) -> bool:
    """With no vehicle in the record, only heights above the ground can be compared."""
    ahead, left, up = Rotation.from_euler("ZYX", [placed[n] for n in _ANGLES]).as_matrix().T
    mounted = np.column_stack([-left, -up, ahead, [placed[axis] for axis in "xyz"]])
    if "ego" not in record:
        aside = [placed["x"], placed["y"], ahead[1], min(ahead[0], 0)]
        height_m = record["camera"]["height_m"][0] if "camera" in record else pose[2, 3]
        return np.allclose([*aside, *mounted[2]], [0, 0, 0, 0, *pose[2, :3], height_m], 0, _RIGID)
    vehicle = record["ego"]["world_from_vehicle"][0][:3]
    return np.allclose(vehicle @ np.vstack([mounted, [0, 0, 0, 1]]), pose[:3], 0, _RIGID)


def _wrong_polygons(document: dict[str, Any], ids: Array, plan: Plan) -> Iterator[str]:
    """Paints them as Cityscapes' scripts do. Only a line that joins two pieces of an object may
    cover a pixel that is not that object's, and only one of another object."""
    if (size := (document["imgWidth"], document["imgHeight"])) != ids.shape[::-1]:
        yield f"its polygons are for an image of {size}"
        return
    names = plan.classes.names | {label: name for label, (name, _) in LABELS.items()}
    counted = {*range(24, 34), *(label for label in plan.classes.countable_ids if label > 33)}
    painted, lines, held = Image.new("I", size, -1), Image.new("1", size), set()
    paint, mark = ImageDraw.Draw(painted), ImageDraw.Draw(lines)
    for entry in document["objects"]:
        vertices = [(x, y) for x, y in entry["polygon"]]
        due = int(ids[vertices[0][::-1]])
        is_object = due >= 1000
        label = due // 1000 if is_object else due
        name = names.get(label, str(label)) + "group" * (due in counted)
        if entry["label"] != name or (is_object and due in held):
            yield f"the polygon at {vertices[0]} is not the one {name} that is there"
        held.add(due)
        paint.polygon(vertices, due)
        sides = set(pairwise([*vertices, vertices[0]])) if is_object else set()
        for side in sides & {(end, start) for start, end in sides}:
            mark.line(side, 1)
    excused = np.asarray(lines) & (ids >= 1000)
    if wrong := np.count_nonzero((np.asarray(painted) != ids) & ~excused):
        yield f"its polygons paint {wrong} pixels otherwise than its maps"
