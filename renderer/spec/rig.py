"""The `rig` section: more cameras, and lidars, each placed from the main camera."""

from itertools import product
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, StringConstraints, model_validator

from framegate.renderer.frame import Array
from framegate.renderer.spec.camera import PLACING, CameraSection
from framegate.renderer.spec.distributions import Distribution, Section, drawn
from framegate.renderer.spec.sensor import SensorSection

SensorName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,31}$")]

MAX_SENSORS = 24
MAX_LIDAR_RAYS = 2**19

_Elevation = Annotated[float, Field(ge=-90, le=90)]


class Lidar(Section):
    """It spins clockwise, seen from above, and points straight ahead at the step's own instant."""

    beams: int = Field(default=32, ge=1, le=256, description="How many lasers, one over another.")
    elevations_deg: tuple[_Elevation, ...] = Field(
        default=(-25, 15), description="Of the lowest and the highest beam; or of each, rising."
    )
    firings: int = Field(default=1024, ge=4, le=8192, description="Of each beam in one turn.")
    rate_hz: float = Field(default=10, ge=5, le=100, description="Turns a second.")
    least_range_m: float = Field(default=0.5, ge=0.5, le=100, description="Nearer gives no point.")
    most_range_m: float = Field(default=120, ge=1, le=1000, description="Nor does further.")
    range_noise_m: Distribution = drawn(0.02, 0, 0.1, "The sd of a normal error along the beam.")
    dropout: Distribution = drawn(0.02, 0, 0.9, "The chance that a return is lost.")
    compensated: bool = Field(
        default=True, description="Whether its own motion during the sweep is undone."
    )

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if len(self.elevations_deg) not in (2, self.beams):
            raise ValueError(f"elevations_deg: needs two values, or one for each of {self.beams}")
        if (np.diff(self.elevations_deg) <= 0).any():
            raise ValueError("elevations_deg: must rise from the first to the last")
        if self.least_range_m >= self.most_range_m:
            raise ValueError("least_range_m: must be under most_range_m")
        return self

    @property
    def each_elevation_deg(self) -> Array:
        """By ring."""
        if len(self.elevations_deg) == self.beams:
            return np.array(self.elevations_deg)
        low, high = self.elevations_deg
        return low + (high - low) * np.arange(self.beams) / max(self.beams - 1, 1)


class Mount(Section):
    """A lidar if it has that key, or else a camera. It is moved, and then turned."""

    ahead_m: Distribution = drawn(0, -30, 30, "From the main camera.")
    left_m: Distribution = drawn(0, -30, 30, "From the main camera.")
    up_m: Distribution = drawn(0, -30, 30, "From the main camera.")
    yaw_deg: Distribution = drawn(0, -180, 180, "Positive looks left.")
    pitch_deg: Distribution = drawn(0, -90, 90, "Positive looks down.")
    roll_deg: Distribution = drawn(0, -180, 180, "Positive lowers the right side.")
    axes: Literal["camera", "vehicle"] | None = Field(
        default=None, description="Whose axes those are: the camera's, or a lidar's the vehicle's."
    )
    camera: CameraSection | None = Field(
        default=None, description="Its own size and lens; else those of the main camera."
    )
    sensor: SensorSection | None = Field(
        default=None, description="Its own settings; else those drawn for the main camera."
    )
    lidar: Lidar | None = Field(default=None, description="Makes it a spinning lidar.")

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        if self.lidar and (self.camera or self.sensor):
            raise ValueError("is a lidar, so it has no `camera` or `sensor`")
        for key in PLACING if self.camera else ():
            if getattr(self.camera, key) != getattr(CameraSection(), key):
                raise ValueError(
                    f"camera.{key}: is for the main camera; place this one with the keys beside "
                    "`camera`: ahead_m, left_m, up_m, yaw_deg, pitch_deg and roll_deg"
                )
        return self

    @property
    def is_on_vehicle_axes(self) -> bool:
        return self.axes == "vehicle" if self.axes else self.lidar is not None

    def lowest_m(self, main: CameraSection, tilt_deg: float, *, is_aimed: bool) -> float:
        """Its least height, if the ground can tilt so far from the vehicle."""
        offsets = [(each.low, each.high) for each in (self.ahead_m, self.left_m, self.up_m)]
        corners, aim_deg = np.array(list(product(*offsets))), 90 * is_aimed
        pitches = np.linspace(main.pitch_deg.low - aim_deg, main.pitch_deg.high + aim_deg, 91)
        rolls = np.linspace(main.roll_deg.low, main.roll_deg.high, 91)
        pitch, roll = np.radians(np.meshgrid(pitches, rolls)) * (not self.is_on_vehicle_axes)
        up = np.dstack([-np.sin(pitch), np.cos(pitch) * np.sin(roll), np.cos(pitch) * np.cos(roll)])
        rise_m = up @ corners.T
        aside_m = np.sqrt(np.maximum(np.square(corners).sum(axis=1) - rise_m**2, 0))
        return main.height_m.low + float((rise_m - aside_m * np.tan(np.radians(tilt_deg))).min())

    def looks_aside(self, main: CameraSection) -> bool:
        """As a camera's `looks_aside`."""
        if self.lidar:
            return True
        angles = {}
        for key in ("yaw_deg", "pitch_deg"):
            turns = [getattr(self, key), *[getattr(main, key)] * (not self.is_on_vehicle_axes)]
            most = sum(max(-turn.low, turn.high) for turn in turns)
            angles[key] = Distribution.model_validate(most)
        return (self.camera or main).model_copy(update=angles).looks_aside or self.ahead_m.low < 0
