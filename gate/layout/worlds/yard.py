"""In a yard, each thing rests on the floor or on a shelf, turned and placed as was drawn."""

import numpy as np

from framegate.gate.layout.proposed import Columns, Fixture, Judgement, Proposed
from framegate.gate.layout.relations import related
from framegate.gate.numeric.transforms import about, block, bounds, rotation, vectors
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel
from framegate.renderer.spec.worlds import yard


def ground(scene: Columns) -> Array:
    uphill = scene["uphill_deg"]
    return np.asarray(about(2, uphill) @ about(1, -scene["slope_deg"]) @ about(2, -uphill))


def _height_over_ground(scene: Columns) -> Array:
    """(n, 3): its product with a point is how far that is straight above the ground."""
    normal = ground(scene)[..., 2]
    return np.asarray(normal / normal[:, 2:])


def surface_m(scene: Columns, x: Array, y: Array) -> Array:
    """The height at which a thing moves."""
    return np.asarray(-(_height_over_ground(scene) * vectors(x, y, 0)).sum(axis=1))


def _fixtures(scene: Columns, first_mesh: dict[str, int]) -> list[Fixture]:
    length, width, depth = scene["length_m"], scene["width_m"], scene["shelf_depth_m"]
    shelves, gap, board = scene["shelves"], scene["shelf_gap_m"], yard.BOARD_THICKNESS_M
    origin, front = np.zeros(3), length / 2 - depth
    level: list[tuple[str, Array | bool, Array]] = [
        ("hillside", True, np.eye(3, 4)),
        ("floor", True, block(origin, vectors(length, width, 1))),
    ]
    for side in range(4):
        out, along = (width, length) if side % 2 else (length, width)
        sides = vectors(
            yard.WALL_THICKNESS_M, along + yard.WALL_THICKNESS_M, scene["wall_height_m"]
        )
        wall = block(vectors(out / 2, -along / 2, 0), sides)[..., [1, 2, 0, 3]]
        level.append(("wall_slab", scene["walls"] > side, about(2, 90 * side) @ wall))
    for shelf in range(1, int(min(shelves.max(), 99)) + 1):
        corner = vectors(front, board - width / 2, shelf * gap - board)
        level.append(
            (
                "shelf_slab",
                shelves >= shelf,
                block(corner, vectors(depth, width - 2 * board, board)),
            )
        )
    for y in (board - width / 2, width / 2):
        upright = block(vectors(front, y, 0), vectors(depth, -board, shelves * gap))
        level.append(("shelf_slab", shelves > 0, upright[..., [0, 2, 1, 3]]))
    sloping = np.tile(np.eye(3), (len(length), 1, 1))
    sloping[:, 2, :2] = -_height_over_ground(scene)[:, :2]
    return [
        Fixture(np.where(there, first_mesh[name], -1), sloping @ to_world)
        for name, there, to_world in level
    ]


@kernel
def _extremes(
    meshes: Array, vertices: Array, first_parts: Array, planes: Array, heights: Array
) -> None:
    """The least and the greatest value of each plane on its thing's vertices."""
    for i, first in enumerate(first_parts):
        heights[i, 0], heights[i, 1] = np.inf, -np.inf
        for mesh in meshes[first : first + 1 + meshes[first]["has_next_part"]]:
            for vertex in vertices[mesh["first_vertex"][0] :][: mesh["vertex_count"][0]]:
                x, y, z = vertex["position"]
                height = planes[i, 0] * x + planes[i, 1] * y + planes[i, 2] * z + planes[i, 3]
                heights[i, 0] = min(heights[i, 0], height)
                heights[i, 1] = max(heights[i, 1], height)


def _camera(camera: Columns, scene: Columns) -> tuple[Array, Array]:
    eye = about(2, scene["camera_bearing_deg"])[..., 0] * scene["camera_distance_m"][:, None]
    eye[:, 2] = camera["height_m"] - (_height_over_ground(scene) * eye).sum(axis=1)
    dip = np.degrees(np.arctan2(eye[:, 2] - scene["aim_height_m"], scene["camera_distance_m"]))
    yaw = camera["yaw_deg"] + scene["camera_aims"] * (scene["camera_bearing_deg"] + 180)
    return rotation(yaw, camera["pitch_deg"] + scene["camera_aims"] * dip, camera["roll_deg"]), eye


def judge(proposed: Proposed) -> Judgement:
    things, meshes, to_world = proposed.things, proposed.meshes, proposed.world_from_mesh
    scene = {name: values[proposed.frame] for name, values in proposed.scene.items()}
    shelves = scene["shelves"]
    gap = scene["shelf_gap_m"]
    shelved = things["zone"] == yard.ZONES.index("shelves")
    shelf = np.minimum(np.floor(things["shelf"] * shelves) + 1, shelves) * shelved
    back = scene["length_m"] / 2
    half_width = scene["width_m"] / 2 - yard.BOARD_THICKNESS_M * shelved
    front = back - scene["shelf_depth_m"] * (shelves > 0)
    low = vectors(np.where(shelved, front, -back), -half_width)
    high = vectors(np.where(shelved, back, front), half_width)

    rooms = meshes.rows["room_low"].min(axis=1), meshes.rows["room_high"].max(axis=1)
    middle, half = (part[:, :2] for part in bounds(to_world, *(r[proposed.mesh] for r in rooms)))
    spare, heights = high - low - 2 * half, np.empty((len(to_world), 2))
    off = middle - half - low - spare * vectors(things["along"], things["across"])
    planes = np.einsum("ni,nij->nj", _height_over_ground(scene), to_world)
    _extremes(meshes.rows, meshes.vertices, proposed.mesh, np.ascontiguousarray(planes), heights)
    axes, eye = _camera(proposed.camera, proposed.scene)
    room = np.stack([eye - yard.CAMERA_ROOM_M, eye + yard.CAMERA_ROOM_M], axis=1)
    relations = related(proposed, things["heading_deg"], np.zeros(len(shelf)), eye, room)
    errors = relations.errors | {
        "is not as far along as was drawn": off[:, 0] * ~relations.chosen,
        "is not as far across as was drawn": off[:, 1] * ~relations.chosen,
        "does not rest on the ground or its shelf": heights[:, 0] - shelf * gap - things["lift_m"],
    }
    ceiling = np.where(
        shelved & (shelf < shelves), (shelf + 1) * gap - yard.BOARD_THICKNESS_M, np.inf
    )
    lean = ground(scene | {"slope_deg": scene["slope_deg"] * things["leans"]})
    outside = np.maximum(low - middle + half, middle + half - high)
    over_edges = np.where(relations.chosen[:, None], outside, -spare).max(axis=1)
    no_shelves = np.where(shelved & (shelves == 0), np.inf, -np.inf)
    return Judgement(
        axes,
        eye,
        room,
        _fixtures(proposed.scene, meshes.first),
        lean @ rotation(relations.heading_deg, things["pitch_deg"], things["roll_deg"]),
        errors,
        np.max([over_edges, heights[:, 1] - ceiling, no_shelves, relations.overhang_m], axis=0),
    )
