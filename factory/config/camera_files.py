"""Replaces the files that a `camera` names with their values, so that a run needs them no more."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from framegate.factory.calibrations.cameras import Calibrated
from framegate.factory.calibrations.reading import CalibrationError, read_camera
from framegate.factory.config.yamlfile import Keys, Places
from framegate.renderer.data.lens import Lens
from framegate.renderer.spec.camera import Calibration, Ego
from framegate.renderer.spec.lens import (
    INTRINSICS,
    MAX_PIXELS,
    LensSection,
    Optics,
    Size,
    folds_inside,
)

_OFF_CENTRE = 0.07  # of a side; a principal point further out suggests that the size is another
_TIPS, _GRID = 0.01, 128  # a share of the picture, and the points a side that measure it
_MOST_RUNS = 100_000
_SAME_SHAPE = 0.02


def _model(found: Calibrated, named: object, file: str, places: Places, under: Keys) -> str:
    if named is None and len(found.models) > 1:
        options = " or ".join(f"lens: {{model: {model}}}" for model in found.models)
        problem = f"{file} does not say which lens model its 4 coefficients are for; add {options}"
        raise places.error((*under, "calibration"), problem)
    if named not in (None, *found.models):
        problem = f"is {named}, but {file} is for {' or '.join(found.models)}"
        raise places.error((*under, "lens", "model"), problem)
    return str(named or found.models[0])


def _calibrated_size(
    found: Calibrated, asked: Calibration, camera: dict[str, Any], places: Places, under: Keys
) -> Sequence[float]:
    file, own = Path(asked.file).name, found.size
    if own and asked.size and list(own) != list(asked.size):
        problem = f"{file} is for {own[0]:g}x{own[1]:g}; to scale it, give camera.width and height"
        raise places.error((*under, "calibration", "size"), problem)
    if size := own or asked.size:
        return size
    unsaid = f"{file} does not say what size of picture it is for"
    advice = "give that as calibration.size: [width, height]"
    if "width" not in camera or "height" not in camera:
        raise places.error(
            (*under, "calibration"), f"{unsaid}; {advice}, or as camera.width and height"
        )
    size, (cx, cy) = [camera["width"], camera["height"]], found.intrinsics[2:]
    if max(abs(cx / size[0] - 0.5), abs(cy / size[1] - 0.5)) > _OFF_CENTRE:
        middle = f"the middle of {size[0]}x{size[1]}"
        doubt = f"its principal point ({cx:.0f}, {cy:.0f}) is far from {middle}"
        raise places.error((*under, "calibration"), f"{unsaid}, and {doubt}; {advice}")
    return size


def _size(camera: dict[str, Any], places: Places, under: Keys) -> Size:
    sides = {side: camera[side] for side in Size.model_fields if side in camera}
    return places.validate(Size, sides, under)


def _cut_folded_tips(camera: dict[str, Any], file: str, places: Places, under: Keys) -> None:
    """A board seldom reaches the very corners, so many a good calibration folds over just there."""
    section = places.validate(LensSection, camera["lens"], (*under, "lens"))
    fx, fy, cx, cy = (camera[key] for key in ("fx_px", "fy_px", "cx_px", "cy_px"))
    lens = Lens.of(fx, fy, cx, cy, section.lens_model, *camera["lens"].get("coefficients", ()))
    width, height = camera["width"], camera["height"]
    if lens.model.is_pinhole or section.circle_deg or not folds_inside(lens, width, height):
        return
    steps = (np.arange(_GRID) + 0.5) / _GRID
    if np.isnan(lens.depth_rays(steps * width - 0.5, steps[:, None] * height - 0.5)).mean() < _TIPS:
        camera["lens"]["circle_deg"] = 2 * lens.projection.widest_deg
        logging.getLogger("framegate").warning(
            f"{file} folds over at the tips of the picture's corners, so they are left black."
        )


def _apply_calibration(camera: dict[str, Any], places: Places, under: Keys) -> None:
    asked = places.validate(Calibration, camera.pop("calibration"), (*under, "calibration"))
    lens = camera.get("lens", {})
    if not isinstance(lens, dict):
        places.validate(Optics, {"lens": lens}, under)
    given: list[tuple[str, ...]] = [(key,) for key in INTRINSICS if camera.get(key) is not None]
    if given := given + [("lens", "coefficients")] * bool(lens.get("coefficients")):
        problem = "comes from the calibration; leave it out, or write calibration: null"
        raise places.error((*under, *given[0]), problem)
    try:
        found = read_camera(Path(asked.file), asked.name)
    except CalibrationError as error:
        raise places.error((*under, "calibration", error.key), str(error)) from None
    camera |= _size(camera, places, under).model_dump(exclude_unset=True)
    model = _model(found, lens.get("model"), Path(asked.file).name, places, under)
    width, height = _calibrated_size(found, asked, camera, places, under)

    # A side that is not given keeps the picture's shape. It is the edges that scale, not centres.
    scale = camera["width"] / width if "width" in camera else camera.get("height", height) / height
    across = camera.setdefault("width", max(round(width * scale), 1)) / width
    down = camera.setdefault("height", max(round(height * scale), 1)) / height
    fx, fy, cx, cy = map(float, found.intrinsics)
    camera |= {"fx_px": fx * across, "cx_px": cx * across + (across - 1) / 2}
    camera |= {"fy_px": fy * down, "cy_px": cy * down + (down - 1) / 2}
    distorts = model != "opencv" or any(found.coefficients) or lens.get("circle_deg")
    described = {"model": model, "coefficients": list(map(float, found.coefficients))}
    camera["lens"] = lens | (described if distorts else {"model": "pinhole"})
    for keys in ((*under, "lens", "coefficients"), *((*under, key) for key in INTRINSICS)):
        places.lines[keys] = places.lines[*under, "calibration"]
    _cut_folded_tips(camera, Path(asked.file).name, places, under)


def _covered(path: Path, size: Size) -> np.ndarray:
    """Where the image is at least half as bright and opaque as it gets, at the picture's size."""
    with Image.open(path) as stored:
        if stored.width * stored.height > 4 * MAX_PIXELS:
            raise ValueError(f"it is over the limit of {4 * MAX_PIXELS:,} pixels")
        image = ImageOps.exif_transpose(stored)
    if (
        abs(image.width * size.height / (image.height * size.width) - 1)
        > _SAME_SHAPE + 1 / size.height
    ):
        raise ValueError(
            f"it is {image.width}x{image.height}, which has another shape than the picture's "
            f"{size.width}x{size.height}"
        )
    rgba = np.asarray(image.convert("RGBA"))
    # Where part of it is transparent, what is drawn counts whatever its colour.
    values = rgba[..., 3] if rgba[..., 3].min() < 128 else rgba[..., :3].max(axis=2)
    if values.min() == values.max():
        raise ValueError(
            "it is all of one colour; it should be white on the vehicle, and else black"
        )
    rows = (2 * np.arange(size.height) + 1) * image.height // (2 * size.height)
    columns = (2 * np.arange(size.width) + 1) * image.width // (2 * size.width)
    return np.asarray(values[np.ix_(rows, columns)] > values.max() / 2)


def _load_mask(ego: dict[str, Any], size: Size, places: Places, under: Keys) -> None:
    path = Path(str(places.validate(Ego, ego, (*under, "ego")).mask))
    try:
        covered = _covered(path, size).ravel()
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise places.error(
            (*under, "ego", "mask"),
            f"cannot use {path}: {getattr(error, 'strerror', None) or error}",
        ) from None
    changes = np.flatnonzero(np.diff(covered, prepend=False))
    if len(changes) > _MOST_RUNS:
        raise places.error(
            (*under, "ego", "mask"), f"{path} is no mask: its rows change over {_MOST_RUNS:,} times"
        )
    ego["mask"], ego["runs"] = None, " ".join(map(str, np.diff([0, *changes, len(covered)])))


def load_camera_files(camera: dict[str, Any], places: Places, under: Keys) -> None:
    """Changes the section's plain data in place."""
    if camera.get("calibration") is not None:
        _apply_calibration(camera, places, under)
    if isinstance(ego := camera.get("ego"), dict) and ego.get("mask") is not None:
        _load_mask(ego, _size(camera, places, under), places, under)
