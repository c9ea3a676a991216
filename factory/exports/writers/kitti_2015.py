"""KITTI's stereo and flow benchmarks of 2015. Each split has a folder, as loaders take all."""

import struct
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL.PngImagePlugin import putchunk

from framegate.factory.exports.plan import Plan
from framegate.factory.exports.sensors import right_camera
from framegate.factory.exports.writers.disparity import (
    disparity_of,
    next_disparity,
    shows_on_the_right,
)
from framegate.factory.exports.writers.kitti_files import calibration_text, in_256ths, projection
from framegate.factory.exports.writers.samples import Sample, made, png_of, save_map
from framegate.gate.errors import InputError
from framegate.renderer.data.outputs import VISIBLE
from framegate.renderer.frame import Array, Frame

_MOST_OBJECTS = 255


class _Files:
    """Of one sample."""

    def __init__(self, root: Path, sample: Sample) -> None:
        self._root, self._name = root / "training", sample.name

    def path(self, kind: str, ending: str = "_10.png") -> Path:
        return made(self._root / kind) / f"{self._name}{ending}"

    def save_disparity(self, number: int, pixels: Array, unoccluded: Array) -> None:
        save_map(self.path(f"disp_occ_{number}"), steps := in_256ths(pixels))
        save_map(self.path(f"disp_noc_{number}"), steps * unoccluded)


def write_stereo(folder: Path, plan: Plan, split: str, samples: Iterable[Sample]) -> None:
    """With no second step, `disp_*_1` is the right camera's own, as torchvision reads it."""
    for sample in samples:
        files, left = _Files(folder / split / "Kitti2015", sample), sample.frame
        if (name := right_camera(left)) is None or left.rig is None:
            raise InputError(
                f"frame {sample.number} has no rectified pair, which kitti-stereo needs: a camera "
                "of the rig with the same pinhole and size, moved only to the right, such as "
                "`rig: {right: {left_m: -0.54}}`"
            )
        _write_first_step(files, sample, name)
        baseline_m = left.baseline_m(name)
        own, other = (disparity_of(frame, baseline_m) for frame in (left.rig[name], left))
        mirrored = shows_on_the_right(own[:, ::-1], other[:, ::-1])
        files.save_disparity(1, own, mirrored[:, ::-1])


def write_flow(folder: Path, plan: Plan, split: str, samples: Iterable[Sample]) -> None:
    """With a rectified pair it is the whole of the scene flow benchmark."""
    for sample in samples:
        files, frame = _Files(folder / split / "KittiFlow", sample), sample.frame
        following, name = sample.exported.following, right_camera(frame)
        assert following is not None
        _write_first_step(files, sample, name)
        files.path("image_2", "_11.png").write_bytes(png_of(following))
        coded, visible = coded_flow(frame), frame.occlusion == VISIBLE
        _save_rgb16(files.path("flow_occ"), coded)
        _save_rgb16(files.path("flow_noc"), coded * np.asarray(visible)[..., None])
        if name and following.rig:
            files.path("image_3", "_11.png").write_bytes(png_of(following.rig[name]))
            baseline_m = frame.baseline_m(name)
            then, right = next_disparity(frame, following, baseline_m), following.rig[name]
            shows = shows_on_the_right(then, disparity_of(right, baseline_m), frame.flow)
            files.save_disparity(1, then, shows & visible)


def _write_first_step(files: _Files, sample: Sample, right: str | None) -> None:
    frame, baselines_m = sample.frame, {"02": 0.0}
    files.path("image_2").write_bytes(sample.png())
    save_map(files.path("obj_map"), _object_map(sample))
    if right and frame.rig:
        files.path("image_3").write_bytes(png_of(frame.rig[right]))
        baselines_m["03"] = frame.baseline_m(right)
        own, other = (disparity_of(each, baselines_m["03"]) for each in (frame, frame.rig[right]))
        files.save_disparity(0, own, shows_on_the_right(own, other))
    matrices, size = dict[str, Array](), np.array([sample.width, sample.height])
    for number, right_m in baselines_m.items():
        own_lines = {
            "S": size,
            "K": projection(frame)[:, :3],
            "D": np.zeros(5),
            "R": np.eye(3),
            "T": np.array([-right_m, 0, 0]),
            "S_rect": size,
            "R_rect": np.eye(3),
            "P_rect": projection(frame, right_m),
        }
        matrices |= {f"{key}_{number}": matrix for key, matrix in own_lines.items()}
    files.path("calib_cam_to_cam", ".txt").write_text(calibration_text(matrices))


def _object_map(sample: Sample) -> Array:
    if len(targets := sample.targets) > _MOST_OBJECTS:
        raise InputError(
            f"frame {sample.number} has over {_MOST_OBJECTS} objects, which KITTI's obj_map cannot "
            "number; raise --min-pixels or name fewer --classes"
        )
    numbers = np.zeros(2**16, np.uint8)
    numbers[[int(label.row["instance"]) for label in targets]] = range(1, len(targets) + 1)
    return numbers[sample.frame.instance]


def coded_flow(frame: Frame) -> Array:
    """(H, W, 3) uint16: x, y and 1. All three are 0 for NaN and for what 16 bits cannot hold."""
    assert frame.flow is not None
    steps = np.rint(frame.flow.astype(float) * 64) + 2**15
    valid = ((steps >= 0) & (steps <= 0xFFFF)).all(axis=2, keepdims=True)
    return np.where(valid, np.dstack([steps, valid]), 0).astype(np.uint16)


def _save_rgb16(path: Path, values: Array) -> None:
    """Pillow has no mode for three channels of 16 bits. Each row is stored less the one above."""
    height, width, _ = values.shape
    rows = values.astype(">u2").view(np.uint8).reshape(height, -1)
    lines = np.insert(np.diff(rows, axis=0, prepend=np.uint8(0)), 0, 2, axis=1)
    with path.open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        putchunk(file, b"IHDR", struct.pack(">IIBBBBB", width, height, 16, 2, 0, 0, 0))
        putchunk(file, b"IDAT", zlib.compress(lines.tobytes(), 1))
        putchunk(file, b"IEND", b"")
