"""Lays the terrain, the roads, their markings and the pavements."""

import numpy as np

from framegate.renderer.data.library import Library
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import int64, step
from framegate.renderer.spec.constants import (
    EDGE_LINE_INSET_M,
    SIDE_ROAD_LENGTH_M,
    STREET_LENGTH_M,
    STREET_START_M,
)
from framegate.renderer.spec.program import CENTRE_LINES, EDGE_LINES

MOST_GROUND_PIECES = 11

_NO_MESH = -1
_SINGLE = ("terrain", "road", "side_road", "pavement", "zebra")
_GROUND_MESHES = np.dtype(
    [
        *((name, "i8") for name in _SINGLE),
        ("centre_line", "i8", len(CENTRE_LINES)),
        ("edge_line", "i8", len(EDGE_LINES)),
    ]
)


def ground_meshes(library: Library) -> Array:
    def lines(names: tuple[str, ...]) -> list[int]:
        return [library.first_mesh.get(f"{name}_line", _NO_MESH) for name in names]

    single = (library.first_mesh[name] for name in _SINGLE)
    return np.array([(*single, lines(CENTRE_LINES), lines(EDGE_LINES))], _GROUND_MESHES)


@step
def _lay(
    instances: Array, count: int, mesh: int, x: float, y: float, scale: tuple[float, float, float]
) -> int:
    if mesh == _NO_MESH:
        return count
    piece = instances[count]
    piece["mesh"] = mesh
    piece["position_m"][0] = x
    piece["position_m"][1] = y
    for axis in range(3):
        piece["scale"][axis] = scale[axis]
    return count + 1


@step
def lay_ground(scene: np.void, meshes: np.void, instances: Array) -> int:
    """Fill the first of the zeroed `instances`, and say how many."""
    width, pavement = np.float64(scene["road_width_m"]), np.float64(scene["pavement_width_m"])
    kerb = np.float64(scene["kerb_height_m"])
    start = STREET_START_M - scene["offset_m"]
    end = start + STREET_LENGTH_M
    junction, opening = np.float64(scene["junction_at_m"]), np.float64(scene["junction_width_m"])
    same = (1.0, 1.0, 1.0)

    n = _lay(instances, int64(0), meshes["terrain"], 0.0, 0.0, same)
    n = _lay(instances, n, meshes["road"], start, 0.0, (STREET_LENGTH_M, width, 1.0))
    n = _lay(instances, n, meshes["centre_line"][int(scene["centre_line"])], start, 0.0, same)
    if scene["junction"]:
        n = _lay(
            instances, n, meshes["side_road"], junction, 0.0, (opening, SIDE_ROAD_LENGTH_M, 1.0)
        )
    if scene["crossing"]:
        at = np.float64(scene["crossing_at_m"])
        n = _lay(instances, n, meshes["zebra"], at, 0.0, (1.0, width, 1.0))
    for side in (-1.0, 1.0):
        line_y = side * (width / 2 - EDGE_LINE_INSET_M)
        n = _lay(instances, n, meshes["edge_line"][int(scene["edge_line"])], start, line_y, same)
        y = side * (width + pavement) / 2
        stop = junction - opening / 2 if scene["junction"] else end
        n = _lay(instances, n, meshes["pavement"], start, y, (stop - start, pavement, kerb))
        if scene["junction"]:
            resume = junction + opening / 2
            n = _lay(instances, n, meshes["pavement"], resume, y, (end - resume, pavement, kerb))
    return n
