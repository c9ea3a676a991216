"""The MuJoCo peer: one model compiled beforehand, whose geoms are re-posed for each frame."""

from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np
from OpenGL import GL

from framegate.bench.peers.shots import FAR_M, NEAR_M, Picture, Shot, level_of
from framegate.renderer.data.library import Library
from framegate.renderer.data.packed import PackedLibrary, packed_from, textures_of
from framegate.renderer.frame import Array
from framegate.renderer.spec.program import Program

_LAYER_LIFT_M = 0.001  # MuJoCo has no other way to order what lies flat
_HIDDEN_GROUP = 5
# The compiler refuses a flat mesh and recentres any other, so it is shown these vertices.
_STAND_IN = np.random.default_rng(0).random((2**16, 3))

_PART = np.dtype([("instance", "i4"), ("mesh", "i4"), ("material", "i4")])


class _Parts:
    """A geom has one material, so a mesh is cut into a part for each of its own."""

    def __init__(self, packed: PackedLibrary) -> None:
        self._packed = packed
        self._known: dict[tuple[float, ...], list[tuple[int, int]]] = {}
        self.meshes: list[tuple[Array, Array]] = []  # vertices and corners

    def of(self, shot: Shot) -> Array:
        rows = []
        for number, instance in enumerate(shot.instances):
            stretches = self._packed.meshes[instance["mesh"]]["stretches"]
            repeats = shot.scales()[number, :2] if stretches else (1, 1)
            key = (instance["mesh"], instance["level"], *repeats)
            if key not in self._known:
                self._known[key] = self._cut(*key)
            rows += [(number, *part) for part in self._known[key]]
        return np.array(rows, _PART)

    def _cut(self, mesh: int, level: int, *repeats: float) -> list[tuple[int, int]]:
        vertices, corners, materials = level_of(self._packed, mesh, level)
        parts = []
        for material in np.unique(materials):
            kept, index = np.unique(corners[materials == material], return_inverse=True)
            own = vertices[np.resize(kept, max(len(kept), 4))]
            own["uv"] *= repeats
            parts.append((len(self.meshes), material))
            self.meshes.append((own, index.reshape(-1, 3)))
        return parts


def _compile(program: Program, images: list[Array], parts: _Parts, geoms: int) -> Any:
    spec, camera = mujoco.MjSpec(), program.camera
    spec.visual.global_.offwidth, spec.visual.global_.offheight = camera.width, camera.height
    spec.visual.quality.offsamples = camera.samples if camera.samples > 1 else 0
    spec.visual.quality.shadowsize = program.look.shadow_texels
    spec.visual.headlight.diffuse = spec.visual.headlight.specular = (0, 0, 0)
    spec.stat.extent, spec.visual.map.znear, spec.visual.map.zfar = 1, NEAR_M, FAR_M
    for number, image in enumerate(images):
        name, side, flat = f"t{number}", len(image), mujoco.mjtTexture.mjTEXTURE_2D
        texture = spec.add_texture(name=name, type=flat, width=side, height=side, nchannel=3)
        texture.data = image[..., :3].tobytes()
        spec.add_material(name=name, specular=0).textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = (
            name
        )
    for number, (vertices, corners) in enumerate(parts.meshes):
        spec.add_mesh(
            name=f"m{number}",
            uservert=np.resize(_STAND_IN[: len(vertices)], 3 * len(vertices)),
            usernormal=vertices["normal"].ravel(),
            usertexcoord=vertices["uv"].ravel(),
            userface=corners.ravel(),
            inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
        )
    for _ in range(geoms):
        spec.worldbody.add_geom(
            type=mujoco.mjtGeom.mjGEOM_MESH, meshname="m0", contype=0, conaffinity=0
        )
    spec.worldbody.add_light(type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, specular=(0, 0, 0))
    model = spec.compile()
    vertices = np.concatenate([vertices for vertices, _ in parts.meshes])
    model.mesh_vert[:], model.mesh_normal[:] = vertices["position"], vertices["normal"]
    return model


