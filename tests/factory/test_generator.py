"""What each bundled config gives is pinned to the generator's version, in stored/generator-N.

After raising GENERATOR, run this file to pin the new version, and delete the old one's folder.
"""

import hashlib
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from edited_source import KNOBS, MANIFEST_COLUMN, python_with
from stored_values import read_values, values_of
from toy_runs import COMMAND, manifest

from framegate.factory import generate, load_config, open_release
from framegate.factory.config.loading import bundled_configs
from framegate.factory.run.generator import GENERATOR

PINNED = Path(__file__).parent / f"stored/generator-{GENERATOR}"
SETTINGS = {
    "street": {"labels.normals": True, "labels.range_map": True},
    "drive": {"clip.length": 4},
}
SLOW = ("dashcam", "drive", "fisheye", "hidden-child", "kitti")


def made_by(name, folder):
    """Hashes of its first frames, and of all else that replaying or extending a run rests on."""
    config = load_config(name, SETTINGS.get(name, {}), frames=8)
    release = open_release(generate(config, folder, workers=1).folder).release
    tallies = release.batch(0).verdict().tallies
    parts = {
        "library": sorted(release.header.library),
        "classes": release.header.classes.model_dump(),
        **{f"names.{table}": draws.names for table, draws in release.header.draws.items()},
        **{f"tallies.{clause}": tally.shape for clause, tally in tallies.items()},
    }
    hashes = {key: hashlib.sha256(repr(part).encode()).hexdigest() for key, part in parts.items()}
    values = values_of(folder)
    del values["manifest.labels_digest"]  # it covers whole tables, whose columns are pinned
    return values | {key: digest[:16] for key, digest in hashes.items()}


def changes_in(name, folder):
    """A new column in a table of draws is none: a run that began without it goes on without it."""
    pinned, made = read_values(PINNED / f"{name}.txt"), made_by(name, folder)
    tables = {key.rpartition(".")[0] for key in pinned if key.endswith(".group")}
    new = [key for key in made.keys() - pinned.keys() if key.rpartition(".")[0] not in tables]
    return sorted([key for key in pinned if made.get(key) != pinned[key]] + new)


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in bundled_configs()],
)
def test_a_bundled_config_gives_other_bits_only_under_another_version(name, tmp_path):
    assert changes_in(name, tmp_path) == [], "raise GENERATOR, and say so in CHANGELOG.md"


CHANGES = "import test_generator; print(*test_generator.changes_in('lab', 'pinned'))"


@pytest.mark.slow
def test_new_knobs_need_no_new_version_and_a_run_replays_and_extends_under_them(tmp_path):
    run, whole = tmp_path / "run", tmp_path / "whole"
    for folder, frames in (run, 30), (whole, 70):
        generate("lab", folder, frames=frames, workers=1)
    python = python_with(KNOBS, tmp_path / "later")
    assert python("-c", CHANGES).stdout == "\n"
    assert "Replayed all 30" in python(*COMMAND[1:], "verify", run).stdout
    extended = python(*COMMAND[1:], "generate", "lab", "--out", run, "--frames", "70")
    assert extended.returncode == 0, extended.stderr
    assert manifest(run) == manifest(whole)


@pytest.mark.slow
def test_a_new_manifest_column_is_noticed(tmp_path):
    assert python_with(MANIFEST_COLUMN, tmp_path)("-c", CHANGES).stdout == "manifest.shift\n"


if __name__ == "__main__":
    PINNED.mkdir(exist_ok=True)
    for name in bundled_configs():
        if (path := PINNED / f"{name}.txt").exists():
            print(f"{name} is pinned already; to change it, raise GENERATOR", file=sys.stderr)
            continue
        with TemporaryDirectory() as folder:
            path.write_text("".join(f"{k} {v}\n" for k, v in made_by(name, folder).items()))
