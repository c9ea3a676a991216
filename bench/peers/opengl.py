"""The moderngl peer: static buffers, and one culled, front-to-back indirect draw for each pass."""

from pathlib import Path
from typing import Any

import moderngl
import numpy as np

from framegate.bench.peers.shots import FAR_M, NEAR_M, Picture, Shot, level_of
from framegate.renderer.data.library import LEVELS, Library
from framegate.renderer.data.packed import PackedLibrary, packed_from, textures_of
from framegate.renderer.frame import Array, Camera
from framegate.renderer.models.paving import ROAD
from framegate.renderer.spec.constants import SHADOW_LIFT_TEXELS
from framegate.renderer.spec.look import PAINTS
from framegate.renderer.spec.program import Program
from framegate.renderer.spec.scene import MAX_THINGS

_VERTEX = ("3f 3f 2f 3f 2f 2f", "position", "normal", "uv", "colour", "paint_and_texture", "cells")
_INSTANCE = ("9f 3f 2f 3f/i", "world_from_mesh", "origin", "repeats", "owner_id_layer")
_BELOW_1 = 0.999  # a variant is the fraction of a tint's last channel
_MOST_INSTANCES = 3 * MAX_THINGS


def _pack(packed: PackedLibrary) -> tuple[Array, Array, Array]:
    """Vertices that carry their material, indices, and draw commands by mesh and level: one for
    what is solid, and one for what is cut out."""
    commands = np.zeros((len(packed.meshes), LEVELS, 2, 5), np.uint32)
    rows, indices, first_row, first_index = [], [], 0, 0
    for mesh, level, is_cut in np.ndindex(commands.shape[:3]):
        vertices, corners, materials = level_of(packed, mesh, level)
        keys = corners.astype(np.int64) * len(packed.materials) + materials[:, None]
        keys = keys[(packed.materials["cutoff"][materials] > 0) == is_cut]
        kept, index = np.unique(keys.ravel(), return_inverse=True)
        vertex, material = divmod(kept, len(packed.materials))
        columns = [vertices[vertex][name] for name in ("position", "normal", "uv")]
        columns += [packed.materials[material][name] for name in ("colour", "paint", "texture")]
        rows.append(
            np.column_stack([*columns, packed.materials[material]["cells"]]).astype(np.float32)
        )
        indices.append(index.astype(np.uint32))
        commands[mesh, level, is_cut] = len(index), 1, first_index, first_row, 0
        first_row, first_index = first_row + len(kept), first_index + len(index)
    return np.concatenate(rows), np.concatenate(indices), commands


def _clip_from_world(camera: Camera, width: int, height: int) -> Array:
    """Row 0 lands at the bottom of the buffer, so that it is read out first."""
    (fx, fy), (cx, cy) = camera.lens.focal_px, camera.lens.principal_px
    projection = [
        [2 * fx / width, 0, (2 * cx + 1) / width - 1, 0],
        [0, 2 * fy / height, (2 * cy + 1) / height - 1, 0],
        [0, 0, (FAR_M + NEAR_M) / (FAR_M - NEAR_M), -2 * FAR_M * NEAR_M / (FAR_M - NEAR_M)],
        [0, 0, 1, 0],
    ]
    clip: Array = np.array(projection) @ np.linalg.inv(camera.world_from_camera)
    return clip


def _shadow_from_world(shot: Shot, texels: int) -> Array:
    middle, half_side = shot.shadow_square(texels)
    x, y, z = shot.lighting["to_sun"]
    level = max(np.hypot(x, y), 1e-9)
    axes = np.array([[-y / level, x / level, 0], [z * x / level, z * y / level, -level], [x, y, z]])
    matrix = np.eye(4)
    matrix[:3, :3] = axes / [[half_side], [half_side], [-500]]
    matrix[:3, 3] = -matrix[:3, :3] @ middle
    return matrix


