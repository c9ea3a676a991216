"""Reads WebDataset shards front to back, as a loader does."""

import io
import json
import tarfile
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from framegate.factory.exports.plan import Exported, Plan
from framegate.factory.exports.readers import comparison
from framegate.factory.exports.readers.found import Found, Thing, pixels_of, require
from framegate.factory.exports.readers.tags import wrong_tags
from framegate.factory.exports.sensors import cameras_of, sweeps_of
from framegate.renderer.data.outputs import OUTPUTS
from framegate.renderer.frame import Array


def read(folder: Path, split: str) -> Iterator[Found]:
    classes = json.loads((folder / "export.json").read_bytes())["options"]["classes"]
    for shard in sorted(folder.glob(f"{split}-*.tar")):
        for key, members in groupby(_members(shard), lambda member: member[0]):
            files = {suffix: io.BytesIO(content) for _, suffix, content in members}
            labels = json.load(files.pop("json"))
            arrays = {
                suffix.removesuffix(".npy"): pixels_of(f) if suffix.endswith("png") else np.load(f)
                for suffix, f in files.items()
            }
            found = _camera(int(key), "", labels, arrays, classes)
            found.more = labels | {"arrays": arrays}
            found.more["cameras"] = {
                name: _camera(int(key), f"rig.{name}.", own, arrays, classes)
                for name, own in labels.get("rig", {}).items()
                if "objects" in own
            }
            yield found


def _camera(
    number: int, prefix: str, labels: dict[str, Any], arrays: dict[str, Array], classes: list[str]
) -> Found:
    maps = {name: arrays[prefix + name] for name in OUTPUTS if prefix + name in arrays}
    things = []
    for row in labels["objects"]:
        name, box, ignored = row.pop("class"), row.pop("xyxy"), row.pop("ignored")
        require(classes.index(name) == row.pop("class_index"), f"{name} is misnumbered")
        things.append(Thing([name], box, ignored, columns=row))
    return Found(number, maps | {"image": arrays[f"{prefix}png"]}, things, labels.get("camera", {}))


def differences(found: Found, exported: Exported, plan: Plan) -> Iterator[str]:
    frame, given, arrays = exported.frame, found.more, found.more["arrays"]
    yield from wrong_tags(given["tags"], exported)
    place = given.get("clip"), given.get("step")
    if exported.rate_hz and place != (exported.clip, exported.step):
        yield "its clip or step is not the release's"
    if frame.record and "record.ego" in plan.provides:
        ego = frame.record["ego"][0]
        if given.get("ego") != {name: ego[name].tolist() for name in ego.dtype.names}:
            yield "its ego pose is missing or not the release's"
    tables = {f"rig.{name}.points": sweep.points for name, sweep in sweeps_of(frame).items()}
    if frame.record and "record.lanes" in plan.provides:
        tables["lanes"] = frame.record["lanes"]
    for name, due in tables.items():
        rows = arrays.get(name, np.zeros(0))
        if (rows.dtype, rows.tobytes()) != (due.dtype, due.tobytes()):
            yield f"its {name} is missing or not the release's"
    for name, sweep in sweeps_of(frame).items():
        if given["rig"][name] != {"world_from_sensor": sweep.world_from_sensor.tolist()}:
            yield f"the pose of {name} is not the release's"
    for name, camera in cameras_of(frame).items():
        holds = {output for output in OUTPUTS if getattr(camera, output) is not None}
        holds |= {f"camera.{key}" for key in ("intrinsics", "world_from_camera", "coefficients")}
        seen = given["cameras"][name], exported._replace(frame=camera), plan
        yield from (f"in {name}, {problem}" for problem in comparison.differences(*seen, holds))


def _members(shard: Path) -> Iterator[tuple[str, str, bytes]]:
    try:
        with tarfile.open(shard, "r:") as tar:
            for member in tar:
                key, _, suffix = member.name.partition(".")
                file = tar.extractfile(member)
                yield key, suffix, file.read() if file else b""
    except tarfile.TarError as error:
        raise ValueError(f"{shard.name} is not a whole tar file: {error}") from None
