"""What a folder's check leaves behind: the verdict, the failing files and a page."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from framegate.factory.foreign.batches import size_of
from framegate.factory.foreign.check import FolderCheck
from framegate.factory.foreign.describing import LAYOUT
from framegate.factory.foreign.readers.errors import ContentError
from framegate.factory.foreign.summary import figure, not_checked
from framegate.factory.reports.pages.gallery import Gallery, Plate
from framegate.factory.reports.pages.page import render_page, save_page
from framegate.factory.reports.saving import save
from framegate.factory.store.files import json_bytes
from framegate.gate.clause import Result
from framegate.gate.clauses import FOR_FOLDERS
from framegate.gate.errors import InputError
from framegate.renderer.classes import KEYPOINTS
from framegate.renderer.frame import Frame

VERDICT, FAILING, FINDINGS, REPORT = "verdict.json", "failing.txt", "findings.json", "report.html"

_FRAMES_SHOWN = 2  # for each clause
_PICTURES_BYTES = 6 * 2**20
_ACROSS_FRAMES = {
    "files": "Every frame has each of its files, their sizes agree, and no value is impossible.",
    "dup": "No two frames have the same image.",
    "lineage": "No lineage is in two splits.",
    "near-copy": "No frame has the look or the geometry of one in another split.",
    "required": "Some clause ran, and so did all that were required.",
}


def check_out_folder(out: Path) -> None:
    """An earlier check's files are replaced, and nothing else ever is."""
    ours = {VERDICT, FAILING, FINDINGS, REPORT, LAYOUT}
    held = {file.name for file in out.iterdir() if file.name[0] != "."} if out.is_dir() else set()
    if out.is_file() or (held and not {VERDICT, FINDINGS} <= held <= ours):
        raise InputError(f"--out {out}: holds something else; name a new or empty folder")


def findings_of(check: FolderCheck) -> dict[str, Any]:
    described = check.described
    return {
        "flaws": [flaw._asdict() for flaw in check.flaws],
        "unread": check.unread,
        "generator": described.generator,
        "unstated": list(described.unstated),
        "layout": described.text,
    }


def write_report(check: FolderCheck, out: Path) -> None:
    check_out_folder(out)
    page = _page(check)
    save(out / VERDICT, json_bytes(check.verdict))
    save(out / FINDINGS, json_bytes(findings_of(check)))
    lines = "".join(f"{file}\n" for file in check.failing_files)
    save(out / FAILING, lines.encode(errors="surrogateescape"))
    save(out / LAYOUT, check.described.text.encode(errors="surrogateescape"))
    save_page(out / REPORT, page)


def _drawable(frame: Frame) -> Frame:
    """With an image to draw on, one mask, and depths within the span of their colours."""
    mask = frame.semantic if frame.instance is None else frame.instance
    size, depth_mm = size_of(frame), frame.distance_mm
    image = np.full((*size, 3), 60, np.uint8) if frame.image is None else frame.image
    instance = None if mask is None else mask.astype(np.uint16)
    drawn = replace(frame, image=image, instance=instance, record=None, rig=None)
    if depth_mm is not None and depth_mm.any():
        # The colours span 1 to 200 m, and this scene may be a table top.
        drawn.depth_mm = drawn.range_mm = depth_mm * (10_000 / np.median(depth_mm[depth_mm > 0]))
    return drawn


def _shown(
    check: FolderCheck, gallery: Gallery, numbers: list[int], result: Result | None = None
) -> list[Plate]:
    details = {f.frame: f.detail for f in check.flaws if result and f.clause == result.clause}
    shown = []
    for number in numbers[:_FRAMES_SHOWN]:
        entry = check.entries[number]
        marks = [mark[1:] for mark in (result.marks if result else []) if mark[0] == number]
        caption = ": ".join(filter(None, [entry.name, details.get(number)]))
        if entry.complete:
            with suppress(ContentError):  # which `files` reports
                frame = _drawable(check.folder.read(entry))
                shown.append(gallery.plate(frame, caption, marks))
    return list(filter(None, shown))


def _page(check: FolderCheck) -> str:
    verdict, count = check.verdict, len(check.entries)
    statements = {clause.name: clause.statement for clause in FOR_FOLDERS}
    names = check.folder.declared.assumptions.names or dict.fromkeys(range(256), "")
    gallery = Gallery(_PICTURES_BYTES, names, KEYPOINTS)
    return render_page(
        Path(__file__).with_name("report.jinja"),
        check=check,
        verdict=verdict,
        statements=statements | _ACROSS_FRAMES,
        figure=figure,
        refusals=[(r, _shown(check, gallery, r.frames, r)) for r in verdict.failures],
        samples=_shown(check, gallery, sorted({0, count // 2})),
        not_checked=not_checked(check),
    )
