"""RGB images as ordinary PNGs with one IDAT chunk and the Up filter, which numpy does in bulk."""

import struct
from collections.abc import Sequence

import numpy as np
from isal import igzip_lib, isal_zlib

from framegate.factory.store.maps import add_down, subtract_down
from framegate.renderer.frame import Array

_UP = 2
_LEVEL = 3  # ISA-L's lower levels are quicker, but their bytes can depend on the stack's address
_WINDOW_BITS = 2  # in noise, far matches are chance ones that cost both time and bytes
_MEMORY = igzip_lib.MEM_LEVEL_EXTRA_LARGE  # longer blocks, and so fewer code tables to build
_IDAT_CRC = isal_zlib.crc32(b"IDAT")


def _chunk(kind: bytes, data: bytes) -> bytes:
    return (
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", isal_zlib.crc32(kind + data))
    )


def _start(height: int, width: int) -> bytes:
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)  # 8-bit RGB, not interlaced
    return b"\x89PNG\r\n\x1a\n" + _chunk(b"IHDR", header)


_END = _chunk(b"IEND", b"")


def _around(start: bytes, deflated: bytes | memoryview) -> tuple[bytes, bytes]:
    crc = isal_zlib.crc32(deflated, _IDAT_CRC)
    return start + len(deflated).to_bytes(4) + b"IDAT", crc.to_bytes(4) + _END


def encode(images: Array) -> list[bytes]:
    """(n, H, W, 3) uint8 as n files."""
    count, height, width, _ = images.shape
    lines = np.empty((count, height, 1 + 3 * width), np.uint8)
    lines[:, :, 0] = _UP
    subtract_down(images.reshape(count, height, 3 * width), lines[:, :, 1:])
    start, files = _start(height, width), []
    for image in lines:
        deflated = igzip_lib.compress(image, _LEVEL, igzip_lib.COMP_ZLIB, _MEMORY, _WINDOW_BITS)
        before, after = _around(start, deflated)
        files.append(b"".join((before, deflated, after)))
    return files


def decode(files: Sequence[memoryview], height: int, width: int) -> Array:
    """The inverse of `encode`. Any other file, be it a valid PNG, is a ValueError."""
    start, size = _start(height, width), height * (1 + 3 * width)
    head, tail = len(start) + 8, 4 + len(_END)
    images = np.empty((len(files), height, 3 * width), np.uint8)
    for position, file in enumerate(files):
        deflated, inflater = file[head:-tail], isal_zlib.decompressobj()
        if (bytes(file[:head]), bytes(file[-tail:])) != _around(start, deflated):
            raise ValueError(f"an image is not an intact {width}x{height} PNG")
        try:
            inflated = inflater.decompress(deflated, size + 1)
        except isal_zlib.error as error:  # type: ignore[misc]
            raise ValueError(f"an image cannot be inflated: {error}") from None
        if len(inflated) != size or not inflater.eof:
            raise ValueError("an image inflates to the wrong size")
        if inflated[:: 1 + 3 * width].count(_UP) != height:
            raise ValueError("an image has another filter than Up")
        images[position] = np.frombuffer(inflated, np.uint8).reshape(height, -1)[:, 1:]
    add_down(images)
    return images.reshape(len(files), height, width, 3)
