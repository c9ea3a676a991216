import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from framegate.factory import load_config
from framegate.renderer.data.library import Library, Model
from framegate.renderer.data.mipmaps import rip_map
from framegate.renderer.data.packed import packed_from
from framegate.renderer.models.catalogue import build_library, compressed
from framegate.renderer.models.detail import error_between


@pytest.fixture(scope="module")
def library():
    config = load_config("lab-naive")
    return build_library(config)


def test_a_saved_library_loads_unchanged(library, tmp_path):
    library.save(tmp_path)
    for mine, theirs in zip(packed_from(library), packed_from(Library.load(tmp_path)), strict=True):
        assert np.asarray(mine).tobytes() == np.asarray(theirs).tobytes()


def test_files_copied_from_the_cache_are_those_that_compressing_gives(library, tmp_path):
    library.save(tmp_path / "compressed")
    library.save(tmp_path / "copied", compressed)
    for path in (tmp_path / "compressed").iterdir():
        assert (tmp_path / "copied" / path.name).read_bytes() == path.read_bytes()
        assert path.suffix == ".json" or compressed(path.stem)


def test_a_file_that_is_not_what_its_name_says_is_refused(library, tmp_path):
    library.save(tmp_path)
    models = json.loads((tmp_path / "index.json").read_text())["models"]
    (tmp_path / f"{models['road']}.npz").replace(tmp_path / f"{models['van']}.npz")
    library_without_road = {"models": {"van": models["van"]}, "textures": {}, "pools": {}}
    (tmp_path / "index.json").write_text(json.dumps(library_without_road))
    with pytest.raises(ValueError, match="hash differs"):
        Library.load(tmp_path)


@pytest.mark.parametrize(
    ("part", "field"),
    [
        ("triangles", "corners"),
        ("triangles", "material"),
        ("meshes", "first_vertex"),
        ("meshes", "triangle_count"),
        ("materials", "paint"),
        ("materials", "texture"),
    ],
)
@pytest.mark.parametrize("index", [-2, 2**31 - 1])
def test_an_index_out_of_range_never_reaches_a_kernel(library, part, field, index):
    model = Model(*map(np.copy, library.models["van"]))
    getattr(model, part)[field][0] = index
    with pytest.raises(ValueError, match="not well formed"):
        Library({"van": model}, library.textures, {}, {})


def test_each_texel_of_a_rip_map_is_the_rounded_mean_of_its_block():
    texture = np.random.default_rng(0).integers(256, size=(16, 16, 4), dtype=np.uint8)
    copies = rip_map(texture).view(np.uint8).reshape(32, 32, 4)
    for width, height in itertools.product((16, 8, 4, 2, 1), repeat=2):
        means = texture.reshape(height, 16 // height, width, 16 // width, 4).mean(axis=(1, 3))
        copy = copies[2 * (16 - height) :, 2 * (16 - width) :][:height, :width]
        assert (copy == np.floor(means + 0.5)).all()


def test_a_levels_error_bounds_its_furthest_point_even_in_the_middle_of_a_face():
    square = np.array([[(0, 0, 0), (2, 0, 0), (2, 2, 0)], [(0, 0, 0), (2, 2, 0), (0, 2, 0)]], float)
    corners = np.array([(0, 0, 0), (2, 0, 0), (2, 2, 0), (0, 2, 0)], float)
    rim = np.stack([corners, np.roll(corners, 1, 0), np.roll(corners, 1, 0) + (0, 0, 1e-3)], 1)
    assert 1 <= error_between(square, rim) <= 1.1
    assert 0.3 <= error_between(square, square + (0, 0, 0.3)) <= 0.3301
    assert error_between(square, square[::-1, ::-1].copy()) < 0.005


def test_the_same_files_give_one_library_to_a_thread_and_another_to_the_next(tmp_path):
    build_library(load_config("lab").program).save(tmp_path)
    first = Library.load(tmp_path)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(Library.load, tmp_path).result() is not first
    assert Library.load(tmp_path) is first
    next(tmp_path.glob("*.npz")).write_bytes(b"")
    with pytest.raises(ValueError, match="is damaged"):
        Library.load(tmp_path)
