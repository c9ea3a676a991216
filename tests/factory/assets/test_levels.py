import numpy as np
import pytest
from model_files import Gltf, grid, scan
from scipy.spatial import KDTree


def lamp(radius):
    """A dense head on a finely cut pole 4 high, with a ribbon beside it; all are one mesh."""
    points, faces = grid(24, 400)
    turn, height = 2 * np.pi * points[:, 0], 5 * points[:, 1]
    wide = radius + 0.5 * np.sin(np.pi * (height - 4).clip(0))
    gltf = Gltf()
    lathe = np.column_stack([wide * np.sin(turn), height, wide * np.cos(turn)])
    gltf.add("nodes", mesh=gltf.mesh(lathe, faces))
    gltf.add("nodes", mesh=gltf.mesh(*grid(4, 100)), scale=[radius, 3, 1], translation=[0.4, 0, 0])
    return gltf


@pytest.mark.parametrize("radius", [0.002, 0.01, 0.04])
def test_thin_parts_keep_their_width_at_every_level(load, radius):
    model = load(lamp(radius))
    full, middle, coarse = model.meshes["triangle_count"][0]
    assert full > 1.4 * middle >= 1.4 * coarse
    for level in (1, 2):
        x, y, _ = model.corners(level=level).mean(axis=1).T
        facing = model.areas(level=level).clip(0)
        pole, ribbon = (y < 3.5) & (x < 0.8), (y < 3.5) & (x > 0.8)
        assert facing[pole].sum(axis=0)[[0, 2]].min() > 0.6 * 2 * radius * 3.5
        assert facing[ribbon, 2].sum() > 0.6 * radius * 3


def test_a_levels_error_bounds_its_distance_and_lets_it_be_used_soon(load):
    model, random = load(scan(30_000)), np.random.default_rng(0)

    def points(level, count):
        corners = model.corners(level=level)
        return (random.dirichlet([1] * 3, (len(corners), count)) @ corners).reshape(-1, 3)

    full, radius = KDTree(points(0, 12)), np.linalg.norm(model.sizes[0]) / 2
    assert 1 < model.meshes["triangle_count"][0, 2] < 3000
    for level, radius_px in ((1, 48), (2, 14)):
        error, spacing = model.meshes["error_m"][0, level], 0.015
        assert full.query(points(level, 1))[0].max() < error + spacing
        assert 0 < error / radius * radius_px < 1


def test_a_coarse_level_keeps_its_uvs_on_each_side_of_a_seam(load):
    points, faces = grid(200, 100)
    turn, gltf = 2 * np.pi * (points[:, 0] % 1), Gltf()
    material = gltf.material(gltf.texture(np.zeros((2, 2, 3), np.uint8)))
    tube = np.column_stack([np.sin(turn), points[:, 1], np.cos(turn)])
    model = load(gltf.card(material, points[:, :2], positions=tube, faces=faces))
    x, _, z = (model.corners(level=2) - 1).reshape(-1, 3).T
    off = model.corners("uv", level=2)[..., 0].ravel() - np.arctan2(x, z) / (2 * np.pi)
    assert len(model.triangles(level=2)) < 4000
    assert abs((off + 0.5) % 1 - 0.5).max() < 0.02
