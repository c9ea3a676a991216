"""Reads KITTI's stereo and flow folders, decoding them as its devkit does."""

import io
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import ChunkStream
from scipy.ndimage import value_indices

from framegate.factory.exports.plan import Exported, Plan
from framegate.factory.exports.readers.disparity import wrong_disparity, wrong_next_disparity
from framegate.factory.exports.readers.found import Found, Thing, numbers_in, pixels_of, require
from framegate.factory.exports.readers.kitti import matrices_in
from framegate.factory.exports.sensors import right_camera
from framegate.renderer.frame import Array, Frame

_FLOW_STEP_PX = 1 / 64


def read_stereo(folder: Path, split: str) -> Iterator[Found]:
    return _read(folder / split / "Kitti2015" / "training")


def read_flow(folder: Path, split: str) -> Iterator[Found]:
    return _read(folder / split / "KittiFlow" / "training")


def _read(root: Path) -> Iterator[Found]:
    """Loaders pair files by their order, so every folder must hold the same frames."""
    kinds = sorted(path.name for path in root.iterdir() if path.name != "calib_cam_to_cam")
    for number in numbers_in(root / "calib_cam_to_cam", "", ".txt"):
        paths = (root / kind / f"{number:06d}_{time}.png" for kind in kinds for time in (10, 11))
        files = {
            f"{path.parent.name}{path.stem[-3:]}": _decoded(path) for path in paths if path.exists()
        }
        require(all(f"{kind}_10" in files for kind in kinds), "one of its files is missing")
        things = [
            Thing(None, [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1], mask=(ys, xs))
            for ys, xs in value_indices(files["obj_map_10"], ignore_value=0).values()
        ]
        matrices = matrices_in(root / "calib_cam_to_cam" / f"{number:06d}.txt")
        lens = matrices["P_rect_02"].reshape(3, 4)[:, :3]
        found = Found(number, {"image": files["image_2_10"]}, things, {"intrinsics": lens})
        width, height = matrices["S_rect_02"].astype(int).tolist()
        found.listed_size, found.more = (width, height), files | matrices
        yield found


def _decoded(path: Path) -> Array:
    if not path.parent.name.startswith("flow"):
        return pixels_of(path)
    file, chunks = io.BytesIO(path.read_bytes()), defaultdict[bytes, bytes](bytes)
    with Image.open(file, formats=["PNG"]) as picture:  # it would keep 8 bits of each 16
        picture.load()
        width, height = picture.size
    stream = ChunkStream(file := io.BytesIO(path.read_bytes()[8:]))
    while b"IEND" not in chunks:
        kind, _, length = stream.read()
        chunks[kind] += file.read(length + 4)[:-4]
    require(chunks[b"IHDR"][8:10] == bytes([16, 2]), f"{path.name} is not 16-bit RGB")
    lines = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), np.uint8).reshape(height, -1)
    require((lines[:, 0] == 2).all(), f"{path.name} has another filter than Up")
    return lines[:, 1:].cumsum(axis=0, dtype=np.uint8).view(">u2").reshape(height, width, 3)


def stereo_differences(found: Found, exported: Exported, plan: Plan) -> Iterator[str]:
    frame, name = exported.frame, right_camera(exported.frame)
    assert name and frame.rig
    yield from _first_step(found, frame, name)
    files = found.more["disp_occ_1_10"], found.more["disp_noc_1_10"]
    if problem := wrong_disparity(*files, frame.rig[name], frame, -frame.baseline_m(name)):
        yield f"its right camera's disparity {problem}"


def flow_differences(found: Found, exported: Exported, plan: Plan) -> Iterator[str]:
    frame, following, name = exported.frame, exported.following, right_camera(exported.frame)
    assert following and following.image is not None and frame.flow is not None
    if not np.array_equal(found.more["image_2_11"], following.image):
        yield "its second image is not the next step's"
    steps = np.round(frame.flow.astype(float) / _FLOW_STEP_PX)
    fits = (steps.min(axis=2) >= -(2**15)) & (steps.max(axis=2) < 2**15)
    for kind, due in ("occ", fits), ("noc", fits & (frame.occlusion == 0)):
        coded = found.more[f"flow_{kind}_10"]
        if not np.array_equal(coded[..., 2], due):
            yield f"its flow_{kind} is valid in the wrong pixels"
        elif (abs((coded[due, :2] - 2.0**15) / 64 - frame.flow[due]) > _FLOW_STEP_PX / 2).any():
            yield f"its flow_{kind} is not the release's"
    if name and following.rig:
        yield from _first_step(found, frame, name)
        if not np.array_equal(found.more["image_3_11"], following.rig[name].image):
            yield "its second right image is not the next step's"
        files = found.more["disp_occ_1_10"], found.more["disp_noc_1_10"]
        if problem := wrong_next_disparity(*files, frame, following, name):
            yield f"its disparity at the next step {problem}"


def _first_step(found: Found, frame: Frame, name: str) -> Iterator[str]:
    assert frame.rig
    if not np.array_equal(found.more["image_3_10"], frame.rig[name].image):
        yield "its right image is not the release's"
    left, right = (found.more[f"P_rect_0{number}"].reshape(3, 4) for number in (2, 3))
    shift = np.linalg.solve(left[:, :3], left - right)
    if not np.allclose(shift, np.outer([frame.baseline_m(name), 0, 0], [0, 0, 0, 1]), 0, 1e-6):
        yield "its P_rect_03 is not the right camera's"
    files = found.more["disp_occ_0_10"], found.more["disp_noc_0_10"]
    if problem := wrong_disparity(*files, frame, frame.rig[name], frame.baseline_m(name)):
        yield f"its disparity {problem}"
