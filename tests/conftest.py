import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def test_data():
    """Photographs, foreign frames, assets and tables that the project does not hold."""
    folder = os.environ.get("FRAMEGATE_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set FRAMEGATE_TEST_DATA to the folder of outside test data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def tilted_street(tmp_path_factory):
    """A small sealed street release, seen by a pitched and rolled camera. Copy it to change it."""
    from framegate.factory import generate, load_config

    camera = {"width": 320, "height": 180, "pitch_deg": 6, "roll_deg": -5}
    splits = {"train": 0.5, "validation": 0.25, "test": 0.25}
    settings = {f"camera.{key}": value for key, value in camera.items()}
    config = load_config("street", settings | {"splits": splits, "batch_size": 8}, frames=16)
    return generate(config, tmp_path_factory.mktemp("tilted") / "street", workers=1).folder


@pytest.fixture(scope="session")
def lab_target(tmp_path_factory):
    """A sealed release to grade `lab` frames on. Copy it to change it."""
    from framegate.factory import generate

    folder = tmp_path_factory.mktemp("graded") / "lab-target"
    return generate("lab-target", folder, frames=400, workers=1).folder
