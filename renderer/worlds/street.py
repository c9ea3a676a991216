"""Lays out the street: its roads, markings and pavements, and things in zones along them."""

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
    box_round,
    store_affine,
    store_vector,
    stretched,
    turned,
    vector,
)
from framegate.renderer.spec.constants import TOUCH_M
from framegate.renderer.spec.worlds.street import (
    ABREAST_GAP_M,
    CENTRE_LINES,
    EDGE_LINE_INSET_M,
    EDGE_LINES,
    FRONTAGE_DEPTH_M,
    MOUNT_ROOM_M,
    SIDE_ROAD_LENGTH_M,
    SIDES,
    STREET_LENGTH_M,
    TALLEST_VEHICLE_M,
    VEHICLE_ROOM_M,
    ZONES,
    Scene,
    Stretch,
)
from framegate.renderer.worlds.camera import mount
from framegate.renderer.worlds.layout import NO_MESH, Draws, Layout, add_fixture, sized

_ROAD, _PAVEMENT = ZONES.index("road"), ZONES.index("pavement")
_LEFT = SIDES.index("left")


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


class _Footprint(NamedTuple):
    """Where a thing stands, and half the sides of the rectangle along the road that holds it."""

    x: float
    y: float
    half_length: float
    half_width: float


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


@step
def _zone(scene: np.void, zone: int) -> tuple[float, float]:
    """How far its edges are from the centre line."""
    kerb = scene["road_width_m"] / 2
    if zone == _ROAD:
        return -kerb, kerb
    back = kerb + scene["pavement_width_m"]
    return (kerb, back) if zone == _PAVEMENT else (back, back + FRONTAGE_DEPTH_M)


@step
def _standing(
    thing: np.void,
    reach: Vector,
    zone: tuple[float, float],
    side: float,
    stretch: Array,
    row_ends: Array,
) -> _Footprint:
    """Where the draws say. `row_ends` holds where each side's row ends so far, or NaN."""
    nearest, furthest = max(zone[0] + reach[1], 0.0), zone[1] - reach[1]
    way, row = stretch[2], int(thing["side"])
    x = stretch[1] + way * thing["along_m"]
    if not np.isnan(row_ends[row]):
        x += row_ends[row] + way * reach[0]
        row_ends[row] = x + way * reach[0]
    y = side * (nearest + thing["across"] * (furthest - nearest))
    return _Footprint(x, y, reach[0], reach[1])


@step
def _beside(last: _Footprint, reach: Vector, side: float, faces_across: bool) -> _Footprint:
    """Next to the one before, along whichever axis is nearer to abreast."""
    x, y = last.x, last.y
    if faces_across:
        x += last.half_length + ABREAST_GAP_M + reach[0]
    else:
        y += side * (last.half_width + ABREAST_GAP_M + reach[1])
    return _Footprint(x, y, reach[0], reach[1])


@step
def _fits(at: _Footprint, side: float, zone: int, scene: np.void) -> bool:
    inner, outer = _zone(scene, zone)
    if max(inner - side * at.y, side * at.y - outer) + at.half_width > TOUCH_M:
        return False
    if zone == _ROAD or not scene["junction"]:
        return True
    clear = abs(at.x - scene["junction_at_m"]) - scene["junction_width_m"] / 2 - at.half_length
    return bool(clear > -TOUCH_M)


@kernel
def _lay_out(
    meshes: Array,
    fixtures: _Fixtures,
    stretches: Array,
    row_ends: Array,
    draws: Draws,
    layout: Layout,
) -> int:
    scene = draws.scene[0]
    _mount_camera(draws.camera[0], scene, layout)
    leader, at = 0, _Footprint(0.0, 0.0, 0.0, 0.0)  # one that joins another takes the leader's way
    for row, thing in enumerate(draws.things):
        stretch = stretches[int(thing["group"])]
        if thing["index"] == 0:
            row_ends[0] = row_ends[1] = stretch[0]
        leader = leader if thing["beside"] and thing["index"] > 0 else row
        zone, on_left = int(draws.things[leader]["zone"]), draws.things[leader]["side"] == _LEFT
        side = 1.0 if on_left else -1.0
        turn = turned(draws.things[leader]["heading_deg"] + 180.0 * on_left, 0.0, 0.0)
        proposal, to_world = layout.proposals[row], sized(turn, thing)
        mesh = meshes[proposal["mesh"]]
        _, reach = box_round(to_world, vector(mesh["room_low"][0]), vector(mesh["room_high"][0]))
        if leader == row:
            at = _standing(thing, reach, _zone(scene, zone), side, stretch, row_ends)
        else:
            at = _beside(at, reach, side, abs(turn[1][0]) > abs(turn[0][0]) + TOUCH_M)
        raised = zone == _PAVEMENT and not mesh["layer"]
        store_affine(proposal["world_from_mesh"], to_world)
        store_vector(
            proposal["world_from_mesh"][:, 3],
            (at.x, at.y, scene["kerb_height_m"] if raised else 0.0),
        )
        layout.fits[row] = _fits(at, side, zone, scene)
    return _lay_ground(scene, fixtures, layout)


def world(scene: Scene, library: Library, packed: PackedLibrary) -> Callable[[Draws, Layout], int]:
    def lines(names: tuple[str, ...]) -> Array:
        return np.array([library.first_mesh.get(f"{name}_line", NO_MESH) for name in names])

    single = (library.first_mesh[name] for name in _Fixtures._fields[:-3])
    fixtures = _Fixtures._make([*single, lines(CENTRE_LINES), lines(EDGE_LINES), scene.start_m])
    stretches = np.array(scene.stretches(), float).reshape(-1, len(Stretch._fields))
    return partial(_lay_out, packed.meshes, fixtures, stretches, np.zeros(len(SIDES)))
