"""WebDataset: tar shards with each frame's image, maps and labels side by side."""

import io
import json
import tarfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from framegate.factory.exports.plan import Plan
from framegate.factory.exports.writers.samples import Label, Sample

SHARD_BYTES = 256 * 2**20


def write(folder: Path, plan: Plan, split: str, samples: Iterable[Sample]) -> None:
    rest = iter(samples)
    for shard, first in enumerate(rest):
        with tarfile.open(folder / f"{split}-{shard:06d}.tar", "w") as tar:
            for sample in chain([first], rest):
                for suffix, content in _members(sample, plan):
                    member = tarfile.TarInfo(f"{sample.name}.{suffix}")  # of no time and no owner
                    member.size = len(content)
                    tar.addfile(member, io.BytesIO(content))
                if tar.offset >= SHARD_BYTES:
                    break


def _members(sample: Sample, plan: Plan) -> Iterator[tuple[str, bytes]]:
    """Maps are arrays, since WebDataset's image decoders cut values to 8 bits."""
    yield "png", sample.png()
    for name in plan.outputs:
        if name != "image":
            buffer = io.BytesIO()
            np.save(buffer, getattr(sample.frame, name))
            yield f"{name}.npy", buffer.getvalue()
    labels: dict[str, Any] = {"objects": [_object(label, plan) for label in sample.labels]}
    if camera := sample.frame.camera:
        labels["camera"] = {name: matrix.tolist() for name, matrix in camera.matrices().items()}
        labels["camera"]["lens"] = camera.model._asdict()
    yield "json", json.dumps(labels, separators=(",", ":")).encode()


def _object(label: Label, plan: Plan) -> dict[str, Any]:
    columns = [name for name in label.row.dtype.names if f"objects.{name}" in plan.provides]
    return {name: label.row[name].tolist() for name in columns} | {
        "class": label.name,
        "class_index": label.class_index,
        "xyxy": label.box,
        "ignored": label.ignored,
    }
