"""Why factory/run/workers.py is no library's process pool: theirs lose a promise."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

DRIVER = """
import os, time

def work(*_):
    print(os.getpid(), file=open("worker", "w"), flush=True)
    os.kill(int(os.environ["DRIVER"]), 9)
    time.sleep(60)

def main(pool):
    os.environ["DRIVER"] = str(os.getpid())
    if pool == "ours":
        from framegate.factory.run.workers import on_local_workers
        return list(on_local_workers(work, [range(1)], lambda _: None, 1, 60))
    if pool == "loky":
        from joblib.externals.loky import ProcessPoolExecutor
    else:
        from concurrent.futures import ProcessPoolExecutor
    ProcessPoolExecutor(1).submit(work).result()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pool", "outlives"), [("ours", False), ("standard", True), ("loky", True)]
)
def test_a_worker_ends_with_a_driver_that_is_killed(tmp_path, pool, outlives):
    (tmp_path / "driver.py").write_text(DRIVER)
    command = [sys.executable, "-c", f"import driver; driver.main({pool!r})"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    assert subprocess.run(command, cwd=tmp_path, **quiet).returncode == -signal.SIGKILL
    worker = int((tmp_path / "worker").read_text())
    try:
        psutil.Process(worker).wait(3)
    except psutil.NoSuchProcess:
        alive = False
    except psutil.TimeoutExpired:
        alive = psutil.Process(worker).status() != psutil.STATUS_ZOMBIE
        os.kill(worker, signal.SIGKILL)
    else:
        alive = False
    assert alive == outlives
