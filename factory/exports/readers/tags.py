"""Compares an image's tags with its release's header and its frame's record."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from framegate.factory.exports import TAGS
from framegate.factory.exports.plan import Exported

_OF_THE_FRAME = ("camera", "scene", "light", "sensor", "clip")


def read(folder: Path, split: str) -> Iterator[dict[str, Any]]:
    with (folder / TAGS).open() as lines:
        yield from (row for row in map(json.loads, lines) if row["split"] == split)


def differences(row: dict[str, Any] | None, exported: Exported) -> Iterator[str]:
    if row is None or row["frame"] != exported.number:
        yield f"its row of {TAGS} is missing or out of order"
    else:
        yield from wrong_tags(row["tags"], exported)


def wrong_tags(tags: dict[str, Any], exported: Exported) -> Iterator[str]:
    release, record = exported.source.release, exported.record
    due: dict[str, Any] = {
        "source": release.folder.name,
        "source_identity": release.header.identity,
        "source_frame": exported.number - exported.source.offset,
    }
    for table, draws in release.header.draws.items():
        paths = list(draws.groups)
        if table == "light":
            due["light"] = paths[int(record[table]["group"][0])].removeprefix("look.light.")
        if table in _OF_THE_FRAME or any(path.startswith("rig.") for path in paths):
            for column in draws.groups[paths[0]]:
                value, names = record[table][column][0], draws.names.get(column)
                key = f"{table if table in _OF_THE_FRAME else paths[0]}.{column}"
                due[key] = names[int(value)] if names else value
    for key in sorted(due.keys() | tags.keys()):
        found = tags.get(key)
        if (np.float32(found) if isinstance(found, float) else found) != due.get(key):
            yield f"its tag {key} is {found}, not {due.get(key)}"
