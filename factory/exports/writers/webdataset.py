"""WebDataset: tar shards with each frame's image, maps and labels side by side."""

import io
import json
import tarfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from framegate.factory.exports.plan import Plan
from framegate.factory.exports.sensors import cameras_of, sweeps_of
from framegate.factory.exports.writers.samples import Label, Sample, sample_of
from framegate.renderer.data.outputs import OUTPUTS
from framegate.renderer.frame import Array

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
    frame, exported, labels = sample.frame, sample.exported, _labels(sample, plan)
    labels["tags"] = sample.tags
    yield from _maps(sample, "", plan.outputs)
    if exported.rate_hz:
        labels |= {"clip": exported.clip, "step": exported.step}
    if frame.record and "record.ego" in plan.provides:
        labels["ego"] = _columns(frame.record["ego"][0])
    if frame.record and "record.lanes" in plan.provides:
        yield "lanes.npy", _npy(frame.record["lanes"])
    for name, camera in cameras_of(frame).items():
        seen = sample_of(exported._replace(frame=camera), plan, Counter())
        outputs = [output for output in OUTPUTS if getattr(camera, output) is not None]
        yield from _maps(seen, f"rig.{name}.", outputs)
        labels.setdefault("rig", {})[name] = _labels(seen, plan)
    for name, sweep in sweeps_of(frame).items():
        yield f"rig.{name}.points.npy", _npy(sweep.points)
        labels.setdefault("rig", {})[name] = {"world_from_sensor": sweep.world_from_sensor.tolist()}
    yield "json", json.dumps(labels, separators=(",", ":")).encode()


def _maps(sample: Sample, prefix: str, outputs: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """They are arrays, since WebDataset's image decoders cut values to 8 bits."""
    yield f"{prefix}png", sample.png()
    for name in outputs:
        if name != "image":
            yield f"{prefix}{name}.npy", _npy(getattr(sample.frame, name))


def _npy(values: Array) -> bytes:
    np.save(buffer := io.BytesIO(), values)
    return buffer.getvalue()


def _labels(sample: Sample, plan: Plan) -> dict[str, Any]:
    labels: dict[str, Any] = {"objects": [_object(label, plan) for label in sample.labels]}
    if camera := sample.frame.camera:
        labels["camera"] = {name: matrix.tolist() for name, matrix in camera.matrices().items()}
        labels["camera"]["lens"] = camera.model._asdict()
    return labels


def _columns(row: Any) -> dict[str, Any]:
    return {name: row[name].tolist() for name in row.dtype.names}


def _object(label: Label, plan: Plan) -> dict[str, Any]:
    columns = _columns(label.row).items()
    return {name: value for name, value in columns if f"objects.{name}" in plan.provides} | {
        "class": label.name,
        "class_index": label.class_index,
        "xyxy": label.box,
        "ignored": label.ignored,
    }
