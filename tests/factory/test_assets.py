import shutil

import numpy as np
import pytest
import trimesh
from PIL import Image

from framegate.factory import generate, load_config, open_release, verify
from framegate.gate.errors import InputError
from framegate.renderer import Seeds, StreetRenderer

CONFIG = """\
frames: 8
camera: {{width: 96, height: 64, across: 0}}
scene:
  things:
    parked: {{model: mine, zone: road, side: right, across: 0, along_m: 8, heading_deg: 180}}
  assets:
    mine: {{file: {file}, label: car, {size}}}
"""


def config_for(folder, file, size="length_m: 4"):
    path = folder / "mine.yaml"
    path.write_text(CONFIG.format(file=file, size=size))
    return path


def crate(folder, name, top=(255, 0, 0)):
    """2 wide, 1 high and 4 long in the file's axes; the upper half of its texture is `top`."""
    box = trimesh.creation.box((2, 1, 4))
    image = Image.fromarray(np.repeat([[top] * 8, [(0, 0, 255)] * 8], 4, axis=0).astype(np.uint8))
    uv = np.column_stack([np.full(8, 0.5), 0.5 + 0.8 * box.vertices[:, 1]])
    box.visual = trimesh.visual.TextureVisuals(uv, image=image)
    box.export(folder / name)
    return name


@pytest.mark.parametrize("name", ["crate.glb", "crate.gltf", "crate.obj"])
def test_a_model_has_its_real_size_and_its_texture_the_right_way_up(tmp_path, name):
    config = load_config(config_for(tmp_path, crate(tmp_path, name), "height_m: 1.5"))
    frame = StreetRenderer(config.program).render(Seeds(1, 2, 3))
    np.testing.assert_allclose(frame.objects["size_m"], [[6, 3, 1.5]], atol=1e-3)
    left, top, right, bottom = frame.objects["box"][0]
    column = frame.image[:, (left + right) // 2]
    assert column[top + 4].argmax() == 0
    assert column[bottom - 3].argmax() == 2


def test_a_release_replays_without_the_files_and_knows_when_they_change(tmp_path):
    (tmp_path / "in").mkdir()
    config = config_for(tmp_path / "in", crate(tmp_path / "in", "crate.glb"))
    generate(config, tmp_path / "out", workers=1)
    crate(tmp_path / "in", "crate.glb", top=(0, 255, 0))
    with pytest.raises(InputError, match=r"scene\.assets\.mine\.digest"):
        generate(config, tmp_path / "out", workers=1)
    shutil.rmtree(tmp_path / "in")
    assert verify(tmp_path / "out", replay="all").passed


@pytest.mark.slow
def test_a_dense_model_gets_coarser_levels(tmp_path):
    trimesh.creation.icosphere(6).export(tmp_path / "ball.glb")
    model = load_config(config_for(tmp_path, "ball.glb")).scene.assets["mine"].content.model
    fine, middle, coarse = model.meshes["triangle_count"][0]
    assert fine == 81920 > 2 * middle > 8 * coarse > 0


def test_a_model_joins_its_class_by_weight(tmp_path):
    path = config_for(tmp_path, crate(tmp_path, "crate.glb"), "length_m: 4, weight: 3")
    renderer = StreetRenderer(load_config(path, ["scene.things.parked.model=car"]).program)
    meshes = [renderer.scene(np.uint64(seed)).instances["mesh"][-1] for seed in range(1000)]
    assert np.mean(np.equal(meshes, renderer.library.first_mesh["mine"])) == pytest.approx(
        0.75, abs=0.05
    )


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (lambda folder: (folder / "crate.obj").unlink(), "No such file"),
        (lambda folder: (folder / "crate.obj").write_text("hello"), "0 triangles"),
        (lambda folder: next(folder.glob("*.mtl")).unlink(), r"needs .*\.mtl"),
        (lambda folder: next(folder.glob("*.png")).unlink(), r"needs .*\.png"),
        (lambda folder: next(folder.glob("*.png")).write_text("hello"), r"needs .*\.png"),
    ],
)
def test_a_missing_or_unreadable_file_is_named_before_anything_is_written(tmp_path, spoil, says):
    config = config_for(tmp_path, crate(tmp_path, "crate.obj"))
    spoil(tmp_path)
    with pytest.raises(InputError, match=rf"mine\.yaml:7.*scene\.assets\.mine\.file.*{says}"):
        generate(config, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_model_that_nothing_would_place_is_an_error(tmp_path):
    config = config_for(tmp_path, crate(tmp_path, "crate.glb"))
    with pytest.raises(InputError, match="nothing would place it"):
        load_config(config, ["scene.things.parked.model=bin"])


@pytest.mark.parametrize("file", ["gltf/car_taxi.gltf", "obj/car_taxi.obj"])
def test_other_peoples_models_pass_the_gate(tmp_path, test_data, file):
    generate(
        config_for(tmp_path, test_data / "assets/kaykit_city" / file), tmp_path / "out", workers=1
    )
    frame = open_release(tmp_path / "out")[0]
    red, green, blue = np.percentile(frame.image[frame.instance > 0], 75, axis=0)
    assert red > green > blue  # a yellow cab
    assert frame.objects["size_m"][0, 0] == pytest.approx(4, abs=1e-3)


def test_a_name_that_is_no_class_is_refused(tmp_path):
    config = config_for(tmp_path, crate(tmp_path, "crate.glb"))
    with pytest.raises(InputError, match="'sofa' is not one of"):
        load_config(config, ["scene.assets.mine.label=sofa"])


def test_faces_that_a_file_gives_once_for_each_side_are_kept_once(tmp_path):
    """Twice, no ray could settle them, and the gate would refuse their class."""
    (tmp_path / "card.obj").write_text(
        "v 0 0 0\nv 1 0 1\nv 0 1 0\nv 1 1 1\nf 1 2 3\nf 3 2 1\nf 2 4 3\nf 4 2 3\n"
    )
    asset = {"file": str(tmp_path / "card.obj"), "label": "person", "height_m": 2}
    config = load_config("lab", {"scene.assets.card": asset})
    assert len(config.scene.assets["card"].content.model.triangles) == 2
