"""Finds the model files that an asset names, and reads what each needs from its own folder."""

import os
from pathlib import Path

MAX_FILE_BYTES = 2**28
MAX_FILES = 1000  # in one asset
SUFFIXES = (".gltf", ".glb", ".obj")


def files_at(path: Path, suffixes: tuple[str, ...] = SUFFIXES, most: int = MAX_FILES) -> list[Path]:
    """A file, those in a folder, or those that match a pattern, in the order of their paths."""
    # Folders that exist are taken literally, whatever characters their names have.
    base = next(folder for folder in (path, *path.parents) if folder.exists())
    pattern = str(path.relative_to(base)) if base != path else "*"
    if path.is_file() or not set(pattern) & set("*?["):
        return [path]
    found = [
        file
        for file in base.glob(pattern)
        if file.suffix.lower() in suffixes and file.is_file() and not file.name.startswith(".")
    ]
    if not found:
        raise ValueError(f"there is no {', '.join(suffixes)} file there")
    if len(found) > most:
        raise ValueError(f"it names {len(found):,} files, over the limit of {most:,}")
    return sorted(found, key=lambda file: file.parts)


def read_file(path: Path) -> bytes:
    size = path.stat().st_size
    if not path.is_file():
        raise ValueError(f"{path.name} is not a regular file")
    if size > MAX_FILE_BYTES:
        raise ValueError(f"{path.name} is over the limit of {MAX_FILE_BYTES:,} bytes")
    return path.read_bytes()


def read_beside(model: Path, name: str) -> bytes:
    """A file that a model names. It must lie in the model's folder or below."""
    folder, name = model.parent.resolve(), name.replace("\\", "/")
    path = Path(os.path.realpath(folder / name))
    if not path.is_relative_to(folder) or ":/" in name:
        raise ValueError(
            f"it needs {name}, which is outside its folder; copy it in, and name it from there"
        )
    if not path.exists():
        raise ValueError(f"it needs {name}, which is missing")
    return read_file(path)
