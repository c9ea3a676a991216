"""Lays out the yard: sloping ground with walls and shelves, and things in any orientation."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from framegate.renderer.data.library import Library
from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import arctan2, sin_cos
from framegate.renderer.numeric.jit import inline, int64, kernel, step
from framegate.renderer.numeric.vectors import (
    ORIGIN,
    Affine,
    Vector,
    apply,
    apply_row,
    box_round,
    compose,
    from_columns,
    store_affine,
    store_vector,
    stretched,
    turned,
    vector,
)
from framegate.renderer.spec.constants import TOUCH_M
from framegate.renderer.spec.worlds.yard import (
    BOARD_THICKNESS_M,
    CAMERA_ROOM_M,
    WALL_THICKNESS_M,
    ZONES,
    Scene,
)
from framegate.renderer.worlds.camera import mount
from framegate.renderer.worlds.layout import (
    NO_OBSTACLE,
    NO_SHELVES,
    SHELF_ABOVE,
    ZONE_EDGE,
    Draws,
    Layout,
    add_fixture,
    sized,
)
from framegate.renderer.worlds.relations import anchor_of, is_related, place_by
from framegate.renderer.worlds.trying import next_try

_SHELVES = ZONES.index("shelves")


class _Fixtures(NamedTuple):
    """Their meshes."""

    hillside: int
    floor: int
    wall_slab: int
    shelf_slab: int


class _Zone(NamedTuple):
    """A rectangle on the map, and heights above the ground."""

    low: tuple[float, float]
    high: tuple[float, float]
    surface: float
    ceiling: float


@step
def _sloping(scene: np.void, sign: float) -> Affine:
    """Raises each point by the ground's height there, or lowers it. Upright stays upright."""
    sin_slope, cos_slope = sin_cos(np.float64(scene["slope_deg"]))
    sin, cos = sin_cos(np.float64(scene["uphill_deg"]))
    rise = sign * sin_slope / cos_slope
    return from_columns((1.0, 0.0, rise * cos), (0.0, 1.0, rise * sin), (0.0, 0.0, 1.0), ORIGIN)


@inline
def _half_sides(scene: np.void) -> tuple[float, float]:
    return scene["length_m"] / 2, scene["width_m"] / 2


@step
def _lay_walls(scene: np.void, mesh: int, layout: Layout, count: int) -> int:
    """Each runs anticlockwise along its side, and on round the next corner."""
    half_length, half_width = _half_sides(scene)
    for side in range(int(scene["walls"])):
        out, half = (half_width, half_length) if side % 2 else (half_length, half_width)
        along = (0.0, 2 * half + WALL_THICKNESS_M, 0.0)
        up = (0.0, 0.0, np.float64(scene["wall_height_m"]))
        at_x = from_columns(along, up, (WALL_THICKNESS_M, 0.0, 0.0), (out, -half, 0.0))
        level = compose(turned(90.0 * side, 0.0, 0.0), at_x)
        count = add_fixture(layout, count, mesh, compose(_sloping(scene, 1.0), level))
    return count


@step
def _lay_shelves(scene: np.void, mesh: int, layout: Layout, count: int) -> int:
    """The boards, and then an upright at each end."""
    (half_length, half_width), shelves = _half_sides(scene), int(scene["shelves"])
    depth, gap = np.float64(scene["shelf_depth_m"]), np.float64(scene["shelf_gap_m"])
    inner, ground = half_width - BOARD_THICKNESS_M, _sloping(scene, 1.0)
    for shelf in range(1, shelves + 1):
        corner = (half_length - depth, -inner, shelf * gap - BOARD_THICKNESS_M)
        board = stretched((depth, 2 * inner, BOARD_THICKNESS_M), corner)
        count = add_fixture(layout, count, mesh, compose(ground, board))
    for end in range(2 if shelves else 0):
        foot = (half_length - depth, half_width if end else -inner, 0.0)
        upright = from_columns(
            (depth, 0.0, 0.0), (0.0, 0.0, shelves * gap), (0.0, -BOARD_THICKNESS_M, 0.0), foot
        )
        count = add_fixture(layout, count, mesh, compose(ground, upright))
    return count


@step
def _mount_camera(camera: np.void, scene: np.void, layout: Layout) -> None:
    distance = np.float64(scene["camera_distance_m"])
    bearing = np.float64(scene["camera_bearing_deg"])
    sin, cos = sin_cos(bearing)
    x, y, z = apply(
        _sloping(scene, 1.0), (distance * cos, distance * sin, np.float64(camera["height_m"]))
    )
    yaw, pitch = np.float64(camera["yaw_deg"]), np.float64(camera["pitch_deg"])
    if scene["camera_aims"]:
        yaw, pitch = yaw + bearing + 180.0, pitch + arctan2(z - scene["aim_height_m"], distance)
    mount(turned(yaw, pitch, np.float64(camera["roll_deg"])), (x, y, z), layout.world_from_camera)
    store_vector(layout.camera_room[0], (x - CAMERA_ROOM_M, y - CAMERA_ROOM_M, z - CAMERA_ROOM_M))
    store_vector(layout.camera_room[1], (x + CAMERA_ROOM_M, y + CAMERA_ROOM_M, z + CAMERA_ROOM_M))


