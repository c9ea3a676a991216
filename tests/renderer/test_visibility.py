"""A view's spans against slow twins, and whatever the size of a band or of the queue."""

import numpy as np
import pytest

from framegate.factory import load_config
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.frame import Camera
from framegate.renderer.raster import rays, targets, triangles, visibility
from framegate.renderer.raster.targets import untag
from framegate.renderer.shading import shadows
from framegate.renderer.shading.points import resolve_edges
from framegate.renderer.spec.constants import SAMPLE_OFFSETS

WIDTH, HEIGHT = 301, 67


def street():
    return StreetRenderer(
        load_config("street", {"camera.width": WIDTH, "camera.height": HEIGHT}).program
    )


def centres_of(view):
    tags = np.full((HEIGHT, WIDTH), -1)
    for tag, place, row, column, length, _ in view.spans[view.spans["lane"] == 0].tolist():
        assert place == row * WIDTH + column
        assert (tags[row, column : column + length] == -1).all()
        tags[row, column : column + length] = tag
    assert (tags >= 0).all()
    return tags


@pytest.mark.parametrize("seed", range(3))
def test_edge_samples_are_the_samples_on_another_surface_than_their_centre(seed):
    """Each sample is found again as the centre of a pixel of a shifted camera."""
    renderer = street()
    scene, samples = renderer.scene(np.uint64(seed)), []
    for across, down in reversed(SAMPLE_OFFSETS):
        lens = scene.camera.lens.shifted(-across, -down)
        view = renderer.visibility(
            scene._replace(camera=Camera.of(lens, scene.camera.world_from_camera))
        )
        samples.insert(0, centres_of(view))
    tags = np.dstack(samples)
    instance, number = untag(tags)
    surface = view.triangles["surface"][view.placed["first_triangle"][instance] + number]
    own = (instance != instance[..., :1]) | (surface != surface[..., :1])
    expected = [(*at, tags[tuple(at)]) for at in np.argwhere(own)]
    assert len(expected) > 1000
    assert view.edge_samples[["row", "column", "lane", "tag"]].tolist() == expected
    assert (np.diff(view.spans["tag"]) >= 0).all()
    assert sorted(view.spans[view.spans["lane"] > 0].tolist()) == sorted(view.edge_samples.tolist())


def test_a_pixel_is_the_mean_of_its_samples():
    renderer = street()
    edge_samples = renderer.visibility(renderer.scene(np.uint64(1))).edge_samples
    radiance = np.random.default_rng(0).random((WIDTH * HEIGHT + len(edge_samples), 3), np.float32)
    samples = radiance[: WIDTH * HEIGHT].reshape(HEIGHT, WIDTH, 1, 3).repeat(4, axis=2)
    samples[edge_samples["row"], edge_samples["column"], edge_samples["lane"]] = radiance[
        edge_samples["place"]
    ]
    resolve_edges(edge_samples, WIDTH, radiance)
    expected = samples.mean(axis=2).reshape(-1, 3)
    np.testing.assert_allclose(radiance[: WIDTH * HEIGHT], expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("module", "size", "value"),
    [
        (targets, "_BAND_BYTES", 1),
        (targets, "_BAND_BYTES", 2**30),
        (triangles, "_QUEUE_LENGTH", 1),  # the longest mesh's, which a street overflows
        (triangles, "_STRETCHES", 1),
    ],
)
def test_no_buffers_size_changes_a_frame(monkeypatch, module, size, value):
    usual = street()
    monkeypatch.setattr(module, size, value)
    other = street()
    for seed in range(6):
        one, again = (renderer.render(Seeds(seed, seed, seed)) for renderer in (usual, other))
        for name in ("image", "depth_mm", "instance", "objects"):
            assert getattr(one, name).tobytes() == getattr(again, name).tobytes()


def test_siblings_are_drawn_once_and_come_out_as_if_alone(monkeypatch):
    seeds = [Seeds(scene, look, look) for look, scene in enumerate((1, 1, 1, 2, 1))]
    alone = [street().render(each) for each in seeds]
    calls, draw = [], visibility._draw_and_list
    monkeypatch.setattr(visibility, "_draw_and_list", lambda *a: calls.append(a) or draw(*a))
    renderer = street()
    for each, expected in zip(seeds, alone, strict=True):
        frame = renderer.render(each)
        assert np.array_equal(frame.image, expected.image)
        assert np.array_equal(frame.depth_mm, expected.depth_mm)
        frame.depth_mm[:] = frame.camera.world_from_camera[:] = frame.camera.intrinsics[:] = 0
    assert len(calls) == 3


@pytest.mark.parametrize("name", ["street", "yard"])
def test_a_table_of_a_pinholes_rays_draws_what_scanlines_do(name):
    settings = {
        "camera.width": WIDTH,
        "camera.height": HEIGHT,
        "labels.normals": True,
        "labels.range_map": True,
    }
    usual, tabled = (
        StreetRenderer(load_config(name, settings | {"camera.lens": lens}).program)
        for lens in ({}, {"model": "opencv", "coefficients": [0, 0, 0, 0]})
    )
    for seed in range(4):
        one, other = (renderer.render(Seeds(seed, seed, seed)) for renderer in (usual, tabled))
        for field in ("image", "depth_mm", "range_mm", "normal"):
            assert abs(getattr(one, field).astype(int) - getattr(other, field)).max() <= 1
        assert (one.instance == other.instance).all()
        whole = one.objects["truncation"] == 0
        assert one.objects[whole].tobytes() == other.objects[whole].tobytes()
        assert (one.objects["amodal_pixels"] == other.objects["amodal_pixels"]).all()


@pytest.mark.parametrize(
    ("width", "height"),
    [(1, 1), (4, 4), (5, 17), (257, 3), pytest.param(70, 65, marks=pytest.mark.slow)],
)
def test_a_table_of_any_size_loses_no_pixel_to_culling(monkeypatch, width, height):
    camera = {"width": width, "height": height, "speed_mps": 30, "readout_ms": 30}
    config = load_config("street", {f"camera.{key}": value for key, value in camera.items()})
    fit_balls = rays._fit_balls

    def cull_nothing(table, of_pixels):
        fit_balls(table, of_pixels)
        table.nodes["radius"] += 10

    seeds = [Seeds(seed, seed, seed) for seed in range(2)]
    culled = list(map(StreetRenderer(config.program).render, seeds))
    monkeypatch.setattr(rays, "_fit_balls", cull_nothing)
    for one, other in zip(culled, map(StreetRenderer(config.program).render, seeds), strict=True):
        for name in ("image", "depth_mm", "instance", "objects"):
            assert getattr(one, name).tobytes() == getattr(other, name).tobytes()


def test_a_clips_meter_and_camera_share_the_shadows_of_a_step(monkeypatch):
    settings = {"camera.width": WIDTH, "camera.height": HEIGHT, "clip.length": 3}
    config = load_config("street", settings | {"look.light.noon.weight": 1000}, frames=3)
    calls, cast = [], shadows._cast
    monkeypatch.setattr(shadows, "_cast", lambda *a: calls.append(a) or cast(*a))
    renderer = StreetRenderer(config.program)
    for step in range(3):
        renderer.render(Seeds(1, 2, step))
    assert len(calls) == 3
