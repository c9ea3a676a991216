"""The `look` section: light, and the paint on surfaces."""

from typing import Any, Self

from pydantic import Field, create_model, field_validator, model_validator

from framegate.renderer.spec.distributions import (
    ANY_FRACTION,
    Distribution,
    Name,
    Section,
    chosen,
    drawn,
)
from framegate.renderer.spec.pictures import Photos, Pictures

PATTERNS = (
    *("plain", "cloth", "stripes", "checks", "panels", "print"),
    *("asphalt", "worn_asphalt", "slabs", "setts", "grass", "leaves", "brick", "stone", "plaster"),
    *("dirt", "concrete", "boards", "worn_paint", "broken_asphalt"),
)
PHOTO = "photo"  # the pattern that stands for a paint's own `photos`

# What a picture of the sky decides of its light. Only the first two can be given instead.
FROM_A_PICTURE = ("sun", "sky", "sun_elevation_deg", "sun_warmth", "sky_blueness", "clouds")

# The surfaces whose colour is drawn, each with its default hue, saturation and value. A material
# names its paint.
PAINTS = {
    "road": (220, 0.04, 0.4, "The carriageway."),
    "pavement": (40, 0.08, 0.55, "Pavements."),
    "terrain": (90, 0.45, 0.4, "The ground beyond them."),
    "marking": (50, 0.03, 0.85, "Road markings."),
    "top": (220, 0.5, 0.4, "Shirts, jackets and coats."),
    "bottom": (220, 0.3, 0.2, "Trousers and skirts."),
    "skin": (22, 0.4, 0.7, "Skin."),
    "hair": (25, 0.5, 0.2, "Hair and hats."),
    "accessory": (25, 0.3, 0.2, "Bags and shoes."),
    "vehicle": (0, 0, 0.9, "Bodywork and bicycle frames."),
    "wall": (20, 0.35, 0.6, "Walls."),
    "trim": (40, 0.05, 0.8, "Doors, shop fronts and cornices."),
    "foliage": (95, 0.55, 0.4, "Leaves."),
    "metal": (200, 0.05, 0.3, "Poles, fences and street furniture."),
    "custom": (0, 0, 0.8, "Nothing built in; it is for recolouring your own models."),
    "dirt": (32, 0.35, 0.45, "Bare earth beside the road."),
    "board": (215, 0.6, 0.4, "Shops' signboards and awnings, and stalls."),
    "lettering": (50, 0.05, 0.9, "The words on those, and on vans, trucks and buses."),
    "sheet": (0, 0, 1, "Windows, signs, posters and number plates, which have their own colours."),
}


class Light(Section):
    """One time of day and weather. Radiance is in units of white paper under a noon sun."""

    weight: float = Field(
        default=1, ge=0, le=1e6, description="How often, against the other groups."
    )
    sun: Distribution = drawn(0.8, 0, 10, "The sun's strength; 0 casts no shadows.")
    sun_elevation_deg: Distribution = drawn(45, 1, 90, "Above the horizon.")
    sun_azimuth_deg: Distribution = drawn(130, -360, 360, "Anticlockwise from world x.")
    sun_warmth: Distribution = drawn(0.15, 0, 1, "From white to sunset orange.")
    sky: Distribution = drawn(0.45, 0.0001, 10, "The sky's brightness.")
    sky_blueness: Distribution = drawn(0.7, 0, 1, "From grey to deep blue overhead.")
    clouds: Distribution = drawn(0, 0, 1, "The share of the sky that they cover, roughly.")
    cloud_shift: Distribution = drawn(0, 0, 100, "Moves the clouds.")
    fog_per_km: Distribution = drawn(1, 0, 200, "Extinction; 30 is a visibility of 100 m.")
    lamps: Distribution = drawn(0, 0, 10, "The light on the road under a street lamp.")
    windows: Distribution = drawn(0, 0, 10, "The glow of windows and lamp heads.")
    headlamps: Distribution = drawn(0, 0, 10, "The light of vehicles that have a speed.")
    own_headlamps: Distribution = drawn(0, 0, 10, "That of the vehicle that carries the camera.")
    occlusion: Distribution = drawn(
        0, 0, 1, "How fully things hide the sky from themselves, from the street and from gloss."
    )
    bounce: Distribution = drawn(0.3, 0, 1, "The share of light that walls send on, where they do.")
    wetness: Distribution = drawn(0, 0, 1, "What faces up is darker, and the ground reflects.")
    rain: Distribution = drawn(0, 0, 1, "How thickly its streaks cross the picture.")
    snowfall: Distribution = drawn(0, 0, 1, "The same for flakes.")
    snow: Distribution = drawn(
        0, 0, 1, "It lies on grass from 0.1, and on roads and cars from 0.7."
    )
    shadow_blur_m: Distribution = drawn(0.06, 0.01, 2, "The width of a near shadow's edge.")
    contact: Distribution = drawn(0.7, 0, 1, "How much things darken the ground beneath them.")
    gloss: Distribution = drawn(1, 0, 3, "Times every surface's own gloss.")
    picture: Pictures | None = Field(
        default=None, description="An HDR panorama to show as the sky, as `{file: sky.hdr}`."
    )


