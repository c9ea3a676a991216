import json

import pytest
from typer.testing import CliRunner

from framegate.bench.faults.export import EXPORT_FAULTS, try_export
from framegate.factory.cli.app import build_app

OF_STILLS = ("dropped-class", "swapped-size", "rounded-seed", "yolo-corner", "kitti-axes")


@pytest.mark.slow
@pytest.mark.parametrize("fault", EXPORT_FAULTS[: len(OF_STILLS)], ids=lambda fault: fault.name)
def test_reading_back_flags_exactly_the_frames_that_an_exporter_fault_touches(tilted_street, fault):
    trial = try_export(tilted_street, fault.format, fault)
    assert trial.flagged == trial.touched and len(trial.touched) > 8


@pytest.mark.slow
@pytest.mark.parametrize("fault", EXPORT_FAULTS[len(OF_STILLS) :], ids=lambda fault: fault.name)
def test_reading_back_flags_every_step_of_a_drive_that_an_exporter_fault_spoils(short_drive, fault):
    trial = try_export(short_drive, fault.format, fault)
    once_for_all = {"one-supercategory": set(range(9)), "no-flip": {0}}  # in no frame's own file
    assert trial.flagged and trial.flagged == once_for_all.get(fault.name, trial.touched)


@pytest.mark.slow
def test_the_fault_bench_has_an_export_suite():
    arguments = "bench faults --suite export --frames 20 --workers 1 --json"
    result = CliRunner().invoke(build_app(), arguments.split(), catch_exceptions=False)
    found = json.loads(result.stdout)
    assert result.exit_code == 0 and not found["control"]["caught"]
    assert [(row["name"], row["caught_by"], row["c"]) for row in found["faults"][:5]] == [
        (name, ["read-back"], 1) for name in OF_STILLS
    ]
