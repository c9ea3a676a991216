"""Turns the proposals that had room into instances."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel, step
from framegate.renderer.numeric.vectors import (
    Vector,
    affine,
    axis_of,
    box_round,
    length,
    minus,
    store_affine,
    vector,
)
from framegate.renderer.spec.constants import (
    DETAIL_ERROR_PX,
    DETAIL_MOST_RADIUS_M,
    DETAIL_RADIUS_PX,
    NEAR_M,
)
from framegate.renderer.worlds.layout import Layout


@step
def _level(instance: np.void, mesh: np.void, eye: Vector, px_per_radian: float) -> int:
    """The coarsest level of detail that is true enough, seen from the nearest point of its box."""
    to_world = affine(instance["world_from_mesh"])
    middle, reach = box_round(to_world, vector(mesh["low"]), vector(mesh["high"]))
    x, y, z = minus(middle, eye)
    gap = (max(abs(x) - reach[0], 0.0), max(abs(y) - reach[1], 0.0), max(abs(z) - reach[2], 0.0))
    px_per_m = px_per_radian / max(length(gap), NEAR_M)
    radius_px = px_per_m * min(length(reach), DETAIL_MOST_RADIUS_M)
    scale = max(
        length(axis_of(to_world, 0)), length(axis_of(to_world, 1)), length(axis_of(to_world, 2))
    )
    level = 0
    for coarser in range(1, len(mesh["error_m"])):
        error_px = px_per_m * scale * mesh["error_m"][coarser]
        if error_px <= DETAIL_ERROR_PX and radius_px <= DETAIL_RADIUS_PX[coarser - 1]:
            level = coarser
    return level


@kernel
def place(layout: Layout, count: int, is_countable: Array, px_per_radian: float) -> int:
    """Add instances after the first `count`, and return how many there then are."""
    meshes, eye, next_id = layout.meshes, axis_of(affine(layout.world_from_camera), 3), 1
    for row in layout.placed[: layout.progress[0]["placed"]]:
        proposal = layout.proposals[row]
        first = proposal["mesh"]
        for mesh in range(first, first + 1 + meshes[first]["has_next_part"]):
            instance, count = layout.instances[count], count + 1
            instance["mesh"], instance["owner"] = mesh, row + 1
            store_affine(instance["world_from_mesh"], affine(proposal["world_from_mesh"]))
            instance["level"] = _level(instance, meshes[mesh], eye, px_per_radian)
            if is_countable[meshes[mesh]["label"]]:
                instance["instance"], next_id = next_id, next_id + 1
    return count
