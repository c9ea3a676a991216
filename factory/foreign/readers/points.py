"""A lidar's points."""

import io
from pathlib import Path

import numpy as np

from framegate.factory.foreign.readers.containers import CONTAINERS, check_unpacked, read_array
from framegate.factory.foreign.readers.errors import FileError
from framegate.renderer.frame import Array


def read_points(path: Path, key: str | None, columns: int) -> Array:
    """(N, 3): the first three values of each. A `.bin` has `columns` float32 for each point."""
    check_unpacked(path.stat().st_size)
    if path.suffix.lower() in CONTAINERS:
        rows = read_array(path, key)
    elif path.suffix.lower() == ".bin":
        if (size := path.stat().st_size) % (4 * columns):
            raise FileError(f"has {size} bytes, which is no whole number of {columns} `columns`")
        rows = np.fromfile(path, "<f4").reshape(-1, columns)
    else:
        header, _, body = path.read_bytes().rpartition(b"end_header")
        if header and b"format ascii" not in header:
            raise FileError("is a binary PLY file; only the ASCII form can be read")
        rows = np.loadtxt(io.BytesIO(body), ndmin=2) if body.strip() else np.zeros((0, 3))
    if rows.ndim != 2 or rows.shape[1] < 3:
        raise FileError(f"has the shape {rows.shape}, not points x at least 3 values")
    return rows[:, :3].astype(float)