class MuJoCo:
    """It can draw only the shots that it was built for."""

    cuts_out = False

    def __init__(self, program: Program, library: Library, shots: Sequence[Shot]) -> None:
        self._packed, self._texels = packed_from(library), program.look.shadow_texels
        parts = _Parts(self._packed)
        self._parts = {shot.seeds: parts.of(shot) for shot in shots}
        geoms = max(map(len, self._parts.values()))
        self._model = model = _compile(program, [*textures_of(library).values()], parts, geoms)
        self._data, self._scene = mujoco.MjData(model), mujoco.MjvScene(model, geoms)
        self._option, self._free_camera = mujoco.MjvOption(), mujoco.MjvCamera()
        self._area = mujoco.MjrRect(0, 0, program.camera.width, program.camera.height)
        self._gl = mujoco.GLContext(program.camera.width, program.camera.height)
        self._gl.make_current()
        self.driver = b", ".join(map(GL.glGetString, (GL.GL_RENDERER, GL.GL_VERSION))).decode()
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        for flag in ("REFLECTION", "SKYBOX", "HAZE"):
            self._scene.flags[getattr(mujoco.mjtRndFlag, f"mjRND_{flag}")] = False

    def close(self) -> None:
        self._gl.make_current()
        self._context.free()
        self._gl.free()

    def _pose(self, shot: Shot, parts: Array) -> None:
        model, data, count = self._model, self._data, len(parts)
        instances = shot.instances[parts["instance"]]
        materials = self._packed.materials[parts["material"]]
        tints, painted = shot.tints[instances["owner"], materials["paint"]], materials["paint"] >= 0
        colours = materials["colour"] * np.where(painted[:, None], tints["colour"], 1)
        patterns = np.where(painted, tints["texture"], 0)
        model.geom_group[:count], model.geom_group[count:] = 0, _HIDDEN_GROUP
        model.geom_dataid[:count] = parts["mesh"]
        model.geom_matid[:count] = np.where(
            materials["texture"] < 0, patterns, materials["texture"]
        )
        model.geom_rgba[:count, :3] = np.sqrt(colours)
        data.geom_xmat[:count] = shot.world_from_mesh()[parts["instance"]].reshape(-1, 9)
        data.geom_xpos[:count] = shot.origins()[parts["instance"]]
        data.geom_xpos[:count, 2] += (
            _LAYER_LIFT_M * shot.ground_ranks(self._packed.meshes)[parts["instance"]]
        )

    def _light(self, shot: Shot) -> None:
        sky, sun, lighting = self._scene.lights[0], self._scene.lights[1], shot.lighting
        middle, half_side = shot.shadow_square(self._texels)
        sky.ambient = np.sqrt(lighting["above"] * shot.exposure)
        sun.diffuse = np.sqrt((lighting["above"] + lighting["sun"]) * shot.exposure) - sky.ambient
        sun.pos, sun.dir = middle + 150 * lighting["to_sun"], -lighting["to_sun"]
        sun.castshadow = half_side > 0
        self._context.shadowClip = half_side

    def _aim(self, shot: Shot) -> None:
        (fx, fy), (cx, cy) = shot.camera.lens.focal_px, shot.camera.lens.principal_px
        pose, width, height = shot.camera.world_from_camera, self._area.width, self._area.height
        for eye in self._scene.camera:
            eye.pos, eye.forward, eye.up = pose[:3, 3], pose[:3, 2], -pose[:3, 1]
            eye.frustum_top = NEAR_M * (cy + 0.5) / fy
            eye.frustum_bottom = NEAR_M * (cy + 0.5 - height) / fy
            eye.frustum_width = NEAR_M * width / 2 / fx
            eye.frustum_center = NEAR_M * (width / 2 - cx - 0.5) / fx

    def _pass(self, labels: bool, z: Array | None) -> Array:
        flags, rgb = mujoco.mjtRndFlag, np.empty((self._area.height, self._area.width, 3), np.uint8)
        self._scene.flags[flags.mjRND_SEGMENT] = self._scene.flags[flags.mjRND_IDCOLOR] = labels
        mujoco.mjr_render(self._area, self._scene, self._context)
        mujoco.mjr_readPixels(rgb, z, self._area, self._context)
        return rgb[::-1]

    def draw(self, shot: Shot) -> Picture:
        parts = self._parts[shot.seeds]
        self._gl.make_current()
        self._pose(shot, parts)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self._model, self._data, self._option, None, self._free_camera, everything, self._scene
        )
        self._light(shot)
        self._aim(shot)
        colour = self._pass(False, None)
        z = np.empty((self._area.height, self._area.width), np.float32)
        geoms = self._pass(True, z)  # ids and depth come from one pass
        ids = np.append(0, shot.instances["instance"][parts["instance"]]).astype(np.uint16)
        instance = ids.take(geoms[..., 0] | geoms[..., 1].astype(np.uint16) << 8, mode="clip")
        z, ratio = z[::-1], np.float32(NEAR_M / FAR_M)
        return Picture(colour, (z > 0) * np.float32(NEAR_M) / (z * (1 - ratio) + ratio), instance)
