"""Embree as a lidar: it builds a tree over a scene's triangles, and traces one sweep's rays."""

from typing import NamedTuple

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.frame import Array
from framegate.renderer.spec.rig import Lidar


class Job(NamedTuple):
    """In the world, and made beforehand. Nothing moves during the sweep."""

    vertices: Array
    corners: Array
    origins: Array
    directions: Array  # by firing, and then by ring


def job_of(packed: PackedLibrary, instances: Array, lidar: Lidar, pose: Array) -> Job:
    """With every mesh at full detail, as framegate's lidar has it."""
    vertices, corners, before = [], [], 0
    for instance in instances:
        mesh, to_world = packed.meshes[instance["mesh"]], instance["world_from_mesh"]
        own = packed.vertices[mesh["first_vertex"][0] :][: mesh["vertex_count"][0]]
        faces = packed.triangles[mesh["first_triangle"][0] :][: mesh["triangle_count"][0]]
        vertices.append(own["position"] @ to_world[:, :3].T + to_world[:, 3])
        corners.append(faces["corners"] + before)
        before += len(own)
    turn = np.pi - 2 * np.pi * (np.arange(lidar.firings)[:, None] + 0.5) / lidar.firings
    up = np.radians(lidar.each_elevation_deg)
    axes = np.broadcast_arrays(np.cos(turn) * np.cos(up), np.sin(turn) * np.cos(up), np.sin(up))
    directions = (np.stack(axes, axis=-1).reshape(-1, 3) @ pose[:3, :3].T).astype(np.float32)
    origins = np.tile(pose[:3, 3].astype(np.float32), (len(directions), 1))
    return Job(np.vstack(vertices, dtype=np.float32), np.vstack(corners), origins, directions)


def ranges_m(job: Job) -> Array:
    """A cut-out is solid all over."""
    scene = EmbreeScene()
    TriangleMesh(scene, job.vertices, job.corners)
    return np.asarray(scene.run(job.origins, job.directions, output=1)["tfar"])
