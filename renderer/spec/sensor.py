"""The `sensor` section."""

import functools
from typing import Annotated, Self

from pydantic import Field, model_validator

from framegate.renderer.spec.distributions import (
    Distribution,
    Drawable,
    Section,
    chosen,
    drawn,
    ends_of,
)

# A Bayer filter is named by its top-left square, row by row.
COLOUR_FILTERS = ("rgb", "mono", "rggb", "grbg", "gbrg", "bggr")
# The channel that each reads at those four pixels. A monochrome sensor has only its green.
FILTER_CHANNELS = tuple(
    tuple(tuple(map("rgb".index, row)) for row in (square[:2], square[2:]))
    for square in ("gggg", "gggg", *COLOUR_FILTERS[2:])
)
MATRIX_ENTRIES = tuple(f"matrix_{row}{column}" for row in "rgb" for column in "rgb")

_Row = tuple[Drawable, Drawable, Drawable]
_PROCESSING = (
    *("colour_filter", "colour_matrix", "saturation"),
    *("tone_curve", "sharpening", "jpeg_quality"),
)


class SensorSection(Section):
    """From radiance to 8 bits."""

    blur_px: Distribution = drawn(0.7, 0, 4, "The sd of the lens's Gaussian blur.")
    vignetting: Distribution = drawn(0, 0, 0.9, "The share of light lost at the corners.")
    auto_exposure: Distribution = drawn(1, 0, 1, "If 1, the frame is metered.", whole=True)
    exposure: Distribution = drawn(
        0.18, 0.0001, 1000, "The linear level that the metered light gets; unmetered, radiance 1."
    )
    longest_exposure: Distribution = drawn(
        4, 0.01, 1000, "Past this level for radiance 1, gain rises instead."
    )
    most_auto_gain: Distribution = drawn(
        64, 1, 64, "How many times; past that the picture is dark."
    )
    auto_white_balance: Distribution = drawn(0, 0, 1, "How far the metered colour is made grey.")
    red_gain: Distribution = drawn(1, 0.25, 4, "White balance, against green.")
    blue_gain: Distribution = drawn(1, 0.25, 4, "White balance, against green.")
    gain: Distribution = drawn(1, 0.1, 256, "At gain g, a full well over g is white.")
    full_well_e: Distribution = drawn(6000, 100, 200_000, "In electrons.")
    read_noise_e: Distribution = drawn(6, 0, 200, "Its sd in electrons.")
    noise: bool = Field(default=True, description="False leaves out shot and read noise.")
    gamma: float = Field(
        default=2.2, ge=1, le=3, description="A grey level is 255 x linear^(1 / gamma)."
    )
    exposure_ms: Distribution = drawn(0, 0, 100, "How long a row is exposed, for motion blur.")
    instants: int = Field(
        default=5, ge=3, le=63, description="Motion blur is the mean of so many pictures; odd."
    )
    lateral_colour_px: Distribution = drawn(
        0, -8, 8, "How far red lies outside green at the corners. Blue lies as far inside."
    )
    bloom: Distribution = drawn(
        0, 0, 1, "The share of a lamp's or the sun's light in a tight halo."
    )
    glare: Distribution = drawn(0, 0, 1, "The share of it in a wide veil.")
    colour_filter: Distribution = chosen("rgb", COLOUR_FILTERS, "`rgb` has no mosaic.")
    colour_matrix: tuple[_Row, _Row, _Row] | None = Field(
        default=None, description="Three rows, from raw RGB to linear. Each entry may be drawn."
    )
    saturation: Distribution = drawn(1, 0, 3, "After the matrix; 0 is grey.")
    tone_curve: Annotated[tuple[Drawable, ...], Field(min_length=2, max_length=65)] | None = Field(
        default=None,
        description="What even steps from black to white become, from 0 to 1. Each may be drawn.",
    )
    sharpening: Distribution = drawn(0, 0, 4, "The amount of a 3x3 unsharp mask.")
    jpeg_quality: Distribution = drawn(0, 0, 100, "libjpeg's, rounded. 0 is no JPEG.")

    @model_validator(mode="after")
    def _can_be_made(self) -> Self:
        if self.instants % 2 == 0:
            raise ValueError("instants: must be odd, so that the labels' instant is one of them")
        if "rgb" in self.colour_filter.names and len(self.colour_filter.names) > 1:
            raise ValueError("colour_filter: rgb has other raw values, so it cannot be one choice")
        if any(abs(end) > 8 for row in self.colour_matrix or () for e in row for end in ends_of(e)):
            raise ValueError("colour_matrix: each entry must lie from -8 to 8")
        if not all(0 <= end <= 1 for point in self.tone_curve or () for end in ends_of(point)):
            raise ValueError("tone_curve: each point must lie from 0 to 1")
        return self

    def drawables(self) -> dict[str, float | Distribution]:
        entries = (entry for row in self.colour_matrix or () for entry in row)
        points = {f"tone_{number}": point for number, point in enumerate(self.tone_curve or ())}
        return dict(zip(MATRIX_ENTRIES, entries, strict=False)) | points

    @property
    def raw_output(self) -> str | None:
        """The field that holds the raw values, if an image processor comes after them."""
        if all(getattr(self, key) == getattr(_plain_sensor(), key) for key in _PROCESSING):
            return None
        return "raw_rgb" if "rgb" in self.colour_filter.names else "raw"


@functools.cache
def _plain_sensor() -> SensorSection:
    return SensorSection()
