"""A bounding volume hierarchy over the triangles of one mesh."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.frame import Array


class Tree(NamedTuple):
    """Node 1 is the root, and n has the children 2n and 2n + 1. The last half are the targets."""

    targets: Array
    boxes: Array  # of each node: its least and greatest corner
    stack: Array  # room for the nodes that wait during a search


def tree_of(triangles: Array) -> Tree:
    """Sorted along a Z-order curve, neighbours in the list are neighbours in space."""
    middles = triangles.min(axis=1) + triangles.max(axis=1)
    middles -= middles.min(axis=0)
    cells = (middles * (1023 / max(middles.max(), 1e-30))).astype(np.int64)
    codes = sum((cells[:, n % 3] >> n // 3 & 1) << n for n in range(30))
    targets = triangles[np.argsort(codes, kind="stable")]
    leaves = 1 << (len(targets) - 1).bit_length()
    boxes = np.tile([[np.inf], [-np.inf]], (2 * leaves, 1, 3))
    boxes[leaves:][: len(targets)] = np.stack([targets.min(axis=1), targets.max(axis=1)], axis=1)
    while leaves := leaves // 2:
        left, right = boxes[2 * leaves : 4 * leaves : 2], boxes[2 * leaves + 1 : 4 * leaves : 2]
        boxes[leaves : 2 * leaves, 0] = np.minimum(left[:, 0], right[:, 0])
        boxes[leaves : 2 * leaves, 1] = np.maximum(left[:, 1], right[:, 1])
    return Tree(targets, boxes, np.empty(64, np.int64))
