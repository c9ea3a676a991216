import os
import shutil
from contextlib import suppress

import pytest
from toy_runs import flip_a_bit, toy, tree
from toys import Unmoved

from framegate.factory import open_release, verify
from framegate.factory.store.files import DamageError
from framegate.gate.errors import InputError


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    toy(folder, renderer="toys:Changing", frames=30)
    return folder


@pytest.fixture
def copy(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "copy")


def test_a_whole_release_passes_and_is_left_as_it_was(whole, copy):
    found = verify(copy, "all", renderer="toys:Changing")
    assert (found.passed, found.frames, found.replayed) == (True, 30, 30)
    assert verify(copy, 7, renderer="toys:Changing").replayed == 7
    assert tree(copy) == tree(whole)


DAMAGE = {
    "missing": os.remove,
    "truncated": lambda path: os.truncate(path, path.stat().st_size - 1),
    "altered": flip_a_bit,
    "a pipe": lambda path: (path.unlink(), os.mkfifo(path)),
}


@pytest.mark.parametrize("how", DAMAGE)
def test_damage_to_any_file_is_named_and_is_not_taken_for_drift(whole, copy, how):
    for name, content in tree(whole).items():
        DAMAGE[how](copy / name)
        found = verify(copy, 3, renderer="toys:Changing")
        named = [damage["file"] for damage in found.damaged] or found.unsealed[0].split()[:1]
        assert (found.passed, named, found.drift) == (False, [name], [])
        (copy / name).unlink(missing_ok=True)
        (copy / name).write_bytes(content)


@pytest.mark.parametrize("name", ["x.txt", "released/x", "released/batch-000000000000/x.parquet"])
def test_an_extra_file_is_named(copy, name):
    (copy / name).touch()
    assert [damage["file"] for damage in verify(copy).damaged] == [name]


@pytest.mark.parametrize("change", ["all", "rows"])
def test_drift_is_not_taken_for_damage(whole, monkeypatch, change):
    monkeypatch.setenv("TOY_CHANGE", change)
    found = verify(whole, 5, renderer="toys:Changing")
    assert (found.passed, found.damaged, len(found.differing)) == (False, [], 5)
    assert ("golden frame" in found.drift[0]) == (change == "all")


def test_a_release_cannot_name_code_to_run(whole, monkeypatch):
    monkeypatch.setenv("TOY_CHANGE", "all")  # so that running it would show
    found = verify(whole)
    assert (found.passed, found.replayed) == (True, 0)
    assert "name it with --renderer" in found.replay
    with pytest.raises(InputError, match="name it with --renderer"):
        verify(whole, "all")


def test_a_refused_run_does_not_pass(tmp_path):
    toy(tmp_path, renderer="toys:Stale", keep_going=True)
    found = verify(tmp_path, 30, renderer="toys:Stale")
    assert (found.passed, found.damaged, found.replayed) == (False, [], 30)
    assert "quarantine/batch-000000000020 was refused" in found.unsealed


def test_a_newer_format_is_refused_clearly(copy):
    header = copy / "run.json"
    header.write_text(header.read_text().replace('"format": 2', '"format": 3'))
    for use in (verify, open_release, toy):
        with pytest.raises(InputError, match=r"format 3, which is newer.*upgrade"):
            use(copy)


def test_against_tells_copies_in_one_split_from_images_across_two(tmp_path):
    halves = {"splits": {"train": 0.4, "test": 0.6}}
    runs = {"ours": {}, "resplit": halves, "renoised": halves | {"renderer.noise": 3}}
    for name, settings in (runs | {"reseeded": {"seed": 8}}).items():
        toy(tmp_path / name, settings, frames=30, renderer=Unmoved)
    ours, theirs = (
        set(open_release(tmp_path / name, split).manifest["frame"].to_pylist())
        for name, split in (("ours", "train"), ("resplit", "test"))
    )
    assert ours & theirs

    def shared(name):
        found = verify(tmp_path / "ours", against=tmp_path / name)
        across = [shared for shared in found.shared if shared["split"] != shared["other_split"]]
        assert found.passed == (not across)
        return {s["kind"] for s in found.shared}, {s["kind"]: s["frames"] for s in across}

    assert shared("resplit") == ({"scenes", "images"}, {"images": sorted(ours & theirs)})
    assert shared("renoised") == ({"scenes"}, {})
    assert shared("reseeded") == (set(), {})


def test_no_changed_byte_of_a_manifests_footer_crashes_the_reader(copy):
    path = copy / "released/batch-000000000020/manifest.parquet"
    whole, rows = path.read_bytes(), open_release(copy).rows().digest()
    for at in range(len(whole) - 8 - int.from_bytes(whole[-8:-4], "little"), len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        with suppress(DamageError):
            assert open_release(copy).rows().digest() == rows
