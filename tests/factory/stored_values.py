"""Hashes of every value in a release, a column at a time, as its public reader gives them."""

import hashlib
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from framegate.factory import open_release


def arrays_in(frame):
    for name, value in vars(frame).items():
        if isinstance(value, np.ndarray | dict):
            yield from _arrays(name, value)
    if getattr(frame, "camera", None):
        yield "camera.intrinsics", frame.camera.intrinsics
        yield "camera.world_from_camera", frame.camera.world_from_camera


def _arrays(name, value):
    if not isinstance(value, dict | np.ndarray):  # a sensor of the rig
        yield from ((f"{name}.{part}", array) for part, array in arrays_in(value))
    elif parts := (value if isinstance(value, dict) else value.dtype.names):
        for part in parts:
            yield from _arrays(f"{name}.{part}", value[part])
    else:
        yield name, value


def values_of(folder):
    frames, hashes = open_release(folder), defaultdict(hashlib.sha256)
    for frame in frames:
        for name, array in arrays_in(frame):
            hashes[name].update(f"{array.dtype} {array.shape}".encode() + array.tobytes())
    for name, column in frames.manifest.to_pydict().items():
        hashes[f"manifest.{name}"].update(repr(column).encode())
    return {name: hashes[name].hexdigest()[:16] for name in sorted(hashes)}


def read_values(path):
    return dict(line.rsplit(maxsplit=1) for line in Path(path).read_text().splitlines())


if __name__ == "__main__":
    print(*(f"{name} {value}" for name, value in values_of(sys.argv[1]).items()), sep="\n")
