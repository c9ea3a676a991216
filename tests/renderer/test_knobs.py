import pytest

from framegate.factory import load_config
from framegate.renderer import Program, Seeds, StreetRenderer
from framegate.renderer.record import sheets
from framegate.renderer.spec.models import MODELS
from framegate.renderer.spec.worlds.street import StreetPlace

# A street in which every knob has something to act on.
BUSY = {
    "camera": {"width": 128, "height": 72, "pitch_deg": 3},
    "scene": {
        "junction": 1,
        "crossing": 1,
        "roadside": {"by_road_type": {"town": "paving", "other": "grass"}},
        "frontage": "dirt",
        "things": {
            "people": {"count": 12, "along_m": {"uniform": [4, 12]}},
            "car": {"model": "car", "zone": "road", "along_m": 9, "across": 0.7, "side": "left"},
            "lamp": {"model": "street_lamp", "along_m": 14, "across": 0},
            "shop": {
                "model": "shop",
                "zone": "frontage",
                "along_m": 14,
                "across": 0,
                "side": "right",
            },
            "hedge": {
                "model": "hedge",
                "zone": "road",
                "along_m": 12,
                "across": 0.9,
                "side": "right",
            },
            "bicycle": {"model": "bicycle", "zone": "road", "along_m": 5, "heading_deg": 90},
            "tree": {
                "model": "tree",
                "zone": "frontage",
                "along_m": 35,
                "across": 0.1,
                "side": "left",
            },
        },
    },
    "look": {"light": {"day": {"clouds": 0.5, "lamps": 0.3}}, "paints": {}},
    "sensor": {"exposure": 0.3, "longest_exposure": 1},
}
YARD = {
    "camera": {"width": 128, "height": 72, "height_m": 5},
    "scene": {
        "world": "yard",
        "slope_deg": 5,
        "walls": 2,
        "shelves": 3,
        "shelf_gap_m": 1.5,
        "things": {
            "stock": {
                "count": 9,
                "model": "bicycle",
                "zone": "shelves",
                "heading_deg": 90,
                "scale": 0.8,
            },
            "people": {"count": 3},
        },
    },
}
OF_TIME = ("speed_mps", "turn_deg_per_s", "readout_ms", "exposure_ms")
OWN_TEXTURES = ("lettering", "sheet")  # paints whose materials all have one
PATHS = ("camera", "scene", "scene.things.people", "look.light.day", "sensor")
KNOBS = [
    pytest.param(base, path, knob, id=f"{world}-{path}-{knob}")
    for world, base in {"street": BUSY, "yard": YARD}.items()
    for table in sheets(Program.model_validate(base)).values()
    for path, declared in table.laws.items()
    for knob in declared
    if knob not in (*StreetPlace.knobs(), "turn")  # test_placing.py and test_clips.py have those
    # These act on imported models and photographs, and are tested with those.
    if not (path == "look.paints.custom" or (path.startswith("look.paints") and knob == "variant"))
    if not (path.endswith(OWN_TEXTURES) and knob == "pattern")
    if (
        path in PATHS or path.startswith("look.paints")
        if base is BUSY
        else path in ("scene", "scene.things.stock" if knob == "shelf" else "scene.things.people")
    )
]


def seen(program):
    frame = StreetRenderer(program).render(Seeds(1, 2, 3))
    return hash((frame.image.tobytes(), frame.depth_mm.tobytes(), frame.objects.tobytes()))


def with_value(base, path, knob, value):
    plain = Program.model_validate(base).model_dump()
    if knob in OF_TIME:
        plain["camera"] |= {"speed_mps": 5, "readout_ms": 20}
    if knob.startswith(("bend_", "climb_")):
        plain["scene"] |= {"junction": 0, "crossing": 0, "bend_deg": 40, "grade": 0.05}
    if knob in ("bounce", "headlamps"):
        plain["look"]["light"]["day"]["occlusion"] = 1
        plain["scene"]["things"]["car"]["speed_mps"] = 5
    if knob in ("bloom", "glare"):
        plain["look"]["light"]["day"] |= {"sun_azimuth_deg": 0, "sun_elevation_deg": 5}
    section = plain
    for key in path.split("."):
        section = section[key]
    section[knob] = value
    if path.startswith("look.paints") and knob == "hue_deg":
        section["saturation"] = 0.8
    return Program.model_validate(plain)


@pytest.mark.parametrize(("base", "path", "knob"), KNOBS)
def test_every_knob_changes_pixels_or_labels(base, path, knob):
    section = Program.model_validate(base)
    for key in path.split("."):
        section = section[key] if isinstance(section, dict) else getattr(section, key)
    limits = type(section).model_fields[knob].json_schema_extra
    if "names" in limits:
        values = (limits["names"] or MODELS)[:2]
    elif limits["whole"]:
        values = 0, 1
    else:
        values = [
            limits["low"] + share * (limits["high"] - limits["low"]) for share in (0, 0.1, 0.35)
        ]
    assert len({seen(with_value(base, path, knob, value)) for value in values}) > 1


def test_the_street_draws_every_model():
    things = load_config("street").scene.things.values()
    assert {name for group in things for name in group.model.names} == set(MODELS)
