"""The exam's figures in words and tables, for the terminal and the page alike."""

from framegate.factory.exam.segmentation.running import Report
from framegate.factory.exam.summary import Figures
from framegate.gate.segmentation.results import Result
from framegate.gate.segmentation.scores import Score

_CONFUSIONS = 8


def scores_of(result: Result) -> dict[str, Score]:
    few = f"{result.settings.real_frames} real"
    named = {
        "the release": result.release,
        "all real": result.real,
        few: result.few,
        f"{few} + release": result.few_and_release,
    }
    return {name: score for name, score in named.items() if score}


def introduction(report: Report) -> list[str]:
    result, settings = report.result, report.result.settings
    lines = [
        f"Trained on {result.training_frames:,} frames for {settings.steps:,} steps, "
        f"in {result.precision}, and graded on {result.exam_frames:,}.",
        "IoU is intersection over union, and mIoU its mean over classes and then over sequences.",
    ]
    if result.real:
        lines += ["Real frames for training come from other sequences than the one that is graded."]
    elif settings.baselines:
        lines += [
            "To compare with real training frames, the layout needs two or more of `sequence`."
        ]
    if renamed := [
        f"{old} as {new}" for old, new in report.taught_as.items() if new and new != old
    ]:
        lines += [f"Taught {', '.join(renamed)}."]
    if left_out := [old for old, new in report.taught_as.items() if not new]:
        lines += [f"Left out of training: {', '.join(left_out)}."]
    if result.untaught:
        lines += [f"The release shows no {', '.join(result.untaught)}, which therefore scores 0."]
    return lines


def _iou(value: float | None) -> str:
    return "not shown" if value is None else f"{value:.3f}"


def figures(result: Result) -> list[Figures]:
    scores, classes = scores_of(result), result.classes
    sequences = list(filter(None, result.release.by_sequence))
    overall = [
        "all",
        *(_iou(s.miou) + (f" ± {s.sd:.3f}" if s.sd is not None else "") for s in scores.values()),
    ]
    by_sequence = [
        [name, *(_iou(s.by_sequence[name]) for s in scores.values())] for name in sequences
    ]
    by_class = [[name, *(_iou(s.by_class[name]) for s in scores.values())] for name in classes]
    shares = result.release.confusions
    pairs = [
        (true, taken)
        for true in range(len(classes))
        for taken in range(len(classes))
        if true != taken
    ]
    pairs = sorted(pairs, key=lambda pair: -shares[pair[0]][pair[1]])[:_CONFUSIONS]
    confusions = [
        [classes[a], classes[b], *(f"{s.confusions[a][b]:.1%}" for s in scores.values())]
        for a, b in pairs
    ]
    return [
        Figures(
            "mIoU, by what the network was trained on",
            ["sequence", *scores],
            [overall, *by_sequence],
        ),
        Figures("IoU by class", ["class", *scores], by_class),
        Figures(
            "Confusions, as a share of the true class's pixels",
            ["true class", "taken for", *scores],
            confusions,
        ),
    ]
