"""The `sensor` section."""

from pydantic import Field

from framegate.renderer.spec.distributions import Distribution, Section, drawn


class SensorSection(Section):
    """From radiance to 8 bits."""

    blur_px: Distribution = drawn(0.7, 0, 4, "The sd of the lens's Gaussian blur.")
    vignetting: Distribution = drawn(0, 0, 0.9, "The share of light lost at the corners.")
    auto_exposure: Distribution = drawn(1, 0, 1, "If 1, the frame is metered.", whole=True)
    exposure: Distribution = drawn(
        0.18, 0.0001, 1000, "The linear level that the metered light gets; unmetered, radiance 1."
    )
    longest_exposure: Distribution = drawn(
        4, 0.01, 1000, "Past this level for radiance 1, gain rises instead, up to 64 times."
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
