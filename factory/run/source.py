"""A renderer at work: it turns the rows of a manifest into stacks of frames."""

import logging
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, cast

import numpy as np

from framegate.factory.config.yamlfile import Places
from framegate.factory.run.plugins import Plugin, raised
from framegate.factory.run.stacking import Flaws, StackBuilder, spec_of
from framegate.factory.store.spec import FrameSpec
from framegate.gate.errors import UnfinishedError
from framegate.gate.provenance.digests import digests_of
from framegate.gate.provenance.manifest import Manifest
from framegate.gate.record.requirements import lacking
from framegate.renderer.data.stack import Stack
from framegate.renderer.frame import Frame, Seeds
from framegate.renderer.spec.program import Program

if TYPE_CHECKING:
    from framegate.renderer.pipeline import StreetRenderer

GOLDEN_SEEDS = Seeds(scene=1, look=2, sensor=3)
_LARGEST_KEPT_BYTES = 31 * 2**20

# Called as work goes on, with how many more frames of the task are rendered. Silence is a hang.
Beat = Callable[[int], None]


def ignore_progress(_frames: int) -> None:
    """The `Beat` of work that nobody watches."""


def _keep_freed_memory() -> None:
    """Having freed one large block, glibc keeps twice as much at hand, as mallopt(3) describes.

    Otherwise each stack's memory goes back to the system, and is faulted in again for the next.
    """
    np.empty(_LARGEST_KEPT_BYTES, np.uint8)


def _pilot(renderer: "StreetRenderer", places: Places) -> None:
    from framegate.renderer.scenarios.pilot import ScenarioError  # it imports numba

    try:
        warnings = renderer.pilot()
    except ScenarioError as error:
        raise places.error(tuple(error.path.split(".")), error.problem) from None
    for warning in warnings:
        text = places.describe(tuple(warning.path.split(".")), warning.problem)
        logging.getLogger("framegate").warning("%s", text)


class FrameSource:
    """Setting one up makes the golden frame, which shows what this installation draws.

    Given a config's `places`, it first refuses what can never fit, be met or be checked.
    """

    def __init__(
        self,
        plugin: Plugin,
        program: Program,
        spec: FrameSpec | None = None,
        places: Places | None = None,
    ) -> None:
        _keep_freed_memory()
        self._name = plugin.name
        self._renderer, self.provides = plugin.build(program)
        self._built_in = cast("StreetRenderer", self._renderer) if plugin.is_built_in else None
        if places and self._built_in:
            _pilot(self._built_in, places)
        golden = self._render(GOLDEN_SEEDS, "the golden frame")
        self.own_spec = spec_of(golden, self.provides, program)
        columns = self.own_spec.objects_dtype.names or ()
        for path, need in lacking(program, self.provides, columns).items():
            if places:
                problem = f"cannot be checked, since {plugin.name} does not provide {need}"
                raise places.error(tuple(path.split(".")), problem)
        self.spec = spec or self.own_spec
        builder = StackBuilder(self.spec, 1, Flaws())
        builder.add(0, golden)
        digests = digests_of(builder.finish())
        self.golden_digest = f"{digests.image[0]:016x}{digests.labels[0]:016x}"

    def _render(self, seeds: Seeds, frame: int | str) -> Frame:
        try:
            return self._renderer.render(seeds)
        except (Exception, SystemExit) as error:
            which = frame if isinstance(frame, str) else f"frame {frame}"
            message = f"{self._name} failed on {which}, {seeds}: {raised(error)}"
            raise UnfinishedError(message) from error

    def stacks(
        self,
        rows: Manifest,
        flaws: Flaws | None = None,
        beat: Beat = ignore_progress,
        siblings: int = 1,
    ) -> Iterator[Stack]:
        """These rows' frames, in order. A stack holds whole sets of siblings where it can."""
        if self._built_in:
            self._built_in.search.beat = lambda: beat(0)  # a rare scene may take long to find
        most = self.spec.stack_frames
        most = most // siblings * siblings or most
        done = 0
        while done < len(rows):
            part = rows.take(slice(done, done + most))
            builder = StackBuilder(self.spec, len(part), flaws or Flaws())
            for number, seeds in zip(part.frame.tolist(), part.seeds(), strict=True):
                builder.add(number, self._render(seeds, number))
                beat(1)
                if builder.full:
                    break
            stack = builder.finish()
            done += len(stack)
            yield stack
