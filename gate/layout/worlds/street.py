"""In a street, each thing stands on its zone's surface, as far along and across as was drawn."""

from typing import cast

import numpy as np

from framegate.gate.layout.proposed import Columns, Fixture, Judgement, Proposed
from framegate.gate.numeric.transforms import about, block, bounds, rotation, vectors
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import TOUCH_M
from framegate.renderer.spec.worlds import street


def ground(_scene: Columns) -> Array:
    return np.eye(3)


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


def judge(proposed: Proposed) -> Judgement:
    camera, things, meshes = proposed.camera, proposed.things, proposed.meshes.rows
    scene = {name: values[proposed.frame] for name, values in proposed.scene.items()}
    joins = (things["beside"] != 0) & (things["index"] > 0)
    leader = np.maximum.accumulate(np.where(joins, 0, np.arange(len(joins))))
    zone = things["zone"][leader].astype(int)
    on_left = things["side"][leader] == street.SIDES.index("left")
    turn = about(2, things["heading_deg"][leader] + 180 * on_left)

    foot = (meshes[name][proposed.mesh, 0] for name in ("room_low", "room_high"))
    half_length, half_width, _ = bounds(proposed.world_from_mesh, *foot)[1].T
    x, y, z = proposed.world_from_mesh[..., 3].T
    out, kerb = np.where(on_left, y, -y), scene["road_width_m"] / 2
    back = kerb + scene["pavement_width_m"]
    edges = -kerb, kerb, back, back + street.FRONTAGE_DEPTH_M
    inner, outer = np.choose(zone, edges), np.choose(zone + 1, edges)

    section = cast(street.Scene, proposed.section)
    stretches = np.array(section.stretches(), float).reshape(-1, 3)
    _, origin, way = stretches[things["group"].astype(int)].T
    row_ends = _row_ends(proposed, stretches[:, 0], joins, x + way * half_length)
    nearest = np.maximum(inner + half_width, 0)
    along = x - np.where(np.isnan(row_ends), origin, row_ends + way * half_length)
    along -= way * things["along_m"]
    across = out - nearest - things["across"] * (outer - half_width - nearest)
    lengthwise = abs(turn[:, 1, 0]) > abs(turn[:, 0, 0]) + TOUCH_M
    steps = [values - np.roll(values, 1) for values in (x, out)]
    gaps = [half + np.roll(half, 1) + street.ABREAST_GAP_M for half in (half_length, half_width)]
    apart = abs(steps[0] - gaps[0] * lengthwise) + abs(steps[1] - gaps[1] * ~lengthwise)
    raised = (zone == street.ZONES.index("pavement")) & (meshes["layer"][proposed.mesh] == 0)
    errors = {
        "is not as far along as was drawn": along * ~joins / (1 + abs(x)),
        "is not as far across as was drawn": across * ~joins,
        "is not abreast of the one that it joins": apart * joins / (1 + abs(x)),
        "does not stand on the ground": z - raised * scene["kerb_height_m"],
    }

    on_side_road = scene["junction_width_m"] / 2 + half_length - abs(x - scene["junction_at_m"])
    on_side_road[(scene["junction"] == 0) | (zone == street.ZONES.index("road"))] = -np.inf
    overhang = np.max([inner - out + half_width, out + half_width - outer, on_side_road], axis=0)
    eye, room = _mount(camera, proposed.scene)
    return Judgement(
        rotation(camera["yaw_deg"], camera["pitch_deg"], camera["roll_deg"]),
        eye,
        room,
        _fixtures(proposed.scene, proposed.meshes.first, section.start_m),
        turn,
        errors,
        overhang,
    )
