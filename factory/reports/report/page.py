"""A summary as a page, and as plain data."""

import json
from pathlib import Path
from typing import Any

from framegate.factory.protocol.history import amendments_of
from framegate.factory.reports.pages.page import render_page
from framegate.factory.reports.populations import HEADS
from framegate.factory.reports.report.summary import Summary
from framegate.factory.run.plugins import BUILT_IN


def page_of(summary: Summary) -> str:
    header = summary.release.header
    failed = [f.closest for f in summary.grid.findings.values() if f.closest.status == "fail"]
    skipped: dict[str, list[str]] = {}
    for name, finding in summary.grid.findings.items():
        if finding.why_skipped:
            where = "" if finding.closest.status == "skipped" else "in some batches, "
            skipped.setdefault(where + finding.why_skipped, []).append(name)
    return render_page(
        Path(__file__).with_name("report.jinja"),
        summary=summary,
        population_heads=HEADS,
        header=header,
        name=summary.release.folder.name,
        failed=failed,
        skipped=skipped,
        blamed=" ".join(result.detail for result in failed),
        statements=header.clauses,
        built_in=header.renderer == BUILT_IN,
        amendments=amendments_of(summary.book) if summary.book else [],
        config=json.dumps(header.config, indent=2, ensure_ascii=False),
    )


def facts_of(summary: Summary) -> dict[str, Any]:
    return {
        "state": summary.state,
        "splits": summary.splits,
        "withheld": summary.withheld,
        "released_batches": summary.released_batches,
        "refused_batches": summary.refused_batches,
        "damaged": summary.damage,
        "clauses": {
            name: {key: getattr(finding.closest, key) for key in ("status", "measured", "limit")}
            for name, finding in summary.grid.findings.items()
        },
        "not_checked": sorted(summary.unchecked),
        "objects": summary.counts.tables(),
        "tracks": summary.tracks,
        "populations": vars(summary.populations),
    }
