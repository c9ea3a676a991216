"""A survey as a page, and as plain data."""

import json
from pathlib import Path
from typing import Any

from framegate.factory.pages.page import render_page
from framegate.factory.plugins import BUILT_IN
from framegate.factory.protocol.history import amendments_of
from framegate.factory.report.survey import Survey


def page_of(survey: Survey) -> str:
    header = survey.release.header
    failed = [f.closest for f in survey.grid.findings.values() if f.closest.status == "fail"]
    return render_page(
        Path(__file__).with_name("report.jinja"),
        survey=survey,
        header=header,
        name=survey.release.folder.name,
        failed=failed,
        blamed=" ".join(result.detail for result in failed),
        laws=header.clauses,
        built_in=header.renderer == BUILT_IN,
        amendments=amendments_of(survey.book) if survey.book else [],
        config=json.dumps(header.config, indent=2, ensure_ascii=False),
    )


def facts_of(survey: Survey) -> dict[str, Any]:
    return {
        "state": survey.state,
        "splits": survey.splits,
        "withheld": survey.withheld,
        "released_batches": survey.released_batches,
        "refused_batches": survey.refused_batches,
        "damaged": survey.damage,
        "clauses": {
            name: {key: getattr(finding.closest, key) for key in ("status", "measured", "limit")}
            for name, finding in survey.grid.findings.items()
        },
        "objects": survey.counts.tables(),
    }
