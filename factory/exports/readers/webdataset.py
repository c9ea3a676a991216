"""Reads WebDataset shards front to back, as a loader does."""

import io
import json
import tarfile
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from framegate.factory.exports.readers.found import Found, Thing, pixels_of, require


def read(folder: Path, split: str) -> Iterator[Found]:
    classes = json.loads((folder / "export.json").read_bytes())["options"]["classes"]
    for shard in sorted(folder.glob(f"{split}-*.tar")):
        for key, members in groupby(_members(shard), lambda member: member[0]):
            files = {suffix: io.BytesIO(content) for _, suffix, content in members}
            labels, maps = json.load(files.pop("json")), {"image": pixels_of(files.pop("png"))}
            maps |= {suffix.removesuffix(".npy"): np.load(file) for suffix, file in files.items()}
            things = []
            for row in labels["objects"]:
                name, box, ignored = row.pop("class"), row.pop("xyxy"), row.pop("ignored")
                require(classes.index(name) == row.pop("class_index"), f"{name} is misnumbered")
                things.append(Thing([name], box, ignored, columns=row))
            yield Found(int(key), maps, things, labels.get("camera", {}))


def _members(shard: Path) -> Iterator[tuple[str, str, bytes]]:
    try:
        with tarfile.open(shard, "r:") as tar:
            for member in tar:
                key, _, suffix = member.name.partition(".")
                file = tar.extractfile(member)
                yield key, suffix, file.read() if file else b""
    except tarfile.TarError as error:
        raise ValueError(f"{shard.name} is not a whole tar file: {error}") from None
