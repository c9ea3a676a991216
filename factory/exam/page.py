"""An exam as one HTML page."""

from pathlib import Path

from framegate.factory.exam.sheet import worst_mistakes
from framegate.factory.exam.summary import figures, grades_of, introduction
from framegate.factory.reports.pages.charts import Axis, Series, line_chart
from framegate.factory.reports.pages.page import render_page
from framegate.gate.exam.grading import Exam


def exam_page(exam: Exam, release: str, on: str) -> str:
    result, mistakes = exam.result, worst_mistakes(exam)
    headline = {
        "AUC": f"{result.trained.auc.value:.3f}",
        "Missed at 10% false alarms": f"{result.trained.miss_at_10.value:.1%}",
        "Missed at 1%": f"{result.trained.miss_at_1.value:.1%}",
    }
    if result.miss_ratio:
        headline["Against real training frames"] = f"{result.miss_ratio.value:.2f} times"
    curves = [
        Series(name, [rate for rate, _ in grade.curve], [miss for _, miss in grade.curve])
        for name, grade in grades_of(result).items()
    ]
    axes = Axis("false alarms", log=True, percent=True), Axis("missed", (0, 1), percent=True)
    return render_page(
        Path(__file__).with_name("exam.jinja"),
        release=release,
        on=on,
        headline=headline,
        introduction=introduction(result),
        chart=line_chart(curves, *axes),
        tables=figures(result),
        mistakes=mistakes,
        mistake_px=mistakes["Worst misses"][0].image.width,
    )
