"""Meshes and textures as plain data, and their files, named by hash."""

from pathlib import Path
from typing import Self


class Library:
    def save(self, folder: Path) -> None:
        raise NotImplementedError

    @classmethod
    def load(cls, folder: Path) -> Self:
        raise NotImplementedError
