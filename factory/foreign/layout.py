"""A layout: what the user believes about a folder of frames."""

from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from framegate.factory.foreign.patterns import FIELD, Pattern
from framegate.factory.foreign.sections import (
    Boxes,
    CameraLayout,
    ClassName,
    Depth,
    Files,
    Flow,
    Image,
    Instance,
    Normal,
    Picture,
    Points,
    Pose,
    Semantic,
    Size,
    Source,
    Transform,
)
from framegate.renderer.spec.distributions import Section
from framegate.renderer.spec.rig import MAX_SENSORS, SensorName

_MAPS = ("image", "depth", "semantic", "instance", "normal", "flow")


def _bounds(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value, value)


def _ascending(pair: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= pair[0] <= pair[1] < 1e12:
        raise ValueError("needs a number of 0 or more, or [least, most]")
    return pair


Bounds = Annotated[tuple[float, float], BeforeValidator(_bounds), AfterValidator(_ascending)]


class Ground(Section):
    classes: list[ClassName] = Field(min_length=1)
    z_m: float = Field(0, gt=-1e6, lt=1e6)
    rough_m: Size = 0
    slope: float = Field(0, ge=0, le=1)


class Sky(Section):
    classes: list[ClassName] = Field(["sky"], min_length=1)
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


class Viewed(Section):
    """What any camera may have."""

    image: Image | None = None
    depth: Depth | None = None
    camera: CameraLayout | None = None

    @property
    def pictures(self) -> dict[str, Picture]:
        """The maps that are declared. The first one's files say which frames there are."""
        return {name: section for name in _MAPS if (section := getattr(self, name, None))}


class RigSensor(Viewed):
    """A lidar if it has `points`, or else a camera."""

    baseline_m: float | None = Field(None, gt=-1e3, lt=1e3)  # to the right of the main camera
    points: Points | None = None
    pose: Pose | None = None
    camera_from_lidar: Transform | None = None
    within_m: Size = 0.1

    @model_validator(mode="after")
    def _is_placed(self) -> Self:
        if bool(self.points) == bool(self.pictures):
            raise ValueError("needs either `points`, for a lidar, or an `image` or a `depth`")
        if self.points:
            if bool(self.pose) == bool(self.camera_from_lidar):
                raise ValueError("a lidar needs either a pose or camera_from_lidar")
        elif self.pose or self.camera_from_lidar:
            raise ValueError("a camera's pose goes under `camera`")
        elif not (
            self.baseline_m or (self.camera and (self.camera.pose or self.camera.intrinsics))
        ):
            raise ValueError("a camera needs baseline_m, camera.pose or a 3x4 camera.intrinsics")
        return self


def _sources(section: Section, under: str = "") -> Iterator[tuple[str, str]]:
    """Every `files` in it, by the dotted path of the section that holds it."""
    for name, value in section:
        if name == "files" and value:
            yield under.rstrip("."), value
        held = value if name == "rig" else {"": value}
        for member, inner in held.items():
            if isinstance(inner, Section):
                yield from _sources(inner, f"{under}{name}.{member}".rstrip(".") + ".")


class Layout(Viewed):
    """docs/layouts.md describes every key."""

    root: str = "."
    semantic: Semantic | None = None
    instance: Instance | None = None
    normal: Normal | None = None
    flow: Flow | None = None
    boxes: Boxes | None = None
    rig: dict[SensorName, RigSensor] = Field({}, max_length=MAX_SENSORS)
    ground: Ground | None = None
    sky: Sky | None = None
    sensor: SensorLayout | None = None
    mixed_sizes: bool = False
    split: str | None = None
    splits: dict[str, list[str]] = Field({})
    split_lists: Files | None = None
    lineage: str | None = None
    sequence: str | None = None
    tracks: bool = False
    tolerances: dict[str, Size] = Field({})
    waive: list[str] = Field([])

    @property
    def patterns(self) -> dict[str, Pattern]:
        """By the dotted path of the section that holds each, the frames' own first."""
        found = {name: Pattern(files) for name, files in _sources(self)}
        return {(first := next(iter(self.pictures))): found[first]} | found

    @property
    def is_posed(self) -> bool:
        """Whether files give the camera's pose."""
        return bool(self.camera and self.camera.pose)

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
            raise ValueError(f"declare at least one of {', '.join(_MAPS)}")
        known = list(self.semantic.classes.values()) if self.semantic else []
        for key, name in self._class_names():
            if name not in known:
                raise ValueError(f"{key}: {name!r} is not a name in semantic.classes")
        if self.boxes and self.semantic and not (known or self.instance or self.boxes.masks):
            raise ValueError("semantic: needs classes, for boxes to be compared with it")
        if self.boxes and self.boxes.masks and self.instance:
            raise ValueError("boxes.masks: takes the place of `instance`; give one of them")
        if sum(map(bool, [self.split, self.splits, self.split_lists])) > 1:
            raise ValueError("give only one of split, splits and split_lists")
        if self.split_lists and "split" not in Pattern(self.split_lists).fields:
            raise ValueError("split_lists: needs the field {split}")
        if self.tracks and not self.sequence:
            raise ValueError("tracks: needs `sequence`, to say which frames follow one another")
        return self

    @model_validator(mode="after")
    def _fields_are_known(self) -> Self:
        first, pattern = next(iter(self.patterns.items()))
        line = self.camera.pose.line if self.camera and self.camera.pose else None
        texts = {key: getattr(self, key) for key in ("split", "lineage", "sequence")}
        for key, text in (texts | {"camera.pose.line": line}).items():
            for field in FIELD.findall(text or ""):
                if field not in pattern.fields:
                    raise ValueError(f"{key}: {{{field}}} is not a field of {first}.files")
            if key in ("split", "lineage") and text and not (FIELD.search(text) or "**/" in text):
                raise ValueError(f'{key}: needs a field of {first}.files, like "{{{key}}}"')
        if first == "instance" and self.instance and self.instance.per_object:
            raise ValueError("instance: a file for each object needs an `image` or a `depth`")
        return self

    @model_validator(mode="after")
    def _has_the_cameras_that_it_needs(self) -> Self:
        if self.depth and self.depth.meaning == "disparity" and not self.camera:
            raise ValueError("depth.meaning: disparity needs a camera, to be turned into depth")
        if self.normal and self.normal.axes == "world" and not self.is_posed:
            raise ValueError("normal.axes: world needs camera.pose")
        if self.depth and self.depth.meaning == "range" and not self.camera:
            raise ValueError("depth.meaning: range needs a camera, to be turned into planar z")
        for name, sensor in self.rig.items():
            if not self.camera:
                raise ValueError(f"rig.{name}: needs the main `camera`")
            if (sensor.pose or (sensor.camera and sensor.camera.pose)) and not self.is_posed:
                raise ValueError(f"rig.{name}: has a pose in the world, so needs camera.pose")
        return self
