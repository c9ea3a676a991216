"""The camera's pose and the ground's pieces, as a frame's draws describe them."""

import numpy as np

from framegate.gate.witness.case import turn_about_z
from framegate.renderer.data.library import Library
from framegate.renderer.frame import Array
from framegate.renderer.record import INSTANCE
from framegate.renderer.spec import constants
from framegate.renderer.spec.program import CENTRE_LINES, EDGE_LINES

Value = Array | float  # for each frame, or for all

_BODY_FROM_CAMERA = np.array([(0, 0, 1), (-1, 0, 0), (0, -1, 0)])  # a body has x ahead and z up


def zone_edges(scene: Array) -> Array:
    """(n, 4): from the far kerb, the signed distances that bound each zone in turn."""
    half = scene["road_width_m"].astype(float) / 2
    back = half + scene["pavement_width_m"]
    return np.column_stack([-half, half, back, back + constants.FRONTAGE_DEPTH_M])


def drawn_pose(camera: Array, scene: Array) -> Array:
    """(n, 3, 4): a body turned about z, then its own y, then its own x."""
    about_y = np.roll(turn_about_z(camera["pitch_deg"]), -1, axis=(1, 2))
    about_x = np.roll(turn_about_z(camera["roll_deg"]), 1, axis=(1, 2))
    pose = np.zeros((len(camera), 3, 4))
    pose[..., :3] = turn_about_z(camera["yaw_deg"]) @ about_y @ about_x @ _BODY_FROM_CAMERA
    pose[:, 1, 3], pose[:, 2, 3] = camera["across"] * zone_edges(scene)[:, 1], camera["height_m"]
    return pose


def drawn_ground(scene: Array, library: Library) -> Array:
    """(frames, pieces) instances, with a mesh of -1 for a piece that is not laid."""
    pieces: list[tuple[Value, ...]] = []

    def lay(mesh: Value, x: Value, y: Value = 0, scale: tuple[Value, ...] = (1, 1, 1)) -> None:
        pieces.append((mesh, x, y, *scale))

    def mesh(name: str, laid: Value = True) -> Array:
        return np.where(laid, library.first_mesh.get(name, -1), -1)

    def line(names: tuple[str, ...], column: str) -> Array:
        return np.array([mesh(f"{name}_line") for name in names]).take(scene[column].astype(int))

    _, half, back, _ = zone_edges(scene).T
    start = constants.STREET_START_M - scene["offset_m"].astype(float)
    end, crosses = start + constants.STREET_LENGTH_M, scene["junction"]
    junction, opening = scene["junction_at_m"], scene["junction_width_m"].astype(float)
    stop, resume = np.where(crosses, junction - opening / 2, end), junction + opening / 2
    section = back - half, scene["kerb_height_m"]

    lay(mesh("terrain"), 0)
    lay(mesh("road"), start, 0, (constants.STREET_LENGTH_M, 2 * half, 1))
    lay(line(CENTRE_LINES, "centre_line"), start)
    lay(mesh("side_road", crosses), junction, 0, (opening, constants.SIDE_ROAD_LENGTH_M, 1))
    lay(mesh("zebra", scene["crossing"]), scene["crossing_at_m"], 0, (1, 2 * half, 1))
    for side in (-1, 1):
        lay(line(EDGE_LINES, "edge_line"), start, side * (half - constants.EDGE_LINE_INSET_M))
        lay(mesh("pavement"), start, side * (half + back) / 2, (stop - start, *section))
        lay(mesh("pavement", crosses), resume, side * (half + back) / 2, (end - resume, *section))
    numbers = np.empty((len(scene), len(pieces), 6))
    for piece, values in enumerate(pieces):
        for column, value in enumerate(values):
            numbers[:, piece, column] = value
    ground = np.zeros(numbers.shape[:2], INSTANCE)
    ground["mesh"], ground["scale"] = numbers[..., 0], numbers[..., 3:]
    ground["position_m"][..., :2] = numbers[..., 1:3]
    return ground
