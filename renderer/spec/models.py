"""The names of the built-in models, and the ages and postures of people."""

# No asset can have one of these names.
RESERVED = (
    *("person", "cyclist", "bicycle", "car", "van", "truck", "bus"),
    *("house", "shop", "office", "wall", "fence", "hedge", "tree", "bare_tree", "bush"),
    *("pole", "street_lamp", "traffic_light", "sign", "bollard", "bin", "bench", "board"),
    *("cabinet", "shelter", "manhole", "patch", "arrow"),
)
# An asset with one of the others takes that model's place.
MODELS = (
    *RESERVED,
    *("pram_pusher", "wheelchair_pusher", "wheelchair_user", "bench_sitter"),
    *("racked_bicycle", "motorcyclist", "motorcycle", "scooter", "shed", "church", "guard_rail"),
    *("conifer", "wood", "utility_pole", "direction_sign", "island_sign", "gantry", "billboard"),
    *("stall", "parking_bay"),
)
PLAIN = ("house", "shop", "office", "car", "van", "tree")  # these also have a plain form

# What the street paints on its road. `arrow` is also stop lines and hatching.
LANE_LINES = ("dashed_line", "solid_line", "double_line", "white_line", "yellow_line")
MARKINGS = (*LANE_LINES, "zebra", "arrow", "parking_bay")

ANY = "any"
AGES = (ANY, "child", "adult", "elderly")
POSTURES = (ANY, "standing", "walking", "running", "crouching", "sitting", "lying", "bending")

_USUAL_AGES = {"child": 1.0, "adult": 8.0, "elderly": 1.0}
_USUAL_POSTURES = {"standing": 3.0, "walking": 7.0}


def figure_name(age: str, posture: str) -> str:
    """No config can give a model such a name."""
    return f"person {age} {posture}"


def figures_of(age: str, posture: str) -> dict[str, float]:
    """The models, with weights, of a `person` for whom one of these at least is not `any`."""
    ages = _USUAL_AGES if age == ANY else {age: 1.0}
    postures = _USUAL_POSTURES if posture == ANY else {posture: 1.0}
    return {figure_name(a, p): ages[a] * postures[p] for a in ages for p in postures}
