"""The sibling experiment as a table and as a page."""

from pathlib import Path

from framegate.bench.learning.leak import COPIED_SHARE, NEIGHBOURS, Leak
from framegate.bench.tables import table
from framegate.factory.reports.pages.charts import Axis, Series, bar_chart, line_chart
from framegate.factory.reports.pages.page import render_page

_STUDY = (
    "The study's 1-NN read 0.735, 0.563 and 0.701 under the random, lineage and copied splits, and "
    "its detector 0.805 and 0.784 under the first two."
)


def _spread(sd: float | None) -> str:
    return "" if sd is None else f" ± {sd:.3f}"


def _figures(leak: Leak) -> tuple[list[str], list[list[str]]]:
    copied = f"{COPIED_SHARE:.0%} copied"
    head = ["Learner", "Random", "Lineage", "GroupKFold", copied, "Leak", "The study's leak"]
    rows = [
        [
            row.learner,
            f"{row.random:.3f}",
            f"{row.lineage:.3f}{_spread(row.lineage_sd)}",
            f"{row.group_k_fold:.3f}",
            f"{row.copied:.3f}",
            f"{row.leak:+.3f}{_spread(row.leak_sd)}",
            f"{row.study_leak:+.3f}",
        ]
        for row in leak.rows
    ]
    seen = (f"{share:.0%}" for share in leak.seen_in_training.values())
    return head, [*rows, ["Test frames of a seen scene", *seen, "", ""]]


def _setting(leak: Leak) -> str:
    return (
        f"AUC on {leak.scenes:,} scenes of {leak.siblings} siblings, over five 80/20 folds and "
        f"{leak.seeds} seeds. The leak is random minus lineage; ± is an sd over seeds."
    )


def as_text(leak: Leak) -> str:
    return "\n\n".join([_setting(leak), table(*_figures(leak)), _STUDY])


def as_page(source: str, leak: Leak) -> str:
    *memorisers, detector = leak.rows
    series = [
        Series(
            "memorisers",
            NEIGHBOURS,
            [row.leak for row in memorisers],
            "line+dots",
            low=[min(row.leak_by_seed) for row in memorisers],
            high=[max(row.leak_by_seed) for row in memorisers],
        ),
        Series(
            "the study's", NEIGHBOURS, [row.study_leak for row in memorisers], "dashed", colour=0
        ),
        Series("detector", NEIGHBOURS, [detector.leak] * len(NEIGHBOURS), colour=1),
        Series(
            "the study's detector",
            NEIGHBOURS,
            [detector.study_leak] * len(NEIGHBOURS),
            "dashed",
            colour=1,
        ),
    ]
    splits = {
        split: [getattr(row, split) for row in leak.rows]
        for split in ("random", "lineage", "copied")
    }
    return render_page(
        Path(__file__).with_name("leak.jinja"),
        source=source,
        setting=_setting(leak),
        study=_STUDY,
        figures=_figures(leak),
        leaks=line_chart(series, Axis("neighbours, k", log=True), Axis("leak in AUC")),
        aucs=bar_chart([row.learner for row in leak.rows], splits, width=460),
    )
