"""The exam's settings. A protocol freezes them, so that nobody picks them after seeing a result."""

from pydantic import BaseModel, ConfigDict, Field


class ExamSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    min_height_px: int = Field(
        default=40, ge=16, le=1000, description="Shorter people count neither way."
    )
    min_visible_fraction: float = Field(
        default=0.7, ge=0, le=1, description="Nor do people of whom less is in view."
    )
    background_windows: int = Field(
        default=40, ge=2, le=200, description="The most cut from one frame."
    )
    inverse_penalty: float = Field(
        default=0.1, gt=0, le=1e9, description="The logistic regression's C."
    )
    seeds: int = Field(
        default=3, ge=1, le=5, description="Each leaves out another fifth of the scenes."
    )
    resamples: int = Field(default=1000, ge=100, le=10_000, description="Of the bootstrap.")
    max_frames: int = Field(default=4000, ge=20, le=20_000, description="Read from each side.")
