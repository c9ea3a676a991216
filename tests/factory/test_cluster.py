"""Runs on a real Dask cluster."""

import time

import pytest
from toy_runs import start_cli, toy, tree

from framegate.factory import generate, load_config
from framegate.gate.errors import UnfinishedError

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("renderer", "left"), [("toys:Dying", 1), ("toys:Hanging", 2)])
def test_a_cluster_gives_the_same_files_though_a_worker_is_lost(cluster, tmp_path, renderer, left):
    (tmp_path / "lives").mkdir()
    (tmp_path / "lives/one").touch()
    settings = {"renderer.marker": str(tmp_path / "lives"), "frames": 120}
    address = cluster.start({}, {})
    toy(
        tmp_path / "there", settings, renderer=renderer, workers=None, scheduler=address, stall_s=10
    )
    assert not (tmp_path / "lives/one").exists()
    assert sum(worker.poll() is None for worker in cluster.processes[1:]) == left
    toy(tmp_path / "here", settings, renderer=renderer)
    assert tree(tmp_path / "there") == tree(tmp_path / "here")


def test_only_workers_that_make_the_golden_frame_contribute(cluster, tmp_path, caplog):
    options = {"renderer": "toys:Changing", "workers": None}
    options["scheduler"] = cluster.start({}, {"TOY_CHANGE": "all"})
    toy(tmp_path / "there", frames=120, **options)
    assert "its golden frame differs" in caplog.text
    toy(tmp_path / "here", frames=120, renderer="toys:Changing")
    assert tree(tmp_path / "there") == tree(tmp_path / "here")

    cluster.processes[1].kill()
    time.sleep(1)
    with pytest.raises(UnfinishedError, match=r"no worker can contribute.*golden frame"):
        toy(tmp_path / "there", frames=140, **options)


def test_the_command_makes_the_street_on_a_cluster(cluster, tmp_path):
    command = ("generate", "lab", "--frames", 90, "--set", "batch_size=20", "--out")
    generate(load_config("lab", {"batch_size": 20}), tmp_path / "here", frames=90, workers=1)
    driver = start_cli(*command, tmp_path / "there", "--scheduler", cluster.start({}, {}))
    assert (driver.communicate()[1], driver.returncode) == ("", 0)
    assert tree(tmp_path / "there") == tree(tmp_path / "here")


def test_a_scheduler_that_dies_leaves_the_run_unfinished(cluster, tmp_path):
    def kill_the_scheduler(_):
        cluster.processes[0].kill()

    options = {"scheduler": cluster.start({}), "advance": kill_the_scheduler}
    with pytest.raises(UnfinishedError, match="scheduler is gone"):
        toy(tmp_path / "run", frames=10_000, workers=None, **options)
