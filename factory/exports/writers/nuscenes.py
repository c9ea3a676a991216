"""nuScenes: for each split a version with its tables, and the sensors' files beside them all."""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from framegate.factory.exports.plan import Exported, Plan
from framegate.factory.exports.sensors import cameras_of, sweeps_of
from framegate.factory.exports.writers.nuscenes_names import (
    ATTRIBUTES,
    CATEGORIES,
    VISIBILITY,
    category_of,
)
from framegate.factory.exports.writers.road_users import sightings
from framegate.factory.exports.writers.samples import Label, Sample, made, png_of, save_map
from framegate.renderer.frame import Array, Frame, Sweep

Record = dict[str, Any]
Tables = dict[str, list[Record]]

_TABLES = (
    *("category", "attribute", "visibility", "instance", "sensor", "calibrated_sensor", "ego_pose"),
    *("log", "scene", "sample", "sample_data", "sample_annotation", "map", "lidarseg"),
)
_EPOCH_S = 1_600_000_000  # a clip starts its number of seconds after this, so no two overlap
_MOVING_MPS = 0.2
# A nuScenes lidar has x to the right and y ahead.
_OURS_FROM_THEIRS = np.array([[0.0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])


def notes(plan: Plan) -> Iterator[str]:
    for name in plan.named("rig"):
        if not all(source.spec.rig[name].lens.is_pinhole for source in plan.sources):
            yield f"The camera {name} is left out, as nuScenes can describe only a pinhole."
    if others := [name for name in plan.options.classes if category_of(name) == "static.other"]:
        yield f"These classes became static.other: {', '.join(others)}. --rename can change that."


def write(folder: Path, plan: Plan, split: str, samples: Iterable[Sample]) -> None:
    version, scenes = f"v1.0-{plan.short_name(split)}", []
    sensors: dict[str, Record] = {}
    with ExitStack() as files:
        add = {
            name: files.enter_context(_table(made(folder / version) / f"{name}.json"))
            for name in _TABLES
        }
        for clip, steps in groupby(samples, lambda sample: sample.exported.clip):
            scene = _Scene(folder, version, clip)
            for sample in steps:
                scene.add(sample)
            for name, records in scene.finished().items():
                add[name](records)
            sensors |= scene.sensors
            scenes.append(scene.name)
        add["sensor"](list(sensors.values()))
        for name, records in _fixed_tables(folder, version).items():
            add[name](records)
    (folder / version / "splits.json").write_text(json.dumps({"all": scenes}))


@contextmanager
def _table(path: Path) -> Iterator[Callable[[list[Record]], None]]:
    with path.open("w") as file:

        def add(records: list[Record]) -> None:
            for record in records:
                file.write(("," if file.tell() > 1 else "") + "\n" + json.dumps(record))

        file.write("[")
        yield add
        file.write("\n]\n")


def _token(*key: object) -> str:
    return hashlib.blake2b(repr(key).encode(), digest_size=16).hexdigest()


def _fixed_tables(folder: Path, version: str) -> Tables:
    """The devkit needs a map, so there is a blank one."""
    save_map(made(folder / "maps") / "blank.png", np.zeros((1, 1), np.uint8))
    log = {"logfile": version, "vehicle": "framegate", "date_captured": "", "location": "synthetic"}
    blank = {"category": "semantic_prior", "filename": "maps/blank.png"}
    return {
        "category": [
            {"token": _token(name), "name": name, "description": "", "index": index}
            for index, name in enumerate(CATEGORIES)
        ],
        "attribute": [
            {"token": _token(name), "name": name, "description": ""} for name in ATTRIBUTES
        ],
        "visibility": [
            {"token": str(number), "level": level, "description": ""}
            for number, level in enumerate(VISIBILITY, 1)
        ],
        "log": [{"token": _token(version), **log}],
        "map": [{"token": _token("map"), "log_tokens": [_token(version)], **blank}],
    }


def pose_of(matrix: Array) -> Record:
    x, y, z, w = Rotation.from_matrix(matrix[:3, :3]).as_quat(canonical=True).tolist()
    return {"translation": matrix[:3, 3].tolist(), "rotation": [w, x, y, z]}


def _channels(frame: Frame) -> Iterator[tuple[str, Frame | Sweep]]:
    """The devkit evaluates from LIDAR_TOP: the lidar named `top`, or else the first."""
    yield "CAM_FRONT", frame
    for name, other in cameras_of(frame).items():
        if other.camera is not None and other.camera.model.is_pinhole:
            yield "CAM__FRONT" if name == "front" else f"CAM_{name.upper()}", other
    sweeps = sweeps_of(frame)
    top = "top" if "top" in sweeps else min(sweeps)
    for name, sweep in sweeps.items():
        yield "LIDAR_TOP" if name == top else f"LIDAR_{name.upper()}", sweep


def cloud_of(sweep: Sweep) -> Array:
    """(N, 5) float32: right, ahead, up, intensity to 255, and ring."""
    place, points = sweep.points_m @ _OURS_FROM_THEIRS[:3, :3], sweep.points
    return np.column_stack([place, 255 * points["intensity"], points["ring"]]).astype("<f4")


def box_of(label: Label) -> Record:
    half, (length, width, height) = math.radians(label.row["heading_deg"]) / 2, label.row["size_m"]
    return {
        "translation": label.row["centre_m"].tolist(),
        "size": [float(width), float(length), float(height)],
        "rotation": [math.cos(half), 0.0, 0.0, math.sin(half)],
    }


def _category_of(label: Label, exported: Exported) -> str:
    """A rider has the category of what is ridden."""
    assert exported.frame.objects is not None and exported.unseen is not None
    for rows in (exported.frame.objects, exported.unseen):
        for ridden in rows["label"][rows["instance"] == label.row["rides"]].tolist():
            return category_of(exported.classes.names[ridden])
    return category_of(label.name)


def _attributes(category: str, label: Label, record: dict[str, Array]) -> list[str]:
    moves = math.hypot(*label.row["velocity_mps"].tolist()) > _MOVING_MPS
    if category in ("vehicle.bicycle", "vehicle.motorcycle"):
        ridden = label.row["rides"] or label.name == "rider"
        return ["cycle.with_rider" if ridden else "cycle.without_rider"]
    if category.startswith("human."):
        return ["pedestrian.moving" if moves else "pedestrian.standing"]
    if not category.startswith("vehicle."):
        return []
    if moves:
        return ["vehicle.moving"]
    if {"instances", "movers"} <= record.keys():
        owner = record["instances"]["owner"][
            record["instances"]["instance"] == label.row["instance"]
        ]
        if np.isin(owner, record["movers"]["owner"]).any():
            return ["vehicle.stopped"]
    return ["vehicle.parked"]


class _Scene:
    """One clip. Its records wait until it ends, when each knows the next."""

    def __init__(self, folder: Path, version: str, clip: int) -> None:
        self._folder, self._version, self._clip = folder, version, clip
        self.name = f"scene-{clip:06d}"
        self.sensors: dict[str, Record] = {}
        self._tables: Tables = defaultdict(list)
        self._chains: dict[tuple[str, str], list[Record]] = defaultdict(list)  # by table and whose
        self._instances: dict[str, Record] = {}

    def add(self, sample: Sample) -> None:
        assert sample.frame.record is not None
        ego, token = sample.frame.record["ego"][0], _token("sample", sample.number)
        timestamp = (_EPOCH_S + self._clip) * 10**6 + round(float(ego["time_s"]) * 10**6)
        own = {"token": token, "timestamp": timestamp, "scene_token": _token(self.name)}
        self._chains["sample", ""].append(own)
        for channel, sensor in _channels(sample.frame):
            data = {
                "token": (data_token := _token(channel, sample.number)),
                "sample_token": token,
                "ego_pose_token": data_token,
                "calibrated_sensor_token": self._mount(channel, sensor, ego["world_from_vehicle"]),
                "timestamp": timestamp,
                "is_key_frame": True,
            }
            data |= self._save(sample, channel, sensor, data_token)
            self._chains["sample_data", channel].append(data)
            pose = pose_of(ego["world_from_vehicle"])
            self._tables["ego_pose"].append({"token": data_token, "timestamp": timestamp, **pose})
        self._annotate(sample, token, sample.frame.record)

    def _mount(self, channel: str, sensor: Frame | Sweep, world_from_vehicle: Array) -> str:
        """The token of its calibration, which holds through the clip."""
        token = _token(channel, self.name)
        if channel in self.sensors:
            return token
        if isinstance(sensor, Sweep):
            modality, pose, lens = "lidar", sensor.world_from_sensor @ _OURS_FROM_THEIRS, []
        else:
            assert sensor.camera is not None
            modality, pose = "camera", sensor.camera.world_from_camera
            lens = sensor.camera.lens.matrix().tolist()
        self.sensors[channel] = {"token": _token(channel), "channel": channel, "modality": modality}
        self._tables["calibrated_sensor"].append(
            {"token": token, "sensor_token": _token(channel), "camera_intrinsic": lens}
            | pose_of(np.linalg.solve(world_from_vehicle, pose))
        )
        return token

    def _save(self, sample: Sample, channel: str, sensor: Frame | Sweep, token: str) -> Record:
        made(self._folder / "samples" / channel)
        stem = f"samples/{channel}/{sample.name}"
        if isinstance(sensor, Frame):
            assert sensor.image is not None
            (self._folder / f"{stem}.png").write_bytes(png_of(sensor))
            height, width = sensor.image.shape[:2]
            return {
                "filename": f"{stem}.png",
                "fileformat": "png",
                "height": height,
                "width": width,
            }
        (self._folder / f"{stem}.pcd.bin").write_bytes(cloud_of(sensor).tobytes())
        indices, labels = np.zeros(256, np.uint8), f"lidarseg/{self._version}/{token}_lidarseg.bin"
        for label, name in sample.exported.classes.names.items():
            indices[label] = CATEGORIES.index(category_of(name))
        made((self._folder / labels).parent)
        (self._folder / labels).write_bytes(indices[sensor.points["label"]].tobytes())
        entry = {"token": token, "sample_data_token": token, "filename": labels}
        self._tables["lidarseg"].append(entry)
        return {"filename": f"{stem}.pcd.bin", "fileformat": "pcd", "height": 0, "width": 0}

    def _annotate(self, sample: Sample, sample_token: str, record: dict[str, Array]) -> None:
        if not sample.labels:
            return
        seen = sightings(sample.frame, np.array([label.row for label in sample.labels]))
        for label, sighting in zip(sample.labels, seen, strict=True):
            track, category = int(label.row["instance"]), _category_of(label, sample.exported)
            token = _token(self.name, track, category)
            self._instances[token] = {
                "token": token,
                "category_token": _token(category),
                "track_id": track,
            }
            level = sum(sighting.visible_fraction >= least for least in VISIBILITY.values())
            annotation = {
                "token": _token(token, sample.number),
                "sample_token": sample_token,
                "instance_token": token,
                "visibility_token": str(level),
                "attribute_tokens": list(map(_token, _attributes(category, label, record))),
                "num_lidar_pts": sighting.points,
                "num_radar_pts": 0,
                "class": label.name,
            }
            self._chains["sample_annotation", token].append(annotation | box_of(label))

    def finished(self) -> Tables:
        for (table, _), chain in self._chains.items():
            chain[0]["prev"] = chain[-1]["next"] = ""
            for one, other in pairwise(chain):
                one["next"], other["prev"] = other["token"], one["token"]
            self._tables[table] += chain
        self._tables["instance"] = [
            instance | _ends("annotation", self._chains["sample_annotation", token])
            for token, instance in self._instances.items()
        ]
        scene = {"token": _token(self.name), "name": self.name, "description": ""}
        scene["log_token"] = _token(self._version)
        self._tables["scene"] = [scene | _ends("sample", self._chains["sample", ""])]
        return self._tables


def _ends(word: str, chain: list[Record]) -> Record:
    return {
        f"nbr_{word}s": len(chain),
        f"first_{word}_token": chain[0]["token"],
        f"last_{word}_token": chain[-1]["token"],
    }
