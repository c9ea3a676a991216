import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from framegate.gate.exam.detections import score_detections
from framegate.gate.exam.histograms import cell_histograms, mirrored
from framegate.gate.exam.pictures import Figure, Picture, figures_of, shared_area
from framegate.gate.exam.rates import Curve, Scored, threshold_at
from framegate.gate.exam.settings import ExamSettings
from framegate.gate.exam.windows import WindowDetector, cut_windows
from framegate.renderer.classes import BUILT_IN_CLASSES, CLASSES
from framegate.renderer.frame import OBJECT

SETTINGS = ExamSettings()
WALKER, OTHER, CROWD = (10, 20, 30, 80), (60, 20, 80, 80), (120, 10, 200, 90)


def picture(*figures):
    pixels = np.random.default_rng(0).integers(256, size=(100, 200, 3), dtype=np.uint8)
    return Picture("p", 200, 100, lambda: pixels, list(figures), scene=0)


@pytest.mark.parametrize("seed", range(5))
def test_weighted_rates_with_ties_agree_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    person, owner = random.random(900) < 0.3, random.integers(50, size=900)
    scores, weights = (random.normal(size=900) + person).round(1), random.integers(4, size=50)
    alarms, hits, _ = roc_curve(
        person, scores, sample_weight=weights[owner], drop_intermediate=False
    )
    expected = [1 - hits[alarms <= rate].max() for rate in (0.1, 0.01)]
    area = roc_auc_score(person, scores, sample_weight=weights[owner])
    assert Curve(Scored(scores, person, owner)).rates(weights) == pytest.approx([area, *expected])


def test_a_threshold_lets_through_its_share_of_the_background():
    scores = np.arange(200.0)
    assert (scores > threshold_at(Scored(scores, scores < 0, scores), 0.1)).sum() == 20


def test_histograms_agree_with_an_obvious_twin():
    image = np.random.default_rng(0).integers(256, size=(8, 12, 3), dtype=np.uint8)
    padded = np.pad(image.astype(float), ((1, 1), (1, 1), (0, 0)), "edge")
    expected = np.zeros((2, 3, 9))
    for y, x in np.ndindex(8, 12):
        gradients = (
            padded[y + 1, x + 2] - padded[y + 1, x] + 1j * (padded[y + 2, x + 1] - padded[y, x + 1])
        )
        gradient = gradients[abs(gradients).argmax()]
        apart = abs((np.angle(gradient) / np.pi * 9 - np.arange(9) + 4.5) % 9 - 4.5)
        expected[y // 4, x // 4] += abs(gradient) * np.maximum(1 - apart, 0) / 16
    found, in_a_mirror = cell_histograms(np.array([image, image[:, ::-1]]), 4, 9)
    assert found == pytest.approx(expected, abs=1e-3)
    assert mirrored(found[:, ::-1]) == pytest.approx(in_a_mirror, abs=1e-3)


def test_a_window_holds_its_person_in_the_middle_fifty_rows():
    pixels = np.zeros((100, 200, 3), np.uint8)
    pixels[:, :40] = 255
    pixels[:2] = pixels[-2:] = 0
    (window,) = cut_windows(pixels, np.array([[0.0, 2, 40, 98]]))
    assert np.flatnonzero(window[:, 16, 0] > 127).tolist() == list(range(7, 57))


def test_riders_and_small_or_hidden_people_count_neither_way():
    objects = np.zeros(7, OBJECT)
    objects["label"] = [CLASSES[name] for name in ["person"] * 5 + ["rider", "car"]]
    objects["box"], objects["pixels"], objects["visible"] = WALKER, 500, True
    objects["visible_fraction"] = 1
    objects[1]["box"] = 10, 20, 30, 59
    objects[2]["visible_fraction"], objects[3]["truncation"], objects[4]["pixels"] = 0.6, 0.4, 0
    people, ignored = picture(*figures_of(objects, BUILT_IN_CLASSES.names)).boxes(SETTINGS)
    assert (people.tolist(), len(ignored)) == ([list(WALKER)], 4)


def test_background_windows_touch_nobody():
    pictures = [picture(Figure(WALKER, True), Figure(CROWD, False))] * 5
    samples = WindowDetector(SETTINGS).samples(pictures, training=False)
    assert samples.person.sum() == 5
    assert (~samples.person).sum() > 100
    assert not shared_area(samples.box[~samples.person], np.array([WALKER, CROWD])).any()


def test_detections_are_matched_once_and_excused_on_crowds():
    pictures = [picture(Figure(WALKER, True), Figure(OTHER, True), Figure(CROWD, False))]
    samples = WindowDetector(SETTINGS).samples(pictures, training=False)
    found = [
        (11, 22, 31, 82, 0.6),  # a second box on the same person
        (*WALKER, 0.9),
        (72, 20, 92, 80, 0.5),  # too far off the other
        (130, 20, 150, 80, 0.8),  # in the crowd
        (95, 0, 105, 20, 0.7),  # smaller than anyone who counts
    ]
    scores, person, _ = score_detections([np.array(found)], pictures, samples, SETTINGS)
    assert scores[person].tolist() == [0.9, -np.inf]
    assert scores[~person & np.isfinite(scores)].tolist() == [0.6, 0.5]
    assert len(scores) == len(samples.person)
