"""The sections of a layout that say how one kind of file is read."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from framegate.factory.foreign.patterns import Pattern
from framegate.renderer.spec.distributions import Section
from framegate.renderer.spec.lens import LensSection

MAX_CLASSES = 255
# Stands for any id that is too large to be one, such as the largest float: renderers fill the
# background with those.
NO_ID = 2**62

Axes = Literal["opencv", "opengl", "unity", "unreal", "ned", "flu"]


def _mask_value(value: object) -> object:
    if isinstance(value, str) and re.fullmatch("#[0-9a-fA-F]{6}", value):
        return value.lower()
    if isinstance(value, str) and re.fullmatch(r"-?\d{1,18}", value):
        return int(value)
    if isinstance(value, str) and re.fullmatch(r"-?\d+\.\d*(e\+?\d+)?", value):
        value = float(value)
    if isinstance(value, int | float) and not abs(value) < NO_ID:
        return NO_ID
    if isinstance(value, bool) or not isinstance(value, int | float) or value % 1:
        raise ValueError(f'{value!r} is not a whole number or a colour in quotes, like "#804080"')
    return int(value)


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [] if value is None else [value]


def _as_name(value: object) -> object:
    return f"{value:g}" if type(value) in (int, float) else value


Files = Annotated[str, AfterValidator(lambda text: Pattern(text).text)]
MaskValue = Annotated[int | str, BeforeValidator(_mask_value)]
ClassName = Annotated[str, BeforeValidator(_as_name)]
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
    meaning: Literal["planar", "range", "inverse", "buffer", "disparity"]
    packed: Literal["integer", "float32"] = "integer"
    unit_m: Positive = 1
    empty: Annotated[
        list[Annotated[float, Field(allow_inf_nan=True)]], BeforeValidator(_listed)
    ] = Field([])
    near_m: Positive | None = None
    far_m: Positive | None = None
    baseline_m: Positive | None = None
    unit_px: Positive = 1
    step_m: Size = 0
    relative_step: float = Field(0, ge=0, le=1)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.meaning == "buffer" and not 0 < (self.near_m or 0) < (self.far_m or 0):
            raise ValueError("meaning: a buffer needs near_m, and a far_m beyond it")
        if self.meaning == "disparity" and not self.baseline_m:
            raise ValueError("meaning: a disparity needs baseline_m")
        if self.packed == "float32" and len(self.channels or "") != 4:
            raise ValueError("packed: needs four `channels`, least significant first, like BGRA")
        return self


class Semantic(Packed):
    classes: dict[MaskValue, ClassName] = Field({}, max_length=MAX_CLASSES)
    others: bool = False

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        if len({type(value) for value in self.classes}) > 1:
            raise ValueError("classes: give numbers or colours, not both")
        return self


class Instance(Packed):
    background: list[MaskValue] = Field([0, -1])

    @property
    def per_object(self) -> bool:
        return "object" in Pattern(self.files).fields


class Normal(Picture):
    channels: Literal["RGB", "BGR"] = "RGB"
    encoding: Literal["signed", "unsigned"] | None = None  # by default, as the stored type is
    axes: Axes | Literal["world"] = "opencv"


class Valid(Section):
    channel: Literal["R", "G", "B", "A"]
    value: float


class Flow(Picture):
    channels: str = Field("RG", pattern="^[RGBA]{2}$")  # x, then y
    zero: float = 0
    unit_px: Positive = 1
    range: Source | None = None  # what the least and the most stored value stand for
    unit: Literal["pixel", "image"] = "pixel"
    y: Literal["down", "up"] = "down"
    to: Literal["next", "previous"] = "next"
    valid: Valid | None = None


class Boxes(Source):
    format: Literal["coco", "yolo", "kitti", "scalabel", "unity", "bop", "replicator", "mot"]
    names: list[ClassName] = Field([])
    classes: dict[ClassName, ClassName] = Field({})
    required_for: list[ClassName] | None = None
    min_pixels: int = Field(1, ge=1)
    within_px: Size = 0.5
    amodal: bool = False
    optional: bool = False
    keypoints: bool = False  # YOLO's rows are poses, which can look like polygons
    masks: bool = False  # take the instance map from the boxes' own masks or polygons

    @property
    def shared(self) -> bool:
        """Whether one file lists many images by name."""
        return self.format in ("coco", "scalabel")

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        if self.format in ("bop", "mot") and not self.key:
            raise ValueError('needs a key, such as "{frame}": one file holds many frames')
        if self.masks and self.format not in ("coco", "yolo"):
            raise ValueError("masks: is for the coco and yolo formats")
        return self


class Pose(Source):
    position: str | None = None
    quaternion: str | None = None
    rotation: str | None = None
    line: str | None = None  # a field, or "in_order"
    order: Literal["xyzw", "wxyz"] = "xyzw"
    column_major: bool = False
    maps: Literal["world_from_camera", "camera_from_world"] = "world_from_camera"
    axes: Axes
    up: Literal["z", "y"] = "z"
    unit_m: Positive = 1

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        turns = bool(self.quaternion) + bool(self.rotation)
        if turns != bool(self.position) or (self.position and self.key):
            raise ValueError("give one key, or else position with quaternion or rotation")
        if self.line and not re.fullmatch(r"in_order|\{\w+\}", self.line):
            raise ValueError('line: needs a field such as "{frame}", or in_order')
        return self


class Intrinsics(Source):
    form: Literal["pixels", "normalised", "opengl"] = "pixels"


class CameraLayout(Section):
    fov_deg: float | None = Field(None, gt=0, le=360)
    fov_y_deg: float | None = Field(None, gt=0, le=360)
    fx_px: Positive | None = None
    fy_px: Positive | None = None
    cx_px: float | None = Field(None, gt=-1e6, lt=1e6)
    cy_px: float | None = Field(None, gt=-1e6, lt=1e6)
    intrinsics: Intrinsics | None = None
    lens: LensSection = LensSection()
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
        if self.lens.lens_model.is_pinhole and (self.fov_deg or self.fov_y_deg or 0) >= 180:
            raise ValueError("a pinhole sees under 180 degrees; add lens: {model: fisheye}")
        if not all(isinstance(value, int | float) for value in self.lens.coefficients):
            raise ValueError("lens.coefficients: needs plain numbers")
        if self.fy_px and not self.fx_px:
            raise ValueError("fy_px needs fx_px")
        if self.intrinsics and (self.cx_px, self.cy_px) != (None, None):
            raise ValueError("intrinsics holds the principal point, so leave out cx_px and cy_px")
        if self.pose and self.height_m:
            raise ValueError("height_m and pose both place the camera; give one")
        if self.is_tilted and not self.height_m:
            raise ValueError("pitch_deg and roll_deg need height_m")
        return self

    @property
    def is_tilted(self) -> bool:
        return (self.pitch_deg, self.roll_deg) != (None, None)


class Points(Source):
    columns: int = Field(4, ge=3, le=64)  # of a `.bin` file
    unit_m: Positive = 1


class Transform(Section):
    """A 3x4 or 4x4 matrix: written out, or the product of those at some keys of a file."""

    matrix: list[list[float]] | None = None
    files: Files | None = None
    key: Annotated[list[str], BeforeValidator(_listed)] = Field([])

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.matrix is None) == (self.files is None):
            raise ValueError("give either matrix or files")
        if self.matrix is not None and list(map(len, self.matrix)) not in ([4] * 3, [4] * 4):
            raise ValueError("matrix: needs three or four rows of four numbers")
        return self
