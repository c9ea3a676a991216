"""What a recogniser looks at, and what it gives."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from framegate.factory.config.yamlfile import read_yaml
from framegate.factory.foreign.readers.errors import blaming
from framegate.factory.foreign.readers.numbers import read_document
from framegate.factory.foreign.readers.pictures import read_pixels
from framegate.renderer.frame import Array

TEMPLATES = Path(__file__).parents[1] / "layouts"
NO_LENS = "the lens: add --set camera.fov_deg=DEGREES, across the image"


class Recognised(NamedTuple):
    generator: str
    layout: dict[str, Any]
    unstated: list[str]  # what no file says, each with the way to say it


def template(kind: str) -> dict[str, Any]:
    """What `--init` prints."""
    layout: dict[str, Any] = read_yaml(TEMPLATES / f"{kind}.yaml").data
    return layout


def _walk(root: Path) -> Iterator[str]:
    for folder, folders, files in os.walk(root):
        folders[:] = sorted(name for name in folders if name[0] != ".")
        under = Path(folder).relative_to(root)
        yield from ((under / name).as_posix() for name in sorted(files) if name[0] != ".")


class Listing:
    """A folder's files, as paths from it."""

    def __init__(self, root: Path) -> None:
        self.root, self.files = root, list(_walk(root))

    def all(self, ending: str) -> list[re.Match[str]]:
        """Those whose last parts match an expression."""
        expression = re.compile(f"(?:^|(?<=/))(?:{ending})$")
        return [found for file in self.files if (found := expression.search(file))]

    def first(self, ending: str) -> re.Match[str] | None:
        return next(iter(self.all(ending)), None)

    def document(self, file: str) -> Any:
        with blaming(file):
            return read_document(self.root / file)

    def pixels(self, file: str) -> Array:
        with blaming(file):
            return read_pixels(self.root / file).values


def present(sections: dict[str, Any]) -> dict[str, Any]:
    return {name: section for name, section in sections.items() if section}


def colour(red: int, green: int, blue: int, *_: int) -> str:
    return f"#{red:02x}{green:02x}{blue:02x}"
