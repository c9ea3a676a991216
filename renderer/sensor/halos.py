"""Bloom and glare: the light of each lamp, and of the sun, that the lens scatters round it."""

import numpy as np

from framegate.renderer.classes import SKY
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array, Frame
from framegate.renderer.numeric.jit import inline, kernel
from framegate.renderer.numeric.vectors import (
    affine,
    apply,
    compose,
    dot,
    rigid_inverse,
    rotate,
    store_vector,
    vector,
)
from framegate.renderer.raster.shutter import seen_at
from framegate.renderer.shading.look import Look
from framegate.renderer.spec.constants import BLOOM_RADIUS, GLARE_RADIUS, LAMP_HEAD_M, NEAR_M

F = np.float32


@kernel
def _list_sources(
    meshes: Array, lamps: Array, lighting: Array, pose: Array, points: Array, light: Array
) -> None:
    """The sun and then the lamps: each one's place in the camera's frame, and its light there."""
    to_camera = rigid_inverse(affine(pose))
    store_vector(points[0], rotate(to_camera, vector(lighting[0]["to_sun"])))
    store_vector(light[0], vector(lighting[0]["sun"]))
    for number, lamp in enumerate(lamps, 1):
        from_mesh = compose(to_camera, affine(lamp["world_from_mesh"]))
        point = apply(from_mesh, vector(meshes[lamp["mesh"]]["lamp"]))
        store_vector(points[number], point)
        for c in range(3):
            light[number, c] = lighting[0]["lamp"][c] / (1 + dot(point, point))


@inline
def _unhidden(x: float, y: float, distance_m: float, distance_mm: Array, semantic: Array) -> float:
    """How much of a source the four pixels round it show."""
    (height, width), share = semantic.shape, 0.0
    if not (-1 < x < width and -1 < y < height and distance_m >= NEAR_M):
        return 0.0
    for row in range(max(int(np.floor(y)), 0), min(int(np.floor(y)) + 2, height)):
        for column in range(max(int(np.floor(x)), 0), min(int(np.floor(x)) + 2, width)):
            seen_m = distance_mm[row, column] / 1000
            clear = min(max((seen_m - distance_m) / LAMP_HEAD_M + 2, 0.0), 1.0)
            clear = clear if seen_m else np.float64(semantic[row, column] == SKY)
            share += clear * (1 - abs(x - column)) * (1 - abs(y - row))
    return share


@kernel
def _scatter(
    drawn: np.void,
    seen: tuple[Array, Array],
    light: Array,
    maps: tuple[Array, Array],
    halo: Array,
    radiance: Array,
) -> None:
    height, width = radiance.shape[:2]
    per_px = 1 / (width * width + height * height)  # squared, in diagonals
    tight, wide = F(per_px / BLOOM_RADIUS**2), F(per_px / GLARE_RADIUS**2)
    bloom = F(drawn["bloom"] / (np.pi * BLOOM_RADIUS**2))
    glare = F(drawn["glare"] / (np.pi * GLARE_RADIUS**2))
    for source in range(len(light)):
        x, y = seen[0][source]
        shown = _unhidden(x, y, seen[1][source], *maps)
        red = F(shown * light[source, 0])
        green = F(shown * light[source, 1])
        blue = F(shown * light[source, 2])
        for row in range(height if green else 0):
            for column in range(width):
                across, down = F(column - x), F(row - y)
                squared = across * across + down * down
                near, far = F(1) + squared * tight, F(1) + squared * wide
                halo[column] = bloom / (near * near) + glare / (far * far)
            line = radiance[row]
            for column in range(width):
                line[column, 0] += red * halo[column]
                line[column, 1] += green * halo[column]
                line[column, 2] += blue * halo[column]


def add_halos(
    meshes: Array, scene: Scene, look: Look, drawn: np.void, labels: Frame, radiance: Array
) -> None:
    """`drawn` is the sensor's row of draws. The labels' maps say what hides a source."""
    if not (drawn["bloom"] or drawn["glare"]):
        return
    is_lamp = meshes["has_lamp"][scene.instances["mesh"]] > 0
    points, light = np.empty((2, 1 + is_lamp.sum(), 3))
    pose = scene.camera.world_from_camera
    _list_sources(meshes, scene.instances[is_lamp], look.lighting, pose, points, light)
    velocities = np.vstack([np.zeros(3), scene.motion.velocities[is_lamp]])
    pixels, distances_m = seen_at(scene, points, velocities, np.arange(len(points) + 1))
    distances_m = np.append(np.inf if distances_m[0] > 0 else 0, distances_m[1:])
    assert labels.distance_mm is not None and labels.semantic is not None
    maps = labels.distance_mm, labels.semantic
    _scatter(drawn, (pixels, distances_m), light, maps, np.empty(radiance.shape[1], F), radiance)
