"""The pictures that `show` and `preview` make, and those kept with a refused batch."""

import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np

from framegate.factory.config.loading import Config, as_config
from framegate.factory.reports import drawing
from framegate.factory.reports.drawing import Picture
from framegate.factory.reports.messages import describe_failure, frames_to_show
from framegate.factory.reports.populations import PopulationCounts
from framegate.factory.run.header import draws_of
from framegate.factory.run.plugins import Plugin, RendererSource
from framegate.factory.run.seeding import plan_rows
from framegate.factory.run.source import FrameSource
from framegate.factory.run.stacking import Flaws
from framegate.factory.store.batches import Batch
from framegate.factory.store.files import DamageError, write_synced
from framegate.factory.store.release import QUARANTINE, Release
from framegate.factory.verifying.replaying import source_for, why_no_replay
from framegate.gate.errors import InputError, RefusedError
from framegate.gate.provenance.digests import digests_of
from framegate.gate.provenance.manifest import Manifest
from framegate.gate.verdict import Verdict
from framegate.renderer.classes import Classes
from framegate.renderer.frame import Frame

MAX_PREVIEW_FRAMES = 400

_REFUSAL_PICTURES = 6
_SHEET_WIDTH_PX = 1920

_log = logging.getLogger("framegate")


def _panels(frame: Frame, number: int, verdict: Verdict, classes: Classes) -> dict[str, Picture]:
    size, labels = drawing.size_of(frame), drawing.label_layers(classes)
    marks = [mark[1:] for r in verdict.failures for mark in r.marks if mark[:1] == [number]]
    panels = {
        "image": drawing.overlay(frame, size, marks=marks),
        "masks, boxes and keypoints": drawing.overlay(frame, size, labels, marks),
    }
    if frame.semantic is not None:
        panels["classes"] = drawing.picture(drawing.class_colours(frame.semantic, classes), size)
    if frame.distance_mm is not None:
        panels["depth: light at 1 m, dark at 200 m"] = drawing.overlay(
            frame, size, [drawing.depth_layer], marks
        )
    return panels


def _failures_on(number: int, verdict: Verdict) -> list[str]:
    failures = [r for r in verdict.failures if number in r.frames or not r.frames]
    return [describe_failure(result, verdict.first, verdict.stop) for result in failures]


def draw_refusal(batch: Batch, verdict: Verdict, classes: Classes) -> None:
    """Put pictures of a few failing frames, of as many clauses as may be, in a batch's folder."""
    rows = batch.manifest()
    for number in filter(rows.frame.__contains__, frames_to_show(verdict, _REFUSAL_PICTURES)):
        with suppress(DamageError):  # which the verdict reports
            panels = _panels(batch.stack_at(rows, number).frame(0), number, verdict, classes)
            heading = [f"Frame {number}", *_failures_on(number, verdict)]
            page = drawing.sheet(list(panels.values()), list(panels), 2, heading)
            write_synced(batch.folder / f"frame-{number:012d}.png", drawing.png_bytes(page))


def show(
    folder: str | os.PathLike[str], number: int, renderer: RendererSource = None
) -> tuple[Picture, dict[str, Any]]:
    """A released or refused frame, its labels and its difference from a replay; and the facts."""
    release = Release(folder)
    batches = [b for b in release.batches() + release.refused() if b.first <= number]
    batch = max(batches, key=lambda batch: batch.first, default=None)
    if batch is None or number >= (verdict := batch.verdict()).stop:
        raise InputError(f"{folder}: has no frame {number}, released or refused")
    rows = batch.manifest()
    if not len(row := rows.take(rows.frame == number)):
        raise InputError(f"{folder}: frame {number} was withheld: another split has its image")
    stack = batch.stack_at(rows, number)
    frame, digests = stack.frame(0), digests_of(stack)
    facts: dict[str, Any] = {
        "frame": number,
        "split": release.splits[row.split[0]],
        "seeds": row.seeds()[0]._asdict(),
        "state": "refused" if batch.folder.parent.name == QUARANTINE else "released",
        "intact": bool(digests.image == row.image_digest and digests.labels == row.labels_digest),
        "failures": [asdict(r) for r in verdict.failures if number in r.frames or not r.frames],
    }
    panels = _panels(frame, number, verdict, release.header.classes)
    if why_not := why_no_replay(release, renderer):
        facts["replay"] = f"not replayed: {why_not}"
    else:
        try:
            replayed = next(source_for(release, Plugin(renderer)).stacks(row)).frame(0)
        except RefusedError as refusal:
            facts["replay"] = f"not replayed: {refusal}"
        else:
            facts["replay"] = _compare(frame, replayed, stack.maps, panels)
    state = facts["state"] + ("" if facts["intact"] else ", and does not match its digests")
    facts["summary"] = [
        f"Frame {number} ({facts['split']}) was {state}; {facts['replay']}.",
        *_failures_on(number, verdict),
    ]
    return drawing.sheet(list(panels.values()), list(panels), 2, facts["summary"]), facts


