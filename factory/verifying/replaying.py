"""Sets up a renderer from what a release holds."""

from contextlib import suppress

from pydantic import ValidationError

from framegate.factory.config.loading import Config
from framegate.factory.run.generator import other_generator
from framegate.factory.run.plugins import BUILT_IN, Plugin, RendererSource
from framegate.factory.run.source import FrameSource
from framegate.factory.store.release import Release
from framegate.gate.errors import RefusedError


def config_of(release: Release) -> Config:
    """The stored config under today's schema. Only rendering and judging need that."""
    try:
        return Config.model_validate(release.header.config)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise RefusedError(f"it cannot read the stored config: {key}: {first['msg']}") from None


def why_no_replay(release: Release, renderer: RendererSource) -> str | None:
    """Why this installation does not try to make a release's frames again, if it does not.

    A plug-in's frames follow from its own code, so it is tried whichever generator stored them.
    """
    header = release.header
    if renderer is None and header.renderer != BUILT_IN:
        return (
            f"its header names the plug-in {header.renderer!r}; if you trust that code, name it "
            "with --renderer"
        )
    reason = other_generator(header)
    if reason and not Plugin(renderer).is_built_in:
        with suppress(RefusedError):
            config_of(release)
            return None
    return reason


def source_for(release: Release, plugin: Plugin) -> FrameSource:
    program = config_of(release).program
    if program.scene.assets or program.look.pictures():
        # They import much of scipy, which most runs do not need.
        from framegate.factory.assets.importing import restore_assets
        from framegate.factory.pictures.loading import restore_pictures

        try:
            library = release.library()
            program = restore_pictures(restore_assets(program, library), library)
        except ValueError as error:
            raise RefusedError(str(error)) from None
    return FrameSource(plugin, program, release.header.form)
