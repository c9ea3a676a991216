"""Gives a program's assets their content: from the user's files, or from a release."""

from pathlib import Path
from typing import TypeVar

from framegate.factory.assets.textures import MAX_MODEL_TEXELS, TOO_MANY_TEXELS
from framegate.factory.assets.variants import UnknownName, import_asset
from framegate.factory.config.yamlfile import Places
from framegate.renderer.data.archives import digest_of
from framegate.renderer.data.library import Imported, Library
from framegate.renderer.spec.program import Program

AnyProgram = TypeVar("AnyProgram", bound=Program)


def _digest(content: Imported) -> str:
    return digest_of(content.model)  # it names its textures by their hashes


def _with(program: AnyProgram, contents: dict[str, Imported]) -> AnyProgram:
    assets = {
        name: asset.model_copy(
            update={"content": contents[name], "digest": _digest(contents[name])}
        )
        for name, asset in program.scene.assets.items()
    }
    return program.model_copy(update={"scene": program.scene.model_copy(update={"assets": assets})})


def load_assets(program: AnyProgram, places: Places, folder: Path = Path()) -> AnyProgram:
    """The program with each asset's content and digest, read from its file."""
    named = {name for group in program.scene.things.values() for name in group.model.names}
    contents = {}
    for name, asset in program.scene.assets.items():
        key = ("scene", "assets", name)
        if not named & {name, asset.joins or asset.label}:
            raise places.error(
                key, "nothing would place it: set `joins`, or name it as a `model` in scene.things"
            )
        try:
            contents[name] = import_asset(asset, folder)
        except UnknownName as error:
            raise places.error((*key, error.key), str(error)) from error
        except (ValueError, OSError) as error:
            raise places.error((*key, "file"), f"cannot use {asset.file}: {error}") from error
        if asset.digest not in (None, _digest(contents[name])):
            raise places.error((*key, "digest"), f"is not that of {asset.file} as it is now")
        textures = {n: image for each in contents.values() for n, image in each.textures.items()}
        if sum(len(image) ** 2 for image in textures.values()) > MAX_MODEL_TEXELS:
            raise places.error(key, f"with this one, the assets' {TOO_MANY_TEXELS}")
    return _with(program, contents)


def restore_assets(program: AnyProgram, library: Library) -> AnyProgram:
    """The program with each asset's content from a release's library, so no file is needed."""
    contents = {}
    for name, asset in program.scene.assets.items():
        model = library.models.get(name)
        if model is None or digest_of(model) != asset.digest:
            raise ValueError(f"the library does not hold the asset {name!r} that the config names")
        contents[name] = Imported(model, {str(t): library.textures[t] for t in model.textures})
    return _with(program, contents)
