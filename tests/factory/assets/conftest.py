import pytest
from model_files import Loaded


@pytest.fixture
def load(tmp_path):
    """Saves a `Gltf` and imports it."""
    return lambda gltf, name="model.glb", **keys: Loaded(gltf.save(tmp_path / name), **keys)
