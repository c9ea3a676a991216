from framegate.bench.export_faults import try_export_faults


def test_reading_back_flags_exactly_the_frames_that_each_exporter_fault_touches(tilted_street):
    trials = list(try_export_faults(tilted_street))
    caught = [trial.name for trial in trials if trial.caught]
    assert caught == ["dropped-class", "swapped-size", "yolo-corner", "kitti-axes"]
    assert len(trials) == 7
    assert all(trial.flagged == trial.touched for trial in trials)
