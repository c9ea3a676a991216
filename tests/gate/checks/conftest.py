"""Frames with a closed form: upright boards on a plane, met by exact rays."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from framegate.gate.judge import Gate, Inspection
from framegate.renderer.classes import PERSON, ROAD, SKY
from framegate.renderer.data.stack import Stack
from framegate.renderer.frame import OBJECT, Camera, Frame

LEVEL = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
BOARDS = [(6, -1.0), (9, 1.5), (12, -2.0), (-50, 0.0)]  # x and y of each one's foot


def _boards(program, pitch=3, roll=2, yaw=0, height=1.4, offset=0.0):
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("ZYX", [yaw, pitch, roll], degrees=True).as_matrix() @ LEVEL
    pose[2, 3] = height
    camera = Camera(program.camera.lens_of().intrinsics, pose)
    rows, columns = np.indices((program.camera.height, program.camera.width))
    x, y, z = np.moveaxis(camera.rays(columns + offset, rows + offset) @ pose[:3, :3].T, -1, 0)
    with np.errstate(all="ignore"):
        depth = -height / z
        depth[~((depth >= 0.05) & (np.maximum(abs(x), abs(y)) * depth <= 4000))] = np.inf
        instance = np.zeros(depth.shape, np.uint16)
        for number, (ahead, left) in enumerate(BOARDS, 1):
            t = ahead / x
            hit = (t >= 0.05) & (t < depth) & (abs(t * y - left) < 0.3)
            hit &= abs(height + t * z - 0.9) < 0.9
            depth[hit], instance[hit] = t[hit], number
    semantic = np.select([instance > 0, np.isinf(depth)], [PERSON, SKY], ROAD).astype(np.uint8)
    objects = np.zeros(len(BOARDS), OBJECT)
    for number, thing in enumerate(objects, 1):
        v, u = np.nonzero(instance == number)
        thing["instance"], thing["label"], thing["pixels"] = number, PERSON, len(u)
        thing["box"] = (u.min(), v.min(), u.max() + 1, v.max() + 1) if len(u) else 0
    objects["visible"] = objects["pixels"] >= program.labels.visible_min_pixels
    depth_mm = np.rint(np.nan_to_num(depth, posinf=0) * 1000).astype(np.uint32)
    objects = objects[["instance", "label", "box", "pixels", "visible"]]
    return Frame(None, depth_mm, instance, semantic, camera, objects)


def _judge(clauses, declared, frames):
    inspection = Inspection(Gate(clauses, declared))
    inspection.add(Stack.of(range(len(frames)), frames))
    return {result.clause: result for result in inspection.finish(0, len(frames)).results}


@pytest.fixture(scope="session")
def boards():
    return _boards


@pytest.fixture(scope="session")
def judge():
    return _judge
