"""The `camera` section: the lens, where it is mounted, how it moves, and what it rides on."""

import functools
import math
from typing import Literal, Self

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import (
    EGO_SHAPES,
    LIGHT_METER_FOV_DEG,
    METER_GRID,
    MIRROR_FOCAL_PX,
    MIRROR_SIZE,
    SHADOW_LEAD,
)
from framegate.renderer.spec.distributions import Distribution, Drawable, Section, drawn, ends_of
from framegate.renderer.spec.lens import DEFAULT_FOV_DEG, Optics

EGO_COLOUR = ("ego_red", "ego_green", "ego_blue")

# The keys that say where the main camera is, and how it moves.
PLACING = (
    *("height_m", "across", "yaw_deg", "pitch_deg", "roll_deg"),
    *("speed_mps", "turn_deg_per_s"),
)

_AHEAD_DEG = 80  # a view within this of straight ahead sees nothing beside the camera


class Calibration(Section):
    """A file that gives the size, the intrinsics and the lens."""

    file: str = Field(description="Its path, from the config file that names it.")
    name: str | int | None = Field(default=None, description="Which camera, if it has several.")
    size: tuple[PositiveInt, PositiveInt] | None = Field(
        default=None, description="The width and height that it is for, if it does not say."
    )


class Ego(Section):
    """The part of the camera's own vehicle that is in the picture. It hides all else there."""

    shape: str | None = Field(
        default=None, description=f"A built-in one: {' or '.join(s[0] for s in EGO_SHAPES)}. Or:"
    )
    mask: str | None = Field(default=None, description="An image that is white where it is.")
    runs: str | None = Field(
        default=None,
        pattern=r"^[0-9]{1,8}( [0-9]{1,8})*$",
        description="The mask, once loaded: lengths of other pixels and its own in turn, by rows.",
    )
    lower_deg: float = Field(
        default=0, ge=-90, le=90, description="Moves a built-in shape down the picture."
    )
    colour: tuple[Drawable, Drawable, Drawable] = Field(
        default=(0.2, 0.2, 0.22), description="RGB from 0 to 1, as on a screen. Each may be drawn."
    )

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        known = [name for name, _, _ in EGO_SHAPES]
        if self.shape not in (None, *known):
            raise ValueError(f"shape: {self.shape!r} is not one of {', '.join(known)}")
        if (self.shape is None) == (self.mask is None and self.runs is None):
            raise ValueError(f"give either a shape ({' or '.join(known)}) or a mask")
        if not all(0 <= end <= 1 for part in self.colour for end in ends_of(part)):
            raise ValueError("colour: each part must lie from 0 to 1")
        return self

    def covered(self, height: int, width: int) -> Array:
        """The pixels of its mask."""
        lengths = np.array((self.runs or "").split(), np.int64)
        is_own = np.arange(len(lengths)) % 2 == 1
        return np.asarray(is_own.repeat(lengths).reshape(height, width))


class CameraSection(Optics):
    """A camera. The world decides where it stands."""

    calibration: Calibration | None = None
    ego: Ego | None = None
    samples: Literal[1, 4] = Field(default=4, description="Samples a pixel, for anti-aliasing.")
    height_m: Distribution = drawn(1.4, 0.2, 100, "Above the road, or a yard's ground.")
    pitch_deg: Distribution = drawn(0, -90, 90, "Positive looks down.")
    roll_deg: Distribution = drawn(0, -180, 180, "Positive lowers the right side.")
    yaw_deg: Distribution = drawn(0, -180, 180, "Positive looks left.")
    across: Distribution = drawn(
        -0.4,
        -3,
        3,
        "In a street: the kerb on its traffic's side is at -1, the other at 1, pavements end at 2 "
        "and frontages at 3.",
    )
    speed_mps: Distribution = drawn(
        0, -70, 70, "Along the world's x, however it faces. In a clip, the speed that it tries for."
    )
    turn_deg_per_s: Distribution = drawn(0, -180, 180, "How fast it turns to the left.")
    readout_ms: Distribution = drawn(
        0, -100, 100, "From the top row's exposure to the bottom row's; 0 is a global shutter."
    )

    @model_validator(mode="after")
    def _files_are_loaded(self) -> Self:
        if self.calibration or (self.ego and self.ego.mask):
            raise ValueError("names a file that is not loaded; get the program from load_config")
        runs = self.ego and self.ego.runs
        if runs and sum(map(int, runs.split())) != self.width * self.height:
            raise ValueError("ego.runs: is not of this width and height; give ego.mask instead")
        return self

    def drawables(self) -> dict[str, float | Distribution]:
        colour = zip(EGO_COLOUR, self.ego.colour, strict=True) if self.ego else ()
        return super().drawables() | dict(colour)

    @property
    def shadow_lead(self) -> float:
        """As `SHADOW_LEAD`. A panorama has no line of sight."""
        return 0.0 if self.lens.model == "equirectangular" else SHADOW_LEAD

    @property
    def looks_aside(self) -> bool:
        """Whether some frame can see what is beside it, under it or behind it."""
        yaw, pitch = (max(-angle.low, angle.high) for angle in (self.yaw_deg, self.pitch_deg))
        for values in self.extremes():
            across, down = self._half_angles_deg(values)
            if max(yaw + across, pitch + down) > _AHEAD_DEG:
                return True
        return False

    def _half_angles_deg(self, values: dict[str, float]) -> tuple[float, float]:
        if self.lens.lens_model.is_pinhole:
            half_fov = math.radians(values.get("fov_deg", DEFAULT_FOV_DEG)) / 2
            fx = values.get("fx_px", self.width / 2 / math.tan(half_fov))
            angles = np.arctan([self.width / 2 / fx, self.height / 2 / values.get("fy_px", fx)])
        else:
            lens = self.lens_of(values)
            (cx, cy), ends = lens.principal_px, np.linspace(0, 1, 33)
            lines = (ends * (self.width - 1), cy), (cx, ends * (self.height - 1))
            angles = np.arccos([np.fmin.reduce(lens.rays(*at)[:, 2], initial=1) for at in lines])
        # Rounded, so that the last bit of a CPU's own functions decides nothing.
        across, down = np.degrees(angles).round(3).tolist()
        return across, down


@functools.cache
def light_meter() -> CameraSection:
    """A clip's, which stands where the main camera does."""
    size = dict(zip(("width", "height"), METER_GRID, strict=True))
    return CameraSection.model_validate(size | {"fov_deg": LIGHT_METER_FOV_DEG, "samples": 1})


@functools.cache
def mirror_camera() -> CameraSection:
    """What wet ground reflects is its picture. It is level, and sees only above its horizon."""
    (width, height), (fx, fy) = MIRROR_SIZE, MIRROR_FOCAL_PX
    intrinsics = {"fx_px": fx, "fy_px": fy, "cx_px": (width - 1) / 2, "cy_px": height - 0.5}
    return CameraSection.model_validate(
        {"width": width, "height": height, "samples": 1} | intrinsics
    )