def _in_view(clip_from_world: Array, centres: Array, radii: Array) -> Array:
    planes = clip_from_world[3] + np.concatenate([clip_from_world[:2], -clip_from_world[:2]])
    reach = radii[:, None] * np.linalg.norm(planes[:, :3], axis=1)
    inside: Array = np.all(centres @ planes[:, :3].T + planes[:, 3] > -reach, axis=1)
    return inside


def _set(program: Any, **values: Any) -> None:
    """The compiler drops the uniforms that a program does not use."""
    for name, value in values.items():
        if (uniform := program.get(name, None)) is not None:
            uniform.write(np.asarray(value, np.float32).tobytes("F"))


class ModernGL:
    cuts_out = True

    def __init__(self, program: Program, library: Library) -> None:
        egl: Any = {"backend": "egl"}
        gl: Any = moderngl.create_standalone_context(require=430, **egl)
        self._gl = gl
        self.driver = f"{gl.info['GL_RENDERER']}, {gl.info['GL_VERSION']}"
        packed = packed_from(library)
        self._meshes, self._texels = packed.meshes, program.look.shadow_texels
        self._size = size = (program.camera.width, program.camera.height)
        low, high = self._meshes["low"], self._meshes["high"]
        self._middles, self._half_sizes = (low + high) / 2, (high - low) / 2

        vertices, indices, self._commands = _pack(packed)
        self._vertices, self._indices = gl.buffer(vertices), gl.buffer(indices)
        self._instances = gl.buffer(reserve=17 * 4 * _MOST_INSTANCES, dynamic=True)
        self._indirect = gl.buffer(reserve=5 * 4 * _MOST_INSTANCES, dynamic=True)
        self._tints = gl.texture((len(PAINTS), MAX_THINGS + 1), 4, dtype="f4")
        self._tints.filter = (moderngl.NEAREST, moderngl.NEAREST)
        self._tints.use(0)
        self._upload([*textures_of(library).values()]).use(1)
        heights = gl.depth_texture((self._texels, self._texels))
        heights.compare_func, heights.repeat_x, heights.repeat_y = "<=", False, False
        heights.use(2)

        samples = program.camera.samples if program.camera.samples > 1 else 0
        self._shadow = gl.framebuffer(depth_attachment=heights)
        self._colour = gl.framebuffer(
            gl.renderbuffer(size, samples=samples), gl.depth_renderbuffer(size, samples=samples)
        )
        self._resolved = gl.framebuffer(gl.renderbuffer(size)) if samples else self._colour
        self._labels = gl.framebuffer(
            gl.renderbuffer(size, 1, dtype="u2"), gl.depth_renderbuffer(size)
        )
        names = ("SHADOW", "LABELS", "COLOUR", "COLOUR SUNNY")
        each = (name + switch for name in names for switch in ("", " CUT_OUT"))
        self._passes = {name: self._compile(name.split()) for name in each}
        gl.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        gl.front_face = "cw"

    def close(self) -> None:
        self._gl.release()

    def _upload(self, images: list[Array]) -> Any:
        """An array's layers have one size, so smaller textures repeat their texels."""
        side = max(map(len, images))
        layers = np.stack([i.repeat(side // len(i), 0).repeat(side // len(i), 1) for i in images])
        array = self._gl.texture_array((side, side, len(images)), 4, layers)
        array.build_mipmaps()
        array.filter = (moderngl.LINEAR_MIPMAP_NEAREST, moderngl.LINEAR)
        return array

    def _compile(self, switches: list[str]) -> Any:
        source = Path(__file__).with_name("street.glsl").read_text(encoding="utf-8")
        head = "#version 430\n" + "".join(f"#define {name}\n" for name in switches)
        stages = (f"{head}#define {stage}\n{source}" for stage in ("VERTEX", "FRAGMENT"))
        program = self._gl.program(*stages)
        for unit, name in enumerate(("tints", "textures", "shadows")):
            if program.get(name, None) is not None:
                program[name] = unit
        content = [(self._vertices, *_VERTEX), (self._instances, *_INSTANCE)]
        return self._gl.vertex_array(program, content, self._indices, skip_errors=True)

    def _run(self, name: str, shot: Shot, chosen: Array, **uniforms: Any) -> None:
        instances = shot.instances[chosen]
        for is_cut, switch in enumerate(("", " CUT_OUT")):
            commands = self._commands[instances["mesh"], instances["level"], is_cut]
            drawn = self._passes[name + switch]
            commands[:, 4] = chosen
            if len(commands := commands[commands[:, 0] > 0]):
                self._indirect.write(commands)
                _set(drawn.program, **uniforms)
                drawn.render_indirect(self._indirect, count=len(commands))

    def _place(self, shot: Shot) -> tuple[Array, Array, Array]:
        """Upload instances and tints. Gives each instance's layer and bounding sphere."""
        instances, turned = shot.instances, shot.world_from_mesh()
        mesh, scale, origin = instances["mesh"], shot.scales(), shot.origins()
        layers = shot.ground_ranks(self._meshes)
        repeats = np.where(self._meshes["stretches"][mesh, None], scale[:, :2], 1)
        columns = (turned.swapaxes(1, 2).reshape(-1, 9), origin, repeats)
        rows = np.column_stack([*columns, instances["owner"], instances["instance"], layers])
        self._instances.write(rows.astype(np.float32))
        tints = np.dstack(
            [shot.tints["colour"], shot.tints["texture"] + _BELOW_1 * shot.tints["variant"]]
        )
        self._tints.write(tints.astype(np.float32), (0, 0, len(PAINTS), len(tints)))
        centres = (turned @ self._middles[mesh, :, None])[..., 0] + origin
        return layers, centres, np.linalg.norm(self._half_sizes[mesh] * scale, axis=1)

    def draw(self, shot: Shot) -> Picture:
        width, height = self._size
        light, exposure = shot.lighting, shot.exposure
        uniforms = {name: light[name] * exposure for name in ("sun", "above", "below")}
        with self._gl:
            layers, centres, radii = self._place(shot)
            if sunny := bool(light["shadow_texel_m"]):
                shadow = _shadow_from_world(shot, self._texels)
                casters = np.flatnonzero(
                    _in_view(shadow, centres, radii)
                    & (self._meshes["casts_shadow"][shot.instances["mesh"]] > 0)
                )
                self._shadow.use()
                self._shadow.clear()
                self._run("SHADOW", shot, casters, clip_from_world=shadow)
                texel_m = 2 * shot.shadow_square(self._texels)[1] / self._texels
                uniforms |= {"shadow_from_world": shadow, "lift_m": SHADOW_LIFT_TEXELS * texel_m}

            clip = _clip_from_world(shot.camera, width, height)
            order = np.lexsort((centres @ clip[3, :3], -layers, layers > 0))
            seen = order[_in_view(clip, centres, radii)[order]]
            self._colour.use()
            self._colour.clear(*np.sqrt(light["horizon"] * exposure))
            name = "COLOUR SUNNY" if sunny else "COLOUR"
            self._run(name, shot, seen, clip_from_world=clip, to_sun=light["to_sun"], **uniforms)
            if self._resolved is not self._colour:
                self._gl.copy_framebuffer(self._resolved, self._colour)

            # A second pass of one sample puts labels at pixel centres. Of the ground, it needs
            # only the terrain, and any road that slopes.
            slopes = shot.world_from_mesh()[:, 2, :2].any(axis=1) & (layers == 1 + ROAD)
            self._labels.use()
            self._labels.clear()
            self._run("LABELS", shot, seen[((layers <= 1) | slopes)[seen]], clip_from_world=clip)

            colour = np.empty((height, width, 4), np.uint8)
            instance, z = np.empty((height, width), np.uint16), np.empty((height, width), "f4")
            self._resolved.read_into(colour, components=4)
            self._labels.read_into(instance, components=1, dtype="u2")
            self._labels.read_into(z, components=1, attachment=-1, dtype="f4")
        depth_m = (z < 1) * np.float32(NEAR_M) / (1 - z * np.float32(1 - NEAR_M / FAR_M))
        return Picture(colour[..., :3], depth_m, instance)
