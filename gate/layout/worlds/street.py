"""In a street, each thing stands on its zone's surface, as far along and across as was drawn."""

from typing import cast

import numpy as np

from framegate.gate.layout.proposed import Columns, Fixture, Judgement, Proposed
from framegate.gate.layout.relations import related
from framegate.gate.numeric.transforms import about, block, bounds, rotation, vectors
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import KERB_RAMP_M, TOUCH_M
from framegate.renderer.spec.worlds import street

_ROAD, _PAVEMENT = street.ZONES.index("road"), street.ZONES.index("pavement")


def ground(_scene: Columns) -> Array:
    return np.eye(3)


def surface_m(scene: Columns, x: Array, y: Array) -> Array:
    """The height at which a thing moves, with a ramp just outside each edge of the pavement."""
    kerb, back = _edges(scene, np.array(_PAVEMENT))
    in_side_road = scene["junction_width_m"] / 2 - abs(x - scene["junction_at_m"])
    outside = [kerb - abs(y), abs(y) - back, np.where(scene["junction"], in_side_road, 0)]
    return np.asarray(
        scene["kerb_height_m"] * np.interp(np.max(outside, axis=0), (0, KERB_RAMP_M), (1, 0))
    )


def _fixtures(scene: Columns, first_mesh: dict[str, int], start_m: float) -> list[Fixture]:
    def laid(mesh: Array, x: Array | float, y: Array | float, *sides: Array | float) -> Fixture:
        return Fixture(mesh, block(vectors(x, y, 0), vectors(*(sides or (1, 1, 1)))))

    def mesh(name: str, present: Array | bool = True) -> Array:
        return np.where(present, first_mesh.get(name, -1), -1)

    def line(names: tuple[str, ...], column: str) -> Array:
        return np.array([mesh(f"{name}_line") for name in names]).take(scene[column].astype(int))

    width, start = scene["road_width_m"], start_m - scene["offset_m"]
    end, crosses = start + street.STREET_LENGTH_M, scene["junction"]
    junction, opening = scene["junction_at_m"], scene["junction_width_m"]
    stop, resume = np.where(crosses, junction - opening / 2, end), junction + opening / 2
    section = scene["pavement_width_m"], scene["kerb_height_m"]
    fixtures = [
        laid(mesh("terrain"), 0, 0),
        laid(mesh("road"), start, 0, street.STREET_LENGTH_M, width, 1),
        laid(line(street.CENTRE_LINES, "centre_line"), start, 0),
        laid(mesh("side_road", crosses), junction, 0, opening, street.SIDE_ROAD_LENGTH_M, 1),
        laid(mesh("zebra", scene["crossing"]), scene["crossing_at_m"], 0, 1, width, 1),
    ]
    for side in (-1, 1):
        y, line_y = side * (width + section[0]) / 2, side * (width / 2 - street.EDGE_LINE_INSET_M)
        fixtures += [
            laid(line(street.EDGE_LINES, "edge_line"), start, line_y),
            laid(mesh("pavement"), start, y, stop - start, *section),
            laid(mesh("pavement", crosses), resume, y, end - resume, *section),
        ]
    return fixtures


def _row_ends(proposed: Proposed, starts: Array, joins: Array, front: Array) -> Array:
    """Where the thing before it in its row ends, or where the row starts; NaN if it is in none."""
    group = proposed.things["group"].astype(int)
    row = np.where(joins, -1, (proposed.frame * len(starts) + group) * 2 + proposed.things["side"])
    order, ends = np.argsort(row, kind="stable"), starts[group]
    follows = (np.diff(row[order]) == 0) & ~np.isnan(ends[order[1:]])
    ends[order[1:][follows]] = front[order[:-1][follows]]
    return np.asarray(ends)


def _mount(camera: Columns, scene: Columns) -> tuple[Array, Array]:
    """Where the camera is, and the box that is kept clear for it."""
    widths = vectors(scene["road_width_m"] / 2, scene["pavement_width_m"], street.FRONTAGE_DEPTH_M)
    crossed = np.clip(abs(camera["across"])[:, None] - np.arange(3), 0, 1)
    eye = vectors(0, np.sign(camera["across"]) * (crossed * widths).sum(axis=1), camera["height_m"])
    vehicle = np.stack([(eye - street.VEHICLE_ROOM_M) * (1, 1, 0), eye + street.VEHICLE_ROOM_M], 1)
    mount = np.stack([eye - street.MOUNT_ROOM_M, eye + street.MOUNT_ROOM_M], axis=1)
    rides = (abs(camera["across"]) <= 1) & (camera["height_m"] <= street.TALLEST_VEHICLE_M)
    return eye, np.where(rides[:, None, None], vehicle, mount)


def _edges(scene: Columns, zone: Array) -> tuple[Array, Array]:
    """How far each zone's edges are from the centre line. The last zone spans the others."""
    kerb = scene["road_width_m"] / 2
    back = kerb + scene["pavement_width_m"]
    end = back + street.FRONTAGE_DEPTH_M
    return np.choose(zone, (-kerb, kerb, back, -kerb)), np.choose(zone, (kerb, back, end, end))


