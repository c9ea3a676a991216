"""YOLO: a text file of boxes, outlines or poses for each image, and `data.yaml`."""

import json
import logging
from collections.abc import Callable, Iterable
from pathlib import Path

from framegate.factory.exports.plan import Plan
from framegate.factory.exports.writers.outlines import joined, outlines
from framegate.factory.exports.writers.samples import Label, Sample, made

_log = logging.getLogger("framegate")


def write_boxes(folder: Path, plan: Plan, split: str, samples: Iterable[Sample]) -> None:
    _write(folder, plan, split, samples, place_of)


def write_segments(folder: Path, plan: Plan, split: str, samples: Iterable[Sample]) -> None:
    _write(folder, plan, split, samples, outline_of)


def write_poses(folder: Path, plan: Plan, split: str, samples: Iterable[Sample]) -> None:
    names = plan.classes.keypoints
    more = f"kpt_shape: [{len(names)}, 3]", f"flip_idx: {mirrored(names)}"
    _write(folder, plan, split, samples, pose_of, more)


def _write(
    folder: Path,
    plan: Plan,
    split: str,
    samples: Iterable[Sample],
    values_of: Callable[[Label, Sample], Iterable[float]],
    more_lines: Iterable[str] = (),
) -> None:
    if not (folder / "data.yaml").exists():
        _describe(folder, plan, more_lines)
    images, labels = made(folder / "images" / split), made(folder / "labels" / split)
    for sample in samples:
        (images / f"{sample.name}.png").write_bytes(sample.png())
        rows = ([label.class_index, *values_of(label, sample)] for label in sample.targets)
        texts = (
            " ".join(f"{v}" if isinstance(v, int) else f"{v:.7f}" for v in row) for row in rows
        )
        (labels / f"{sample.name}.txt").write_text("".join(f"{text}\n" for text in texts))


def place_of(label: Label, sample: Sample) -> tuple[float, float, float, float]:
    """The box's centre and size, as shares of the image."""
    left, top, right, bottom = label.box
    across, down = sample.width, sample.height
    centre = (left + right) / 2 / across, (top + bottom) / 2 / down
    return *centre, (right - left) / across, (bottom - top) / down


def outline_of(label: Label, sample: Sample) -> list[float]:
    shares = joined(outlines(sample.mask_of(label))) / (sample.width, sample.height)
    return list(shares.ravel().tolist())


def pose_of(label: Label, sample: Sample) -> list[float]:
    """The box, and each keypoint in the box's coordinates, with COCO's flag."""
    values = list(place_of(label, sample))
    for x, y, flag in label.row["keypoints"].tolist():
        place = [(x + 0.5) / sample.width, (y + 0.5) / sample.height] if flag else [0, 0]
        values += [*place, int(flag)]
    return values


def mirrored(names: list[str]) -> list[int]:
    """Which keypoint each one becomes when an image is flipped."""
    other = {"left": "right", "right": "left"}
    return [names.index("_".join(other.get(w, w) for w in name.split("_"))) for name in names]


def _describe(folder: Path, plan: Plan, more_lines: Iterable[str]) -> None:
    """`train` and `val` must be there, and are never the same frames.

    With no `path`, the folders are found from the file's own, wherever that is moved to.
    """
    held_out = ["val", "validation", "valid", "test", *sorted(set(plan.splits) - {"train"})]
    roles = {"train": "train", "val": next((n for n in held_out if n in plan.splits), "val")}
    if roles["val"] == "test":
        _log.warning("There is no validation split, so `val` in data.yaml is the test split.")
    elif "test" in plan.splits:
        roles["test"] = "test"
    for role, split in roles.items():
        if split not in plan.splits:
            _log.warning("There is no split for `%s` in data.yaml, so its folder is empty.", role)
            made(folder / "images" / split)
    lines = [f"{role}: images/{split}" for role, split in roles.items()]
    lines += [f"nc: {len(plan.options.classes)}", f"names: {json.dumps(plan.options.classes)}"]
    (folder / "data.yaml").write_text("\n".join([*lines, *more_lines, ""]))
