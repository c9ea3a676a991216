"""Arrays as .npz files, which are named by a hash of their values."""

import io
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import xxhash

from framegate.renderer.frame import Array

_MAX_FILE_BYTES = 2**28


def digest_of(arrays: Sequence[Array]) -> str:
    digest = xxhash.xxh3_128()
    for array in arrays:
        digest.update(repr(array.shape).encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def write_arrays(arrays: Sequence[Array]) -> bytes:
    """An .npz, at a quicker level of compression than numpy's."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, array in enumerate(arrays):
            with archive.open(f"arr_{number}.npy", "w") as member:
                np.save(member, array)
    return buffer.getvalue()


def read_arrays(path: Path | io.BytesIO, count: int | None = None) -> list[Array]:
    """The first `count` of them, or all."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_FILE_BYTES:
                raise ValueError(f"it unpacks to over {_MAX_FILE_BYTES:,} bytes")
            members = archive.infolist()[:count]
            return [np.lib.format.read_array(archive.open(member)) for member in members]
    except (ValueError, EOFError, MemoryError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} is damaged: {error}") from error
