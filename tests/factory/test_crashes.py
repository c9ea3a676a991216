"""Whatever stops a run, only whole batches are visible, and the same command finishes it."""

import errno
import json
import os
import random
import shutil
import signal
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest
from simple_streets import SPARSE_AND_PLAIN
from toy_runs import TOY, assert_only_whole_batches, flip_a_bit, start_cli, toy, tree

from framegate.factory import generate, load_config, open_release
from framegate.factory.run.generating import RunRefusedError
from framegate.gate.errors import UnfinishedError

KILLS = int(os.environ.get("FRAMEGATE_TEST_KILLS", 4))
DISK_CALLS = [
    *((os, name) for name in ("mkdir", "fsync", "replace")),
    *((pq.ParquetWriter, name) for name in ("write_table", "close")),
    (Path, "write_bytes"),
]


@contextmanager
def before_each_disk_call(act):
    def wrap(name, call):
        def wrapped(*arguments, **options):
            if not acting:
                acting.append(name)
                try:
                    act(name, arguments)
                finally:
                    acting.clear()
            return call(*arguments, **options)

        return wrapped

    acting = []
    with pytest.MonkeyPatch.context() as patch:
        for owner, name in DISK_CALLS:
            patch.setattr(owner, name, wrap(name, getattr(owner, name)))
        yield


