"""Spells out the main camera and the rig's sensors, so that a loaded config leaves nothing open."""

import copy
from typing import Any

from framegate.factory.config.merging import Layers
from framegate.factory.config.yamlfile import Document, Keys, Places
from framegate.renderer.spec.camera import PLACING
from framegate.renderer.spec.rig import Lidar

_NOT_INHERITED = (*PLACING, "ego")


def _mapping(holder: dict[Any, Any], key: str) -> dict[Any, Any]:
    """An empty one in place of anything else, which validation then refuses."""
    return value if isinstance(value := holder.get(key), dict) else {}


def _entries(data: dict[Any, Any]) -> dict[Any, dict[Any, Any]]:
    return {name: entry for name, entry in _mapping(data, "rig").items() if isinstance(entry, dict)}


def _is_named_lidar(name: object, entry: dict[Any, Any]) -> bool:
    return "lidar" in str(name) and not entry.keys() & {"camera", "sensor"}


def _names_a_calibration(entry: dict[Any, Any], kind: str) -> bool:
    return _mapping(entry, kind).get("calibration") is not None


def nest_lidar_keys(document: Document) -> None:
    """In an entry that is plainly a lidar, its keys may stand beside those that place it."""
    lines = document.places.lines
    for name, entry in _entries(document.data).items():
        is_lidar = _is_named_lidar(name, entry) or "beams" in entry
        for key in (*Lidar.model_fields, "calibration") if is_lidar else ():
            if key in entry and isinstance(lidar := entry.setdefault("lidar", {}), dict):
                flat = ("rig", name, key)
                if key in lidar:
                    raise document.places.error(flat, "duplicate key: it is under `lidar` too")
                lidar[key] = entry.pop(key)
                for keys in [keys for keys in lines if keys[:3] == flat]:
                    lines["rig", name, "lidar", *keys[2:]] = lines[keys]
                    lines.setdefault(("rig", name, "lidar"), lines[keys])


def _load_files(camera: dict[Any, Any], places: Places, under: Keys) -> None:
    if camera.get("calibration") is not None or camera.get("ego") is not None:
        # It imports Pillow, which most commands do not need.
        from framegate.factory.config.camera_files import load_camera_files

        load_camera_files(camera, places, under)


def _inherit_camera(layers: Layers, under: Keys, own: dict[Any, Any], main: dict[Any, Any]) -> None:
    calibration, mains = _mapping(own, "calibration"), _mapping(main, "calibration")
    if calibration.get("file") and calibration["file"] == mains.get("file"):
        # Naming that file again changes nothing: the main camera's scale and lens model still hold.
        del calibration["file"]
        calibration.setdefault("name", None)
    inherited = {key: value for key, value in main.items() if key not in _NOT_INHERITED}
    layers.underlay(under, inherited, ("camera",))


def complete_sensors(layers: Layers) -> None:
    """Once every layer is in. What is inherited and what files hold is written into the data."""
    main = copy.deepcopy(_mapping(layers.data, "camera"))
    _load_files(_mapping(layers.data, "camera"), layers.places, ("camera",))
    for name, entry in _entries(layers.data).items():
        if _is_named_lidar(name, entry):
            entry.setdefault("lidar", {})
        calibrated = [k for k in ("camera", "lidar") if _names_a_calibration(entry, k)]
        if isinstance(entry.get("sensor"), dict):
            layers.underlay(("rig", name, "sensor"), _mapping(layers.data, "sensor"), ("sensor",))
        if isinstance(entry.get("camera"), dict):
            _inherit_camera(layers, ("rig", name, "camera"), entry["camera"], main)
        for kind in calibrated:
            from framegate.factory.config.extrinsics import place  # it imports every reader

            place(entry, _mapping(main, "calibration"), layers.places, ("rig", name, kind))
        _mapping(entry, "lidar").pop("calibration", None)
        _load_files(_mapping(entry, "camera"), layers.places, ("rig", name, "camera"))
