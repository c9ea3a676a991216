"""In a street, each thing stands on its zone's surface, as far along and across as was drawn."""

from typing import cast

import numpy as np

from framegate.gate.layout.proposed import Columns, Judgement, Proposed
from framegate.gate.layout.relations import related
from framegate.gate.layout.relief import surface_at
from framegate.gate.layout.worlds.streets import zones
from framegate.gate.layout.worlds.streets.fixtures import fixtures_of
from framegate.gate.layout.worlds.streets.plan import plan_of, surface_m
from framegate.gate.numeric.transforms import about, bounds, rotation, vectors
from framegate.renderer.classes import BUILT_IN_CLASSES
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import TOUCH_M, TURNING_RADIUS_M
from framegate.renderer.spec.scene import SceneSection
from framegate.renderer.spec.worlds import street

__all__ = ["curvature", "ground", "judge", "must_turn", "relief", "surface_m"]

_ROUND_AN_ISLAND_M = 20.0  # from its kerb: traffic moves out for it, and is back in its lane


def ground(_scene: Columns) -> Array:
    return np.eye(3)


def relief(section: SceneSection, scene: Columns) -> Array:
    return plan_of(scene, cast(street.Scene, section).start_m)["relief"]


def curvature(scene: Columns, places: Array, reach_m: Array) -> Array:
    plan = plan_of(scene)
    in_bend = (plan["arc"] > 0) / (plan["relief"]["radius_m"] - plan["back"])
    is_near = abs(places - plan["junction"]) < plan["island"] + _ROUND_AN_ISLAND_M + reach_m
    return np.where((plan["island"] > 0) & is_near, 1 / TURNING_RADIUS_M[0], in_bend)


def must_turn(scene: Columns, maps: Array) -> Array:
    """Which of one scene's things start across the road, at a junction that is a T."""
    plan, (along, across) = plan_of(scene), abs(maps[:, :2, 0].T)
    at_junction = abs(maps[:, 0, 3] - plan["junction"]) < plan["mouth"]
    return np.asarray((plan["left"] != plan["right"]) & at_junction & (2 * across > along))


def _row_ends(proposed: Proposed, starts: Array, joins: Array, front: Array) -> Array:
    """Where the thing before it in its row ends, or where the row starts; NaN if it is in none."""
    group = proposed.things["group"].astype(int)
    row = np.where(joins, -1, (proposed.frame * len(starts) + group) * 2 + proposed.things["side"])
    order, ends = np.argsort(row, kind="stable"), starts[group]
    follows = (np.diff(row[order]) == 0) & ~np.isnan(ends[order[1:]])
    ends[order[1:][follows]] = front[order[:-1][follows]]
    return np.asarray(ends)


def _mount(camera: Columns, plan: Columns) -> tuple[Array, Array]:
    """Where the camera is over the flat map, and the box that is kept clear for it."""
    widths = vectors(
        plan["kerb"] - plan["median"], plan["pavement_width_m"], street.FRONTAGE_DEPTH_M
    )
    out = plan["median"] + (
        np.clip(abs(camera["across"])[:, None] - np.arange(3), 0, 1) * widths
    ).sum(axis=1)
    eye = vectors(0, np.where(camera["across"] < 0, -out, out) * plan["hand"], camera["height_m"])
    vehicle = np.stack([(eye - street.VEHICLE_ROOM_M) * (1, 1, 0), eye + street.VEHICLE_ROOM_M], 1)
    mount = np.stack([eye - street.MOUNT_ROOM_M, eye + street.MOUNT_ROOM_M], axis=1)
    rides = (abs(camera["across"]) <= 1) & (camera["height_m"] <= street.TALLEST_VEHICLE_M)
    return eye, np.where(rides[:, None, None], vehicle, mount)


def _of_traffic(proposed: Proposed) -> Array:
    """Road users, signs and lights."""
    meshes, mesh = proposed.meshes.rows, proposed.mesh
    parts = np.array([mesh, mesh + meshes["has_next_part"][mesh]])
    return np.asarray(BUILT_IN_CLASSES.is_countable()[meshes["label"][parts]].any(axis=0))


def _out(edges: tuple[Array, Array], half_width: Array, across: Array) -> Array:
    nearest = np.maximum(edges[0] + half_width, 0)
    return np.asarray(nearest + across * (edges[1] - half_width - nearest))


