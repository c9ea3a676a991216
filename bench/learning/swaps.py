"""What each stage of a program is worth: the exam, with that stage taken from a naive program."""

from collections.abc import Iterator

from framegate.bench.tables import table
from framegate.factory.config.loading import Config
from framegate.factory.exam.rendered import fresh_pictures
from framegate.factory.exam.sets import ExamSet
from framegate.factory.run.plugins import Plugin
from framegate.factory.run.source import Beat, FrameSource
from framegate.gate.exam.grading import sit_exam
from framegate.gate.exam.results import Estimate, ExamResult
from framegate.gate.exam.settings import ExamSettings

SWAPS = {
    "nothing": (),
    "scene": ("scene",),
    "look": ("look",),
    "sensor": ("sensor",),
    "all three": ("scene", "look", "sensor"),
}


def exams_with_swaps(
    config: Config, naive: Config, exam_set: ExamSet, settings: ExamSettings, advance: Beat
) -> Iterator[tuple[str, ExamResult]]:
    """Every program is rendered from the same seeds."""
    for name, stages in SWAPS.items():
        swapped = config.model_copy(update={stage: getattr(naive, stage) for stage in stages})
        source = FrameSource(Plugin(None), swapped.program)
        training = fresh_pictures(source, swapped, "swaps", config.frames, advance)
        yield name, sit_exam(training, exam_set.pictures, settings).result


def _percent(estimate: Estimate) -> str:
    low, high = estimate.interval
    return f"{estimate.value:.1%} ({low:.1%} to {high:.1%})"


def as_text(results: dict[str, ExamResult]) -> str:
    head = "Swapped", "People trained on", "Missed at 10% false alarms", "Missed at 1%"
    rows = [
        (name, r.training.people, _percent(r.trained.miss_at_10), _percent(r.trained.miss_at_1))
        for name, r in results.items()
    ]
    return table(head, rows)
