"""The `camera` section: the picture's size, the lens, and how the camera is held."""

from typing import Literal, Self

from pydantic import Field, model_validator

from framegate.renderer.data.lens import PROJECTIONS, LensModel
from framegate.renderer.spec.distributions import Distribution, Section, drawn

MAX_SIDE_PX = 8192
MAX_PIXELS = 4096 * 2304
DEFAULT_FOV_DEG = 60.0


class LensSection(Section):
    """How directions map onto the image plane."""

    model: str = Field(default="pinhole", description=f"One of: {', '.join(PROJECTIONS)}.")
    coefficients: tuple[float, ...] = Field(default=(), description="As many as the model has.")

    @model_validator(mode="after")
    def _known(self) -> Self:
        if self.model not in PROJECTIONS:
            raise ValueError(f"model: {self.model!r} is not one of {', '.join(PROJECTIONS)}")
        if len(self.coefficients) != (count := PROJECTIONS[self.model].coefficients):
            raise ValueError(f"coefficients: {self.model} has {count}")
        return self

    @property
    def lens_model(self) -> LensModel:
        return LensModel(self.model, self.coefficients)


class CameraSection(Section):
    """A camera. The world decides where it stands."""

    width: int = Field(default=640, ge=1, le=MAX_SIDE_PX, description="Columns.")
    height: int = Field(default=360, ge=1, le=MAX_SIDE_PX, description="Rows.")
    fov_deg: float | None = Field(
        default=None,
        ge=1,
        le=150,
        description="Horizontal field of view; 60 unless `fx_px` is given.",
    )
    fx_px: float | None = Field(default=None, gt=0, le=1e6, description="Focal length, across.")
    fy_px: float | None = Field(
        default=None, gt=0, le=1e6, description="Focal length, down; as across."
    )
    cx_px: float | None = Field(
        default=None,
        ge=-MAX_SIDE_PX,
        le=MAX_SIDE_PX,
        description="Principal column; (width - 1) / 2.",
    )
    cy_px: float | None = Field(
        default=None,
        ge=-MAX_SIDE_PX,
        le=MAX_SIDE_PX,
        description="Principal row; (height - 1) / 2.",
    )
    lens: LensSection = LensSection()
    samples: Literal[1, 4] = Field(default=4, description="Samples a pixel, for anti-aliasing.")
    height_m: Distribution = drawn(1.4, 0.2, 100, "Above the ground.")
    pitch_deg: Distribution = drawn(0, -90, 90, "Positive looks down.")
    roll_deg: Distribution = drawn(0, -180, 180, "Positive lowers the right side.")
    yaw_deg: Distribution = drawn(0, -180, 180, "Positive looks left.")
    across: Distribution = drawn(
        -0.4, -1, 1, "In a street, from the right kerb (-1) to the left one (1)."
    )

    @model_validator(mode="after")
    def _one_lens(self) -> Self:
        if self.fov_deg is not None and (self.fx_px, self.fy_px) != (None, None):
            raise ValueError("give fov_deg or the focal lengths fx_px and fy_px, not both")
        if self.fy_px is not None and self.fx_px is None:
            raise ValueError("fy_px needs fx_px")
        if self.width * self.height > MAX_PIXELS:
            raise ValueError(f"width x height is over the limit of {MAX_PIXELS:,} pixels")
        if min(self.fx_px or self.width, self.fy_px or self.width) < self.width / 8:
            raise ValueError("a focal length under width / 8 is too wide a lens; it is in pixels")
        return self