def _compare(frame: Frame, replayed: Frame, maps: Iterable[str], panels: dict[str, Picture]) -> str:
    """Add the replay and its differences to `panels`, and say what differs."""
    size, differing = drawing.size_of(frame), []
    panels["replay"] = drawing.overlay(replayed, size)
    for name in maps:
        colours = drawing.difference_colours(getattr(frame, name), getattr(replayed, name))
        count = np.count_nonzero(colours[..., 0])
        if count or name == "image":
            panels[f"{name}: pixels that differ from the replay: {count}"] = drawing.picture(
                colours, size
            )
        differing += [name] * bool(count)
    tables = zip(_tables(frame).items(), _tables(replayed).values(), strict=True)
    differing += [name for (name, stored), again in tables if stored != again]
    return (
        f"its replay differs in {', '.join(differing)}" if differing else "its replay is identical"
    )


def _tables(frame: Frame) -> dict[str, list[bytes]]:
    arrays = {
        "camera": list(frame.camera.matrices().values()) if frame.camera else [],
        "objects": [] if frame.objects is None else [frame.objects],
        "record": list((frame.record or {}).values()),
    }
    return {name: [array.tobytes() for array in held] for name, held in arrays.items()}


def preview(
    config: Config,
    count: int | None = None,
    *,
    labels: bool = False,
    renderer: RendererSource = None,
) -> tuple[Picture, PopulationCounts]:
    """A contact sheet of the first frame of each of the run's first scenes. Nothing is gated.

    A derived seed changes with every edit, so a config without one of its own is drawn under 0.
    """
    if count is not None and not 1 <= count <= MAX_PREVIEW_FRAMES:
        raise InputError(f"--frames must be from 1 to {MAX_PREVIEW_FRAMES}, not {count}")
    plugin = Plugin(renderer)
    config = plugin.configure(config)
    if config.seed_is_derived:
        config = as_config(config, seed=0)
        _log.info("No seed is written, so these are the scenes of --seed 0; a run draws its own.")
    width, height = config.camera.width, config.camera.height
    columns = 3 if width > 320 else 5
    room = _SHEET_WIDTH_PX // columns
    scale = room // max(width, height) or room / max(width, height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    count = count or columns * min(8, max(2, 1440 // size[1]))
    each = config.numbering.frames_sharing("scene")
    firsts = range(0, count * each, each)
    rows, flaws = Manifest.join([plan_rows(config, first, first + 1) for first in firsts]), Flaws()
    layers = drawing.label_layers(config.class_table) if labels else []
    source = FrameSource(plugin, config.program, places=config.places)
    tiles, populations, draws = [], PopulationCounts(), draws_of(config, source.spec)
    for stack in source.stacks(rows, flaws):
        tiles += [drawing.overlay(stack.frame(at), size, layers) for at in range(len(stack))]
        populations.add(stack, draws)
    if flaws.problems:
        raise RefusedError(f"{plugin.name}: {'; '.join(flaws.problems.values())}")
    return drawing.sheet(tiles, columns=columns), populations
