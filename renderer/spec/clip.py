"""The `clip` section: the time axis."""

from pydantic import Field

from framegate.renderer.spec.distributions import Distribution, Section, chosen, drawn

TURNS = ("straight", "left", "right")


class ClipSection(Section):
    """A scene in motion, seen at even steps. Its first step is the still of the same seeds."""

    length: int = Field(default=20, ge=1, le=1000, description="How many steps each clip has.")
    rate_hz: float = Field(default=10, ge=1, le=240, description="Steps a second.")
    adapt_steps: int = Field(
        default=6, ge=1, le=60, description="Exposure follows the mean light of so many steps."
    )
    turn: Distribution = chosen("straight", TURNS, "The camera's way at a street's junction.")
    bounce_m: Distribution = drawn(0.01, 0, 0.1, "How far its vehicle rises and falls.")
    pitch_deg: Distribution = drawn(0.15, 0, 5, "How far its vehicle pitches.")
    bump_m: Distribution = drawn(9, 0.5, 200, "The distance from one bounce to the next.")
