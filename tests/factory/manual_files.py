"""What the manual's examples call the reader's own files, and what stands for them in the tests."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from framegate.renderer import StreetRenderer

FILES = {
    "cone.glb": "assets/gazebo/construction_cone.glb",
    "models/construction_cone.glb": "assets/gazebo/construction_cone.glb",
    "models/taxi.glb": "assets/gazebo/hatchback.glb",
    "Knight.glb": "assets/kaykit_people/Knight.glb",
    "photos/asphalt/1.jpg": "materials/textures/Asphalt003.jpg",
    "photos/brick_1.jpg": "materials/textures/Bricks008.jpg",
    "skies/meadow.hdr": "materials/skies/sky.hdr",
    "camchain.yaml": "calibrations/kalibr_equidistant_tumvi.yaml",
    "000000.txt": "calibrations/kitti_object_000000.txt",
    "solo": "foreign/unity_solo",
    "synthia": "foreign/synthia",
}
# Each table's rows, and the names that the manual gives its columns.
TABLES = {
    "depths.csv": ("methods/referee.csv", "stereo,mono,lidar,glare"),
    "scores.csv": ("methods/persistence.csv", "distance,morning,evening"),
    "frames.csv": ("methods/dry-run.csv", "cover,drive,noise"),
}


class Plain:
    """A plug-in that gives the street's image and depth, and no record."""

    provides = ("image", "depth_mm", "camera")

    def __init__(self, program):
        self.street = StreetRenderer(program)

    def render(self, seeds):
        return self.street.render(seeds)


class HalfFloat(Plain):
    def render(self, seeds):
        frame = super().render(seeds)
        frame.depth_mm[:] = (np.float16(frame.depth_mm / 1000).astype(float) * 1000).round()
        return frame


def link(name, source):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).symlink_to(source)


def link_photographs(folder, camvid):
    """Every fifth of CamVid's, with its class mask and its people."""
    coco = json.loads((camvid / "people.json").read_text())
    coco["images"] = coco["images"][::5]
    kept = {image["id"] for image in coco["images"]}
    coco["annotations"] = [box for box in coco["annotations"] if box["image_id"] in kept]
    for image in coco["images"]:
        stem = Path(image["file_name"]).stem
        for name in f"images/{stem}.jpg", f"classes/{stem}.png":
            link(folder / name, camvid / name)
    (folder / "people.json").write_text(json.dumps(coco))


def lay_out(page, test_data):
    """In the current folder."""
    for name, source in FILES.items():
        link(name, test_data / source)
    for name, (source, header) in TABLES.items():
        _, *rows = (test_data / source).read_text().splitlines()
        Path(name).write_text("\n".join([header, *rows]))
    for folder in "photos", "camvid":
        link_photographs(Path(folder), test_data / "camvid")
    Image.fromarray(np.arange(64)[:, None].repeat(64, 1) > 56).save("bonnet.png")
    plug_in = HalfFloat if page.name == "protocol.md" else Plain
    Path("my_module.py").write_text(f"from manual_files import {plug_in.__name__} as Mine")
    Path("mine.yaml").write_text("extends: street")
    Path("out").mkdir()
