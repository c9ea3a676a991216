"""Arrays in NPY, NPZ and HDF5 files."""

from pathlib import Path

import numpy as np

from framegate.factory.foreign.readers.errors import FileError, no_such_key
from framegate.renderer.frame import Array

CONTAINERS = (".npy", ".npz", ".h5", ".hdf5")

_MAX_UNPACKED_BYTES = 2**30


def check_unpacked(size: int) -> None:
    if size > _MAX_UNPACKED_BYTES:
        raise FileError(f"unpacks to over the limit of {_MAX_UNPACKED_BYTES // 2**20:,} MB")


def read_array(path: Path, key: str | None) -> Array:
    if path.suffix.lower() == ".npy":
        check_unpacked(path.stat().st_size)
        return np.asarray(np.load(path, allow_pickle=False))
    if path.suffix.lower() == ".npz":
        opened = np.load(path, allow_pickle=False)
    else:
        import h5py

        opened = h5py.File(path, "r", locking=False)
    with opened as arrays:
        key = key or (next(iter(arrays)) if len(arrays) == 1 else None)
        if key is None or key not in arrays:
            raise no_such_key(key, list(arrays))
        if path.suffix.lower() == ".npz":
            check_unpacked(sum(member.file_size for member in arrays.zip.infolist()))
        else:
            check_unpacked(arrays[key].nbytes)
        return np.asarray(arrays[key])
