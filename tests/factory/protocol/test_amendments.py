import json
import shutil
from functools import partial

import numpy as np
import pytest
from toy_runs import run_cli, toy, tree
from toys import Coarse, Toy

from framegate.factory import open_release, verify
from framegate.factory.protocol import running
from framegate.factory.protocol.amending import amend_run
from framegate.factory.protocol.labbook import LabBook
from framegate.factory.reports.report.page import page_of
from framegate.factory.reports.report.summary import summary_of
from framegate.factory.store.files import DamageError, json_bytes
from framegate.factory.store.release import Release
from framegate.gate.errors import InputError, RefusedError
from framegate.renderer.classes import CLASSES

REASON = "Our depth passes through <half> floats | twice."

coarse = partial(toy, renderer=Coarse, keep_going=True)
amend = partial(amend_run, reason=REASON, renderer=Coarse)


@pytest.fixture(scope="module")
def refused_once(tmp_path_factory):
    outcome = coarse(tmp_path_factory.mktemp("amendments") / "run")
    assert [(v.first, [r.clause for r in v.failures]) for v in outcome.refused] == [
        (20, ["ground"])
    ]
    return outcome.folder


@pytest.fixture
def refused(refused_once, tmp_path):
    return shutil.copytree(refused_once, tmp_path / "run")


@pytest.fixture(scope="module")
def sealed_once(refused_once):
    folder = shutil.copytree(refused_once, refused_once.with_name("sealed"))
    amend(folder, {"ground": 20})
    assert coarse(folder).passed
    return folder


@pytest.fixture
def sealed(sealed_once, tmp_path):
    return shutil.copytree(sealed_once, tmp_path / "run")


@pytest.fixture(scope="module")
def amended_twice(sealed_once):
    folder = shutil.copytree(sealed_once, sealed_once.with_name("twice"))
    amend(folder, {"horizon": 0.1})
    return folder


def test_every_run_records_its_protocol(refused):
    release = Release(refused)
    assert release.header.protocol["name"] == "built-in"
    assert release.header.protocol["tolerances"]["ground"] == 1
    assert release.batch(0).verdict().protocol == release.header.protocol["digest"]


def test_an_amendment_gets_past_a_refusal_and_hides_nothing(refused):
    before = tree(refused)
    (batch,) = amend(refused, {"tolerances.ground": 20}).rejudged
    assert (batch.first, batch.passed_before, batch.passed) == (20, False, True)
    assert [(r.clause, r.status, r.limit) for r in batch.before + batch.after] == [
        ("ground", "fail", 1),
        ("ground", "pass", 20),
    ]
    outcome = coarse(refused)
    assert (outcome.passed, outcome.made, len(open_release(refused))) == (True, 0, 50)
    assert before.items() <= tree(refused).items()
    assert verify(refused, renderer=Coarse).passed

    release = Release(refused)
    old, new = (release.batch(20, place).verdict().results for place in ("quarantine", "released"))
    assert [was.clause for was, now in zip(old, new, strict=True) if was != now] == ["ground"]


class Stepped(Toy):
    """In every frame a slope stands on the horizon, with its depth in steps of 10 mm."""

    def render(self, seeds):
        frame = super().render(seeds)
        frame.semantic[0], frame.depth_mm[0] = CLASSES["wall"], 9000 + np.arange(48) // 2 * 10
        return frame


def test_a_clause_that_refuses_right_and_wrong_labels_alike_can_be_loosened(tmp_path):
    run = partial(toy, tmp_path / "run", renderer=Stepped, keep_going=True)
    assert {r.clause for verdict in run().refused for r in verdict.failures} == {"precision"}
    amend(tmp_path / "run", {"precision": 20}, renderer=Stepped)
    assert run().passed


def test_the_datasheet_and_the_report_show_the_lab_book_as_text(sealed):
    datasheet, page = (sealed / "README.md").read_text(), page_of(summary_of(sealed))
    assert r"passes through \<half\> floats \| twice" in datasheet
    assert "passes through &lt;half&gt; floats" in page
    for text in (datasheet, page):
        assert "tolerances.ground from 1 to 20" in text
        assert "Frames 20 to 39 were refused (ground" in text


def test_later_batches_are_judged_under_the_amendment(tmp_path):
    run = partial(coarse, tmp_path / "run", ["batch_size=10"], keep_going=False)
    with pytest.raises(RefusedError):
        run()
    amend(tmp_path / "run", {"ground": 20})
    assert (run().made, len(Release(tmp_path / "run").batches("quarantine"))) == (20, 1)


