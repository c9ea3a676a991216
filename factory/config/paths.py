"""Where a config, as plain data, names a file whose content it holds by a hash."""

from collections.abc import Iterator
from typing import Any

_HOLDERS = (
    ("scene", "assets", "*"),
    ("look", "light", "*", "picture"),
    ("look", "paints", "*", "photos"),
)


def file_holders(config: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The mappings that have such a `file`. The config need not be valid."""
    for keys in _HOLDERS:
        found = [config]
        for key in keys:
            inner = (v for held in found for name, v in held.items() if key in ("*", name))
            found = [value for value in inner if isinstance(value, dict)]
        yield from found
