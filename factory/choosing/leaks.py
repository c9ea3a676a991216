"""Releases that are used together may not have a scene or an image in different splits."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from framegate.factory.reports.messages import list_frames, shortest
from framegate.factory.store.release import Release
from framegate.gate.errors import InputError, RefusedError
from framegate.gate.provenance.joins import overlaps
from framegate.gate.provenance.manifest import Manifest
from framegate.renderer.frame import Array


class Part(NamedTuple):
    release: Release
    rows: Manifest  # all of them: a frame that is not used here may be tested on elsewhere
    used: Array  # frame numbers


def refuse_leaks(parts: Sequence[Part]) -> None:
    """One run may give several parts, if no frame is in two."""
    for one, other in combinations(parts, 2):
        name, other_name = shortest(one.release.folder), shortest(other.release.folder)
        if one.release.header.identity == other.release.header.identity:
            if len(both := np.intersect1d(one.used, other.used)):
                raise InputError(
                    f"{name} and {other_name} are the same run, and both give "
                    f"{list_frames(both.tolist())}; use one of them, select other frames of each, "
                    "or make the other with another --seed"
                )
            continue
        leaks = [
            f"\n  {found.split} of {name} shares {found.kind} with {found.other_split} of "
            f"{other_name}: {list_frames(found.frames.tolist())}"
            for found in overlaps(one.rows, one.release.splits, other.rows, other.release.splits)
            if found.leaks
        ]
        if leaks:
            raise RefusedError(
                f"the releases leak into each other's splits:{''.join(leaks)}\n"
                "Make one of them again under another --seed, or with more variety"
            )