@step
def _zone(scene: np.void, thing: np.void) -> _Zone:
    (half_length, half_width), shelves = _half_sides(scene), np.float64(scene["shelves"])
    front = half_length - scene["shelf_depth_m"] if shelves else half_length
    if thing["zone"] != _SHELVES:
        return _Zone((-half_length, -half_width), (front, half_width), 0.0, np.inf)
    shelf = min(np.floor(thing["shelf"] * shelves) + 1, shelves)
    inner = half_width - BOARD_THICKNESS_M
    ceiling = (shelf + 1) * scene["shelf_gap_m"] - BOARD_THICKNESS_M if shelf < shelves else np.inf
    return _Zone((front, -inner), (half_length, inner), shelf * scene["shelf_gap_m"], ceiling)


@step
def _orientation(scene: np.void, thing: np.void, heading_deg: float) -> Affine:
    turn = turned(heading_deg, np.float64(thing["pitch_deg"]), np.float64(thing["roll_deg"]))
    if not thing["leans"]:
        return turn
    uphill, slope = np.float64(scene["uphill_deg"]), np.float64(scene["slope_deg"])
    return compose(compose(turned(uphill, -slope, 0.0), turned(-uphill, 0.0, 0.0)), turn)


@step
def _heights(
    meshes: Array, vertices: Array, first: int, level_from_mesh: Affine
) -> tuple[float, float]:
    """Of the lowest and the highest vertex of a thing's parts."""
    lowest, highest = np.inf, -np.inf
    for mesh in meshes[first : first + 1 + meshes[first]["has_next_part"]]:
        for vertex in vertices[mesh["first_vertex"][0] :][: mesh["vertex_count"][0]]:
            height = apply_row(level_from_mesh[2], vector(vertex["position"]))
            lowest, highest = min(lowest, height), max(highest, height)
    return lowest, highest


@step
def _propose(vertices: Array, scene: np.void, thing: np.void, layout: Layout, row: int) -> int:
    """Returns what keeps it out of its zone, if anything does."""
    proposal, anchor = layout.proposals[row], anchor_of(thing, layout)
    heading_deg = layout.tries[row]["heading_deg"] = anchor.heading_deg + thing["heading_deg"]
    to_world, zone = sized(_orientation(scene, thing, heading_deg), thing), _zone(scene, thing)
    mesh = layout.meshes[proposal["mesh"]]
    low, high = mesh["room_low"], mesh["room_high"]
    middle, reach = box_round(to_world, _either(low, -1.0), _either(high, 1.0))
    spare_x = zone.high[0] - zone.low[0] - 2 * reach[0]
    spare_y = zone.high[1] - zone.low[1] - 2 * reach[1]
    least_x, least_y = zone.low[0] + reach[0] - middle[0], zone.low[1] + reach[1] - middle[1]
    x, y = least_x + thing["along"] * spare_x, least_y + thing["across"] * spare_y
    obstacle, clear = int64(NO_OBSTACLE), min(spare_x, spare_y)
    if is_related(thing, layout):
        x, y, obstacle = place_by(anchor, thing, mesh, to_world)
        clear = min(x - least_x, least_x + spare_x - x, y - least_y, least_y + spare_y - y)
    levelled = compose(_sloping(scene, -1.0), to_world)
    lowest, highest = _heights(layout.meshes, vertices, int64(proposal["mesh"]), levelled)
    z = zone.surface + thing["lift_m"] - lowest
    store_affine(proposal["world_from_mesh"], to_world)
    store_vector(proposal["world_from_mesh"][:, 3], apply(_sloping(scene, 1.0), (x, y, z)))
    if obstacle:
        return obstacle
    if thing["zone"] == _SHELVES and not scene["shelves"]:
        return NO_SHELVES
    if clear <= -TOUCH_M:
        return ZONE_EDGE
    return SHELF_ABOVE if zone.ceiling - z - highest <= -TOUCH_M else NO_OBSTACLE


@inline
def _either(corners: Array, sign: float) -> Vector:
    """The greater of two corners along each axis, or for a sign of -1 the lesser."""
    (a, b, c), (x, y, z) = vector(corners[0]), vector(corners[1])
    return (
        sign * max(sign * a, sign * x),
        sign * max(sign * b, sign * y),
        sign * max(sign * c, sign * z),
    )


@kernel
def _lay_out(vertices: Array, fixtures: _Fixtures, draws: Draws, layout: Layout) -> int:
    scene = draws.scene[0]
    _mount_camera(draws.camera[0], scene, layout)
    row = next_try(draws, layout)
    while row >= 0:
        layout.tries[row]["obstacle"] = _propose(vertices, scene, draws.things[row], layout, row)
        row = next_try(draws, layout)
    ground = _sloping(scene, 1.0)
    floor = stretched((np.float64(scene["length_m"]), np.float64(scene["width_m"]), 1.0), ORIGIN)
    count = add_fixture(layout, int64(0), fixtures.hillside, ground)
    count = add_fixture(layout, count, fixtures.floor, compose(ground, floor))
    count = _lay_walls(scene, fixtures.wall_slab, layout, count)
    return _lay_shelves(scene, fixtures.shelf_slab, layout, count)


def ground_m(scene: np.void, x: Array, y: Array) -> Array:
    """For clips, in which all goes straight on."""
    by_x, by_y, _, _ = _sloping(scene, 1.0)[2]
    return by_x * x + by_y * y


def world(_: Scene, library: Library, packed: PackedLibrary) -> Callable[[Draws, Layout], int]:
    fixtures = _Fixtures._make(library.first_mesh[name] for name in _Fixtures._fields)
    return partial(_lay_out, packed.vertices, fixtures)
