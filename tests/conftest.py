import os
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

# With an empty cache, one worker runs these while the next compiles. Only the last renders.
FIRST = ("/assets/", "test_amendments.py", "/studies/", "test_catalogue.py", "test_knobs.py")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [part not in item.nodeid for part in FIRST])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has every tool and data folder, so a test that skips there has lost one."""
    report = yield
    if (
        report.skipped
        and os.environ.get("FRAMEGATE_NO_SKIPS")
        and "this CPU" not in report.longrepr[2]
    ):
        report.outcome, report.longrepr = "failed", f"CI may not skip: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """Each core has a process of tests, so a second thread would only wait for its turn."""
    with threadpool_limits(1, "blas"):
        yield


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
def short_drive(tmp_path_factory):
    """Three small clips of three steps, with flow, a right and a rear camera and a lidar."""
    from framegate.factory import generate, load_config

    settings = {
        "camera.width": 256,
        "camera.height": 96,
        "camera.pitch_deg": 2,
        "clip.length": 3,
        "rig.lidar.lidar.beams": 32,
        "rig.lidar.lidar.firings": 512,
        "rig.rear": {"yaw_deg": 180, "camera": {"width": 96, "height": 48}},
        "scene.things.cyclists.count": 2,
        "splits": {"train": 0.6, "validation": 0.4},
        "batch_size": 9,
    }
    config = load_config("drive", settings, frames=9, seed=5)  # two clips are of train
    return generate(config, tmp_path_factory.mktemp("short") / "drive", workers=1).folder


@pytest.fixture(scope="session")
def lab_target(tmp_path_factory):
    """A sealed release to grade `lab` frames on. Copy it to change it."""
    from framegate.factory import generate

    folder = tmp_path_factory.mktemp("graded") / "lab-target"
    return generate("lab-target", folder, frames=400, workers=1).folder
