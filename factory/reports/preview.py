"""`preview`: a config's first scenes as a contact sheet, or its first clips played."""

import io
import logging
from collections.abc import Collection, Iterator
from typing import Any

from framegate.factory.config.loading import Config, as_config
from framegate.factory.reports import drawing, motion, views
from framegate.factory.reports.drawing import Picture, Size
from framegate.factory.reports.populations import PopulationCounts
from framegate.factory.run.header import draws_of
from framegate.factory.run.plugins import Plugin, RendererSource
from framegate.factory.run.seeding import plan_rows
from framegate.factory.run.source import Beat, FrameSource
from framegate.factory.run.stacking import Flaws
from framegate.gate.errors import InputError, RefusedError
from framegate.gate.provenance.manifest import Manifest

MAX_PREVIEW_FRAMES = 400

_SHEET_WIDTH_PX = 1920
_PLAYED_SIDE_PX = 640
_MOST_PIXELS = 2**28  # a sheet holds every frame, and an encoder every step
_ENCODINGS: dict[str, dict[str, Any]] = {
    ".webp": {"format": "WEBP", "quality": 85, "method": 2},
    ".gif": {"format": "GIF"},
    ".apng": {"format": "PNG", "compress_level": 3},
}
_LABELS = ("masks", "boxes", "keypoints")
_NEEDS = {
    "flow": "flow; add --set labels.flow=true",
    "lanes": "lane lines; add --set labels.lanes=true",
    "lidar": "lidar; add one, as with --set 'rig.lidar={up_m: 0.2}'",
    "rig": "rig",
    "tracks": "objects",
}


class Preview:
    """Nothing is gated. `shown` may name "labels", and the keys of `_NEEDS`.

    A derived seed changes with every edit, so a config without one of its own is drawn under 0.
    """

    def __init__(
        self,
        config: Config,
        shown: Collection[str],
        renderer: RendererSource,
        *,
        full_size: bool = False,
    ) -> None:
        self._plugin, self._with_rig, self._full_size = Plugin(renderer), "rig" in shown, full_size
        config = self._plugin.configure(config)
        if config.seed_is_derived:
            config = as_config(config, seed=0)
            logging.getLogger("framegate").info(
                "No seed is written, so these are the scenes of --seed 0; a run draws its own."
            )
        self._config, self.populations = config, PopulationCounts()
        self._source = FrameSource(self._plugin, config.program, places=config.places)
        spec, classes = self._source.spec, config.class_table
        held = {*views.optional_overlays(spec), *spec.fields, *["tracks"] * bool(spec.objects)}
        if lacking := _NEEDS.keys() & set(shown) - held:
            raise InputError(f"--{min(lacking)}: these frames have no {_NEEDS[min(lacking)]}")
        layers = views.overlays(classes.names, classes.keypoints) | {"tracks": motion.tracks_layer}
        asked = {*shown, *_LABELS * ("labels" in shown)}
        self._layers = [layer for name, layer in layers.items() if name in asked]
        self._sensors = 1 + len(config.rig) * self._with_rig

    def _size(self, side_px: int) -> Size:
        size = self._config.camera.width, self._config.camera.height
        return size if self._full_size else drawing.within(*size, side_px)

    def _views(
        self, scenes: int, steps: int, size: Size, beat: Beat
    ) -> Iterator[dict[str, Picture]]:
        """By caption, for each of the first steps of each of the first scenes."""
        config, flaws = self._config, Flaws()
        each, draws = config.numbering.frames_sharing("scene"), draws_of(config, self._source.spec)
        firsts = range(0, scenes * each, each)
        rows = Manifest.join([plan_rows(config, first, first + steps) for first in firsts])
        for stack in self._source.stacks(rows, flaws, beat):
            self.populations.add(stack, draws)
            for position, number in enumerate(stack.numbers.tolist()):
                frame, (clip, step) = stack.frame(position), divmod(number, config.steps)
                caption = f"clip {clip}, step {step}" if config.clip else f"frame {number}"
                others = views.rig_views(frame, size, self._layers) if self._with_rig else {}
                yield {caption: drawing.overlay(frame, size, self._layers)} | others
        if flaws.problems:
            raise RefusedError(f"{self._plugin.name}: {'; '.join(flaws.problems.values())}")

    def sheet(self, scenes: int | None, beat: Beat) -> bytes:
        """A PNG of the first frame of each scene. With the rig, each scene begins a row."""
        columns = 3 if self._config.camera.width > 320 else 5
        columns = min(columns, self._sensors) if self._with_rig else columns
        size, tiles, captions = self._size(_SHEET_WIDTH_PX // max(3, columns)), [], []
        blanks = -self._sensors % columns * self._with_rig
        room = columns * min(8, max(2, 1440 // size[1]))
        scenes = scenes or (1 if self._full_size else max(1, room // (self._sensors + blanks)))
        most = min(MAX_PREVIEW_FRAMES, _MOST_PIXELS // (size[0] * size[1])) // self._sensors
        if scenes > most:
            raise InputError(f"--frames must be from 1 to {most}, not {scenes}")
        for own in self._views(scenes, 1, size, beat):
            tiles += [*own.values(), *[drawing.blank(size)] * blanks]
            captions += [*own, *[""] * blanks] * self._with_rig
        is_alone = self._full_size and len(tiles) == 1
        return drawing.png_bytes(tiles[0] if is_alone else drawing.sheet(tiles, captions, columns))

    def play(self, scenes: int | None, suffix: str, beat: Beat) -> bytes:
        """An animation of the first clip of each scene, one after another, at their own rate."""
        clip = self._config.clip
        assert clip is not None
        size, scenes = self._size(_PLAYED_SIDE_PX), scenes or 1
        most = _MOST_PIXELS // (size[0] * size[1] * self._sensors)
        if scenes * clip.length > most:
            raise InputError(
                f"{scenes * clip.length:,} steps are over the {most:,} that can be played at this "
                "size; ask for fewer --frames, or --set a shorter clip.length"
            )
        columns = 2 if self._sensors == 4 else 3
        first, *rest = (
            drawing.sheet(list(own.values()), list(own), columns)
            for own in self._views(scenes, clip.length, size, beat)
        )
        timing: dict[str, Any] = {"duration": round(1000 / clip.rate_hz), "loop": 0}
        first.save(
            file := io.BytesIO(), save_all=True, append_images=rest, **timing, **_ENCODINGS[suffix]
        )
        return file.getvalue()
