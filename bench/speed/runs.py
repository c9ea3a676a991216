"""Whole runs and starts. They are timed by the wall clock, so waiting for the disk counts."""

import json
import os
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import pyarrow.parquet as pq

from framegate.bench.speed.renders import Lap
from framegate.factory.config.loading import Config
from framegate.factory.run.generating import generate
from framegate.factory.training.streaming import stream
from framegate.gate.errors import UnfinishedError

_MAKING = {"render", "digest", "encode", "sync"}  # every other step of a batch is the gate's
_GENERATE = [sys.executable, "-c", "from framegate.factory.cli import main; main()", "generate"]


def _bytes_beside_images(folder: Path) -> int:
    total = 0
    for path in folder.glob("released/*/*"):
        total += path.stat().st_size
        if path.suffix == ".parquet":
            groups = pq.read_metadata(path).to_dict()["row_groups"]
            chunks = (chunk for group in groups for chunk in group["columns"])
            total -= sum(
                c["total_compressed_size"] for c in chunks if c["path_in_schema"] == "image.bytes"
            )
    return total


def run_lap(config: Config, batches: int, workers: int = 1) -> Lap:
    """From the first frame rendered to the last batch released: what a longer run repeats."""
    frames = batches * config.batch_size
    beats: list[float] = []
    with TemporaryDirectory(prefix="framegate-speed-") as folder:
        outcome = generate(
            config,
            folder,
            frames=frames,
            workers=workers,
            advance=lambda done: beats.append(perf_counter()) if done and not beats else None,
        )
        seconds = perf_counter() - beats[0] - outcome.seconds.pop("seal")
        stored = _bytes_beside_images(Path(folder))
    gate = sum(spent for step, spent in outcome.seconds.items() if step not in _MAKING)
    steps = outcome.seconds | {"gate": gate, "frame": seconds}
    return {step: 1000 * spent / frames for step, spent in steps.items()} | {
        "bytes": stored / frames
    }


def stream_laps(config: Config) -> Callable[[], Lap]:
    """Each is the next batch of one stream of all the splits."""
    frames = iter(stream(config, None, endless=True))
    next(frames)  # so that the gate is loaded

    def one_batch() -> Lap:
        started = perf_counter()
        deque(islice(frames, config.batch_size), maxlen=0)
        return {"frame": 1000 * (perf_counter() - started) / config.batch_size}

    return one_batch


def _generate(config: str, *options: str, first: bool = False) -> tuple[float, str, str]:
    """In a new process. Returns the seconds that it took, and what it printed and logged."""
    with TemporaryDirectory(prefix="framegate-speed-") as folder:
        command = [*_GENERATE, config, *options, "--out", f"{folder}/run"]
        environment = os.environ | ({"FRAMEGATE_CACHE": f"{folder}/cache"} if first else {})
        started = perf_counter()
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        seconds = perf_counter() - started
    if done.returncode:
        raise UnfinishedError(f"a run of {config} failed: {done.stderr}")
    return seconds, done.stdout, done.stderr


def start_seconds(config: str, *, first: bool = False) -> float:
    """A new process that releases one frame. A `first` start finds no kernel and no model."""
    seconds, _, logged = _generate(config, "--frames", "1", first=first)
    if first and "Compiling" not in logged:
        raise UnfinishedError("a first start did not say that it was compiling")
    return seconds


def worker_mb(config: str, frames: int, width: int, height: int) -> float:
    """The most memory that a worker takes to make and gate one batch."""
    size = "--set", f"camera.width={width}", "--set", f"camera.height={height}"
    _, printed, _ = _generate(config, "--frames", str(frames), *size, "--workers", "2", "--json")
    return float(json.loads(printed)["peak_mb"]["worker"])