def judge(proposed: Proposed) -> Judgement:
    camera, things, meshes = proposed.camera, proposed.things, proposed.meshes.rows
    section, group = cast(street.Scene, proposed.section), things["group"].astype(int)
    scene = {name: values[proposed.frame] for name, values in proposed.scene.items()}
    arranged = np.array(section.arrangements(), int)[group]
    free, by_relation, at_junction, tapers, on_road, on_zebra = (
        arranged == street.ARRANGEMENTS.index(name)
        for name in ("free", "related", "junction", "taper", "road", "zebra")
    )
    crosses, is_later, rows = on_road | on_zebra, things["index"] > 0, np.arange(len(group))
    joins = free & (things["beside"] != 0) & is_later & proposed.first
    leader = np.maximum.accumulate(np.where(joins | (tapers & is_later), 0, rows))
    lead = {name: things[name][leader] for name in ("zone", "side", "along_m", "across", "taper_m")}

    x, y, z = proposed.world_from_mesh[..., 3].T
    on_left = np.where(by_relation, y > TOUCH_M, lead["side"] == street.SIDES.index("left"))
    heading_deg = things["heading_deg"][np.where(joins, leader, rows)]
    heading_deg += ~by_relation * (180 * on_left + 90 * crosses)
    eye, room = _mount(camera, proposed.scene)
    relations = related(proposed, heading_deg, on_left, eye, room)
    turn = about(2, relations.heading_deg)

    foot = (meshes[name][proposed.mesh, 0] for name in ("room_low", "room_high"))
    half_length, half_width, _ = bounds(proposed.world_from_mesh, *foot)[1].T
    out, zone = np.where(on_left, y, -y), np.where(crosses, _ROAD, lead["zone"]).astype(int)
    inner, outer = _edges(scene, zone)
    nearest = np.where(crosses, outer - half_width, np.maximum(inner + half_width, 0))
    furthest = np.where(crosses, inner + half_width, outer - half_width)
    share = tapers * things["index"] / np.maximum(proposed.members - 1.0, 1)
    drawn_across = np.where(tapers, 1 - share * (1 - lead["across"]), lead["across"])
    across = out + tapers * things["aside_m"] - nearest - drawn_across * (furthest - nearest)

    stretches = np.array(section.stretches(), float).reshape(-1, 3)
    _, origin, way = stretches[group].T
    towards = np.where(on_left, 1, -1)
    origin = origin + at_junction * (
        scene["junction_at_m"] + towards * scene["junction_width_m"] / 2
    )
    way = np.where(at_junction, towards, way)
    row_ends = _row_ends(proposed, stretches[:, 0], joins, x + way * half_length)
    along = x - np.where(np.isnan(row_ends), origin, row_ends + way * half_length)
    along -= np.where(on_zebra, scene["crossing_at_m"], way * lead["along_m"])
    along -= share * lead["taper_m"] + crosses * things["aside_m"]
    lengthwise = abs(turn[:, 1, 0]) > abs(turn[:, 0, 0]) + TOUCH_M
    steps = [values - np.roll(values, 1) for values in (x, out)]
    gaps = [half + np.roll(half, 1) + street.ABREAST_GAP_M for half in (half_length, half_width)]
    apart = abs(steps[0] - gaps[0] * lengthwise) + abs(steps[1] - gaps[1] * ~lengthwise)

    beyond = np.sum(abs(y) >= np.array(_edges(scene, np.full_like(zone, _PAVEMENT))), axis=0)
    zone = np.where(zone == street.ZONES.index("any"), beyond, zone)
    raised = (zone == _PAVEMENT) & (meshes["layer"][proposed.mesh] == 0)
    errors = relations.errors | {
        "is not as far along as was drawn": along * ~(joins | by_relation) / (1 + abs(x)),
        "is not as far across as was drawn": across * ~(joins | by_relation),
        "is not abreast of the one that it joins": apart * joins / (1 + abs(x)),
        "does not stand on the ground": z - raised * scene["kerb_height_m"],
    }

    inner, outer = _edges(scene, zone)
    on_side_road = scene["junction_width_m"] / 2 + half_length - abs(x - scene["junction_at_m"])
    on_side_road[(scene["junction"] == 0) | (zone == _ROAD)] = -np.inf
    lacking = (on_zebra & (scene["crossing"] == 0)) | (at_junction & (scene["junction"] == 0))
    nowhere = np.where(lacking, np.inf, -np.inf)
    over_edges = inner - out + half_width, out + half_width - outer
    return Judgement(
        rotation(camera["yaw_deg"], camera["pitch_deg"], camera["roll_deg"]),
        eye,
        room,
        _fixtures(proposed.scene, proposed.meshes.first, section.start_m),
        turn,
        errors,
        np.max([*over_edges, on_side_road, nowhere, relations.overhang_m], axis=0),
    )
