"""The keys of an asset, through a config."""

import json

import numpy as np
import pytest
from model_files import QUARTERS, Gltf, Loaded, about, figure
from numpy.testing import assert_allclose

from framegate.factory import load_config
from framegate.gate.errors import InputError


def card(height, name="Body"):
    gltf = Gltf()
    material = gltf.material(gltf.texture(QUARTERS // 2), (0.5, 0.5, 0.1, 1), name=name)
    return gltf.card(material, node={"scale": [1, height, 1], "name": "Panel"})


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "mine [new]" / "models").joinpath("old").mkdir(parents=True)
    for name, height in {"b.gltf": 2, "a.GLB": 1, "old/c.glb": 3}.items():
        card(height, f"Paint_{height}").save(folder / name)
    (folder / "notes.txt").write_text("no model")
    return folder


def model_of(folder, **keys):
    asset = {"file": "models", "label": "car", "unit_m": 1} | keys
    path = folder.parent / "mine.yaml"
    path.write_text(json.dumps({"extends": "yard", "scene": {"assets": {"mine": asset}}}))
    return load_config(path).scene.assets["mine"].content.model


@pytest.mark.parametrize(
    ("keys", "heights"),
    [
        ({}, [1, 2]),
        ({"file": "models/**/*.gl*", "unit_m": 0.5}, [1, 1.5]),
        ({"file": "models/?.*", "unit_m": None, "height_m": 4}, [4, 4]),
    ],
)
def test_each_file_of_a_folder_or_pattern_is_a_variant(folder, keys, heights):
    assert_allclose(model_of(folder, **keys).meshes["high"][:, 2], heights)


def test_a_named_material_takes_a_paint_or_a_colour(folder):
    model = model_of(folder, recolour={"Paint_*": "vehicle", "Paint_2": "#ff8000"})
    painted, fixed = model.materials
    assert (model.paints[painted["paint"]], fixed["paint"]) == ("vehicle", -1)
    assert_allclose([painted["colour"], fixed["colour"]], [(1, 1, 1), (1, 0.216, 0)], atol=1e-3)


def test_a_recoloured_texture_keeps_its_shading_and_loses_its_hue(load):
    gltf, image = Gltf(), np.full((64, 64, 3), (200, 160, 0), np.uint8)
    image[32:, 32:] = 0
    model = load(gltf.card(gltf.material(gltf.texture(image))), recolour={"material_0": "#0000ff"})
    assert model.quarters() == [(0, 0, 255)] * 3 + [(0, 0, 0)]


def test_a_node_is_left_out_with_its_children_before_the_model_is_sized(load):
    gltf = card(1).card(node={"scale": [9, 9, 9]})
    gltf.add("nodes", name="Round_Shield", children=[1])
    assert_allclose(load(gltf, omit=["*_Shield"], height_m=2).sizes, [(2, 2, 0)])


@pytest.mark.parametrize(
    ("turn", "axes"),
    [(about("x", 90), {"up": "z"}), (about("y", -90), {"front": "-x"})],
)
def test_a_model_with_other_axes_is_turned(tmp_path, turn, axes):
    gltf, _ = figure()
    right = Loaded(gltf.save(tmp_path / "right.glb"))
    gltf.add("nodes", children=[0], rotation=turn)
    turned = Loaded(gltf.save(tmp_path / "turned.glb"), **axes)
    assert_allclose(turned.corners(), right.corners(), atol=1e-6)
    assert_allclose(turned.meshes["keypoints"], right.meshes["keypoints"], atol=1e-6)


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ({"recolour": {"Body": "top"}}, r"mine\.recolour.*'Body' .* there are: Paint_1, Paint_2"),
        ({"recolour": {"Paint_1": "red"}}, "'red' is not '#rrggbb', nor one of road"),
        ({"omit": ["Sword"]}, r"mine\.omit.*'Sword' matches no node; there are: Panel"),
        ({"animations": ["Walk"]}, r"mine\.animations.*no animation of a\.GLB; there are: none"),
        ({"poses": 3}, "poses: needs `animations`"),
        ({"file": "models/*.obj"}, r"there is no \.gltf, \.glb, \.obj file there"),
        ({"file": "models/notes.txt"}, "export it as GLB"),
        ({"file": "elsewhere"}, "No such file"),
        ({"height_m": 1}, "one of length_m and height_m"),
        ({"unit_m": None, "length_m": 4}, r"a\.GLB: it is flat, and has no length"),
        ({"up": "x", "front": "-x"}, "different axes"),
        ({"texture_side": 100}, "power of 2"),
    ],
)
def test_a_wrong_key_says_what_there_is(folder, keys, says):
    with pytest.raises(InputError, match=says):
        model_of(folder, **keys)
