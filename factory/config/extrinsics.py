"""Places a sensor of the rig where its calibration and the main camera's say that it is."""

from pathlib import Path
from typing import Any

from pydantic import Field

from framegate.factory.calibrations.poses import PLACING_KEYS, Pose, placing_of
from framegate.factory.calibrations.reading import CalibrationError, read_pose
from framegate.factory.config.yamlfile import Keys, Places
from framegate.renderer.spec.camera import Calibration

_BY_HAND = f"place it with any of {', '.join(PLACING_KEYS)}, beside `{{}}`"


class RigCalibration(Calibration):
    """A file that may also give a sensor's pose."""

    unit_m: float | None = Field(
        default=None, gt=0, description="The metres in its unit of length, if it states none."
    )


def _pose(asked: Calibration, kind: str, places: Places, keys: Keys) -> Pose | None:
    try:
        return read_pose(Path(asked.file), asked.name, kind)
    except CalibrationError as error:
        raise places.error((*keys, error.key), str(error)) from None


def _placing(
    asked: RigCalibration, main: dict[str, Any], places: Places, keys: Keys
) -> dict[str, float]:
    kind, file = keys[2], Path(asked.file).name
    by_hand = _BY_HAND.format(kind)
    if (own := _pose(asked, kind, places, keys)) is None:
        raise places.error(keys, f"{file} does not say where this {kind} is; {by_hand}")
    if not main:
        problem = f"nothing says which camera of {file} is the main one"
        raise places.error(keys, f"{problem}; give camera.calibration too, or {by_hand}")
    origin = _pose(Calibration(**main), "camera", places, ("camera", "calibration"))
    if origin is None or origin.reference != own.reference:
        problem = f"{file} does not say where this {kind} is from the main camera"
        raise places.error(keys, f"{problem}, which is in {Path(main['file']).name}; {by_hand}")
    if own.in_metres and asked.unit_m not in (None, 1):
        raise places.error((*keys, "unit_m"), f"{file} is in metres; leave it out")
    if not own.in_metres and asked.unit_m is None:
        advice = "add unit_m: 1 for metres, 0.001 for millimetres, or the side of a board's square"
        raise places.error(keys, f"{file} does not state its unit of length; {advice}")
    placing = placing_of(own, origin, asked.unit_m or 1, is_camera=kind == "camera")
    if not any(placing[key] for key in PLACING_KEYS[:3]):
        problem = f"{file} puts it in the main camera's own place"
        raise places.error(keys, f"{problem}; give another `name`, or {by_hand}")
    return placing


def place(entry: dict[str, Any], main: dict[str, Any], places: Places, under: Keys) -> None:
    """Fills an entry that has no placing. `main` is the main camera's `calibration`, or empty."""
    kind, keys = under[2], (*under, "calibration")
    written = entry[kind]["calibration"]
    if kind == "lidar" and main and isinstance(written, dict):
        written = {"file": main["file"]} | written
    asked = places.validate(RigCalibration, written, keys)
    entry[kind]["calibration"] = asked.model_dump(exclude={"unit_m"})
    if entry.keys() & set(PLACING_KEYS):
        return
    if entry.get("axes") not in (None, "camera"):
        problem = "a calibration places it on the main camera's axes; leave it out"
        raise places.error((*under[:2], "axes"), problem)
    entry |= _placing(asked, main, places, keys) | {"axes": "camera"}
    places.lines |= {(*under[:2], key): places.lines[keys] for key in PLACING_KEYS}
