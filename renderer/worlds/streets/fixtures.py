"""Lays the street's ground and its markings, a section at a time, and the skyline round it."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.numeric.jit import inline, int64, step
from framegate.renderer.numeric.vectors import (
    Vector,
    axis_of,
    compose,
    from_columns,
    length,
    minus,
    plus,
    raked,
    scaled,
    turned,
)
from framegate.renderer.spec.constants import GROUND_HALF_SIDE_M
from framegate.renderer.spec.worlds import street
from framegate.renderer.spec.worlds.street import (
    BEND_SECTION_M,
    CLIMB_SECTION_M,
    CLIMB_SECTIONS,
    DASH_PITCH_M,
    EDGE_LINE_INSET_M,
    FRONTAGE_DEPTH_M,
    LAST_STRAIGHT_M,
    MOST_BEND_SECTIONS,
    MOST_DASHES,
    MOST_LANES,
    SHORTEST_SECTION_M,
    SIDE_ROAD_LENGTH_M,
    SKYLINE_PIECES,
    SKYLINE_RADIUS_M,
    SKYLINE_VARIANTS,
    STREET_LENGTH_M,
)
from framegate.renderer.worlds.alignment import length_of, point_at
from framegate.renderer.worlds.layout import NO_MESH, Layout, add_fixture
from framegate.renderer.worlds.streets.plan import PAVING, Plan, has_side_road
from framegate.renderer.worlds.streets.relief import climb_m, crown_m, grade_at

MOST_STATIONS = 6 + CLIMB_SECTIONS + MOST_BEND_SECTIONS

_PIECES = len(street.PIECES)
_LEFT_WEDGE, _RIGHT_WEDGE, _CORNER = map(
    street.PIECES.index, ("left_wedge", "right_wedge", "corner")
)
_GRASS = street.SURFACES.index("grass")


class Meshes(NamedTuple):
    """Each model's first."""

    terrain: int
    road: int
    roadside: int
    frontage: int
    zebra: int
    dashed_line: int
    centre_line: Array  # these three are by the drawn name
    edge_line: Array
    skyline: Array


class _Section(NamedTuple):
    """From one station to the next, the ground on each side of the road's middle is flat."""

    start_m: float
    end_m: float
    in_junction: bool
    turn: float  # 1 in a bend to the left, and -1 in one to the right


class Site(NamedTuple):
    plan: Plan
    meshes: Meshes
    stations: Array
    layout: Layout


@step
def list_stations(plan: Plan, start_m: float, room: Array) -> int:
    """Where the road's sections meet, and its ends. Returns how many they are."""
    junction, bend, arc_m = plan.junction, plan.bend, length_of(plan.bend)
    in_bend = min(int(np.ceil(arc_m / BEND_SECTION_M)), MOST_BEND_SECTIONS)
    room[0], count = start_m, 1
    for first_m, step_m, steps in (
        (junction.at_m - junction.half_m, 2 * junction.half_m, 1 if junction.half_m else -1),
        (plan.climb_at_m, CLIMB_SECTION_M, CLIMB_SECTIONS if plan.grade else -1),
        (bend.at_m, arc_m / max(in_bend, 1), in_bend if in_bend else -1),
    ):
        for number in range(steps + 1):
            room[count] = first_m + number * step_m
            count += room[count] > room[count - 1] + SHORTEST_SECTION_M
    room[count] = max(start_m + STREET_LENGTH_M, room[count - 1] + LAST_STRAIGHT_M)
    return count + 1


@step
def _section(site: Site, number: int) -> _Section:
    start_m = site.stations[number]
    end_m = site.stations[number + 1]
    _, _, turn_deg = site.plan.bend
    middle_m, junction = (start_m + end_m) / 2, site.plan.junction
    turn = np.sign(turn_deg) * (0 < middle_m - site.plan.bend.at_m < length_of(site.plan.bend))
    return _Section(start_m, end_m, abs(middle_m - junction.at_m) < junction.half_m, turn)


@step
def _on_ground(plan: Plan, station: float, offset: float) -> Vector:
    x, y, _ = point_at(plan.bend, station, offset)
    return x, y, climb_m(plan, x) + crown_m(plan, offset)


@step
def _piece(
    site: Site, count: int, mesh: int, origin: Vector, x: Vector, y: Vector, up: float
) -> int:
    """`up` is the height of one that is raised, and else 0."""
    return add_fixture(site.layout, count, mesh, from_columns(x, y, (0.0, 0.0, up or 1.0), origin))


