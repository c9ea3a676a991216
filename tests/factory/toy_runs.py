"""Shorthand for tests that make runs."""

import subprocess
import sys
from pathlib import Path

from framegate.factory import generate, load_config, open_release
from framegate.factory.cli import main
from framegate.factory.store.files import damage_in
from framegate.factory.store.release import Release

HERE = Path(__file__).parent
TOY = HERE / "toy.yaml"
COMMAND = [sys.executable, "-c", "from framegate.factory.cli import main; main()"]


def toy(out, settings=(), **options):
    """Run toy.yaml: 50 frames in batches of 20."""
    options = {"renderer": "toys:Toy", "workers": 1} | options
    return generate(load_config(TOY, settings), out, **options)


def tree(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def manifest(folder):
    return open_release(folder).manifest.to_pylist()


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def assert_only_whole_batches(folder):
    for path in folder.glob("released/*"):
        verdict = Release(folder).batch(int(path.name.removeprefix("batch-"))).verdict()
        assert verdict.passed
        assert not damage_in(path, verdict.files)


def run_cli(monkeypatch, capsys, *arguments):
    """The exit status, stdout and stderr of a command run in this process."""
    monkeypatch.setattr(sys, "argv", ["framegate", *map(str, arguments)])
    try:
        main()
    except SystemExit as end:
        return (end.code, *capsys.readouterr())


def start_cli(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], cwd=HERE, **pipes, **options)
