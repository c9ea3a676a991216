"""Whether each proposal had room, given the things that were placed before it."""

import numpy as np

from framegate.gate.layout.proposed import Judgement, Proposed
from framegate.gate.numeric.transforms import bounds
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel, step
from framegate.renderer.spec.constants import TOUCH_M


@step
def _depth_across_faces(
    maps: Array, middles: Array, halves: Array, rows: tuple[int, int], parts: tuple[int, int]
) -> float:
    """The least that two turned boxes overlap along the normal of a face of either."""
    least = np.inf
    for face in range(6):
        x, y, z = maps[rows[face // 3], :, face % 3]
        depth = apart = 0.0
        for box in range(2):
            to_world, middle = maps[rows[box]], middles[rows[box], parts[box]]
            apart = x * middle[0] + y * middle[1] + z * middle[2] - apart
            for axis in range(3):
                along = x * to_world[0, axis] + y * to_world[1, axis] + z * to_world[2, axis]
                depth += abs(along) * halves[rows[box], parts[box], axis]
        least = min(least, (depth - abs(apart)) / np.sqrt(x * x + y * y + z * z))
    return least


@kernel
def _overlap_earlier(
    room: Array,
    turned: tuple[Array, Array, Array],
    placed: Array,
    starts: Array,
    deepest: Array,
) -> None:
    """Raise `deepest` to how far each room reaches into one placed before it in its frame."""
    maps, middles, halves = turned
    for frame in range(len(starts) - 1):
        for earlier in range(starts[frame], starts[frame + 1]):
            for later in range(earlier + 1, starts[frame + 1] if placed[earlier] else 0):
                for pair in range(4):
                    mine, theirs, depth = pair % 2, pair // 2, np.inf
                    for axis in range(3):
                        start = max(room[earlier, mine, 0, axis], room[later, theirs, 0, axis])
                        stop = min(room[earlier, mine, 1, axis], room[later, theirs, 1, axis])
                        depth = min(depth, stop - start)
                    if depth > deepest[later]:
                        pairs = (earlier, later), (mine, theirs)
                        depth = min(depth, _depth_across_faces(maps, middles, halves, *pairs))
                    deepest[later] = max(deepest[later], depth)


def intrusion_m(proposed: Proposed, judged: Judgement, starts: Array) -> Array:
    """How far each proposal reaches where it may not. Above 0, it has no room."""
    low, high = (proposed.meshes.rows[name][proposed.mesh] for name in ("room_low", "room_high"))
    middle, half = bounds(proposed.world_from_mesh[:, None], low, high)
    camera = judged.camera_room[proposed.frame, None]
    shared = np.minimum(middle + half, camera[:, :, 1]) - np.maximum(middle - half, camera[:, :, 0])
    deepest = np.maximum(judged.overhang_m, shared.min(axis=2).max(axis=1))
    turned = proposed.world_from_mesh, np.ascontiguousarray(middle), (high.astype(float) - low) / 2
    room = np.stack([middle - half, middle + half], axis=2)
    _overlap_earlier(room, turned, proposed.placed, starts, deepest)
    return np.asarray(deepest - TOUCH_M)
