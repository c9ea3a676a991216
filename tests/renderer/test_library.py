import json

import numpy as np
import pytest

from framegate.factory import load_config
from framegate.renderer.data.library import Library, Model
from framegate.renderer.models.catalogue import build_library, compressed


@pytest.fixture(scope="module")
def library():
    return build_library(load_config("lab-naive").program)


def test_a_saved_library_loads_unchanged(library, tmp_path):
    library.save(tmp_path)
    for mine, theirs in zip(library.packed, Library.load(tmp_path).packed, strict=True):
        assert mine.tobytes() == theirs.tobytes()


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
        Library({"van": model}, library.textures, {})
