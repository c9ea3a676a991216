"""MOTChallenge, scored by TrackEval."""

import numpy as np
import pytest

from framegate.factory import export
from framegate.factory.exports.options import Options
from framegate.renderer.classes import PERSON


def scores(truth, folder, steps, name_of):
    """Of a tracker that reports each person's box from the release, under `name_of` its track."""
    import trackeval

    (results := folder / "trackers/framegate-train/ours/data").mkdir(parents=True)
    for number, frame in steps.items():
        people = frame.objects[frame.objects["label"] == PERSON]
        with (results / f"{number - number % 3:06d}.txt").open("a") as file:
            for track, box in zip(people["instance"], people["amodal_box"], strict=True):
                left, top, right, bottom = np.clip(box, 0, [256, 96] * 2)
                place = f"{left + 1},{top + 1},{right - left},{bottom - top}"
                file.write(f"{number % 3 + 1},{name_of(track, number)},{place},1,-1,-1,-1\n")
    places = {"GT_FOLDER": str(truth), "TRACKERS_FOLDER": str(folder / "trackers")}
    dataset = trackeval.datasets.MotChallenge2DBox(places | {"BENCHMARK": "framegate"})
    metrics = [trackeval.metrics.HOTA(), trackeval.metrics.CLEAR(), trackeval.metrics.Identity()]
    evaluator = trackeval.Evaluator({"PLOT_CURVES": False, "LOG_ON_ERROR": None})
    found, _ = evaluator.evaluate([dataset], metrics)
    return found["MotChallenge2DBox"]["ours"]["COMBINED_SEQ"]["pedestrian"]


@pytest.mark.parametrize("min_pixels", [0, 10])
def test_trackeval_scores_the_releases_own_tracks_at_one(short_drive, steps, tmp_path, min_pixels):
    export(short_drive, "mot", tmp_path / "mot", Options(min_pixels=min_pixels))
    found = scores(tmp_path / "mot", tmp_path, steps, lambda track, _: track)
    rows = np.concatenate([frame.objects for frame in steps.values()])
    pixels = rows["pixels"][rows["label"] == PERSON]
    assert found["CLEAR"]["CLR_TP"] == (pixels >= min_pixels).sum() > 5 and pixels.min() == 0
    assert [found["CLEAR"]["MOTA"], found["CLEAR"]["MOTP"], found["Identity"]["IDF1"]] == [1, 1, 1]
    assert found["HOTA"]["HOTA"].min() == 1


def test_trackeval_sees_a_tracker_that_loses_its_ids(short_drive, steps, tmp_path):
    export(short_drive, "mot", truth := tmp_path / "mot", Options(min_pixels=0))
    found = scores(truth, tmp_path, steps, lambda track, number: int(track) + 1000 * number)
    assert found["CLEAR"]["IDSW"] > 0 and found["Identity"]["IDF1"] < 0.6