def judge(proposed: Proposed) -> Judgement:
    camera, things, meshes = proposed.camera, proposed.things, proposed.meshes.rows
    section, group = cast(street.Scene, proposed.section), things["group"].astype(int)
    by_frame = plan_of(proposed.scene, section.start_m)
    plan = {name: values[proposed.frame] for name, values in by_frame.items()}
    arranged, road = (np.array(of, int)[group] for of in (section.arrangements(), section.roads()))
    free, by_relation, at_junction, tapers, on_road, on_zebra = (
        arranged == street.ARRANGEMENTS.index(name)
        for name in ("free", "related", "junction", "taper", "road", "zebra")
    )
    crosses, is_later, rows = on_road | on_zebra, things["index"] > 0, np.arange(len(group))
    joins = free & (things["beside"] != 0) & is_later & proposed.first
    leader = np.maximum.accumulate(np.where(joins | (tapers & is_later), 0, rows))
    lead = {name: things[name][leader] for name in ("zone", "side", "along_m", "across", "taper_m")}
    zone = np.where(crosses, zones.ROAD, lead["zone"]).astype(int)
    is_decal = meshes["layer"][proposed.mesh] > 0

    x, y, z = proposed.world_from_mesh[..., 3].T
    at = zones.spots_of(plan, road, x + 1j * y, lead["along_m"])
    on_left = (lead["side"] == street.SIDES.index("left")) | (road == zones.ROUNDABOUT)
    on_left = np.where(by_relation, at.offset > TOUCH_M, on_left)
    side = np.where(on_left, 1, -1)
    turns_round = (plan["hand"] < 0) & ~crosses & ((zone == zones.ROAD) | _of_traffic(proposed))
    heading_deg = things["heading_deg"][np.where(joins, leader, rows)]
    heading_deg += ~by_relation * (
        180 * (on_left ^ turns_round) + 90 * crosses + np.degrees(at.heading)
    )
    eye, room = _mount(camera, by_frame)
    relations = related(proposed, heading_deg, on_left, eye, room)
    to_road = about(2, -np.degrees(at.heading))
    turn = about(2, relations.heading_deg)

    foot = (meshes[name][proposed.mesh, 0] for name in ("room_low", "room_high"))
    half_length, half_width, _ = bounds(to_road @ proposed.world_from_mesh, *foot)[1].T
    bowed, out = half_width + zones.bow_m(plan, at, half_length), side * at.offset
    edges = zones.edges_of(plan, road, zone, side, is_decal)
    share = tapers * things["index"] / np.maximum(proposed.members - 1.0, 1)
    drawn_across = np.where(tapers, 1 - share * (1 - lead["across"]), lead["across"])
    drawn_out = _out(edges, bowed, drawn_across) - tapers * things["aside_m"]
    across = out - np.where(crosses, (edges[1] - bowed) * (1 - 2 * lead["across"]), drawn_out)

    stretches = np.array(section.stretches(), float).reshape(-1, 3)
    _, origin, way = stretches[group].T
    way = np.where(at_junction, side * plan["hand"], way)
    origin = origin + at_junction * (plan["junction"] + way * plan["mouth"])
    row_ends = _row_ends(proposed, stretches[:, 0], joins, at.station + way * half_length)
    in_row, radius = ~np.isnan(row_ends), plan["relief"]["radius_m"]
    start = np.where(in_row, row_ends, origin) + way * lead["along_m"] + share * lead["taper_m"]
    start = np.where(on_zebra, plan["crossing"], start) + crosses * things["aside_m"]
    back = np.minimum(_out(edges, half_width, lead["across"]) + half_width, radius / 2)
    back *= (side * plan["relief"]["turn"] > 0) & zones.is_by_bend(
        plan, road, start, 2 * half_length
    )
    along = (
        at.station
        - np.nan_to_num(start)
        - in_row * way * half_length * (radius + back) / (radius - back)
    )

    along_road = to_road @ turn
    lengthwise = abs(along_road[:, 1, 0]) > abs(along_road[:, 0, 0]) + TOUCH_M
    steps = [values - np.roll(values, 1) for values in (at.station, out)]
    gaps = [half + np.roll(half, 1) + street.ABREAST_GAP_M for half in (half_length, half_width)]
    apart = abs(steps[0] - gaps[0] * lengthwise) + abs(steps[1] - gaps[1] * ~lengthwise)

    beyond = np.sum([abs(at.offset) >= plan[edge] for edge in ("median", "kerb", "back")], axis=0)
    found = np.take((zones.MEDIAN, zones.ROAD, zones.PAVEMENT, zones.FRONTAGE), beyond)
    zone = np.where((zone == zones.ANY) & (road == zones.MAIN), found, zone)
    on_island = (zone == zones.MEDIAN) | ((road == zones.ROUNDABOUT) & (zone != zones.ROAD))
    raised = np.where(
        on_island, plan["kerb_height_m"], (zone == zones.PAVEMENT) * plan["pavement_height"]
    )
    size, inward = 1 + abs(at.station), np.sign(plan["relief"]["turn"]) * at.offset
    is_free = (road != zones.MAIN) | (
        inward < radius - street.INSIDE_A_BEND_M
    )  # else it has no room
    errors = relations.errors | {
        "is not as far along as was drawn": along * ~(joins | by_relation) / size,
        "is not as far across as was drawn": across * ~(joins | by_relation) * is_free,
        "is not abreast of the one that it joins": apart * joins * is_free / size,
        "does not stand on the ground": z - raised * ~is_decal,
    }

    lacking = (on_zebra & np.isnan(plan["crossing"])) | (at_junction & (plan["mouth"] == 0))
    overhang = zones.overhang_m(
        plan, at, zone, side, np.array([half_length, bowed]), is_decal, in_row
    )
    eye[:, 2] += surface_at(by_frame["relief"], eye[:, 0], eye[:, 1]).height_m
    return Judgement(
        rotation(camera["yaw_deg"], camera["pitch_deg"], camera["roll_deg"]),
        eye,
        room,
        fixtures_of(by_frame, proposed.meshes.first),
        turn,
        errors,
        np.where(lacking, np.inf, np.maximum(overhang, relations.overhang_m)),
    )
