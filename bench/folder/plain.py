"""Writes frames as an ordinary generator would: PNGs, YOLO boxes and a little camera metadata."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from framegate.gate.witness.lens import declared_lens
from framegate.renderer.classes import Classes
from framegate.renderer.frame import Frame
from framegate.renderer.spec.program import Program

_STEM = "{split}/{frame}_{scene}"


def write_frame(
    root: Path, classes: Classes, frame: Frame, number: int, split: str, scene: int
) -> None:
    assert frame.depth_mm is not None and frame.objects is not None and frame.record is not None
    assert frame.image is not None and frame.camera is not None
    stem = root / _STEM.format(split=split, frame=f"{number:06d}", scene=f"{scene:x}")
    stem.parent.mkdir(parents=True, exist_ok=True)
    height, width = frame.depth_mm.shape
    packed = frame.depth_mm.astype("<u4").view(np.uint8).reshape(height, width, 4)[..., :3]
    maps = {"image": frame.image, "depth": packed, "class": frame.semantic, "id": frame.instance}
    for name, pixels in maps.items():
        Image.fromarray(np.asarray(pixels)).save(f"{stem}.{name}.png", compress_level=1)
    lines, boxed = [], sorted(classes.countable_ids)
    things = frame.objects
    below_threshold = ~things["visible"] & (things["pixels"] > 0)
    for thing in things[things["box"].any(axis=1) & ~below_threshold]:
        corners = thing["box"].reshape(2, 2) / [width, height]
        numbers = *corners.mean(axis=0), *(corners[1] - corners[0])
        lines.append(f"{boxed.index(thing['label'])} {' '.join(f'{n:.6f}' for n in numbers)}\n")
    Path(f"{stem}.txt").write_text("".join(lines))
    camera = {
        "pose": frame.camera.world_from_camera.tolist(),
        "gain": frame.record["exposure"]["gain"].ravel().tolist(),
    }
    Path(f"{stem}.json").write_text(json.dumps(camera))


def layout_of(program: Program) -> dict[str, Any]:
    """What someone who knew the program, and had no record of any frame, would declare."""
    fx, fy, cx, cy = declared_lens(program.camera, program.camera.lens_values())[0].item()[:4]
    classes = program.class_table
    layout: dict[str, Any] = {
        "image": {"files": f"{_STEM}.image.png"},
        "depth": {
            "files": f"{_STEM}.depth.png",
            "channels": "RGB",
            "unit_m": 0.001,
            "meaning": "planar",
        },
        "semantic": {"files": f"{_STEM}.class.png", "classes": dict(classes.names)},
        "instance": {"files": f"{_STEM}.id.png"},
        "boxes": {
            "files": f"{_STEM}.txt",
            "format": "yolo",
            "names": [classes.names[label] for label in sorted(classes.countable_ids)],
            "min_pixels": program.labels.visible_min_pixels,
        },
        "camera": {
            "fx_px": fx,
            "fy_px": fy,
            "cx_px": cx,
            "cy_px": cy,
            "pose": {"files": f"{_STEM}.json", "key": "pose", "axes": "opencv"},
        },
        "ground": {"classes": ["road", "terrain"]},
        "split": "{split}",
        "lineage": "{scene}",
    }
    if (sensor := program.sensor).noise:
        layout["sensor"] = {
            "frame_gain": {"files": f"{_STEM}.json", "key": "gain"},
            "full_well_e": [sensor.full_well_e.low, sensor.full_well_e.high],
            "read_noise_e": [sensor.read_noise_e.low, sensor.read_noise_e.high],
            "gamma": sensor.gamma,
        }
    return layout


def write_layout(root: Path, layout: dict[str, Any]) -> Path:
    path = root / "layout.yaml"
    path.write_text(json.dumps(layout, indent=1))
    return path
