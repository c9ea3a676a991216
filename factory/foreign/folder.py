"""A folder read as its layout says: what that declares to the gate, and each frame."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from framegate.factory.foreign import cameras, decoding
from framegate.factory.foreign.annotations import Annotated, instance_map, read_own
from framegate.factory.foreign.index import Entry
from framegate.factory.foreign.layout import Layout, Source
from framegate.factory.foreign.linking import objects_of
from framegate.factory.foreign.patterns import fill
from framegate.factory.foreign.reading import FileError, Pixels, blaming, read_numbers, read_pixels
from framegate.gate.checks.assumptions import Assumptions, Sensor
from framegate.gate.clause import Declared, Precision
from framegate.gate.clauses import clauses_for
from framegate.gate.errors import InputError
from framegate.gate.judge import Gate
from framegate.renderer.classes import ROAD_USERS
from framegate.renderer.data.lens import Lens
from framegate.renderer.frame import Array, Camera, Frame

_SAMPLED_FRAMES = 9


def _assumptions(layout: Layout) -> Assumptions:
    labels, boxes, sky = decoding.class_labels(layout.semantic), layout.boxes, layout.sky

    def named(names: Sequence[str]) -> frozenset[int]:
        return frozenset(labels[name] for name in names if name in labels)

    countable = list(ROAD_USERS)
    if boxes and boxes.required_for is not None:
        countable = boxes.required_for
    assumptions = Assumptions(
        names={label: name for name, label in labels.items()},
        countable=named(countable),
        sky=named(sky.classes if sky else ["sky"]),
        # Anything can lie past the farthest depth that a file can hold.
        hollow=frozenset(range(256) if layout.depth and layout.depth.far_m else ()),
        sky_blue_over_red=sky.blue_over_red if sky else None,
    )
    if ground := layout.ground:
        assumptions = replace(
            assumptions, ground=named(ground.classes), rough_m=ground.rough_m, slope=ground.slope
        )
    return (
        replace(assumptions, boxed_from_pixels=boxes.min_pixels, amodal=boxes.amodal)
        if boxes
        else assumptions
    )


def _provides(layout: Layout) -> frozenset[str]:
    camera, can_fit = layout.camera, layout.ground and layout.depth
    tilted = camera and (camera.pitch_deg, camera.roll_deg) != (None, None)
    holds = {
        "image": layout.image,
        "depth_mm": layout.depth,
        "semantic": layout.semantic,
        "instance": layout.instance or (layout.boxes and layout.boxes.masks),
        "objects": layout.boxes,
        "boxes_3d": layout.boxes and layout.boxes.format == "kitti",
        "intrinsics": camera,
        "camera": camera and (camera.pose or tilted or (camera.height_m and can_fit)),
    }
    return frozenset(name for name, section in holds.items() if section)


def _pixels(layout: Layout, root: Path, entry: Entry, name: str) -> Pixels:
    section, as_colours = layout.pictures[name], name == "image"
    if name == "semantic" and layout.semantic:
        as_colours = decoding.is_colour_coded(list(layout.semantic.classes))
    elif name == "instance" and layout.instance:
        as_colours = decoding.is_colour_coded(layout.instance.background)
    key = section.key and fill(section.key, entry.fields)
    pixels = read_pixels(root / entry.files[name], key, as_colours=as_colours)
    return pixels._replace(values=pixels.values[:: -1 if section.rows == "bottom_first" else 1])


def _sample(layout: Layout, root: Path, entries: Sequence[Entry], name: str) -> list[Pixels]:
    """One map of a few frames from all over the folder, to learn its size and its encoding."""
    having = [entry for entry in entries if name in entry.files]
    stride, found, errors = max(len(having) // _SAMPLED_FRAMES, 1), [], []
    for entry in [entry for start in range(stride) for entry in having[start::stride]]:
        try:
            with blaming(entry.files[name]):
                found.append(_pixels(layout, root, entry, name))
        except FileError as error:
            errors.append(str(error))
        if len(found) == _SAMPLED_FRAMES:
            break
    if not found:
        raise InputError(f"no {name} file can be used: {(errors or ['none has a frame'])[0]}")
    return found


@dataclass(frozen=True)
class Folder:
    layout: Layout
    root: Path
    declared: Declared
    size: tuple[int, ...]  # the commonest rows and columns
    depth_type: str | None

    @classmethod
    def open(cls, layout: Layout, root: Path, entries: Sequence[Entry]) -> Self:
        first = _sample(layout, root, entries, next(iter(layout.pictures)))
        size = Counter(pixels.values.shape[:2] for pixels in first).most_common(1)[0][0]
        precision, depth_type = Precision(), None
        if layout.depth:
            types = Counter(p.values.dtype.name for p in _sample(layout, root, entries, "depth"))
            depth_type = types.most_common(1)[0][0]
            precision = decoding.depth_precision(np.dtype(depth_type), layout.depth)
        precision = replace(
            precision,
            image_step=max(pixels.step for pixels in first) if layout.image else 1,
            box_px=layout.boxes.within_px if layout.boxes else 0,
        )
        given = layout.sensor
        sensor = Sensor(*(getattr(given, name) for name in Sensor._fields)) if given else None
        declared = Declared(
            _provides(layout),
            precision=precision,
            stated_assumptions=_assumptions(layout),
            sensor=sensor,
        )
        return cls(layout, root, declared, size, depth_type)

    @property
    def waived(self) -> dict[str, str]:
        """The clauses that the layout switches off, each with the reason."""
        waived = dict.fromkeys(self.layout.waive, "the layout waives it")
        if self.layout.semantic and self.layout.semantic.others:
            waived["ids"] = "`semantic.others` allows any value"
        return waived

    def gate(self) -> Gate:
        clauses = [
            clause for clause in clauses_for(self.declared) if clause.name not in self.waived
        ]
        return Gate(clauses, self.declared, self.layout.tolerances)

    def read(self, entry: Entry) -> Frame:
        """Raises `FileError`, which names the file at fault."""
        frame, layout = Frame(), self.layout
        size = None if layout.mixed_sizes else self.size
        for name in layout.pictures:
            with blaming(entry.files[name]):
                pixels = _pixels(layout, self.root, entry, name)
                found = pixels.values.shape[:2]
                if found != (size := size or found):
                    others = (
                        "most frames are" if entry.files[name] == entry.name else "its frame is"
                    )
                    raise FileError(f"is {found[1]}x{found[0]}, but {others} {size[1]}x{size[0]}")
                self._decode(frame, name, pixels)
        assert size
        self._add_camera(frame, entry, size[1], size[0])
        if layout.boxes:
            frame.objects = self._objects(frame, entry, size[1], size[0])
        if layout.sensor and layout.sensor.frame_gain:
            frame.record = {"gain": self._gain(entry, layout.sensor.frame_gain)}
        return frame

    def _gain(self, entry: Entry, source: Source) -> Array:
        with blaming(entry.files["sensor.frame_gain"]):
            gain = self._numbers(entry, "sensor.frame_gain", source.key)
            if gain.size not in (1, 3) or not (np.isfinite(gain) & (gain > 0)).all():
                raise FileError(f"has the gain {gain.tolist()}, not 1 or 3 numbers above 0")
            return gain * np.ones(3)

    def _decode(self, frame: Frame, name: str, pixels: Pixels) -> None:
        layout = self.layout
        if name == "image" and layout.image:
            frame.image = decoding.decode_image(pixels.values, layout.image)
        elif name == "depth" and layout.depth:
            if pixels.values.dtype.name != self.depth_type:
                found = pixels.values.dtype.name
                raise FileError(f"holds {found}, but most depth files hold {self.depth_type}")
            frame.depth_mm = decoding.decode_depth(pixels, layout.depth)
        elif name == "semantic" and layout.semantic:
            frame.semantic = decoding.decode_semantic(pixels, layout.semantic)
        elif layout.instance:
            frame.instance = decoding.decode_instance(pixels, layout.instance)

    def _numbers(self, entry: Entry, name: str, key: str | None) -> Array:
        return read_numbers(self.root / entry.files[name], key and fill(key, entry.fields))

    def _lens(self, entry: Entry, source: Source | None, width: int, height: int) -> Lens:
        assert self.layout.camera
        with blaming(entry.files.get("camera.intrinsics", entry.name)):
            stored = self._numbers(entry, "camera.intrinsics", source.key) if source else None
            return cameras.lens_of(self.layout.camera, stored, width, height)

    def _add_camera(self, frame: Frame, entry: Entry, width: int, height: int) -> None:
        """Range needs the lens to become depth, and a tilt that is not given needs the depth."""
        if lens := self.layout.camera:
            frame.camera = Camera.of(self._lens(entry, lens.intrinsics, width, height), np.eye(4))
        if (stored := frame.depth_mm) is not None:
            if frame.camera and self.declared.precision.depth_stored_as == "range_mm":
                frame.range_mm = _rounded(stored)
                rays = frame.camera.rays(np.arange(width), np.arange(height)[:, None])
                stored = stored / np.sqrt(np.einsum("...i,...i", rays, rays))
            frame.depth_mm = _rounded(stored)
        if frame.camera and "camera" in self.declared.provides:
            frame.camera.world_from_camera = self._pose(frame, entry)

    def _pose(self, frame: Frame, entry: Entry) -> Array:
        mount, ground = self.layout.camera, self.layout.ground
        assert mount and frame.camera
        if pose := mount.pose:
            with blaming(entry.files["camera.pose"]):
                keys = [pose.position, pose.quaternion] if pose.position else [pose.key]
                stored, *turn = (self._numbers(entry, "camera.pose", key) for key in keys)
                stored = cameras.matrix_of(stored, turn[0], pose.order) if turn else stored
                return cameras.pose_of(stored, pose, ground.z_m if ground else 0)
        assert mount.height_m
        if (mount.pitch_deg, mount.roll_deg) != (None, None):
            return cameras.mounted(mount.height_m, mount.pitch_deg or 0, mount.roll_deg or 0)
        assert frame.depth_mm is not None and frame.semantic is not None
        on_ground = np.isin(frame.semantic, list(self.declared.assumptions.ground))
        return cameras.tilted_to_fit(frame.camera, frame.depth_mm, on_ground, mount.height_m)

    def _objects(self, frame: Frame, entry: Entry, width: int, height: int) -> Array:
        layout, annotated = self.layout.boxes, entry.annotated or Annotated([])
        assert layout
        with blaming(entry.files.get("boxes", entry.name)):
            if "boxes" in entry.files and not layout.shared:
                annotated = read_own(self.root / entry.files["boxes"], layout, width, height)
            if annotated.size and annotated.size != (width, height):
                given = "x".join(map(str, annotated.size))
                raise FileError(f"gives the image as {given}, but it is {width}x{height}")
            boxes = [b._replace(name=layout.classes.get(b.name, b.name)) for b in annotated.boxes]
            labels = decoding.class_labels(self.layout.semantic)
            if layout.masks:
                frame.instance = instance_map(boxes, width, height)
            objects = objects_of(frame, boxes, labels, self.declared.assumptions)
        if frame.camera and self.layout.camera:
            motion = np.eye(4)
            if source := self.layout.camera.intrinsics:
                stored = self._numbers(entry, "camera.intrinsics", source.key)
                motion[:3] = cameras.split_projection(stored)[1]
            motion = frame.camera.world_from_camera @ motion
            objects["centre_m"] = objects["centre_m"] @ motion[:3, :3].T + motion[:3, 3]
        return objects


def _rounded(depth_mm: Array) -> Array:
    return np.asarray(np.maximum(np.rint(depth_mm), depth_mm > 0), np.uint32)
