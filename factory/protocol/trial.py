"""Tries a protocol on fresh frames before it takes effect."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from framegate.factory.config.loading import Config
from framegate.factory.exam.rendered import fresh_pictures, fresh_rows, pictures_in
from framegate.factory.run.source import FrameSource
from framegate.gate.clause import Declared
from framegate.gate.clauses import clauses_for
from framegate.gate.errors import RefusedError
from framegate.gate.exam.grading import detector_for, samples_of
from framegate.gate.exam.pictures import Picture
from framegate.gate.judge import Gate
from framegate.gate.protocol.frozen import CANARY_FRAMES, DryRun, Protocol
from framegate.gate.protocol.rehearsal import (
    detector_on_noise,
    failing_clauses,
    faults_of,
    with_wrong_labels,
)
from framegate.renderer.models.catalogue import build_library

_GATED_FRAMES = 64
_GRADED_FRAMES = 400


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def gate_for(config: Config, source: FrameSource) -> Gate:
    """The gate that a run of this config would have."""
    library = build_library(config) if "record" in source.provides else None
    declared = Declared(
        source.provides, config.program, library, config.numbering, classes=config.class_table
    )
    return Gate(clauses_for(declared), declared)


def dry_run(
    protocol: Protocol,
    gate: Gate,
    source: FrameSource,
    config: Config,
    *,
    tightened: Collection[str] = (),
    detector: bool = True,
    graded_on: Sequence[Picture] = (),
) -> DryRun:
    """Refuses a protocol that finds something in noise, or cannot tell noise from labels.

    `gate` holds the tolerances so far: a clause that sees wrong labels under those must still see
    them. The `tightened` clauses must pass clean frames. The detector is graded on more fresh
    frames unless it is given a set.
    """
    rows = fresh_rows(config, "dry run", CANARY_FRAMES if detector else _GATED_FRAMES)
    stacks = list(source.stacks(rows.take(slice(_GATED_FRAMES)), siblings=config.siblings))
    of_a_scene = config.numbering.frames_sharing("scene")
    saw = failing_clauses(gate, with_wrong_labels(stacks, of_a_scene))
    # A clause that measures the same on the right labels saw something other than the wrong ones.
    saw_anyway = failing_clauses(gate, stacks)
    gate = replace(gate, tolerances=protocol.tolerances)
    refused_by = failing_clauses(gate, with_wrong_labels(stacks, of_a_scene))
    faults = [
        f"non-null reading: {name} would pass frames that have another scene's labels"
        for name, measured in saw.items()
        if name not in refused_by and measured != saw_anyway.get(name)
    ]
    if tightened:
        only = replace(gate, clauses=[c for c in gate.clauses if c.name in tightened])
        faults += [
            f"false alarm: {name} refuses clean frames" for name in failing_clauses(only, stacks)
        ]

    on_noise = None
    if detector:
        training = pictures_in(
            [*stacks, *source.stacks(rows.take(slice(_GATED_FRAMES, None)))], rows
        )
        graded_on = graded_on or fresh_pictures(source, config, "dry exam", _GRADED_FRAMES)
        on_noise = detector_on_noise(
            detector_for([*training, *graded_on], protocol.exam),
            samples_of(training, protocol.exam, training=True),
            samples_of(graded_on, protocol.exam, training=False),
            np.array([picture.scene for picture in graded_on], np.uint64),
        )
        faults += faults_of(on_noise)
    if faults:
        raise RefusedError("\n  ".join(["the dry run failed, so nothing was written:", *faults]))
    return DryRun(refused_by=list(refused_by), detector=on_noise)
