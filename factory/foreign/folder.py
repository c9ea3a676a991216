"""A folder read as its layout says: what that declares to the gate, and each frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
from xxhash import xxh3_64_intdigest

from framegate.factory.foreign import cameras, decoding, rig
from framegate.factory.foreign.declaring import assumptions_of, facts_of
from framegate.factory.foreign.index import Entry
from framegate.factory.foreign.labels import add_labels
from framegate.factory.foreign.layout import Layout
from framegate.factory.foreign.readers.errors import ContentError, FileError, blaming
from framegate.factory.foreign.sections import Flow, Normal, Source
from framegate.factory.foreign.views import View
from framegate.gate.checks.assumptions import Assumptions, Sensor
from framegate.gate.checks.correspondence.identity import TRACK
from framegate.gate.clause import Declared
from framegate.gate.clauses import FOR_FOLDERS
from framegate.gate.errors import InputError
from framegate.gate.judge import Gate
from framegate.renderer.frame import Array, Frame

# Contour tracers run through the centres of the outer pixels, and then drop some corners.
_POLYGON_PX = 2


@dataclass(frozen=True)
class Folder:
    layout: Layout
    main: View
    rig: dict[str, View]
    declared: Declared

    @classmethod
    def open(cls, layout: Layout, root: Path, entries: Sequence[Entry]) -> Self:
        main, views = View.open(layout, root, "", entries), {}
        for name, sensor in layout.rig.items():
            if sensor.points:
                views[name] = View(sensor, root, f"rig.{name}.")
            else:
                own = sensor.model_copy(update={"camera": sensor.camera or layout.camera})
                views[name] = View.open(own, root, f"rig.{name}.", entries)
        given = layout.sensor
        declared = replace(
            main.declared,
            provides=main.declared.provides | facts_of(layout),
            stated_assumptions=assumptions_of(layout),
            stated_rig={
                name: replace(view.declared, stated_assumptions=Assumptions())
                for name, view in views.items()
                if view.layout.pictures
            },
            followers=frozenset(
                b.number
                for a, b in pairwise(entries)
                if layout.sequence and a.sequence == b.sequence
            ),
            sensor=Sensor(*(getattr(given, name) for name in Sensor._fields)) if given else None,
        )
        folder = cls(layout, main, views, declared)
        try:
            return replace(folder, declared=folder._with_precision(entries))
        except (FileError, ContentError) as error:
            raise InputError(str(error)) from None

    def _with_precision(self, entries: Sequence[Entry]) -> Declared:
        boxes, flow, precision = self.layout.boxes, self.layout.flow, self.main.precision
        if boxes:
            listed = (box for e in entries if e.annotated for box in e.annotated.boxes)
            traced = boxes.masks and (
                boxes.format == "yolo" or any(isinstance(box.segmentation, list) for box in listed)
            )
            box_px = max(boxes.within_px, traced)  # a polygon's last corner is a pixel's near side
            precision = replace(precision, box_px=box_px, mask_px=_POLYGON_PX * traced)
        if flow:
            steps = (
                self._flow(entry, flow, ())[1] for entry, _ in self.main.sample(entries, "flow")
            )
            precision = replace(precision, flow_step_px=max(steps))
        lidar_m = max((s.within_m for s in self.layout.rig.values() if s.points), default=0)
        return replace(self.declared, precision=replace(precision, lidar_m=lidar_m))

    @property
    def root(self) -> Path:
        return self.main.root

    @property
    def waived(self) -> dict[str, str]:
        """The clauses that the layout switches off, or leaves no way to fail, with the reason."""
        layout, waived = self.layout, {}
        if layout.semantic and layout.semantic.others:
            waived["ids"] = "`semantic.others` allows any value"
        if layout.camera and layout.camera.height_m:
            waived["camera"] = "a height and a tilt always make a true pose"
        has_own_masks = layout.boxes and layout.boxes.masks
        if not layout.semantic and (
            has_own_masks or (layout.instance and layout.instance.per_object)
        ):
            waived["blend"] = "masks that are stored one by one cannot be blended"
        if not layout.semantic and layout.boxes and has_own_masks and layout.boxes.format == "yolo":
            waived["label"] = "each box is worked out from its polygon"
        return waived | dict.fromkeys(layout.waive, "the layout waives it")

    def gate(self) -> Gate:
        clauses = [clause for clause in FOR_FOLDERS if clause.name not in self.waived]
        return Gate(clauses, self.declared, self.layout.tolerances)

    def read(self, entry: Entry) -> Frame:
        """Raises `FileError` or `ContentError`, which name the file at fault."""
        layout, size = self.layout, self.main.size
        if layout.mixed_sizes:
            with blaming(entry.name):
                size = self.main.pixels(entry, next(iter(layout.pictures))).values.shape[:2]
        frame = self.main.read(entry, size)
        tracks = add_labels(frame, self.main, entry, size, self.declared.assumptions)
        frame.record = {}
        if frame.camera and "camera" in self.declared.provides:
            frame.camera.world_from_camera = self._pose(frame, entry)
        if layout.normal:
            frame.normal = self._normal(frame, entry, layout.normal, size)
        if layout.flow:
            name = "flow" if layout.flow.to == "next" else "flow_backward"
            setattr(frame, name, self._flow(entry, layout.flow, size)[0])
        if layout.tracks:
            rows = [(n, xxh3_64_intdigest(track.encode())) for n, track in tracks.items()]
            frame.record["tracks"] = np.array(rows, TRACK)
        if layout.sensor and layout.sensor.frame_gain:
            frame.record["gain"] = self._gain(entry, layout.sensor.frame_gain)
        if frame.camera:
            self._place(frame, entry, size)
        return frame

    @property
    def ground_z_m(self) -> float:
        return self.layout.ground.z_m if self.layout.ground else 0

    def _place(self, frame: Frame, entry: Entry, size: tuple[int, ...]) -> None:
        """3D boxes and the rig are given in the frame that the camera's matrix projects from."""
        assert frame.camera
        pose = frame.camera.world_from_camera
        to_world = pose @ self.main.lens(entry, size)[1]
        if frame.objects is not None:
            frame.objects["centre_m"] = (
                frame.objects["centre_m"] @ to_world[:3, :3].T + to_world[:3, 3]
            )
        frame.rig = {
            name: rig.read_camera(view, entry, pose, to_world, self.ground_z_m)
            if view.layout.pictures
            else rig.read_lidar(view, entry, to_world, self.ground_z_m)
            for name, view in self.rig.items()
        }

    def _gain(self, entry: Entry, source: Source) -> Array:
        with blaming(entry.files["sensor.frame_gain"]):
            gain = self.main.numbers(entry, "sensor.frame_gain", source.key)
            if gain.size not in (1, 3) or not (np.isfinite(gain) & (gain > 0)).all():
                raise ContentError(f"has the gain {gain.tolist()}, not 1 or 3 numbers above 0")
            return gain * np.ones(3)

    def _pose(self, frame: Frame, entry: Entry) -> Array:
        """A tilt that is not given needs the depth."""
        mount = self.layout.camera
        assert mount and frame.camera
        if mount.pose:
            return self.main.pose(entry, "camera.pose", mount.pose, self.ground_z_m)
        assert mount.height_m
        if mount.is_tilted:
            return cameras.mounted(mount.height_m, mount.pitch_deg or 0, mount.roll_deg or 0)
        assert frame.distance_mm is not None and frame.semantic is not None
        on_ground = np.isin(frame.semantic, list(self.declared.assumptions.ground))
        return cameras.tilted_to_fit(frame.camera, frame.distance_mm, on_ground, mount.height_m)

    def _normal(self, frame: Frame, entry: Entry, layout: Normal, size: tuple[int, ...]) -> Array:
        """What is stored where nothing is hit has no meaning."""
        with blaming(entry.files["normal"]):
            normal = decoding.decode_normal(self.main.values(entry, "normal", size), layout)
        if layout.axes == "world":
            assert frame.camera and self.layout.camera and self.layout.camera.pose
            to_our_world = cameras.our_world_from_theirs(self.layout.camera.pose)
            axes = to_our_world.T @ frame.camera.world_from_camera[:3, :3]
        else:
            axes = cameras.THEIR_CAMERA_FROM_OURS[layout.axes]
        if frame.distance_mm is not None:
            normal *= (frame.distance_mm > 0)[..., None]
        return np.asarray(np.rint(normal @ np.float32(127 * axes)).clip(-127, 127), np.int8)

    def _flow(self, entry: Entry, layout: Flow, size: tuple[int, ...]) -> tuple[Array, float]:
        if "flow" not in entry.files:
            return np.full((*size, 2), np.nan, np.float32), 0
        ends = None
        if layout.range:
            with blaming(entry.files["flow.range"]):
                ends = self.main.numbers(entry, "flow.range", layout.range.key).reshape(2)
        with blaming(entry.files["flow"]):
            return decoding.decode_flow(self.main.values(entry, "flow", size), layout, ends)
