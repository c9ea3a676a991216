"""Repeats and leaks among frames with no seeds: by digest, by a lineage key, and by likeness."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from framegate.renderer.data.stack import Stack
from framegate.renderer.frame import Array

NEAR_COPY_SD = 0.1  # the most that any cell of two thumbnails may differ, over the image's own sd

_CELLS = 12  # a side
_SEARCH_AXES = 12
_CANDIDATES = 4

Match = tuple[int, int]  # the position of a frame, and of the earlier one that it repeats


class Prints(NamedTuple):
    """What is kept of each frame, about 300 bytes."""

    image: Array  # uint64 digests
    geometry: Array  # a digest of the depth and the ids, or 0 if no thing is in view
    thumbnail: Array  # (n, cells) float16: grey, with mean 0 and sd 1


def prints_of(stack: Stack) -> Prints:
    images, maps = stack.maps["image"], stack.maps
    geometry = np.zeros(len(stack), np.uint64)
    if "depth_mm" in maps and "instance" in maps:
        for position, (depth, ids) in enumerate(
            zip(maps["depth_mm"], maps["instance"], strict=True)
        ):
            if ids.min() < ids.max():
                geometry[position] = xxh3_64_intdigest(depth.data, xxh3_64_intdigest(ids.data))
    cells = images @ np.ones(3, np.float32)
    for axis in 1, 2:
        starts = np.arange(_CELLS) * images.shape[axis] // _CELLS
        counts = np.maximum(np.diff(starts, append=images.shape[axis]), 1)
        cells = np.add.reduceat(cells, starts, axis) / np.expand_dims(counts, 2 - axis)
    cells = cells.reshape(len(stack), -1)
    cells -= cells.mean(axis=1, keepdims=True)
    thumbnail = cells / np.maximum(cells.std(axis=1, keepdims=True), 1e-3)
    digests = np.array([xxh3_64_intdigest(image.data) for image in images], np.uint64)
    return Prints(digests, geometry, thumbnail.astype(np.float16))


def _first_alike(keys: Array | Sequence[str]) -> Array:
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.asarray(first[inverse])


def repeats(prints: Prints) -> list[Match]:
    first = _first_alike(prints.image)
    return [(int(at), int(first[at])) for at in np.flatnonzero(first != np.arange(len(first)))]


def straddles(keys: Array | Sequence[str], splits: Array) -> list[Match]:
    """The frames whose key first came in another split."""
    first = _first_alike(keys)
    return [(int(at), int(first[at])) for at in np.flatnonzero(splits[first] != splits)]


def near_copies(prints: Prints, splits: Array) -> list[Match]:
    """Frames with the geometry of one in another split, or with its look at any exposure."""
    same_scene = [pair for pair in straddles(prints.geometry, splits) if prints.geometry[pair[0]]]
    return sorted(dict([*same_scene, *_look_alikes(prints.thumbnail, splits)]).items())


def _look_alikes(thumbnails: Array, splits: Array) -> Iterator[Match]:
    """A tree over the main axes finds the few nearest, and the whole thumbnails decide."""
    from scipy.spatial import KDTree

    sample = thumbnails[:: len(thumbnails) // 2000 + 1].astype(np.float32)
    axes = np.linalg.svd(sample - sample.mean(axis=0), full_matrices=False)[2][:_SEARCH_AXES]
    points = thumbnails @ axes.T
    for split in np.unique(splits)[1:]:
        own, others = np.flatnonzero(splits == split), np.flatnonzero(splits < split)
        distances, nearest = KDTree(points[others]).query(
            points[own], _CANDIDATES, distance_upper_bound=NEAR_COPY_SD * _CELLS
        )
        for rank in range(_CANDIDATES):
            found = np.isfinite(distances[:, rank])
            one, other = own[found], others[nearest[found, rank]]
            alike = np.abs(thumbnails[one] - thumbnails[other]).max(axis=1) <= NEAR_COPY_SD
            later, earlier = np.maximum(one, other)[alike], np.minimum(one, other)[alike]
            yield from zip(later.tolist(), earlier.tolist(), strict=True)
