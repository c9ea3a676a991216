"""The project as users get it: from a wheel or a git URL, with its own dependencies alone."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from toy_runs import COMMAND

ROOT = Path(__file__).parents[2]
FOLDERS = ("bench", "configs", "factory", "gate", "renderer")


def test_every_folder_of_source_is_listed_as_a_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    files = (path for folder in FOLDERS for path in (ROOT / folder).rglob("*.*"))
    folders = {path.parent for path in files if path.suffix in (".py", ".yaml")}
    assert set(listed) >= {".".join(("framegate", *f.relative_to(ROOT).parts)) for f in folders}


@pytest.mark.slow
def test_a_wheel_and_a_git_url_both_run_beside_factory_boy(tmp_path):
    def run(*command, cwd=tmp_path):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    source, scripts = tmp_path / "source", tmp_path / "venv/bin"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Source", cwd=source)
    run(sys.executable, "-m", "venv", "venv")
    run(scripts / "pip", "wheel", "--no-deps", source)
    (wheel,) = tmp_path.glob("*.whl")

    for out, origin in {"wheel": wheel, "git": f"git+{source.as_uri()}"}.items():
        run(scripts / "pip", "install", "--no-compile", "factory_boy", origin)
        made = run(scripts / "framegate", "generate", "lab", "--out", out, "--frames", "1100")
        assert "all 1,100 frames passed" in made
        assert "passed" in run(scripts / "framegate", "verify", out)
        run(scripts / "python", "-c", "import framegate.factory; from factory import Factory")
        run(scripts / "pip", "uninstall", "--yes", "framegate")


@pytest.mark.slow
def test_the_oldest_typer_that_is_allowed_works_with_the_newest_click(tmp_path):
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (oldest,) = (need.replace(">=", "==") for need in needs if need.startswith("typer"))
    subprocess.run([sys.executable, "-m", "pip", "install", "-t", tmp_path, oldest], check=True)
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    for arguments, status in ("--help", 0), ("export --help", 0), ("generate lab", 2):
        done = subprocess.run([*COMMAND, *arguments.split()], env=environment, capture_output=True)
        assert (done.returncode, b"Traceback" in done.stderr) == (status, False)
