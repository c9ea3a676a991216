"""What a user may choose of the segmentation exam. The result records it."""

from pydantic import BaseModel, ConfigDict, Field

MOST_FRAMES = 2000  # from each side


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    steps: int = Field(default=1200, ge=1, le=1_000_000)
    seeds: int = Field(default=1, ge=1, le=10)
    real_frames: int = Field(default=20, ge=1, le=MOST_FRAMES)  # "a few"
    baselines: bool = True  # whether to train on real frames too
