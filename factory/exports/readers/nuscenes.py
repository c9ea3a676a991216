"""Reads a nuScenes version as its devkit does: all tables at once, and then from token to token."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from framegate.factory.exports.readers.found import Found, pixels_of, require
from framegate.renderer.frame import Array

Record = dict[str, Any]

_TABLES = (
    "attribute calibrated_sensor category ego_pose instance lidarseg log map sample "
    "sample_annotation sample_data scene sensor visibility"
)


class _Version:
    def __init__(self, folder: Path) -> None:
        self._root, self.tables = folder.parent, {}
        for name in _TABLES.split():
            records = json.loads((folder / f"{name}.json").read_bytes())
            self.tables[name] = {record["token"]: record for record in records}
            require(len(self.tables[name]) == len(records), f"{name} repeats a token")
        self._of_sample: dict[tuple[str, str], list[Record]] = defaultdict(list)
        for name in ("sample_data", "sample_annotation"):
            for record in self.tables[name].values():
                self._of_sample[name, record["sample_token"]].append(record)
        self._categories = {row["index"]: row["name"] for row in self.tables["category"].values()}

    def follow(self, record: Record, table: str) -> Record:
        found: Record = self.tables[table][record[f"{table}_token"]]
        return found

    def chain(self, owner: Record, table: str, word: str) -> list[Record]:
        """A scene's samples, or an instance's annotations."""
        records, token = list[Record](), owner[f"first_{word}_token"]
        while token and len(records) < owner[f"nbr_{word}s"]:
            record = self.tables[table][token]
            require(record["prev"] == (records[-1]["token"] if records else ""), "prev is wrong")
            records.append(record)
            token = record["next"]
        ends = not token and records[-1]["token"] == owner[f"last_{word}_token"]
        require(ends and len(records) == owner[f"nbr_{word}s"], f"a chain of {word}s is broken")
        return records

    def check_links(self) -> None:
        linked = 0
        for instance in self.tables["instance"].values():
            records = self.chain(instance, "sample_annotation", "annotation")
            samples = [self.follow(record, "sample") for record in records]
            own = all(record["instance_token"] == instance["token"] for record in records)
            in_order = (np.diff([sample["timestamp"] for sample in samples]) > 0).all()
            require(own and in_order, "an instance's annotations are not its own, in order")
            require(len({s["scene_token"] for s in samples}) == 1, "an instance is in two scenes")
            linked += len(records)
        require(linked == len(self.tables["sample_annotation"]), "an annotation is in no chain")
        tracks = {
            (self.follow(first, "sample")["scene_token"], row["track_id"], row["category_token"])
            for row in self.tables["instance"].values()
            for first in [self.tables["sample_annotation"][row["first_annotation_token"]]]
        }
        require(len(tracks) == len(self.tables["instance"]), "a track is cut into two instances")
        for record in self.tables["map"].values():
            require((self._root / record["filename"]).exists(), "the map's file is missing")

    def found(self, sample: Record, first: Record) -> Found:
        sensors = dict(
            self._sensor(data) for data in self._of_sample["sample_data", sample["token"]]
        )
        boxes = list(map(self._box, self._of_sample["sample_annotation", sample["token"]]))
        front = sensors["CAM_FRONT"]
        found = Found(front["number"], {"image": front["image"]}, [])
        found.more = {"sensors": sensors, "boxes": boxes}
        found.more["since_first"] = found.number - self._number(first)
        found.more["since_first_us"] = sample["timestamp"] - first["timestamp"]
        return found

    def _number(self, sample: Record) -> int:
        path = Path(self._of_sample["sample_data", sample["token"]][0]["filename"])
        return int(path.name.partition(".")[0])

    def _sensor(self, data: Record) -> tuple[str, Record]:
        mount, sample = self.follow(data, "calibrated_sensor"), self.follow(data, "sample")
        ego, path = self.follow(data, "ego_pose"), self._root / data["filename"]
        sensor, times = self.follow(mount, "sensor"), {r["timestamp"] for r in (data, sample, ego)}
        require(
            len(times) == 1 and data["is_key_frame"], f"{path.name} is not at its sample's time"
        )
        for way in ("prev", "next"):
            other = self.tables["sample_data"][data[way]] if data[way] else {"sample_token": ""}
            same = other.get("calibrated_sensor_token", mount["token"]) == mount["token"]
            require(same and other["sample_token"] == sample[way], f"{path.name} has a wrong {way}")
        found: Record = {"vehicle": matrix_of(ego), "pose": matrix_of(ego) @ matrix_of(mount)}
        if sensor["modality"] == "camera":
            found |= {"image": pixels_of(path), "intrinsics": mount["camera_intrinsic"]}
            found["number"] = int(path.stem)
            listed = data["height"], data["width"]
            require(listed == found["image"].shape[:2], f"{path.name} has another size than listed")
        else:
            labels = self._root / self.tables["lidarseg"][data["token"]]["filename"]
            indices = np.fromfile(labels, np.uint8)
            found["points"] = np.fromfile(path, "<f4").reshape(-1, 5)
            found["indices"], found["categories"] = indices, self._categories
        return sensor["channel"], found

    def _box(self, annotation: Record) -> Record:
        instance = self.follow(annotation, "instance")
        return annotation | {
            "track_id": instance["track_id"],
            "category": self.follow(instance, "category")["name"],
            "level": self.follow(annotation, "visibility")["level"],
            "attributes": [
                self.tables["attribute"][t]["name"] for t in annotation["attribute_tokens"]
            ],
            "pose": matrix_of(annotation),
        }


def matrix_of(record: Record) -> Array:
    (w, *axis), matrix = record["rotation"], np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = (
        Rotation.from_quat([*axis, w]).as_matrix(),
        record["translation"],
    )
    return matrix


def read(folder: Path, split: str) -> Iterator[Found]:
    if split == "validation" and not (folder / f"v1.0-{split}").exists():
        split = "val"
    version = _Version(folder / f"v1.0-{split}")
    version.check_links()
    for scene in version.tables["scene"].values():
        version.follow(scene, "log")
        samples = version.chain(scene, "sample", "sample")
        for sample in samples:
            require(sample["scene_token"] == scene["token"], "a sample is in another scene's chain")
            yield version.found(sample, samples[0])