@step
def _strip(
    site: Site, count: int, mesh: int, section: _Section, edges: tuple[float, float], up: float
) -> int:
    right, left, plan = min(edges), max(edges), site.plan
    a, b = _on_ground(plan, section.start_m, right), _on_ground(plan, section.start_m, left)
    c, d = _on_ground(plan, section.end_m, right), _on_ground(plan, section.end_m, left)
    across, on_right, on_left = minus(b, a), minus(c, a), minus(d, b)
    count = _piece(site, count, mesh, a, on_left if section.turn > 0 else on_right, across, up)
    if section.turn > 0:
        gap = minus(on_right, on_left)
        return _piece(site, count, mesh + _RIGHT_WEDGE, plus(a, on_left), gap, across, up)
    if section.turn < 0:
        return _piece(site, count, mesh + _LEFT_WEDGE, c, minus(on_left, on_right), across, up)
    return count


@step
def _lay_sections(site: Site, count: int, scene: np.void) -> int:
    plan, meshes = site.plan, site.meshes
    roadside = meshes.roadside + _PIECES * int(scene["roadside"])
    frontage = meshes.frontage + _PIECES * int(scene["frontage"])
    for number in range(len(site.stations) - 1):
        section, middle = _section(site, int64(number)), (-plan.median_m, plan.median_m)
        if plan.median_m and section.in_junction:
            count = _strip(site, count, meshes.road, section, middle, 0.0)
        elif plan.median_m:
            island = meshes.roadside + _PIECES * PAVING
            count = _strip(site, count, island, section, middle, plan.kerb_height_m)
        for side in (-1.0, 1.0):
            kerb, back = side * plan.kerb_m, side * plan.back_m
            count = _strip(site, count, meshes.road, section, (side * plan.median_m, kerb), 0.0)
            if not (section.in_junction and has_side_road(plan, side)):
                count = _strip(site, count, roadside, section, (kerb, back), plan.pavement_height_m)
            if scene["frontage"] != _GRASS:
                edges = back, back + side * FRONTAGE_DEPTH_M
                count = _strip(site, count, frontage, section, edges, 0.0)
    return count


@step
def _line(site: Site, count: int, mesh: int, start: Vector, end: Vector, across: Vector) -> int:
    along = minus(end, start)
    if mesh == site.meshes.dashed_line:
        mesh += min(max(int(length(along) / DASH_PITCH_M + 0.5), 1), MOST_DASHES) - 1
    return _piece(site, count, mesh, start, along, across, 0.0)


@step
def _lay_line(site: Site, count: int, mesh: int, offset: float, is_broken: bool) -> int:
    """All along the road; and through the junction, unless it is broken."""
    plan = site.plan
    fall = plan.camber * np.sign(offset)
    for number in range(len(site.stations) - 1):
        section = _section(site, int64(number))
        if not (is_broken and section.in_junction):
            sin, cos = sin_cos(point_at(plan.bend, section.start_m, offset)[2])
            across = -sin, cos, -fall - sin * plan.grade
            start = _on_ground(plan, section.start_m, offset)
            count = _line(site, count, mesh, start, _on_ground(plan, section.end_m, offset), across)
    return count


@step
def _lay_markings(site: Site, count: int, scene: np.void) -> int:
    plan, meshes = site.plan, site.meshes
    centre_line = meshes.centre_line[int(scene["centre_line"])]
    width_m = plan.kerb_m - plan.median_m
    lanes = min(max(int(width_m / scene["lane_width_m"]), 1), MOST_LANES)
    if not plan.median_m:
        count = _lay_line(site, count, centre_line, 0.0, plan.junction.island_m > 0)
    for side in (-1.0, 1.0):
        for lane in range(1, lanes):
            offset = side * (plan.median_m + lane * width_m / lanes)
            count = _lay_line(site, count, meshes.dashed_line, offset, plan.junction.half_m > 0)
        edge_line = meshes.edge_line[int(scene["edge_line"])]
        offset = side * (plan.kerb_m - EDGE_LINE_INSET_M)
        count = _lay_line(site, count, edge_line, offset, has_side_road(plan, side))
        if not np.isnan(plan.crossing_m):
            right = _on_ground(plan, plan.crossing_m, plan.median_m if side > 0 else -plan.kerb_m)
            across = 0.0, width_m, -side * plan.camber * width_m
            count = _piece(site, count, meshes.zebra, right, (1.0, 0.0, 0.0), across, 0.0)
    return count