class Paint(Section):
    """A colour in HSV, as a screen shows it, times a pattern. It is drawn for each thing."""

    hue_deg: Distribution = drawn(0, 0, 360, "0 is red, 120 green and 240 blue.")
    saturation: Distribution = drawn(0, 0, 1, "0 is grey.")
    value: Distribution = drawn(0.5, 0, 1, "0 is black.")
    pattern: Distribution = chosen("plain", (*PATTERNS, PHOTO), "A tiling texture.")
    photos: Photos | None = Field(default=None, description="Your own, for the pattern `photo`.")
    variant: Distribution = drawn(0, 0, 1, "Which of the photos, words or pictures.")

    @model_validator(mode="before")
    @classmethod
    def _of_photos(cls, written: object) -> object:
        if isinstance(written, dict) and written.get("photos"):
            return {"pattern": PHOTO, "variant": ANY_FRACTION} | written
        return written

    @model_validator(mode="after")
    def _shows_its_photos(self) -> Self:
        if self.photos and PHOTO not in self.pattern.names:
            raise ValueError(f"has photos, but its pattern is never {PHOTO}")
        if PHOTO in self.pattern.names and not self.photos:
            raise ValueError(f"the pattern {PHOTO} needs `photos: {{file: ..., width_m: ...}}`")
        return self


_KEYS: dict[str, Any] = {
    name: (Paint, Field({"hue_deg": hue, "saturation": saturation, "value": value}, description=on))
    for name, (hue, saturation, value, on) in PAINTS.items()
}
Paints: Any = create_model("Paints", __base__=Section, __module__=__name__, **_KEYS)


class LookSection(Section):
    """Light and colour. Siblings differ in all of this."""

    light: dict[Name, Light] = Field(
        default={"day": Light()}, max_length=100, description="Named groups, one drawn by weight."
    )
    paints: Paints = Field(default=Paints(), description="The colours of surfaces.")
    shadow_texels: int = Field(
        default=512,
        ge=8,
        le=2048,
        description="A shadow map's side. Shadows reach 3.4 x this x the blur.",
    )

    @field_validator("light")
    @classmethod
    def _some_light(cls, groups: dict[str, Light]) -> dict[str, Light]:
        if not any(group.weight for group in groups.values()):
            raise ValueError("needs a group with a weight above 0")
        return groups

    def pictures(self) -> dict[tuple[str, ...], Pictures]:
        """By their keys under `look`."""
        skies = {("light", name, "picture"): group.picture for name, group in self.light.items()}
        photos = {("paints", name, "photos"): paint.photos for name, paint in self.paints}
        return {keys: held for keys, held in (skies | photos).items() if held}
