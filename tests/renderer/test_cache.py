import os
import subprocess
import sys

import pytest

from framegate.renderer.numeric.cache import cached, keep

WORK = """
import sys
from pathlib import Path
import numpy as np
from framegate.renderer import Program
from framegate.renderer.numeric.draws import Sampler, _draw
from framegate.renderer.data.library import Library
from framegate.renderer.models.catalogue import build_library, compressed
from framegate.renderer.record import sheets

program = Program(scene={"things": {}})
build_library(program).save(Path(sys.argv[1]), compressed)
Library.load(Path(sys.argv[1]))
drawn = Sampler(sheets(program)["camera"]).one_of_each(np.uint64(1))
print(drawn.tolist(), "cached" if _draw.stats.cache_hits else "compiled")
"""


def work(cache, library, **environment):
    variables = os.environ | {"FRAMEGATE_CACHE": str(cache)} | environment
    command = [sys.executable, "-c", WORK, library]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_no_cut_or_changed_byte_of_a_file_goes_unnoticed(tmp_path, monkeypatch):
    monkeypatch.setenv("FRAMEGATE_CACHE", str(tmp_path))
    keep("a/b", b"content")
    assert cached("a/b") == b"content"
    whole = (tmp_path / "a/b").read_bytes()
    for at in range(len(whole)):
        for broken in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            (tmp_path / "a/b").write_bytes(broken)
            assert cached("a/b") is None


@pytest.mark.slow
def test_a_damaged_cache_is_rebuilt_and_never_reaches_a_library(tmp_path):
    cache, library = tmp_path / "cache", tmp_path / "library"
    cold = work(cache, library).stdout
    whole, stored = files_in(cache), files_in(library)
    by_hash = [path for path in whole if len(path.name) == 32]
    for damaged in (by_hash, whole):
        for path in damaged:
            os.truncate(path, len(whole[path]) // 2)
        again = work(cache, library).stdout
        assert files_in(library) == stored
        assert all(path.read_bytes() == whole[path] for path in by_hash)
    assert again == cold
    assert work(cache, library).stdout == cold.replace("compiled", "cached") != cold


@pytest.mark.slow
def test_a_cache_that_cannot_be_written_is_named_once_and_stops_nothing(tmp_path):
    (tmp_path / "home").touch()  # even root cannot make a folder in a file
    errors = work(tmp_path / "home/cache", tmp_path / "library").stderr
    assert errors.count("home/cache cannot be written") == errors.count("FRAMEGATE_CACHE") == 1


@pytest.mark.slow
def test_two_kinds_of_cpu_share_no_kernel_file(tmp_path):
    cache, library = tmp_path / "cache", tmp_path / "library"
    work(cache, library)
    before = files_in(cache)
    assert "compiled" in work(cache, library, NUMBA_CPU_FEATURES="").stdout
    assert before.items() < files_in(cache).items()
    assert len(list(cache.glob("kernels/*"))) == 2