@inline
def _quarter(site: Site, count: int, mesh: int, middle: Vector, way: Vector, up: float) -> int:
    """Of a disc, from one of its radii round to the left."""
    return _piece(site, count, mesh + _CORNER, middle, way, (-way[1], way[0], 0.0), up)


@step
def _lay_side_road(site: Site, count: int, scene: np.void, side: float) -> int:
    """Its own x is the world's y times `side`."""
    plan, meshes, junction = site.plan, site.meshes, site.plan.junction
    ahead, left, up = (0.0, side, 0.0), (-side, 0.0, 0.0), plan.pavement_height_m
    roadside, radius = meshes.roadside + _PIECES * int(scene["roadside"]), junction.corner_m
    mouth = (junction.at_m, side * plan.kerb_m, 0.0)
    start, along = plus(mouth, scaled(ahead, radius)), scaled(ahead, SIDE_ROAD_LENGTH_M)
    kerb, back = junction.kerb_m, junction.kerb_m + plan.back_m - plan.kerb_m
    for mesh, origin, x, right, width, height in (
        (meshes.road, mouth, scaled(ahead, radius), -junction.half_m, 2 * junction.half_m, 0.0),
        (meshes.road, start, along, -kerb, 2 * kerb, 0.0),
        (roadside, start, along, -back, back - kerb, up),
        (roadside, start, along, kerb, back - kerb, up),
    ):
        corner = plus(origin, scaled(left, right))
        count = _piece(site, count, mesh, corner, x, scaled(left, width), height)
    to_right, to_left = scaled(left, -junction.half_m), scaled(left, junction.half_m)
    count = _quarter(site, count, roadside, plus(start, to_right), scaled(left, radius), up)
    count = _quarter(site, count, roadside, plus(start, to_left), scaled(ahead, -radius), up)
    centre_line = meshes.centre_line[int(scene["centre_line"])]
    return _line(site, count, centre_line, start, plus(start, along), left)


@step
def _lay_terrain(site: Site, count: int) -> int:
    plan, reach_m, start_m = site.plan, GROUND_HALF_SIDE_M, -GROUND_HALF_SIDE_M
    creases = CLIMB_SECTIONS + 1 if plan.grade else 0
    for crease in range(creases + 1):
        end_m = plan.climb_at_m + crease * CLIMB_SECTION_M if crease < creases else reach_m
        corner = start_m, -reach_m, climb_m(plan, start_m)
        along, start_m = (end_m - start_m, 0.0, climb_m(plan, end_m) - corner[2]), end_m
        count = _piece(
            site, count, site.meshes.terrain, corner, along, (0.0, 2 * reach_m, 0.0), 0.0
        )
    return count


@step
def _lay_skyline(site: Site, count: int, scene: np.void) -> int:
    first = site.meshes.skyline[int(scene["skyline"])]
    for number in range(SKYLINE_PIECES if first != NO_MESH else 0):
        turn = turned(360 * (number + np.float64(scene["offset_m"])) / SKYLINE_PIECES, 0.0, 0.0)
        x, y, _ = scaled(axis_of(turn, 0), SKYLINE_RADIUS_M)
        leant = compose(raked(grade_at(site.plan, x), 0.0), turn)
        place = x, y, climb_m(site.plan, x)
        mesh = first + number % SKYLINE_VARIANTS
        count = _piece(site, count, mesh, place, axis_of(leant, 0), axis_of(leant, 1), 0.0)
    return count


@step
def lay_fixtures(site: Site, scene: np.void) -> int:
    """Returns how many they are."""
    junction = site.plan.junction
    count = _lay_markings(site, _lay_sections(site, _lay_terrain(site, int64(0)), scene), scene)
    for side in (-1.0, 1.0):
        if has_side_road(site.plan, side):
            count = _lay_side_road(site, count, scene, side)
    island, middle = site.meshes.roadside + _PIECES * PAVING, (junction.at_m, 0.0, 0.0)
    for quarter in range(4 if junction.island_m else 0):
        way = scaled(axis_of(turned(90.0 * quarter, 0.0, 0.0), 0), junction.island_m)
        count = _quarter(site, count, island, middle, way, site.plan.kerb_height_m)
    return _lay_skyline(site, count, scene)
