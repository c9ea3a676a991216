import contextlib
import json
import subprocess
import sys
import time

import psutil
import pytest
from model_files import scan

GENERATE = "from framegate.factory.cli import main; main()"


def peak_mb(folder, triangles):
    """The most that a whole run holds at once, in its driver and its worker together."""
    scan(triangles).save(folder / "scan.glb")
    scene = {
        "assets": {"scan": {"file": "scan.glb", "label": "car", "height_m": 1.5}},
        "things": {"cars": {"model": "scan"}},
    }
    config = {"extends": "yard", "frames": 16, "batch_size": 8, "scene": scene}
    (folder / "scan.yaml").write_text(json.dumps(config))
    options = ["--out", folder / f"out-{triangles}", "--workers", "1"]
    run = psutil.Popen(
        [sys.executable, "-c", GENERATE, "generate", folder / "scan.yaml", *options],
        stdout=subprocess.DEVNULL,
    )
    peak = 0
    while run.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(p.memory_info().rss for p in (run, *run.children(recursive=True))))
        time.sleep(0.01)
    assert run.returncode == 0
    return peak / 1e6


@pytest.mark.slow
def test_a_large_scan_generates_in_under_a_gigabyte_and_in_proportion(tmp_path):
    peak_mb(tmp_path, 2000)  # which compiles the kernels
    small, middle, large = (peak_mb(tmp_path, count) for count in (5000, 50_000, 200_000))
    assert large < 1000
    assert (large - small) / 195_000 < 2 * (middle - small) / 45_000
