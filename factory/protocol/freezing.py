"""`protocol freeze`."""

import os
from collections.abc import Iterable
from pathlib import Path

from framegate.factory.config.loading import Config, as_config
from framegate.factory.exam.rendered import fresh_pictures
from framegate.factory.exam.sets import ExamSet
from framegate.factory.protocol.files import seen_from, write_protocol
from framegate.factory.protocol.trial import dry_run, gate_for, now
from framegate.factory.run.header import stored_config
from framegate.factory.run.plugins import Plugin, RendererSource
from framegate.factory.run.source import Beat, FrameSource, ignore_progress
from framegate.factory.store.release import check_outside_releases
from framegate.gate.errors import InputError
from framegate.gate.exam.settings import ExamSettings
from framegate.gate.protocol.canary import Canary
from framegate.gate.protocol.frozen import (
    BASELINE_RUNS,
    CANARY,
    CANARY_FALSE_ALARM_RATE,
    CANARY_FRAMES,
    FEWEST_BASELINE_RUNS,
    Baseline,
    Protocol,
)


def freeze(
    config: Config | str | os.PathLike[str],
    on: Path,
    out: Path,
    *,
    on_split: str | None = None,
    images: Path | None = None,
    exam: ExamSettings | None = None,
    runs: int = BASELINE_RUNS,
    renderer: RendererSource = None,
    advance: Beat = ignore_progress,
) -> Protocol:
    """Dry-run the built-in tolerances and the exam, take the canary's baseline, and write `out`."""
    if os.path.lexists(out):
        raise InputError(f"{out}: exists, and a protocol is never replaced; amend it instead")
    check_outside_releases(out)
    if runs < FEWEST_BASELINE_RUNS:
        raise InputError(f"the canary's baseline needs {FEWEST_BASELINE_RUNS} runs or more")
    plugin, exam = Plugin(renderer), exam or ExamSettings()
    config = plugin.configure(as_config(config))
    labelled = ExamSet.open(on, exam.max_frames, split=on_split, images=images)
    source = FrameSource(plugin, config.program, places=config.places)
    gate = gate_for(config, source)
    tolerances = Protocol.built_in(gate.clauses).tolerances | {CANARY: CANARY_FALSE_ALARM_RATE}
    draft = Protocol(name="frozen", tolerances=tolerances, exam=exam)
    tried = dry_run(draft, gate, source, config, tightened=tolerances, graded_on=labelled.pictures)
    baseline = Baseline(
        on=seen_from(out, on),
        on_split=on_split,
        images=None if images is None else seen_from(out, images),
        set_digest=labelled.digest(),
        settings=exam,
        aucs=clean_readings(
            Canary(labelled.pictures, exam), source, config, "baseline", range(runs), advance
        ),
    )
    protocol = draft.model_copy(
        update={
            "canary": baseline,
            "dry_run": tried,
            "time": now(),
            "config": stored_config(config) | {"protocol": None},
            "renderer": plugin.name,
        }
    ).in_full()
    write_protocol(out, protocol)
    return protocol


def clean_readings(
    canary: Canary,
    source: FrameSource,
    config: Config,
    purpose: str,
    runs: Iterable[int],
    advance: Beat = ignore_progress,
) -> list[float]:
    """The canary's reading on fresh runs of a config."""
    return [
        canary.read(fresh_pictures(source, config, f"{purpose} {run}", CANARY_FRAMES, advance))
        for run in runs
    ]
