"""Writes frames as an ordinary generator would: PNGs, YOLO boxes and a little camera metadata."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from framegate.gate.errors import InputError
from framegate.renderer.classes import Classes
from framegate.renderer.frame import Array, Frame, Sweep
from framegate.renderer.spec.program import Program

_STEM = "{split}/{frame}_{scene}"


def _save(path: str, pixels: Array) -> None:
    Image.fromarray(pixels).save(path, compress_level=1)


def _write_view(stem: str, frame: Frame) -> dict[str, Any]:
    """Returns what its JSON says of the camera."""
    assert frame.image is not None and frame.distance_mm is not None and frame.camera is not None
    _save(f"{stem}.image.png", frame.image)
    _save(f"{stem}.depth.png", frame.distance_mm.astype("<u4")[..., None].view(np.uint8)[..., :3])
    return {"pose": frame.camera.world_from_camera.tolist(), "k": frame.camera.intrinsics.tolist()}


def _box_rows(frame: Frame, classes: Classes) -> str:
    assert frame.objects is not None and frame.image is not None
    lines, boxed, things = [], sorted(classes.countable_ids), frame.objects
    below_threshold = ~things["visible"] & (things["pixels"] > 0)
    for thing in things[things["box"].any(axis=1) & ~below_threshold]:
        corners = thing["box"].reshape(2, 2) / frame.image.shape[1::-1]
        numbers = *corners.mean(axis=0), *(corners[1] - corners[0])
        lines.append(f"{boxed.index(thing['label'])} {' '.join(f'{n:.6f}' for n in numbers)}\n")
    return "".join(lines)


def write_frame(
    root: Path, classes: Classes, frame: Frame, number: int, split: str, scene: int
) -> None:
    assert frame.semantic is not None and frame.instance is not None and frame.record is not None
    stem = root / _STEM.format(split=split, frame=f"{number:06d}", scene=f"{scene:x}")
    stem.parent.mkdir(parents=True, exist_ok=True)
    about = _write_view(str(stem), frame)
    about["gain"] = frame.record["exposure"]["gain"].ravel().tolist()
    _save(f"{stem}.class.png", frame.semantic)
    _save(f"{stem}.id.png", frame.instance)
    Path(f"{stem}.txt").write_text(_box_rows(frame, classes))
    for name in "normal", "flow":
        if (held := getattr(frame, name)) is not None:
            np.save(f"{stem}.{name}.npy", held)
    for name, sensor in (frame.rig or {}).items():
        if isinstance(sensor, Sweep):
            sensor.points_m.tofile(f"{stem}.{name}.bin")
            about[name] = {"pose": sensor.world_from_sensor.tolist()}
        else:
            about[name] = _write_view(f"{stem}.{name}", sensor)
    Path(f"{stem}.json").write_text(json.dumps(about))


def _view_of(program: Program, stem: str, under: str) -> dict[str, Any]:
    lens = program.camera.lens
    if not all(isinstance(value, float) for value in lens.coefficients):
        raise InputError(
            "a layout has one lens for all frames, so its coefficients cannot be drawn"
        )
    meaning = "range" if lens.lens_model.distance_map == "range_mm" else "planar"
    return {
        "image": {"files": f"{stem}.image.png"},
        "depth": {
            "files": f"{stem}.depth.png",
            "channels": "RGB",
            "unit_m": 0.001,
            "meaning": meaning,
        },
        "camera": {
            "intrinsics": {"files": f"{_STEM}.json", "key": f"{under}k"},
            "lens": lens.model_dump(),
            "pose": {"files": f"{_STEM}.json", "key": f"{under}pose", "axes": "opencv"},
        },
    }


def _rig_of(program: Program) -> dict[str, Any]:
    rig = {
        name: _view_of(own, f"{_STEM}.{name}", f"{name}.")
        for name, own in program.rig_cameras.items()
    }
    for name in program.lidars:
        pose = {"files": f"{_STEM}.json", "key": f"{name}.pose", "axes": "flu"}
        rig[name] = {"points": {"files": f"{_STEM}.{name}.bin", "columns": 3}, "pose": pose}
    return rig


def layout_of(program: Program) -> dict[str, Any]:
    """What someone who knew the program, and had no record of any frame, would declare."""
    classes, (rough_m, slope) = program.class_table, program.scene.unevenness
    layout: dict[str, Any] = _view_of(program, _STEM, "") | {
        "semantic": {"files": f"{_STEM}.class.png", "classes": dict(classes.names)},
        "instance": {"files": f"{_STEM}.id.png"},
        "boxes": {
            "files": f"{_STEM}.txt",
            "format": "yolo",
            "names": [classes.names[label] for label in sorted(classes.countable_ids)],
            "min_pixels": program.labels.visible_min_pixels,
        },
        "ground": {"classes": ["road", "terrain"], "rough_m": rough_m, "slope": slope},
        "rig": _rig_of(program),
        "split": "{split}",
        "lineage": "{scene}",
    }
    layout |= {
        name: {"files": f"{_STEM}.{name}.npy"} for name in program.provides() & {"normal", "flow"}
    }
    if program.clip:
        layout |= {"sequence": "{scene}", "tracks": True}
    if (sensor := program.sensor).noise and not sensor.raw_output:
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
