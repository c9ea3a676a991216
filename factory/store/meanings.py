"""What a release's numbers stand for. It is stored, so reading needs no catalogue of today's."""

from typing import Any, Literal

from pydantic import BaseModel


class Draws(BaseModel, frozen=True):
    """One table of draws in the record."""

    seed: Literal["scene", "look", "sensor"]  # which of a frame's seeds it follows from
    # The declared distributions, as a config writes them: by the group's path in the config, and
    # then by column. A row's `group` is a position among these paths.
    groups: dict[str, dict[str, Any]]
    names: dict[str, list[str]] = {}  # by column: a named outcome is recorded as its position
