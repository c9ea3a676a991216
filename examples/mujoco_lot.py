"""A MuJoCo car park as a worker of the factory. With the extra `peers`, from this folder:

MUJOCO_GL=egl framegate generate mujoco_lot.yaml --renderer mujoco_lot:Lot --out out/lot
"""

import mujoco
import numpy as np
from pydantic import BaseModel, Field
from scipy.spatial.transform import Rotation

from framegate.renderer import Frame, Program, Seeds
from framegate.renderer.classes import CLASSES
from framegate.renderer.frame import Camera

OBJECT = np.dtype([("instance", "u2"), ("label", "u1"), ("box", "i4", 4), ("pixels", "i4")])
CAR = '<geom type="box" size="2 0.9 0.7"/>'
SCENE = """
<mujoco>
  <visual>
    <global offwidth="{width}" offheight="{height}"/>
    <quality offsamples="0"/>  <!-- multisampling would blend the ids -->
    <map znear="0.05" zfar="50"/>
  </visual>
  <statistic extent="10"/>
  <asset><texture type="skybox" builtin="gradient" rgb1=".4 .6 .9" rgb2="1 1 1" width="16"/></asset>
  <worldbody>
    <light directional="true" dir="1 0.5 -2" castshadow="false"/>
    <camera name="eye" fovy="{fov_y_deg}"/>
    <geom type="plane" size="60 60 1"/>
    {cars}
  </worldbody>
</mujoco>
"""


class Lot:
    provides = ("image", "depth_mm", "instance", "semantic", "camera", "objects")

    class Settings(BaseModel):
        cars: int = Field(4, ge=1, le=8)

    def __init__(self, program: Program) -> None:
        width, height = program.camera.width, program.camera.height
        self.cars = program.renderer["cars"]
        focal = width / 2 / np.tan(np.radians(program.camera.fov_deg or 60) / 2)
        self.intrinsics = np.array(
            [[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]]
        )
        fov_y_deg = 2 * np.degrees(np.arctan(height / 2 / focal))
        xml = SCENE.format(width=width, height=height, fov_y_deg=fov_y_deg, cars=CAR * self.cars)
        self.model = mujoco.MjModel.from_xml_string(xml)
        self.data = mujoco.MjData(self.model)
        self.renderer = mujoco.Renderer(self.model, height, width)

    def render(self, seeds: Seeds) -> Frame:
        # Geometry comes from the scene seed alone, so that siblings share it.
        scene, look = np.random.default_rng(seeds.scene), np.random.default_rng(seeds.look)
        self.model.geom_rgba[:, :3] = look.uniform(0.15, 0.9, (self.cars + 1, 3))
        self.data.geom_xpos[1:] = [(8 + 5 * n, scene.uniform(-5, 5), 0.7) for n in range(self.cars)]
        headings = Rotation.from_euler("z", scene.uniform(0, np.pi, (self.cars, 1)))
        self.data.geom_xmat[:] = np.vstack([np.eye(3).ravel(), headings.as_matrix().reshape(-1, 9)])
        self.data.light_xdir[:] = self.model.light_dir

        pose = np.eye(4)
        tilt = Rotation.from_euler("YX", scene.uniform([5, -3], [15, 3]), degrees=True)
        pose[:3, :3] = tilt.as_matrix() @ [[0, 0, 1], [-1, 0, 0], [0, -1, 0]]
        pose[2, 3] = scene.uniform(2, 4)
        self.data.cam_xpos[0] = pose[:3, 3]
        self.data.cam_xmat[0] = (pose[:3, :3] * [1, -1, -1]).ravel()  # MuJoCo's axes are OpenGL's

        image, depth_m, geoms = self._passes()
        instance = np.maximum(geoms, 0).astype(np.uint16)  # the floor is geom 0, and nothing is -1
        semantic = np.uint8([CLASSES["sky"], CLASSES["road"], CLASSES["car"]])[np.sign(geoms) + 1]
        depth_mm = np.where(geoms < 0, 0, np.rint(depth_m.astype(float) * 1000)).astype(np.uint32)
        objects = np.zeros(self.cars, OBJECT)
        for number in range(1, self.cars + 1):
            v, u = np.nonzero(instance == number)
            box = (u.min(), v.min(), u.max() + 1, v.max() + 1) if len(u) else 0
            objects[number - 1] = number, CLASSES["car"], box, len(u)
        return Frame(image, depth_mm, instance, semantic, Camera(self.intrinsics, pose), objects)

    def _passes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        renderer = self.renderer
        renderer.disable_segmentation_rendering()
        renderer.update_scene(self.data, "eye")
        image = renderer.render()
        renderer.enable_depth_rendering()
        depth_m = renderer.render()
        renderer.enable_segmentation_rendering()
        return image, depth_m, renderer.render()[..., 0]