@pytest.mark.parametrize("change", [{"ground": 1.5}, {"horizon": 5}])
def test_an_amendment_that_does_not_cover_the_failure_leaves_the_refusal(refused, change):
    assert not amend(refused, change).rejudged[0].passed
    assert not coarse(refused).passed
    assert len(LabBook(Release(refused)).entries) == 1


def test_a_tighter_tolerance_withdraws_the_seal_until_it_is_loosened_again(sealed):
    (batch,) = amend(sealed, {"ground": 1.5}).rejudged
    assert (batch.first, batch.passed_before, batch.passed) == (20, True, False)
    assert summary_of(sealed).state == "refused"
    with pytest.raises(InputError, match="not sealed"):
        open_release(sealed)
    with pytest.raises(RefusedError, match="cannot be sealed: ground failed"):
        coarse(sealed)
    amend(sealed, {"ground": 30})
    assert coarse(sealed).passed


def test_a_sealed_run_stays_sealed_and_lists_its_new_entry(amended_twice):
    assert "labbook/amendment-0002.json" in Release(amended_twice).seal.files
    assert verify(amended_twice, renderer=Coarse).passed


def test_generate_finishes_an_amendment_that_was_cut_short(refused, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(running, "write_synced", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        amend(refused, {"ground": 20})
    outcome = coarse(refused)
    assert (outcome.passed, outcome.made) == (True, 0)


@pytest.mark.parametrize(
    ("changes", "reason", "error", "message"),
    [
        ({"ground": 20}, " ", InputError, "needs a reason"),
        ({}, "why", InputError, "needs a change"),
        ({"gound": 20}, "why", InputError, "did you mean tolerances.ground"),
        ({"dup": 20}, "why", InputError, "no tolerances.dup"),
        ({"ground": float("inf")}, "why", InputError, "0 or more"),
        ({"ground": float("nan")}, "why", InputError, "0 or more"),
        ({"ground": 1}, "why", InputError, "already"),
        ({"exam.seeds": 2.5}, "why", InputError, "exam.seeds"),
        ({"ground": 0.01}, "why", RefusedError, "ground refuses clean frames"),
    ],
)
def test_a_bad_amendment_writes_nothing(refused, changes, reason, error, message):
    before = tree(refused)
    with pytest.raises(error, match=message):
        amend(refused, changes, reason=reason)
    assert tree(refused) == before


def test_a_plug_in_is_never_imported_on_a_headers_word(refused):
    with pytest.raises(InputError, match="name it with --renderer"):
        amend(refused, {"ground": 20}, renderer=None)


@pytest.mark.parametrize("tampering", ["edit", "edit and rehash", "drop first", "drop last"])
def test_a_tampered_lab_book_is_refused(amended_twice, tampering, tmp_path, monkeypatch, capsys):
    sealed = shutil.copytree(amended_twice, tmp_path / "run")
    first, last = sorted(sealed.glob("labbook/*"))
    entry = json.loads(first.read_text())
    entry["rejudged"] = []
    if tampering == "edit":
        first.write_text(json.dumps(entry))
    elif tampering == "edit and rehash":
        first.write_bytes(json_bytes({key: entry[key] for key in entry if key != "sha256"}))
    else:
        (first if tampering == "drop first" else last).unlink()
    status, _, errors = run_cli(monkeypatch, capsys, "protocol", "log", sealed)
    assert (status, "labbook/amendment-000" in errors) == (1, True)
    assert not verify(sealed, renderer=Coarse).passed
    with pytest.raises(DamageError):
        coarse(sealed)


def test_a_batch_cannot_stay_released_without_the_amendment_that_cleared_it(refused):
    amend(refused, {"ground": 20})
    shutil.rmtree(refused / "labbook")
    with pytest.raises(DamageError, match="no longer holds"):
        coarse(refused)


def test_the_log_tells_the_refusal_the_reason_and_the_new_verdict(refused, monkeypatch, capsys):
    log = partial(run_cli, monkeypatch, capsys, "protocol", "log", refused)
    assert "ground failed on frames 20, 21" in log()[1]
    amend(refused, {"ground": 20})
    status, out, _ = log()
    assert status == 0
    for words in ("tolerances.ground from 1 to 20", REASON, "20 to 39 were refused", "now pass"):
        assert words in out
    assert json.loads(log("--json")[1])["labbook"][0]["amendment"]["reason"] == REASON
