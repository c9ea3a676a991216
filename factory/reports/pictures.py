"""The picture that `show` makes, and those kept with a refused batch."""

import os
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np

from framegate.factory.reports import drawing, lidar, motion, views
from framegate.factory.reports.drawing import Picture
from framegate.factory.reports.messages import describe_failure, frames_to_show
from framegate.factory.run.plugins import Plugin, RendererSource
from framegate.factory.store.batches import Batch
from framegate.factory.store.files import DamageError, write_synced
from framegate.factory.store.release import QUARANTINE, Release
from framegate.factory.verifying.replaying import source_for, why_no_replay
from framegate.gate.errors import InputError, RefusedError
from framegate.gate.provenance.digests import digests_of
from framegate.gate.verdict import Verdict
from framegate.renderer.classes import Classes
from framegate.renderer.data.outputs import FLOWS, OUTPUTS
from framegate.renderer.frame import Frame

_REFUSAL_PICTURES = 6
_MOST_PANELS_IN_TWO_COLUMNS = 8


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
    for suffix, step in FLOWS.items():
        if (flow := getattr(frame, f"flow{suffix}")) is not None:
            caption = (
                f"flow to the {step} step: full colour at {motion.FULL_FLOW * flow.shape[1]:g} px"
            )
            panels[caption] = drawing.picture(motion.flow_colours(flow), size)
        if (occlusion := getattr(frame, f"occlusion{suffix}")) is not None:
            caption = f"at the {step} step: white hidden, blue outside, grey no step"
            panels[caption] = drawing.picture(motion.occlusion_colours(occlusion), size)
    if "lanes" in (frame.record or {}):
        layers = [motion.lanes_layer, motion.tracks_layer]
        panels["lane lines and ids"] = drawing.overlay(frame, size, layers, marks)
    if lidar.sweeps_of(frame):
        panels["lidar: red at 4 m, blue at 80 m"] = drawing.overlay(
            frame, size, [lidar.lidar_layer]
        )
    return panels | {
        f"rig.{name}": one for name, one in views.rig_views(frame, size, labels).items()
    }


def _sheet(panels: dict[str, Picture], heading: list[str]) -> Picture:
    columns = 2 if len(panels) <= _MOST_PANELS_IN_TWO_COLUMNS else 3
    return drawing.sheet(list(panels.values()), list(panels), columns, heading)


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
            page = _sheet(panels, heading)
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
    place = facts["split"]
    if release.header.steps > 1:
        facts["clip"], facts["step"] = divmod(number, release.header.steps)
        place += f", step {facts['step']} of clip {facts['clip']}"
    panels = _panels(frame, number, verdict, release.header.classes)
    if why_not := why_no_replay(release, renderer):
        facts["replay"] = f"not replayed: {why_not}"
    else:
        try:
            replayed = next(source_for(release, Plugin(renderer)).stacks(row)).frame(0)
        except RefusedError as refusal:
            facts["replay"] = f"not replayed: {refusal}"
        else:
            facts["replay"] = _compare(frame, replayed, panels)
    state = facts["state"] + ("" if facts["intact"] else ", and does not match its digests")
    facts["summary"] = [
        f"Frame {number} ({place}) was {state}; {facts['replay']}.",
        *_failures_on(number, verdict),
    ]
    return _sheet(panels, facts["summary"]), facts


def _compare(frame: Frame, replayed: Frame, panels: dict[str, Picture]) -> str:
    """Add the replay and its differences to `panels`, and say what differs."""
    size, differing = drawing.size_of(frame), []
    panels["replay"] = drawing.overlay(replayed, size)
    again = _cameras(replayed)
    for prefix, camera in _cameras(frame).items():
        for name in (name for name in OUTPUTS if getattr(camera, name) is not None):
            colours = drawing.difference_colours(
                getattr(camera, name), getattr(again[prefix], name)
            )
            count = np.count_nonzero(colours[..., 0])
            if count or prefix + name == "image":
                caption = f"{prefix}{name}: pixels that differ from the replay: {count}"
                panels[caption] = drawing.picture(colours, size)
            differing += [prefix + name] * bool(count)
    tables = _tables(replayed)
    differing += [name for name, stored in _tables(frame).items() if stored != tables[name]]
    return (
        f"its replay differs in {', '.join(differing)}" if differing else "its replay is identical"
    )


def _cameras(frame: Frame) -> dict[str, Frame]:
    """By what comes before the names of its outputs."""
    return {"": frame} | {f"rig.{name}.": one for name, one in views.rig_cameras(frame).items()}


def _tables(frame: Frame) -> dict[str, list[bytes]]:
    arrays = {}
    for prefix, one in _cameras(frame).items():
        arrays[f"{prefix}camera"] = list(one.camera.matrices().values()) if one.camera else []
        arrays[f"{prefix}objects"] = [] if one.objects is None else [one.objects]
    arrays["record"] = list((frame.record or {}).values())
    for name, sweep in lidar.sweeps_of(frame).items():
        arrays[f"rig.{name}"] = [sweep.points, sweep.world_from_sensor]
    return {name: [array.tobytes() for array in held] for name, held in arrays.items()}
