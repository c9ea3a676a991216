"""Lays out the street: its roads, markings and pavements, its camera, and then its things."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from framegate.renderer.data.library import Library
from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, kernel, step
from framegate.renderer.numeric.vectors import (
    Vector,
    store_vector,
    stretched,
    turned,
)
from framegate.renderer.spec.worlds.street import (
    CENTRE_LINES,
    EDGE_LINE_INSET_M,
    EDGE_LINES,
    FRONTAGE_DEPTH_M,
    MOUNT_ROOM_M,
    SIDE_ROAD_LENGTH_M,
    STREET_LENGTH_M,
    TALLEST_VEHICLE_M,
    VEHICLE_ROOM_M,
    Scene,
    Stretch,
)
from framegate.renderer.worlds.camera import mount
from framegate.renderer.worlds.layout import NO_MESH, Draws, Layout, add_fixture
from framegate.renderer.worlds.street_routes import ground_m, set_routes
from framegate.renderer.worlds.street_things import propose_things

__all__ = ["ground_m", "set_routes", "world"]


class _Fixtures(NamedTuple):
    """Their meshes, and where they start."""

    terrain: int
    road: int
    side_road: int
    pavement: int
    zebra: int
    centre_line: Array  # by the drawn name
    edge_line: Array
    start_m: float


@inline
def _lay(layout: Layout, count: int, mesh: int, x: float, y: float, scale: Vector) -> int:
    return add_fixture(layout, count, mesh, stretched(scale, (x, y, 0.0)))


@step
def _lay_ground(scene: np.void, meshes: _Fixtures, layout: Layout) -> int:
    width, pavement = np.float64(scene["road_width_m"]), np.float64(scene["pavement_width_m"])
    kerb = np.float64(scene["kerb_height_m"])
    start = meshes.start_m - scene["offset_m"]
    end = start + STREET_LENGTH_M
    junction, opening = np.float64(scene["junction_at_m"]), np.float64(scene["junction_width_m"])
    same = (1.0, 1.0, 1.0)

    n = _lay(layout, int64(0), meshes.terrain, 0.0, 0.0, same)
    n = _lay(layout, n, meshes.road, start, 0.0, (STREET_LENGTH_M, width, 1.0))
    n = _lay(layout, n, meshes.centre_line[int(scene["centre_line"])], start, 0.0, same)
    if scene["junction"]:
        n = _lay(layout, n, meshes.side_road, junction, 0.0, (opening, SIDE_ROAD_LENGTH_M, 1.0))
    if scene["crossing"]:
        n = _lay(
            layout, n, meshes.zebra, np.float64(scene["crossing_at_m"]), 0.0, (1.0, width, 1.0)
        )
    for side in (-1.0, 1.0):
        line_y = side * (width / 2 - EDGE_LINE_INSET_M)
        n = _lay(layout, n, meshes.edge_line[int(scene["edge_line"])], start, line_y, same)
        y = side * (width + pavement) / 2
        stop = junction - opening / 2 if scene["junction"] else end
        n = _lay(layout, n, meshes.pavement, start, y, (stop - start, pavement, kerb))
        if scene["junction"]:
            resume = junction + opening / 2
            n = _lay(layout, n, meshes.pavement, resume, y, (end - resume, pavement, kerb))
    return n


@step
def _mount_camera(camera: np.void, scene: np.void, layout: Layout) -> None:
    across, z = np.float64(camera["across"]), np.float64(camera["height_m"])
    y = min(abs(across), 1.0) * scene["road_width_m"] / 2
    y += min(max(abs(across) - 1, 0.0), 1.0) * scene["pavement_width_m"]
    y = (y + max(abs(across) - 2, 0.0) * FRONTAGE_DEPTH_M) * (-1.0 if across < 0 else 1.0)
    body = turned(camera["yaw_deg"], camera["pitch_deg"], camera["roll_deg"])
    mount(body, (0.0, y, z), layout.world_from_camera)
    on_vehicle = abs(across) <= 1 and z <= TALLEST_VEHICLE_M
    ahead, aside, above = (
        VEHICLE_ROOM_M if on_vehicle else (MOUNT_ROOM_M, MOUNT_ROOM_M, MOUNT_ROOM_M)
    )
    store_vector(layout.camera_room[0], (-ahead, y - aside, 0.0 if on_vehicle else z - above))
    store_vector(layout.camera_room[1], (ahead, y + aside, z + above))


@kernel
def _lay_out(
    fixtures: _Fixtures, stretches: Array, arrangements: Array, draws: Draws, layout: Layout
) -> int:
    _mount_camera(draws.camera[0], draws.scene[0], layout)
    propose_things(stretches, arrangements, draws, layout)
    return _lay_ground(draws.scene[0], fixtures, layout)


def world(scene: Scene, library: Library, _: PackedLibrary) -> Callable[[Draws, Layout], int]:
    def lines(names: tuple[str, ...]) -> Array:
        return np.array([library.first_mesh.get(f"{name}_line", NO_MESH) for name in names])

    single = (library.first_mesh[name] for name in _Fixtures._fields[:-3])
    fixtures = _Fixtures._make([*single, lines(CENTRE_LINES), lines(EDGE_LINES), scene.start_m])
    stretches = np.array(scene.stretches(), float).reshape(-1, len(Stretch._fields))
    return partial(_lay_out, fixtures, stretches, np.array(scene.arrangements(), np.int64))
