"""Lays out the street: its camera, its things, and then its ground."""

from collections.abc import Callable
from functools import partial

import numpy as np

from framegate.renderer.data.library import Library
from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel, step
from framegate.renderer.numeric.vectors import store_vector, turned
from framegate.renderer.spec.worlds.street import (
    CENTRE_LINES,
    EDGE_LINES,
    FRONTAGE_DEPTH_M,
    MOUNT_ROOM_M,
    SKYLINES,
    TALLEST_VEHICLE_M,
    VEHICLE_ROOM_M,
    Scene,
)
from framegate.renderer.worlds.camera import mount
from framegate.renderer.worlds.layout import NO_MESH, Draws, Layout
from framegate.renderer.worlds.streets.fixtures import (
    MOST_STATIONS,
    Meshes,
    Site,
    lay_fixtures,
    list_stations,
)
from framegate.renderer.worlds.streets.plan import Plan, plan_of
from framegate.renderer.worlds.streets.relief import crown_m, ground_m, incline, set_on_ground
from framegate.renderer.worlds.streets.routes import set_routes
from framegate.renderer.worlds.streets.things import groups_of, propose_things

__all__ = ["ground_m", "incline", "set_on_ground", "set_routes", "world"]


@step
def _mount_camera(camera: np.void, plan: Plan, layout: Layout) -> None:
    across, z = np.float64(camera["across"]), np.float64(camera["height_m"])
    y = plan.median_m + min(abs(across), 1.0) * (plan.kerb_m - plan.median_m)
    y += min(max(abs(across) - 1, 0.0), 1.0) * (plan.back_m - plan.kerb_m)
    y = (
        (y + max(abs(across) - 2, 0.0) * FRONTAGE_DEPTH_M)
        * plan.hand
        * (-1.0 if across < 0 else 1.0)
    )
    body = turned(camera["yaw_deg"], camera["pitch_deg"], camera["roll_deg"])
    mount(body, (0.0, y, z + crown_m(plan, y)), layout.world_from_camera)
    on_vehicle = abs(across) <= 1 and z <= TALLEST_VEHICLE_M
    ahead, aside, above = (
        VEHICLE_ROOM_M if on_vehicle else (MOUNT_ROOM_M, MOUNT_ROOM_M, MOUNT_ROOM_M)
    )
    store_vector(layout.camera_room[0], (-ahead, y - aside, 0.0 if on_vehicle else z - above))
    store_vector(layout.camera_room[1], (ahead, y + aside, z + above))


@kernel
def _lay_out(
    meshes: Meshes, groups: Array, start_m: float, room: Array, draws: Draws, layout: Layout
) -> int:
    scene = draws.scene[0]
    plan = plan_of(scene)
    _mount_camera(draws.camera[0], plan, layout)
    propose_things(plan, groups, draws, layout)
    stations = room[: list_stations(plan, start_m - scene["offset_m"], room)]
    return lay_fixtures(Site(plan, meshes, stations, layout), scene)


def world(scene: Scene, library: Library, _: PackedLibrary) -> Callable[[Draws, Layout], int]:
    def by_name(names: tuple[str, ...], kind: str) -> Array:
        return np.array([library.first_mesh.get(f"{name}_{kind}", NO_MESH) for name in names])

    single = (library.first_mesh[name] for name in Meshes._fields[:-3])
    drawn = by_name(CENTRE_LINES, "line"), by_name(EDGE_LINES, "line"), by_name(SKYLINES, "skyline")
    meshes = Meshes._make([*single, *drawn])
    return partial(_lay_out, meshes, groups_of(scene), scene.start_m, np.zeros(MOST_STATIONS))
