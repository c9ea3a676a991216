import h5py
import numpy as np
import OpenEXR
import pytest
from PIL import Image

from framegate.factory.foreign.readers.errors import FileError
from framegate.factory.foreign.readers.pictures import read_pixels

WIDE = np.zeros((1, 8193), np.float32)


def sparse_hdf5(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("depth", (10**6, 10**6), "f4", chunks=(8, 8))


def sparse_npy(path):
    np.lib.format.open_memmap(path, "w+", np.float32, (20_000, 20_000))


WRITERS = {
    "a.png": lambda path: Image.new("1", (4097, 2304)).save(path),
    "a.exr": lambda path: OpenEXR.File({}, {"Z": WIDE}).write(str(path)),
    "a.npz": lambda path: np.savez(path, WIDE),
    "a.npy": sparse_npy,
    "a.h5": sparse_hdf5,
}


@pytest.mark.parametrize("name", WRITERS)
def test_another_generators_picture_past_a_limit_is_refused(tmp_path, name):
    WRITERS[name](tmp_path / name)
    with pytest.raises(FileError, match="over the limit"):
        read_pixels(tmp_path / name, None, as_colours=False)
