import pytest

from framegate.bench.learning.swaps import SWAPS, as_text, exams_with_swaps
from framegate.factory import generate, load_config
from framegate.factory.exam.sets import ExamSet
from framegate.factory.run.source import ignore_progress
from framegate.gate.exam.settings import ExamSettings


@pytest.mark.slow
def test_a_wholly_naive_program_trains_a_worse_detector(tmp_path):
    generate("lab-target", tmp_path / "target", frames=300, workers=1)
    programs = load_config("lab", frames=300), load_config("lab-naive")
    exam_set = ExamSet.open(tmp_path / "target", 300)
    settings = ExamSettings(seeds=1, resamples=100)
    results = dict(exams_with_swaps(*programs, exam_set, settings, ignore_progress))
    assert results["all three"].trained.auc.value < results["nothing"].trained.auc.value - 0.05
    assert all(name in as_text(results) for name in SWAPS)
