"""A spinning lidar. The rasteriser takes it for a rolling shutter, with a row to each firing."""

import numpy as np

from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.data.scene import Motion, Scene
from framegate.renderer.frame import POINT, Array, Camera, Sweep, blank_rows, copy_rows
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.numeric.jit import inline, int64, kernel
from framegate.renderer.numeric.streams import bits_at, key_of, stream_of
from framegate.renderer.numeric.vectors import (
    affine,
    dot,
    length,
    plus,
    rigid_inverse,
    rotate,
    scaled,
    store_vector,
    vector,
)
from framegate.renderer.raster.blocked import ALL_OPEN, Blocked
from framegate.renderer.raster.screen import Screen, centre_of, table_screen
from framegate.renderer.raster.targets import untag
from framegate.renderer.raster.triangles import Geometry
from framegate.renderer.raster.view import View, inverse_depth_of, triangle_of
from framegate.renderer.raster.visibility import Visibility
from framegate.renderer.sensor.stage import fill_normals
from framegate.renderer.shading.look import Look
from framegate.renderer.spec.camera import CameraSection
from framegate.renderer.spec.constants import LUMA, NOISE_LEVELS
from framegate.renderer.spec.rig import Lidar

_NOISE_KEY = key_of("lidar.noise")


class _Scanner(Visibility):
    def __init__(self, rays: Array, geometry: Geometry) -> None:
        size = {"height": len(rays), "width": rays.shape[1], "samples": 1}
        super().__init__(CameraSection.model_validate(size), geometry)
        self._tables.fix(rays)

    def _screen(self, scene: Scene) -> tuple[Screen, Blocked]:
        table = self._tables(scene.camera.world_from_camera, scene.motion)
        return table_screen(table, scene.motion.rolls), ALL_OPEN


def _reflectances(packed: PackedLibrary) -> Array:
    """By material: its colour, times the mean of any texture of its own."""
    means = np.ones((len(packed.first_texel) + 1, 3))
    for texture in np.unique(packed.materials["texture"].clip(0)).tolist():
        side = int(packed.texture_side[texture])
        rip_map = packed.texels[packed.first_texel[texture] :][: 4 * side**2].view(np.uint8)
        texels = rip_map.reshape(2 * side, 2 * side, 4)[:side, :side, :3].astype(np.int64)
        means[texture] = (texels**2).sum(axis=(0, 1)) / (255 * side) ** 2
    return np.asarray(packed.materials["colour"] * means[packed.materials["texture"]])


@inline
def _reflectance(view: View, tag: int, materials: Array, colours: Array, tints: Array) -> float:
    material, total = triangle_of(view, tag)["material"], 0.0
    paint, owner = materials[material]["paint"], view.placed[untag(tag)[0]]["owner"]
    for channel in range(3):
        tint = tints[owner, paint]["colour"][channel] if paint >= 0 else 1.0
        total += LUMA[channel] / 256 * colours[material, channel] * tint
    return min(total, 1.0)


@kernel
def _find_returns(
    view: View,
    packed: PackedLibrary,
    instances: Array,
    colours: Array,
    tints: Array,
    returns: Array,
) -> None:
    """By ray, before noise. The sky's have a range of 0."""
    for span in view.spans:
        if span["tag"] and not span["lane"]:
            tag, row = int64(span["tag"]), int64(span["row"])
            instance, plane = instances[untag(tag)[0]], inverse_depth_of(view, tag, row)
            reflectance = _reflectance(view, tag, packed.materials, colours, tints)
            for ring in range(int64(span["column"]), int64(span["column"]) + span["length"]):
                point, nearness = returns[row, ring], dot(plane, centre_of(view.screen, ring, row))
                point["range_m"] = 1 / nearness
                point["intensity"] = reflectance * abs(nearness) / length(plane)
                point["label"] = packed.meshes[instance["mesh"]]["label"]
                point["instance"] = instance["instance"]


@kernel
def _measure(
    returns: Array,
    rays: Array,
    motion: tuple[Array, Array, Array],
    drawn: np.void,
    limits_m: tuple[float, float],
    noise: tuple[np.uint64, Array],
    points: Array,
) -> int:
    """Lose some, add noise to the rest, and return how many they are."""
    (pose, velocity, times_s), count = motion, 0
    own = rotate(rigid_inverse(affine(pose)), vector(velocity))
    stream = stream_of(noise[0], _NOISE_KEY)
    for firing, ring in np.ndindex(len(returns), returns.shape[1]):
        bits = bits_at(stream, firing * returns.shape[1] + ring)
        lost = (float(bits >> np.uint64(32)) + 0.5) / 4294967296.0 < drawn["dropout"]
        if limits_m[0] <= returns[firing, ring]["range_m"] <= limits_m[1] and not lost:
            points[count] = returns[firing, ring]
            point, count = points[count], count + 1
            point["range_m"] += drawn["range_noise_m"] * noise[1][bits % np.uint64(NOISE_LEVELS)]
            point["firing"], point["ring"], point["time_s"] = firing, ring, times_s[firing]
            along = scaled(vector(rays[firing, ring]), np.float64(point["range_m"]))
            store_vector(point["position_m"], plus(along, scaled(own, float(times_s[firing]))))
    return count


class LidarStage:
    def __init__(self, lidar: Lidar, geometry: Geometry, packed: PackedLibrary) -> None:
        self._lidar, self._packed, self._colours = lidar, packed, _reflectances(packed)
        turns = (np.arange(lidar.firings) - (lidar.firings - 1) / 2) / lidar.firings
        (left, ahead), (up, out) = sin_cos(-360 * turns[:, None]), sin_cos(lidar.each_elevation_deg)
        self._rays = np.stack(np.broadcast_arrays(ahead * out, left * out, up), axis=-1)
        self._times_s, self._scanner = turns / lidar.rate_hz, _Scanner(self._rays, geometry)
        fill_normals(normals := np.zeros(NOISE_LEVELS, np.float32))
        self._normals = normals

    def __call__(
        self,
        scene: Scene,
        pose: Array,
        velocity: Array,
        look: Look,
        drawn: np.void,
        seed: np.uint64,
    ) -> Sweep:
        """The scene is any camera's, and posed. The lidar has this pose and velocity."""
        lidar, instances = self._lidar, copy_rows(scene.instances)
        instances["level"], turn_deg_per_s = 0, scene.motion.turn_deg_per_s
        motion = Motion(
            scene.motion.world_velocities - velocity, turn_deg_per_s, self._times_s, velocity
        )
        scene = scene._replace(camera=Camera(np.eye(3), pose), instances=instances, motion=motion)
        view, points = self._scanner(scene), blank_rows(lidar.firings * lidar.beams, POINT)
        returns = copy_rows(points).reshape(lidar.firings, lidar.beams)
        _find_returns(view, self._packed, instances, self._colours, look.tints, returns)
        rays = view.screen.table.rays[:, :, 0].copy() if lidar.compensated else self._rays
        moving = pose, velocity * lidar.compensated, self._times_s
        limits_m = lidar.least_range_m, lidar.most_range_m
        count = _measure(returns, rays, moving, drawn, limits_m, (seed, self._normals), points)
        return Sweep(points[:count], pose)