def crashes_of(run, folder):
    """Copies of the folder as a kill would leave it at each write, sync and rename of a run."""

    def keep(name, arguments):
        if folder.exists():
            copies.append(shutil.copytree(folder, folder.with_name(f"crash-{len(copies)}")))
            if name == "write_bytes":  # half of it gets there
                path, content = arguments
                (copies[-1] / path.relative_to(folder)).write_bytes(content[: len(content) // 2])

    copies = []
    with before_each_disk_call(keep):
        run(folder)
    assert len(copies) > 15
    return copies


@pytest.mark.slow
def test_a_crash_anywhere_in_a_run(tmp_path):
    def run(folder):
        toy(folder, {"batch_size": 4}, frames=8)

    for crashed in crashes_of(run, tmp_path / "run"):
        assert_only_whole_batches(crashed)
        run(crashed)
        assert tree(crashed) == tree(tmp_path / "run")


@pytest.mark.slow
def test_a_crash_anywhere_in_an_extension_leaves_a_sealed_release(tmp_path):
    toy(tmp_path / "run", frames=5)
    for crashed in crashes_of(lambda folder: toy(folder, frames=9), tmp_path / "run"):
        assert len(list(open_release(crashed))) in (5, 9)
        toy(crashed, frames=9)
        assert tree(crashed) == tree(tmp_path / "run")


@pytest.mark.slow
def test_a_crash_anywhere_in_a_repair(tmp_path):
    toy(tmp_path / "run", frames=5)
    whole = tree(tmp_path / "run")
    for name in ("train.parquet", "verdict.json"):
        flip_a_bit(tmp_path / "run/released/batch-000000000000" / name)
    for crashed in crashes_of(lambda folder: toy(folder, frames=5), tmp_path / "run"):
        toy(crashed, frames=5)
        assert tree(crashed) == whole


@pytest.mark.slow
def test_a_crash_anywhere_in_a_run_with_a_library(tmp_path):
    def run(folder):
        generate(load_config("lab-naive", {"scene.things": {}}), folder, frames=1)

    for crashed in crashes_of(run, tmp_path / "run"):
        run(crashed)
        assert tree(crashed) == tree(tmp_path / "run")
        shutil.rmtree(crashed)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # closing again
def test_a_disk_that_fills_anywhere_leaves_the_run_unfinished(tmp_path):
    def fill(*_):
        calls.append(None)
        if len(calls) > room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    calls, room = [], 10**6
    with before_each_disk_call(fill):
        toy(tmp_path / "whole", frames=6)
    for room in range(len(calls)):
        calls, folder = [], tmp_path / str(room)
        with before_each_disk_call(fill), pytest.raises(UnfinishedError, match="No space left"):
            toy(folder, frames=6)
        assert_only_whole_batches(folder)
        toy(folder, frames=6)
        assert tree(folder) == tree(tmp_path / "whole")


def test_all_that_is_renamed_is_synced_before_and_its_new_folder_after(tmp_path):
    def watch(name, arguments):
        if name == "fsync":
            synced.add(os.fstat(arguments[0]).st_ino)
        elif name == "replace" and Path(arguments[1]).is_relative_to(tmp_path):  # not the cache
            assert due <= synced
            source, target = map(Path, arguments)
            assert {path.stat().st_ino for path in [source, *source.glob("*")]} <= synced
            due.clear()
            due.add(target.parent.stat().st_ino)
            synced.difference_update(due)

    synced, due = set(), set()
    with before_each_disk_call(watch):
        generate(load_config("lab", {"batch_size": 4}), tmp_path, frames=8, workers=1)
    assert due == {tmp_path.stat().st_ino} <= synced


def lives(folder, count):
    (folder / "lives").mkdir()
    for life in range(count):
        (folder / "lives" / str(life)).touch()
    return {"renderer.marker": str(folder / "lives")}


@pytest.mark.slow
def test_workers_give_the_same_files_though_one_is_killed(tmp_path):
    settings = lives(tmp_path, 1)
    toy(tmp_path / "two", settings, renderer="toys:Dying", workers=2)
    assert not any((tmp_path / "lives").iterdir())
    toy(tmp_path / "one", settings, renderer="toys:Dying")
    assert tree(tmp_path / "two") == tree(tmp_path / "one")


@pytest.mark.slow
def test_a_batch_that_keeps_killing_its_worker_is_given_up(tmp_path):
    with pytest.raises(UnfinishedError, match=r"20 to 39 lost their worker 3 times.*signal 9"):
        toy(tmp_path / "run", lives(tmp_path, 5), renderer="toys:Dying", workers=2)
    assert len(list((tmp_path / "lives").iterdir())) == 2


@pytest.mark.slow
def test_a_hung_worker_is_replaced(tmp_path, caplog):
    assert toy(
        tmp_path / "run", lives(tmp_path, 1), renderer="toys:Hanging", workers=2, stall_s=8
    ).passed
    assert "was silent" in caplog.text
    assert not [
        p for p in psutil.Process().children() if "framegate.factory.run.workers" in p.cmdline()
    ]


@pytest.mark.slow
def test_a_worker_that_draws_another_golden_frame_is_refused(tmp_path):
    with pytest.raises(RunRefusedError, match="in a worker, its golden frame differs"):
        toy(tmp_path, renderer="toys:ByProcess", workers=2)


def wait_for(condition, process=None):
    deadline = time.monotonic() + 180
    while not condition() and (process is None or process.poll() is None):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_stops_the_run_and_leaves_no_process(tmp_path, workers):
    driver = start_cli(
        *("generate", TOY, "--out", tmp_path, "--frames", 10**6, "--workers", workers),
        *("--renderer", "toys:Slow"),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for((tmp_path / "released/batch-000000000020").exists, driver)
    children = psutil.Process(driver.pid).children()
    driver.send_signal(signal.SIGINT)
    _, errors = driver.communicate(timeout=10)
    assert (driver.returncode, "Traceback" in errors) == (130, False)
    assert len(children) == 2 * (workers == 2)
    assert all(map(gone, children))
    assert {path.name for path in tmp_path.iterdir()} == {"run.json", "released"}
    assert_only_whole_batches(tmp_path)


@pytest.mark.slow
def test_kill_9_of_the_driver_or_a_worker_at_random_moments(tmp_path):
    def start(folder):
        driver = start_cli("generate", TOY, "--out", folder, "--workers", 2, *options)
        wait_for((folder / ".staging").exists, driver)
        return driver

    options = ("--frames", 600, "--renderer", "toys:Toy")
    driver, begun = start(tmp_path / "whole"), time.monotonic()
    driver.communicate()
    lasts_s, chance, kills = time.monotonic() - begun, random.Random(0), 0
    while kills < KILLS:
        driver = start(tmp_path / "run")
        time.sleep(chance.uniform(0, lasts_s))
        parent = psutil.Process(driver.pid) if driver.poll() is None else None
        workers = parent.children() if parent else []
        victims = workers if kills % 2 else [parent] * bool(parent)
        with suppress(psutil.NoSuchProcess, IndexError):  # it may be over, or not have begun
            chance.choice(victims).kill()
            kills += 1
        driver.communicate()
        assert driver.returncode in (0, -signal.SIGKILL)
        wait_for(lambda workers=workers: all(map(gone, workers)))
        assert_only_whole_batches(tmp_path / "run")
        toy(tmp_path / "run", frames=600)
        assert tree(tmp_path / "run") == tree(tmp_path / "whole")
        shutil.rmtree(tmp_path / "run")


@pytest.mark.slow
def test_a_run_resumes_after_kill_9_in_the_middle_of_a_clip(tmp_path):
    config = tmp_path / "long.yaml"
    config.write_text(
        f"{{extends: drive, scene: {json.dumps(SPARSE_AND_PLAIN)},"
        " frames: 60, batch_size: 30, clip: {length: 30},"
        " camera: {width: 160, height: 90}, rig: {lidar: {lidar: {firings: 256}}}}"
    )
    generate(config, tmp_path / "whole", workers=1)
    driver = start_cli("generate", config, "--out", tmp_path / "run", "--workers", 1)
    wait_for((tmp_path / "run/released/batch-000000000000").exists, driver)
    time.sleep(0.3)
    driver.kill()
    driver.communicate()
    assert driver.returncode == -signal.SIGKILL
    assert len(open_release(tmp_path / "run", partial=True)) == 30
    generate(config, tmp_path / "run", workers=1)
    assert tree(tmp_path / "run") == tree(tmp_path / "whole")
