import json
import shutil
from functools import partial

import numpy as np
import pytest
from toy_runs import run_cli

from framegate.factory import generate, load_config, stream
from framegate.factory.protocol.amending import amend_file, amend_run
from framegate.factory.protocol.files import read_protocol, write_protocol
from framegate.factory.protocol.freezing import freeze
from framegate.factory.store.release import Release
from framegate.gate.errors import InputError, RefusedError
from framegate.gate.exam.settings import ExamSettings


@pytest.fixture(scope="module")
def frozen_once(tmp_path_factory, lab_target):
    folder = tmp_path_factory.mktemp("frozen")
    shutil.copytree(lab_target, folder / "target")
    freeze("lab", folder / "target", folder / "protocol.json", runs=10)
    return folder


@pytest.fixture
def protocol(frozen_once, tmp_path):
    """A copy, which shows too that a protocol and its labelled set can move together."""
    return shutil.copytree(frozen_once, tmp_path / "moved") / "protocol.json"


def run(protocol, name="lab", frames=160, **settings):
    config = load_config(name, {"protocol": protocol and str(protocol)} | settings, frames=frames)
    return generate(config, protocol.parent / "run", workers=1, keep_going=True)


def canary_of(outcome):
    return [r for verdict in outcome.verdicts() for r in verdict.results if r.clause == "canary"]


@pytest.mark.slow
def test_the_canary_waits_for_its_frames_however_the_run_is_cut(protocol):
    assert [result.status for result in canary_of(run(protocol, frames=70))] == ["skipped"]
    in_parts = canary_of(run(protocol, frames=250, batch_size=60))
    assert [result.status for result in in_parts] == ["skipped", "skipped", "pass"]
    assert Release(protocol.parent / "run").header.protocol == read_protocol(protocol).stored()
    shutil.rmtree(protocol.parent / "run")
    assert canary_of(run(protocol)) == in_parts[-1:]


@pytest.mark.slow
def test_the_canary_refuses_frames_that_teach_less_and_an_amendment_can_overrule_it(protocol):
    blurred = partial(run, protocol, **{"sensor.blur_px": 3})
    (verdict,) = blurred().refused
    assert [result.clause for result in verdict.failures] == ["canary"]
    assert "resolution" in verdict.failures[0].detail
    amend_run(protocol.parent / "run", {"canary": 1e-30}, "This lens is meant to be soft.")
    assert blurred().passed


@pytest.mark.slow
def test_the_canary_stops_a_stream_too(protocol):
    config = load_config("lab", {"protocol": str(protocol), "sensor.blur_px": 3}, frames=160)
    with pytest.raises(RefusedError, match="canary failed"):
        next(iter(stream(config)))


def test_spacing_is_no_edit(protocol):
    before = read_protocol(protocol).digest
    text = json.dumps(json.loads(protocol.read_text()), indent=4, sort_keys=True)
    protocol.write_text(text, "utf-8-sig", newline="\r\n")
    assert read_protocol(protocol).digest == before


@pytest.mark.parametrize(("clause", "value"), [("ground", 50.0), ("noise", 1e-30)])
@pytest.mark.parametrize("rehashed", [False, True])
def test_an_edited_protocol_is_refused_before_anything_is_written(
    protocol, clause, value, rehashed
):
    honest = read_protocol(protocol)
    edited = honest.model_copy(update={"tolerances": honest.tolerances | {clause: value}})
    protocol.write_text(
        json.dumps(edited.stored() | ({} if rehashed else {"digest": honest.digest}))
    )
    with pytest.raises(RefusedError, match="looser than" if rehashed else "was edited"):
        run(protocol)
    assert not (protocol.parent / "run").exists()


def test_an_amended_file_keeps_its_past_and_governs_new_runs_alone(protocol):
    original = read_protocol(protocol)
    run(protocol, frames=10)
    amend_file(protocol, {"ground": 2}, "Half floats.")
    amended = read_protocol(protocol)
    assert [version.digest for version in amended.versions()] == [original.digest, amended.digest]

    def limit(outcome):
        return next(r.limit for r in outcome.verdicts()[-1].results if r.clause == "ground")

    assert limit(run(protocol, frames=20)) == 1
    shutil.rmtree(protocol.parent / "run")
    assert limit(run(protocol, frames=10)) == 2

    write_protocol(
        protocol, amended.model_copy(update={"tolerances": amended.tolerances | {"ground": 9.0}})
    )
    with pytest.raises(RefusedError, match="do not lead to its values"):
        read_protocol(protocol)


def test_a_run_cannot_drop_its_protocol_halfway(protocol):
    run(protocol, frames=10)
    with pytest.raises(InputError, match="began under the frozen protocol"):
        generate("lab", protocol.parent / "run", frames=200, workers=1)


@pytest.mark.slow
def test_a_changed_or_shared_labelled_set_is_refused(protocol):
    with pytest.raises(RefusedError, match="same scene"):
        run(protocol, "lab-target")
    with pytest.raises(InputError, match="cannot train on frames of 360 rows"):
        run(protocol, "street")
    shutil.rmtree(protocol.parent / "target")
    generate("lab-target", protocol.parent / "target", frames=20, seed=1, workers=1)
    with pytest.raises(RefusedError, match="is not the set"):
        run(protocol)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"max_frames": 40}, "wide interval"),
        ({"inverse_penalty": 1e6}, "oversized prediction"),
    ],
)
def test_freezing_refuses_a_protocol_that_fails_its_dry_run(
    lab_target, tmp_path, monkeypatch, settings, fault
):
    monkeypatch.setattr("framegate.factory.protocol.trial.CANARY_FRAMES", 70)  # to overfit
    config = load_config("lab", seed=1)
    with pytest.raises(RefusedError, match=fault):
        freeze(config, lab_target, tmp_path / "protocol.json", exam=ExamSettings(**settings))
    assert not list(tmp_path.iterdir())


def test_tolerances_that_pass_wrong_labels_fail_their_dry_run(protocol):
    before = protocol.read_bytes()
    with pytest.raises(RefusedError, match="non-null reading: colour would pass"):
        amend_file(protocol, {"colour": 1e9}, "To be done by Friday.")
    assert protocol.read_bytes() == before


def test_the_commands_freeze_amend_and_log(protocol, monkeypatch, capsys):
    cli = partial(run_cli, monkeypatch, capsys, "protocol")
    status, _, errors = cli("freeze", "lab", "--on", protocol.parent / "target", "--out", protocol)
    assert (status, "never replaced" in errors) == (2, True)
    assert cli("amend", protocol, "--set", "exam.seeds=2")[0] == 2
    assert cli("amend", protocol, "--set", "exam.seeds=two", "--reason", "Time.")[0] == 2
    assert cli("amend", protocol, "--set", "exam.seeds=2", "--reason", "Time.")[0] == 0
    logged = json.loads(cli("log", protocol, "--json")[1])
    assert logged["exam"]["seeds"] == 2
    assert abs(logged["amendments"][0]["dry_run"]["detector"]["auc"] - 0.5) < 0.1
    assert np.mean(logged["canary"]["aucs"]) > 0.7
    assert "false-alarm rate of 0.001" in cli("log", protocol)[1]
