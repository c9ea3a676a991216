"""The registry of what a frame can hold. The config, the store and the verdict follow from it."""

from typing import Literal, NamedTuple


class Output(NamedTuple):
    """A field of `Frame` with a value for each pixel."""

    dtype: str
    channels: tuple[int, ...]  # after the height and the width
    codec: Literal["png", "zstd", "differences", "fixed_point"]
    meaning: str
    clauses: tuple[str, ...]  # if none of these judges a batch, its verdict says "not checked"
    switch: str | None = None  # the key under `labels` that asks for it


_RAW = "the sensor's linear values, {} for each pixel; 1024 is black and 16383 white"
# What the names of a flow and its occlusion mask end in, by the step that they lead to.
FLOWS = {"": "next", "_backward": "previous"}
VISIBLE, HIDDEN, OUTSIDE, NO_STEP = range(4)

OUTPUTS = {
    "image": Output(
        "uint8",
        (3,),
        "png",
        "RGB, 8 bits, as PNG",
        ("colour", "mask", "silhouette", "noise", "processor"),
    ),
    "depth_mm": Output(
        "uint32",
        (),
        "differences",
        "depth along the optical axis in millimetres; 0 where nothing is hit",
        ("witness", "ground", "flat", "outline", "silhouette"),
    ),
    "instance": Output(
        "uint16", (), "zstd", "each pixel's object; 0 for none", ("witness", "label", "mask")
    ),
    "semantic": Output("uint8", (), "zstd", "each pixel's class", ("witness", "ids")),
    "range_mm": Output(
        "uint32",
        (),
        "differences",
        "distance along each pixel's ray in millimetres",
        ("range-map", "witness", "ground"),
        switch="range_map",
    ),
    "normal": Output(
        "int8",
        (3,),
        "zstd",
        "127 times the surface normal, in the camera's frame",
        ("normals",),
        switch="normals",
    ),
    **{
        f"flow{suffix}": Output(
            "float32",
            (2,),
            "fixed_point",
            f"pixels, x then y, to where each pixel's point is at the {step} step",
            ("flow", "flow-rays"),
            switch="flow",
        )
        for suffix, step in FLOWS.items()
    },
    **{
        f"occlusion{suffix}": Output(
            "uint8",
            (),
            "zstd",
            f"at the {step} step that point is: 0 visible, 1 hidden, 2 out of the picture; or 3 if "
            "the clip has no such step",
            ("occlusion",),
            switch="flow",
        )
        for suffix, step in FLOWS.items()
    },
    "raw": Output("uint16", (), "zstd", _RAW.format("one colour"), ("colour", "noise")),
    "raw_rgb": Output("uint16", (3,), "zstd", _RAW.format("RGB"), ("colour", "noise")),
}
USUAL = ("image", "depth_mm", "instance", "semantic")  # under a config's defaults

# The other fields of `Frame`, and the clauses that judge each.
TABLES = {
    "camera": ("camera",),
    "objects": ("label", "boxes"),
    "record": ("support",),
    "rig": ("extrinsics", "stereo", "rig-depth", "lidar"),
}
FIELDS = (*OUTPUTS, *TABLES)

# The same for the columns of `objects`.
OBJECT_COLUMNS = {
    **dict.fromkeys(("instance", "label", "pixels", "visible"), ("label",)),
    "box": ("label", "boxes"),
    **dict.fromkeys(("amodal_box", "amodal_pixels", "visible_fraction", "truncation"), ("amodal",)),
    **dict.fromkeys(("centre_m", "size_m"), ("box-3d", "range")),
    **dict.fromkeys(("heading_deg", "rotation", "extent_m", "state"), ("box-3d",)),
    **dict.fromkeys(("velocity_mps", "base_width_m", "rides"), ("box-3d",)),
    "range_m": ("range",),
    "keypoints": ("keypoints",),
}
