"""The names of the built-in models."""

MODELS = (
    *("person", "cyclist", "bicycle", "car", "van", "truck", "bus"),
    *("house", "shop", "office", "wall", "fence", "hedge", "tree", "bare_tree", "bush"),
    *("pole", "street_lamp", "traffic_light", "sign", "bollard", "bin", "bench", "board"),
    *("cabinet", "shelter", "manhole", "patch", "arrow"),
)

# What the street paints on its road. `arrow` is also stop lines and hatching.
MARKINGS = (
    *("dashed_line", "solid_line", "double_line", "white_line", "yellow_line", "zebra", "arrow"),
)
