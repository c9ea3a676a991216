from functools import partial

import pytest
from dask_cluster import Cluster
from toy_runs import HERE, run_cli


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs a command in `tmp_path`, and gives its exit status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    return partial(run_cli, monkeypatch, capsys)


@pytest.fixture(scope="session")
def small_drive(tmp_path_factory):
    """A sealed release of three clips of three steps, with flow, a right camera and a lidar."""
    from framegate.factory import generate, load_config

    settings = {"camera.width": 128, "camera.height": 72, "clip.length": 3, "rig.lidar.firings": 64}
    config = load_config("drive", settings | {"splits": {"train": 1}}, frames=9, seed=1)
    return generate(config, tmp_path_factory.mktemp("clips") / "drive", workers=1).folder


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    monkeypatch.chdir(HERE)  # workers import the plug-in from the driver's folder
    started = Cluster(tmp_path)
    yield started
    for process in started.processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """An S3 server, and the environment that leads to it."""
    from s3_server import Server
    from s3fs import S3FileSystem

    S3FileSystem.clear_instance_cache()  # a kept client would go to another module's server
    started = Server(tmp_path_factory.mktemp("seaweed"))
    with pytest.MonkeyPatch.context() as patch:
        for name, value in started.environment.items():
            patch.setenv(name, value)
        try:
            started.start()
            yield started
        finally:
            started.kill()
