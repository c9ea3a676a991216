"""One camera's image, depth and lens, read as a layout says."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from framegate.factory.foreign import cameras, decoding
from framegate.factory.foreign.declaring import facts_of_a_camera
from framegate.factory.foreign.index import Entry
from framegate.factory.foreign.layout import Viewed
from framegate.factory.foreign.patterns import fill
from framegate.factory.foreign.readers.errors import ContentError, FileError, blaming
from framegate.factory.foreign.readers.numbers import read_numbers
from framegate.factory.foreign.readers.pictures import Pixels, read_pixels
from framegate.factory.foreign.sections import Instance, Pose, Semantic
from framegate.gate.checks.rays import ray_table
from framegate.gate.clause import Declared, Precision
from framegate.gate.errors import InputError
from framegate.renderer.data.lens import PINHOLE, Lens, LensModel
from framegate.renderer.frame import Array, Camera, Frame

_SAMPLED_FRAMES = 9
_LEAST_COSINE = 0.1  # further from a wide lens's axis, planar depth says little about range


@dataclass(frozen=True)
class View:
    layout: Viewed
    root: Path
    prefix: str  # of its sections' names, such as "rig.right."
    size: tuple[int, ...] = ()  # the commonest rows and columns
    depth_type: str | None = None
    precision: Precision = field(default_factory=Precision)

    @classmethod
    def open(cls, layout: Viewed, root: Path, prefix: str, entries: Sequence[Entry]) -> Self:
        """A few frames from all over the folder show its size and its encodings."""
        view = cls(layout, root, prefix)
        first = view.sample(entries, next(iter(layout.pictures)))
        size = Counter(pixels.values.shape[:2] for _, pixels in first).most_common(1)[0][0]
        view = replace(view, size=size)
        if layout.depth:
            depths = view.sample(entries, "depth")
            stored = Counter(pixels.values.dtype for _, pixels in depths).most_common(1)[0][0]
            view = replace(
                view, depth_type=stored.name, precision=view._of_depth(stored, depths[0][0])
            )
        image_step = max(pixels.step for _, pixels in first) if layout.image else 1
        return replace(view, precision=replace(view.precision, image_step=image_step))

    def _of_depth(self, stored: np.dtype[np.generic], entry: Entry) -> Precision:
        assert self.layout.depth
        try:
            is_disparity = self.layout.depth.meaning == "disparity"
            focal_px = self.lens(entry, self.size)[0].focal_px[0] if is_disparity else 1
        except (FileError, ContentError) as error:
            raise InputError(str(error)) from None
        precision = decoding.depth_precision(stored, self.layout.depth, focal_px)
        if (precision.depth_stored_as, self.lens_model.distance_map) == ("depth_mm", "range_mm"):
            return replace(precision, depth_step_mm=precision.depth_step_mm / _LEAST_COSINE)
        return precision

    def sample(self, entries: Sequence[Entry], name: str) -> list[tuple[Entry, Pixels]]:
        having = [entry for entry in entries if self.prefix + name in entry.files]
        stride, found, errors = max(len(having) // _SAMPLED_FRAMES, 1), [], []
        for entry in [entry for start in range(stride) for entry in having[start::stride]]:
            try:
                with blaming(entry.files[self.prefix + name]):
                    found.append((entry, self.pixels(entry, name)))
            except FileError as error:
                errors.append(str(error))
            if _SAMPLED_FRAMES in (len(found), len(errors)):
                break
        if not found:
            problem = (errors or ["none has a frame"])[0]
            raise InputError(f"no {self.prefix}{name} file can be used: {problem}")
        return found

    @property
    def lens_model(self) -> LensModel:
        return self.layout.camera.lens.lens_model if self.layout.camera else PINHOLE

    @property
    def declared(self) -> Declared:
        facts = facts_of_a_camera(self.layout, self.lens_model.distance_map)
        return Declared(facts, precision=self.precision, stated_lens=self.lens_model)

    def pixels(self, entry: Entry, name: str, file: str | None = None) -> Pixels:
        section, as_colours = self.layout.pictures[name], name in ("image", "normal")
        if isinstance(section, Semantic):
            as_colours = decoding.is_colour_coded(list(section.classes))
        elif isinstance(section, Instance):
            as_colours = decoding.is_colour_coded(section.background)
        key = section.key and fill(section.key, entry.fields)
        path = self.root / (file or entry.files[self.prefix + name])
        pixels = read_pixels(path, key, as_colours=as_colours)
        return pixels._replace(values=pixels.values[:: -1 if section.rows == "bottom_first" else 1])

    def values(
        self, entry: Entry, name: str, size: tuple[int, ...], file: str | None = None
    ) -> Array:
        """Of this size, if one is given."""
        values = self.pixels(entry, name, file).values
        if size and (found := values.shape[:2]) != size:
            others = (
                "most frames are" if name == next(iter(self.layout.pictures)) else "its frame is"
            )
            raise ContentError(f"is {found[1]}x{found[0]}, but {others} {size[1]}x{size[0]}")
        return values

    def numbers(self, entry: Entry, name: str, key: str | None, row: int | None = None) -> Array:
        path = self.root / entry.files[self.prefix + name]
        return read_numbers(path, key and fill(key, entry.fields), row)

    def lens(self, entry: Entry, size: tuple[int, ...]) -> tuple[Lens, Array]:
        """And the motion from the frame that its matrix projects from."""
        camera = self.layout.camera
        assert camera
        # A camera of the rig that declares no lens has the main one's.
        file = entry.files.get(
            f"{self.prefix}camera.intrinsics", entry.files.get("camera.intrinsics")
        )
        with blaming(file or entry.name):
            stored = None
            if file and (source := camera.intrinsics):
                stored = read_numbers(
                    self.root / file, source.key and fill(source.key, entry.fields)
                )
            return cameras.lens_of(camera, stored, np.array(size[::-1]))

    def pose(self, entry: Entry, name: str, layout: Pose, ground_z_m: float) -> Array:
        with blaming(entry.files[self.prefix + name]):
            row = None
            if layout.line:
                in_order = layout.line == "in_order"
                row = (
                    entry.places[self.prefix + name]
                    if in_order
                    else int(fill(layout.line, entry.fields))
                )
            turn = layout.quaternion or layout.rotation
            keys = [layout.position, turn] if turn else [layout.key]
            parts = [self.numbers(entry, name, key, row) for key in keys]
            return cameras.pose_of(parts, layout, ground_z_m)

    def read(self, entry: Entry, size: tuple[int, ...]) -> Frame:
        """With its camera at the origin."""
        frame, layout = Frame(), self.layout
        if layout.image:
            with blaming(entry.files[f"{self.prefix}image"]):
                frame.image = decoding.decode_image(self.values(entry, "image", size), layout.image)
        if layout.camera:
            frame.camera = Camera.of(self.lens(entry, size)[0], np.eye(4))
        if layout.depth:
            with blaming(entry.files[f"{self.prefix}depth"]):
                values = self.values(entry, "depth", size)
                focal_px = frame.camera.lens.focal_px[0] if frame.camera else 1
                stored = decoding.decode_depth(values, layout.depth, focal_px)
                if values.dtype.name != self.depth_type:
                    raise ContentError(
                        f"holds {values.dtype}, but most depth files hold {self.depth_type}"
                    )
            self._add_distances(frame, stored)
        return frame

    def _add_distances(self, frame: Frame, stored_mm: Array) -> None:
        """The map that was stored, and the one that the lens's rays are scaled for."""
        stored_as, wanted = self.precision.depth_stored_as, self.lens_model.distance_map
        setattr(frame, stored_as, _rounded(stored_mm))
        if frame.camera and stored_as != wanted:
            rays = ray_table(frame.camera.lens, *stored_mm.shape)
            if wanted == "depth_mm":
                factor = 1 / np.sqrt(np.einsum("...i,...i", rays, rays))
            else:
                factor = (rays[..., 2] > _LEAST_COSINE) / rays[..., 2].clip(_LEAST_COSINE)
            setattr(frame, wanted, _rounded(stored_mm * np.nan_to_num(factor)))


def _rounded(depth_mm: Array) -> Array:
    return np.asarray(np.maximum(np.rint(depth_mm), depth_mm > 0), np.uint32)
