"""YOLO: a text file of boxes beside each image, and `data.yaml`."""

import json
import logging
from collections.abc import Iterable
from pathlib import Path

from framegate.factory.exports.plan import Plan
from framegate.factory.exports.writers.samples import Label, Sample, made

_log = logging.getLogger("framegate")


def write(folder: Path, plan: Plan, split: str, samples: Iterable[Sample]) -> None:
    if not (folder / "data.yaml").exists():
        _describe(folder, plan)
    images, labels = made(folder / "images" / split), made(folder / "labels" / split)
    for sample in samples:
        (images / f"{sample.name}.png").write_bytes(sample.png())
        rows = (
            f"{label.class_index} {' '.join(f'{value:.7f}' for value in place_of(label, sample))}\n"
            for label in sample.targets
        )
        (labels / f"{sample.name}.txt").write_text("".join(rows))


def place_of(label: Label, sample: Sample) -> tuple[float, float, float, float]:
    """The box's centre and size, as shares of the image."""
    left, top, right, bottom = label.box
    across, down = sample.width, sample.height
    centre = (left + right) / 2 / across, (top + bottom) / 2 / down
    return *centre, (right - left) / across, (bottom - top) / down


def _describe(folder: Path, plan: Plan) -> None:
    """`train` and `val` must be there, and are never the same frames."""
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
    lines.append(f"names: {json.dumps(plan.options.classes)}")
    (folder / "data.yaml").write_text("\n".join([*lines, ""]))
