"""What a peer is given and what it returns, and the check that it drew framegate's scene."""

import copy
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from framegate.renderer import Camera, Frame, Seeds, StreetRenderer
from framegate.renderer.data.library import CUT_OUT
from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.frame import Array
from framegate.renderer.raster.triangles import geometry_of
from framegate.renderer.raster.visibility import Visibility
from framegate.renderer.spec.constants import SHADOW_CASCADE_RATIO, SHADOW_LEAD

NEAR_M, FAR_M = 0.2, 6000.0


class Shot(NamedTuple):
    """One frame's scene and look. They are made beforehand, so a peer pays for neither."""

    seeds: Seeds
    camera: Camera
    instances: Array
    tints: Array  # by owner and paint
    lighting: np.void

    def triangles(self, packed: PackedLibrary) -> int:
        counts = packed.meshes["triangle_count"]
        return int(counts[self.instances["mesh"], self.instances["level"]].sum())

    def world_from_mesh(self) -> Array:
        """(instances, 3, 3): the turn and scale of each."""
        return self.instances["world_from_mesh"][..., :3]

    def origins(self) -> Array:
        return self.instances["world_from_mesh"][..., 3]

    def scales(self) -> Array:
        return np.asarray(np.linalg.norm(self.world_from_mesh(), axis=1))

    def ground_ranks(self, meshes: Array) -> Array:
        """From 1 up for what lies flat in a street's ground, by layer; 0 for all else."""
        own = meshes[self.instances["mesh"]]
        return np.asarray((own["layer"] + 1) * (own["high"][:, 2] == own["low"][:, 2]))

    def shadow_square(self, texels: int) -> tuple[Array, float]:
        """The middle and half the side, in metres, of framegate's coarser shadow map."""
        side = texels * SHADOW_CASCADE_RATIO * float(self.lighting["shadow_texel_m"])
        pose = self.camera.world_from_camera
        return (pose[:3, 3] + SHADOW_LEAD * side * pose[:3, 2]) * (1, 1, 0), side / 2

    @property
    def exposure(self) -> float:
        """A level that keeps white paper facing the sun and sky just in range."""
        return 1 / float(self.lighting["sun"].max() + self.lighting["horizon"].max())


class Picture(NamedTuple):
    colour: Array  # (H, W, 3) uint8
    depth_m: Array  # (H, W), 0 where nothing is hit
    instance: Array  # (H, W)


class Peer(Protocol):
    driver: str  # of OpenGL
    cuts_out: bool  # else it draws the whole card of a cut-out

    def draw(self, shot: Shot) -> Picture: ...

    def close(self) -> None: ...


def shots_of(renderer: StreetRenderer, seeds: Iterable[Seeds]) -> list[Shot]:
    shots = []
    for each in seeds:
        scene = renderer.scene(np.uint64(each.scene))
        look, _ = renderer.look(scene, np.uint64(each.look))
        tints, lighting = look.tints.copy(), look.lighting.copy()[0]
        shots.append(Shot(each, scene.camera, scene.instances.copy(), tints, lighting))
    return shots


def with_whole_cards(renderer: StreetRenderer) -> StreetRenderer:
    """One that sees no holes in cut-outs."""
    triangles, whole = renderer.packed.triangles.copy(), copy.copy(renderer)
    triangles["see_through"] &= ~CUT_OUT
    geometry = geometry_of(renderer.packed._replace(triangles=triangles))
    whole.visibility = Visibility(renderer.program.camera, geometry)
    return whole


def level_of(packed: PackedLibrary, mesh: int, level: int) -> tuple[Array, Array, Array]:
    """Vertices, corners and each triangle's material, with two-sided triangles wound both ways."""
    entry = packed.meshes[mesh]
    vertices = packed.vertices[entry["first_vertex"][level] :][: entry["vertex_count"][level]]
    faces = packed.triangles[entry["first_triangle"][level] :][: entry["triangle_count"][level]]
    backs = faces[faces["two_sided"] != 0]
    corners = np.concatenate([faces["corners"], backs["corners"][:, ::-1]])
    return vertices, corners, np.concatenate([faces["material"], backs["material"]])


class Agreement(NamedTuple):
    """With framegate's frames. Peers shade more simply, so colours can only be correlated."""

    depth: float  # the share of pixels within 2%, sky included
    instance: float  # the share of objects' pixels with the same id
    colour: float  # the correlation of what is not sky; the median over frames without lamps

    @property
    def same_scene(self) -> bool:
        return self.depth > 0.95 and self.instance > 0.95 and self.colour > 0.45


def agreement(frames: Sequence[Frame], pictures: Sequence[Picture]) -> Agreement:
    colour, depth_m, instance = map(np.stack, zip(*pictures, strict=True))
    image, depth_mm, ids = (
        np.stack([getattr(frame, name) for frame in frames])
        for name in ("image", "depth_mm", "instance")
    )
    correlations = [
        np.corrcoef(ours[solid].ravel(), theirs[solid].ravel())[0, 1]
        for frame, ours, theirs, solid in zip(frames, image, colour, depth_mm > 0, strict=True)
        if frame.record and not frame.record["light"]["lamps"][0]
    ]
    return Agreement(
        float(np.mean(abs(1000 * depth_m - depth_mm) <= 0.02 * depth_mm)),
        float(np.mean((ids == instance)[(ids > 0) | (instance > 0)])),
        float(np.median(correlations)),
    )
