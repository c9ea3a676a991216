"""64-bit digests of a frame's decoded values, which no codec or file layout can change."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from framegate.renderer.data.stack import Rows, Stack
from framegate.renderer.frame import Array


class Digests(NamedTuple):
    image: Array  # (n,) uint64
    labels: Array


def digests_of(stack: Stack) -> Digests:
    """The labels' digest is the hash of their parts' hashes, in the order of the parts' names."""
    parts = _parts(stack)
    image = parts.pop("image")
    labels = np.array([parts[name] for name in sorted(parts)], "<u8").reshape(-1, len(stack))
    return Digests(image, _of_each(labels.T))


def _parts(stack: Stack) -> dict[str, Array]:
    parts = {name: _of_each(maps) for name, maps in stack.maps.items()}
    if stack.intrinsics is not None and stack.world_from_camera is not None:
        parts["camera.intrinsics"] = _of_each(stack.intrinsics)
        parts["camera.world_from_camera"] = _of_each(stack.world_from_camera)
    if stack.coefficients is not None:
        parts["camera.coefficients"] = _of_each(stack.coefficients)
    if stack.objects is not None:
        parts["objects"] = _of_rows(stack.objects)
    parts |= {f"record.{name}": _of_rows(rows) for name, rows in (stack.record or {}).items()}
    for sensor, own in stack.rig.items():
        parts |= {f"rig.{sensor}.{name}": part for name, part in _parts(own).items()}
    for sensor, (points, poses) in stack.sweeps.items():
        parts[f"rig.{sensor}.points"] = _of_rows(points)
        parts[f"rig.{sensor}.world_from_sensor"] = _of_each(poses)
    return parts


def _of_each(arrays: Array) -> Array:
    return np.array(list(map(xxh3_64_intdigest, np.ascontiguousarray(arrays))), np.uint64)


def _of_rows(table: Rows) -> Array:
    data = table.rows.view(np.uint8).data
    spans = pairwise((table.starts * table.rows.itemsize).tolist())
    return np.array([xxh3_64_intdigest(data[start:stop]) for start, stop in spans], np.uint64)
