"""Where a config, as plain data, names a file."""

from collections.abc import Iterator
from typing import Any

_HOLDERS = (
    ("scene", "assets", "*"),
    ("look", "light", "*", "picture"),
    ("look", "paints", "*", "photos"),
)


def _mappings_at(config: dict[str, Any], *keys: str) -> list[dict[str, Any]]:
    """A key of "*" stands for any. The config need not be valid."""
    found = [config]
    for key in keys:
        inner = (v for held in found for name, v in held.items() if key in ("*", name))
        found = [value for value in inner if isinstance(value, dict)]
    return found


def file_holders(config: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The mappings that have a `file` whose content the config holds by a hash."""
    for keys in _HOLDERS:
        yield from _mappings_at(config, *keys)


def sensor_file_holders(config: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    """The mappings that name a calibration or a mask, each with the key that does."""
    for sensor in (("camera",), ("rig", "*", "camera"), ("rig", "*", "lidar")):
        for section, key in (("calibration", "file"), ("ego", "mask")):
            yield from ((holder, key) for holder in _mappings_at(config, *sensor, section))
