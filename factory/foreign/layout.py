"""A layout: what the user believes about a folder of frames."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from framegate.factory.foreign.patterns import FIELD, Pattern
from framegate.renderer.spec.distributions import Section

MAX_CLASSES = 255


def _mask_value(value: object) -> object:
    if isinstance(value, str) and re.fullmatch("#[0-9a-fA-F]{6}", value):
        return value.lower()
    if isinstance(value, str) and re.fullmatch(r"-?\d{1,18}", value):
        return int(value)
    if isinstance(value, bool) or not isinstance(value, int) or abs(value) >= 2**63:
        raise ValueError(f'{value!r} is not a whole number or a colour in quotes, like "#804080"')
    return value


def _bounds(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value, value)


def _ascending(pair: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= pair[0] <= pair[1] < 1e12:
        raise ValueError("needs a number of 0 or more, or [least, most]")
    return pair


Files = Annotated[str, AfterValidator(lambda text: Pattern(text).text)]
MaskValue = Annotated[int | str, BeforeValidator(_mask_value)]
Bounds = Annotated[tuple[float, float], BeforeValidator(_bounds), AfterValidator(_ascending)]
Positive = Annotated[float, Field(gt=0, lt=1e12)]
Size = Annotated[float, Field(ge=0, lt=1e12)]


class Source(Section):
    files: Files
    key: str | None = None  # an HDF5 or NPZ array, an EXR channel, or a dotted path into JSON


class Picture(Source):
    rows: Literal["top_first", "bottom_first"] = "top_first"


class Image(Picture):
    channels: Literal["RGB", "BGR"] = "RGB"


class Packed(Picture):
    channels: str | None = Field(None, pattern="^[RGBA]{1,4}$")  # least significant first


class Depth(Packed):
    meaning: Literal["planar", "range", "inverse", "buffer"]
    unit_m: Positive = 1
    empty: float | None = Field(None, allow_inf_nan=True)
    near_m: Positive | None = None
    far_m: Positive | None = None
    step_m: Size = 0
    relative_step: float = Field(0, ge=0, le=1)

    @model_validator(mode="after")
    def _planes(self) -> Self:
        if self.meaning == "buffer" and not 0 < (self.near_m or 0) < (self.far_m or 0):
            raise ValueError("meaning: a buffer needs near_m, and a far_m beyond it")
        return self


class Semantic(Packed):
    classes: dict[MaskValue, str] = Field({}, max_length=MAX_CLASSES)
    others: bool = False

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        names = list(self.classes.values())
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"classes: {twice[0]!r} names two values; give each its own name")
        if len({type(value) for value in self.classes}) > 1:
            raise ValueError("classes: give numbers or colours, not both")
        return self


class Instance(Packed):
    background: list[MaskValue] = Field([0, -1])


class Boxes(Section):
    files: Files
    format: Literal["coco", "yolo", "kitti", "scalabel", "unity"]
    names: list[str] = Field([])
    classes: dict[str, str] = Field({})
    required_for: list[str] | None = None
    min_pixels: int = Field(1, ge=1)
    within_px: Size = 0.5
    amodal: bool = False
    optional: bool = False
    masks: bool = False  # take the instance map from COCO's run-length masks

    @property
    def shared(self) -> bool:
        """Whether one file lists many images."""
        return self.format in ("coco", "scalabel")


class Pose(Source):
    position: str | None = None
    quaternion: str | None = None
    order: Literal["xyzw", "wxyz"] = "xyzw"
    maps: Literal["world_from_camera", "camera_from_world"] = "world_from_camera"
    axes: Literal["opencv", "opengl", "unity", "unreal"]
    up: Literal["z", "y"] = "z"
    unit_m: Positive = 1

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.position is None) != (self.quaternion is None) or (self.position and self.key):
            raise ValueError("give the key of a matrix, or both position and quaternion")
        return self


class CameraLayout(Section):
    fov_deg: float | None = Field(None, gt=0, lt=180)
    fov_y_deg: float | None = Field(None, gt=0, lt=180)
    fx_px: Positive | None = None
    fy_px: Positive | None = None
    cx_px: float | None = Field(None, gt=-1e6, lt=1e6)
    cy_px: float | None = Field(None, gt=-1e6, lt=1e6)
    intrinsics: Source | None = None
    origin: Literal["centre", "corner"] = "centre"
    samples_at: Literal["centre", "top_left", "top_right", "bottom_left", "bottom_right"] = "centre"
    height_m: Positive | None = None
    pitch_deg: float | None = Field(None, ge=-90, le=90)
    roll_deg: float | None = Field(None, ge=-180, le=180)
    pose: Pose | None = None

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        if sum(map(bool, [self.fov_deg, self.fov_y_deg, self.fx_px, self.intrinsics])) != 1:
            raise ValueError("give exactly one of fov_deg, fov_y_deg, fx_px and intrinsics")
        if self.fy_px and not self.fx_px:
            raise ValueError("fy_px needs fx_px")
        if self.intrinsics and (self.cx_px, self.cy_px) != (None, None):
            raise ValueError("intrinsics holds the principal point, so leave out cx_px and cy_px")
        if self.pose and self.height_m:
            raise ValueError("height_m and pose both place the camera; give one")
        if (self.pitch_deg, self.roll_deg) != (None, None) and not self.height_m:
            raise ValueError("pitch_deg and roll_deg need height_m")
        return self


class Ground(Section):
    classes: list[str] = Field(min_length=1)
    z_m: float = Field(0, gt=-1e6, lt=1e6)
    rough_m: Size = 0
    slope: float = Field(0, ge=0, le=1)


class Sky(Section):
    classes: list[str] = Field(["sky"], min_length=1)
    blue_over_red: Bounds | None = None


class SensorLayout(Section):
    gain: Bounds = (1, 1)
    frame_gain: Source | None = None  # times `gain`: one number, or one for each channel
    full_well_e: Bounds
    read_noise_e: Bounds
    gamma: float = Field(2.2, ge=1, le=3)

    @model_validator(mode="after")
    def _positive(self) -> Self:
        if not self.gain[0] * self.full_well_e[0]:
            raise ValueError("gain and full_well_e must be above 0")
        return self


class Layout(Section):
    """docs/check-folder.md describes every key."""

    root: str = "."
    image: Image | None = None
    depth: Depth | None = None
    semantic: Semantic | None = None
    instance: Instance | None = None
    boxes: Boxes | None = None
    camera: CameraLayout | None = None
    ground: Ground | None = None
    sky: Sky | None = None
    sensor: SensorLayout | None = None
    mixed_sizes: bool = False
    split: str | None = None
    splits: dict[str, list[str]] = Field({})
    split_lists: Files | None = None
    lineage: str | None = None
    tolerances: dict[str, Size] = Field({})
    waive: list[str] = Field([])

    @property
    def pictures(self) -> dict[str, Picture]:
        """The maps that are declared. The first one's files say which frames there are."""
        maps = {name: getattr(self, name) for name in ("image", "depth", "semantic", "instance")}
        return {name: section for name, section in maps.items() if section}

    @property
    def patterns(self) -> dict[str, Pattern]:
        """By the dotted path of the section that holds each."""
        sections: dict[str, Source | Boxes | None] = {**self.pictures, "boxes": self.boxes}
        if camera := self.camera:
            sections |= {"camera.intrinsics": camera.intrinsics, "camera.pose": camera.pose}
        sections["sensor.frame_gain"] = self.sensor.frame_gain if self.sensor else None
        return {name: Pattern(section.files) for name, section in sections.items() if section}

    def _class_names(self) -> Iterator[tuple[str, str]]:
        for key, names in {
            "ground.classes": self.ground and self.ground.classes,
            "sky.classes": self.sky and self.sky.classes,
            "boxes.required_for": self.boxes and self.boxes.required_for,
            "boxes.classes": self.boxes and list(self.boxes.classes.values()),
        }.items():
            yield from ((key, name) for name in names or ())

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if not self.pictures:
            raise ValueError("declare at least one of image, depth, semantic and instance")
        known = list(self.semantic.classes.values()) if self.semantic else []
        for key, name in self._class_names():
            if name not in known:
                raise ValueError(f"{key}: {name!r} is not a name in semantic.classes")
        if self.boxes and self.semantic and not (known or self.instance or self.boxes.masks):
            raise ValueError("semantic: needs classes, for boxes to be compared with it")
        if self.boxes and self.boxes.masks and (self.instance or self.boxes.format != "coco"):
            raise ValueError("boxes.masks: is for the coco format, in place of `instance`")
        if sum(map(bool, [self.split, self.splits, self.split_lists])) > 1:
            raise ValueError("give only one of split, splits and split_lists")
        if self.split_lists and "split" not in Pattern(self.split_lists).fields:
            raise ValueError("split_lists: needs the field {split}")
        first, pattern = next(iter(self.patterns.items()))
        for key in "split", "lineage":
            for field in FIELD.findall(getattr(self, key) or ""):
                if field not in pattern.fields:
                    raise ValueError(f"{key}: {{{field}}} is not a field of {first}.files")
            if getattr(self, key) and not FIELD.search(getattr(self, key)):
                raise ValueError(f'{key}: needs a field of {first}.files, like "{{{key}}}"')
        if self.depth and self.depth.meaning == "range" and not self.camera:
            raise ValueError("depth.meaning: range needs a camera, to be turned into planar z")
        return self
