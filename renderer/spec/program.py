"""The program: everything that a config declares about its frames, stage by stage."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from framegate.renderer.classes import CLASSES
from framegate.renderer.spec.distributions import Distribution, Section, chosen, drawn

MAX_SIDE_PX = 8192
MAX_PIXELS = 4096 * 2304
MAX_THINGS = 4000  # proposals in one frame

ZONES = ("road", "pavement", "frontage")
SIDES = ("right", "left")
CENTRE_LINES = ("none", "dashed", "solid", "double")
EDGE_LINES = ("none", "white", "yellow")
PATTERNS = (
    *("plain", "cloth", "stripes", "checks", "panels", "print"),
    *("asphalt", "worn_asphalt", "slabs", "setts", "grass", "leaves", "brick", "stone", "plaster"),
)
MODELS = (
    *("person", "cyclist", "bicycle", "car", "van", "truck", "bus"),
    *("house", "shop", "office", "wall", "fence", "hedge", "tree", "bare_tree", "bush"),
    *("pole", "street_lamp", "traffic_light", "sign", "bollard", "bin", "bench", "board"),
    *("cabinet", "shelter", "manhole", "patch", "arrow"),
)

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][\w-]{0,63}$")]
_ANY_FRACTION = {"uniform": [0, 1]}


class CameraSection(Section):
    """A pinhole camera, mounted over the road at world x = 0."""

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
    samples: Literal[1, 4] = Field(default=4, description="Samples a pixel, for anti-aliasing.")
    height_m: Distribution = drawn(1.4, 0.2, 100, "Above the road.")
    pitch_deg: Distribution = drawn(0, -90, 90, "Positive looks down.")
    roll_deg: Distribution = drawn(0, -180, 180, "Positive lowers the right side.")
    yaw_deg: Distribution = drawn(0, -180, 180, "Positive looks left.")
    across: Distribution = drawn(-0.4, -1, 1, "From the right kerb (-1) to the left one (1).")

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


class Population(Section):
    """Things of one sort. One that would touch another or the camera is proposed but not placed."""

    count: Distribution = drawn(1, 0, 1000, "How many are proposed.", whole=True)
    model: Distribution = chosen("person", None, "A built-in model, or one of `scene.assets`.")
    variant: Distribution = drawn(_ANY_FRACTION, 0, 1, "Which of the model's shapes and poses.")
    zone: Distribution = chosen("pavement", ZONES, "The frontage is 20 m deep, past the pavement.")
    side: Distribution = chosen({"choice": {"left": 1, "right": 1}}, SIDES, "Of the centre line.")
    row_from_m: float | None = Field(
        default=None,
        ge=-200,
        le=300,
        description="If given, they line up on each side from here on.",
    )
    along_m: Distribution = drawn(
        {"uniform": [5, 50]}, -200, 400, "Ahead of the camera; in a row, the gap before it."
    )
    across: Distribution = drawn(_ANY_FRACTION, 0, 1, "From the zone's inner edge to its outer.")
    heading_deg: Distribution = drawn(0, -360, 360, "0 goes with right-hand traffic on its side.")
    scale: Distribution = drawn(1, 0.1, 5, "Times the model's real size; a person is 1.72 m.")
    girth: Distribution = drawn(1, 0.3, 3, "Times its length and width alone.")
    beside: Distribution = drawn(0, 0, 1, "If 1, it joins the one before, abreast.", whole=True)


class Asset(Section):
    """A model from a glTF, GLB or OBJ file."""

    file: str = Field(description="Its path, from the config file that names it.")
    label: str = Field(description="Its class, by Cityscapes name.")
    length_m: float | None = Field(
        default=None, ge=0.01, le=100, description="Its real length, or:"
    )
    height_m: float | None = Field(default=None, ge=0.01, le=100, description="Its real height.")
    joins: str | None = Field(
        default=None,
        description="The built-in model that it stands in for; the one named as its class.",
    )
    weight: float = Field(
        default=1, ge=0, le=1e6, description="Against 1 for all that model's own shapes."
    )
    digest: str | None = Field(
        default=None, description="A hash of its content, set when it is loaded."
    )
    content: Any = Field(
        default=None, exclude=True, repr=False
    )  # a library.Imported, set with `digest`

    @field_validator("label")
    @classmethod
    def _known_class(cls, label: str) -> str:
        solid = [name for name in CLASSES if name not in ("road", "sidewalk", "terrain", "sky")]
        if label not in solid:
            raise ValueError(f"{label!r} is not one of {', '.join(solid)}")
        return label

    @field_validator("joins")
    @classmethod
    def _known_model(cls, joins: str | None) -> str | None:
        if joins is not None and joins not in MODELS:
            raise ValueError(f"{joins!r} is not one of {', '.join(MODELS)}")
        return joins

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if (self.length_m is None) == (self.height_m is None):
            raise ValueError("give the real size as one of length_m and height_m")
        return self


_PLAIN_STREET: Any = {
    "buildings": {
        "count": 20,
        "model": {"choice": {"house": 1, "shop": 1}},
        "zone": "frontage",
        "row_from_m": -10,
        "along_m": 0.1,
        "across": 0,
    },
    "cars": {"count": {"poisson": 3}, "model": "car", "zone": "road", "across": 0.6},
    "pedestrians": {"count": {"poisson": 4}, "heading_deg": {"uniform": [-180, 180]}},
}


class SceneSection(Section):
    """A straight street along world x, and what stands on it. Siblings share all of this."""

    road_width_m: Distribution = drawn(8, 2, 60, "Kerb to kerb.")
    pavement_width_m: Distribution = drawn(3, 0.5, 30, "On each side.")
    kerb_height_m: Distribution = drawn(0.12, 0.01, 0.19, "The pavement's height.")
    centre_line: Distribution = chosen("dashed", CENTRE_LINES, "The marking down the middle.")
    edge_line: Distribution = chosen("none", EDGE_LINES, "The marking along each kerb.")
    junction: Distribution = drawn(0, 0, 1, "If 1, a side road crosses.", whole=True)
    junction_at_m: Distribution = drawn(25, -20, 300, "Its middle, ahead of the camera.")
    junction_width_m: Distribution = drawn(8, 2, 60, "Its width.")
    crossing: Distribution = drawn(0, 0, 1, "If 1, there is a zebra crossing.", whole=True)
    crossing_at_m: Distribution = drawn(15, -20, 300, "Its middle, ahead of the camera.")
    offset_m: Distribution = drawn(0, 0, 100, "Slides dashes and paving along the road.")
    things: dict[Name, Population] = Field(
        default=_PLAIN_STREET, max_length=100, description="Placed rows first, then by name."
    )
    assets: dict[Name, Asset] = Field(default={}, max_length=200, description="Your own models.")

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if taken := set(self.assets) & set(MODELS):
            raise ValueError(f"assets.{min(taken)} has the name of a built-in model")
        known = [*MODELS, *self.assets]
        for name, population in self.things.items():
            if unknown := set(population.model.names) - set(known):
                raise ValueError(
                    f"things.{name}.model: {min(unknown)!r} is not one of {', '.join(known)}"
                )
        if sum(population.count.high for population in self.things.values()) > MAX_THINGS:
            raise ValueError(f"the counts in things can add up to over the limit of {MAX_THINGS}")
        return self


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
    shadow_blur_m: Distribution = drawn(0.06, 0.01, 2, "The width of a near shadow's edge.")
    contact: Distribution = drawn(0.7, 0, 1, "How much things darken the ground beneath them.")
    gloss: Distribution = drawn(1, 0, 3, "Times every surface's own gloss.")


class Paint(Section):
    """A colour in HSV, as a screen shows it, times a pattern. It is drawn for each thing."""

    hue_deg: Distribution = drawn(0, 0, 360, "0 is red, 120 green and 240 blue.")
    saturation: Distribution = drawn(0, 0, 1, "0 is grey.")
    value: Distribution = drawn(0.5, 0, 1, "0 is black.")
    pattern: Distribution = chosen("plain", PATTERNS, "A tiling texture.")


def _paint(hue_deg: float, saturation: float, value: float, about: str) -> Any:
    return Field(
        default={"hue_deg": hue_deg, "saturation": saturation, "value": value}, description=about
    )


class Paints(Section):
    """The surfaces whose colour is drawn. The first four are drawn once for a whole frame."""

    road: Paint = _paint(220, 0.04, 0.4, "The carriageway.")
    pavement: Paint = _paint(40, 0.08, 0.55, "Pavements.")
    terrain: Paint = _paint(90, 0.45, 0.4, "The ground beyond them.")
    marking: Paint = _paint(50, 0.03, 0.85, "Road markings.")
    top: Paint = _paint(220, 0.5, 0.4, "Shirts, jackets and coats.")
    bottom: Paint = _paint(220, 0.3, 0.2, "Trousers and skirts.")
    skin: Paint = _paint(22, 0.4, 0.7, "Skin.")
    hair: Paint = _paint(25, 0.5, 0.2, "Hair and hats.")
    accessory: Paint = _paint(25, 0.3, 0.2, "Bags and shoes.")
    vehicle: Paint = _paint(0, 0, 0.9, "Bodywork and bicycle frames.")
    wall: Paint = _paint(20, 0.35, 0.6, "Walls.")
    trim: Paint = _paint(40, 0.05, 0.8, "Doors, shop fronts, cornices and awnings.")
    foliage: Paint = _paint(95, 0.55, 0.4, "Leaves.")
    metal: Paint = _paint(200, 0.05, 0.3, "Poles, fences and street furniture.")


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


class LabelsSection(Section):
    """What is labelled, beyond depth, masks and objects."""

    visible_min_pixels: int = Field(
        default=20, ge=1, le=MAX_PIXELS, description="An object with this many pixels is `visible`."
    )
    range_map: bool = Field(default=False, description="Adds `range_mm`.")
    normals: bool = Field(default=False, description="Adds `normal`.")


class Program(Section):
    """With the code and three seeds, this decides a frame."""

    camera: CameraSection = CameraSection()
    scene: SceneSection = SceneSection()
    look: LookSection = LookSection()
    sensor: SensorSection = SensorSection()
    labels: LabelsSection = LabelsSection()
    renderer: dict[str, Any] = Field(default={}, description="A plug-in renderer's own settings.")

    def provides(self) -> frozenset[str]:
        """The `Frame` fields that `StreetRenderer` fills under this program."""
        always = {"image", "depth_mm", "instance", "semantic", "camera", "objects", "record"}
        optional = {"range_mm": self.labels.range_map, "normal": self.labels.normals}
        return frozenset(always | {name for name, wanted in optional.items() if wanted})
