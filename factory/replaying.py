"""Sets up a renderer from what a release holds."""

from pydantic import ValidationError

from framegate.factory.assets import restore_assets
from framegate.factory.config import Config
from framegate.factory.plugins import Plugin
from framegate.factory.store.release import Release
from framegate.factory.studio import Studio
from framegate.gate.errors import RefusedError


def config_of(release: Release) -> Config:
    """The stored config under today's schema. Only rendering and judging need that."""
    try:
        return Config.model_validate(release.header.config)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise RefusedError(f"it cannot read the stored config: {key}: {first['msg']}") from None


def studio_for(release: Release, plugin: Plugin) -> Studio:
    program = config_of(release).program
    if program.scene.assets:
        try:
            program = restore_assets(program, release.library())
        except ValueError as error:
            raise RefusedError(str(error)) from None
    return Studio(plugin, program, release.header.form)
