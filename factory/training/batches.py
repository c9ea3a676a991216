"""Makes and gates a stream's batches in memory, in one process."""

import logging
from collections.abc import Iterator

import numpy as np

from framegate.factory.config.loading import Config
from framegate.factory.protocol.running import NamedProtocol
from framegate.factory.reports.messages import describe_failures
from framegate.factory.run.judging import BatchWork, gate_for
from framegate.factory.run.plugins import Plugin
from framegate.factory.run.seeding import lineage_of, plan_rows
from framegate.factory.run.source import FrameSource
from framegate.factory.store.release import Header
from framegate.gate.errors import RefusedError
from framegate.gate.exam.pictures import Picture
from framegate.gate.protocol.frozen import CANARY_FRAMES
from framegate.gate.provenance.manifest import Manifest
from framegate.gate.verdict import Ledger, Verdict
from framegate.renderer.data.library import Library
from framegate.renderer.data.stack import Stack
from framegate.renderer.frame import Frame

_log = logging.getLogger("framegate")


class GatedBatches:
    """Ask for batches in rising order. The run's own clauses see those that were asked for."""

    def __init__(self, header: Header, config: Config, plugin: Plugin, batch_size: int) -> None:
        self._header, self._config, self._batch_size = header, config, batch_size
        self._source = FrameSource(plugin, config.program, header.form)
        self._named = NamedProtocol(config, self._source, resuming=False)
        self._gate = gate_for(header, self._library, config, self._named.protocol.tolerances)
        self._ledger = Ledger(self._gate, lineage_of(config.seed, config.splits))
        self._caught_up_to, self._made_since = 0, set[int]()
        self._warned = False

    def _library(self) -> Library:
        from framegate.renderer.models.catalogue import build_library

        return build_library(self._config.program)

    def passed(self, span: range, split: str | None) -> dict[int, Frame]:
        """By rising number, the frames that a release has of this batch and split, as views."""
        verdict, rows, stacks = self._made(span)
        if verdict.may_repeat and sum(share > 0 for share in self._config.splits.values()) > 1:
            self._catch_up(span.start)
        self._made_since.add(span.start)
        rows = rows.take(~self._ledger.crossing(verdict, rows))
        verdict = self._ledger.judge(verdict, rows)
        verdict = self._named.complete(verdict, self._named.protocol, self._first_pictures)
        if not verdict.passed:
            raise RefusedError(
                f"{describe_failures(verdict)}\n  None of them was given out. `framegate generate "
                f"--frames {span.stop}` on this config keeps a refused batch, with pictures"
            )
        self._ledger.accept(verdict, rows)
        if split is not None:
            rows = rows.take(rows.split == sorted(self._config.splits).index(split))
        frames = dict(_numbered(stacks))
        return {number: frames[number] for number in rows.frame.tolist()}

    def _made(self, span: range) -> tuple[Verdict, Manifest, list[Stack]]:
        work = BatchWork(self._header, self._config, self._source, self._gate)
        rows = plan_rows(self._config, span.start, span.stop)
        stacks = [s for split in np.unique(rows.split).tolist() for s in work.render(rows, split)]
        return work.judge(span, rows, iter(stacks)), rows, stacks

    def _catch_up(self, first: int) -> None:
        """An image that can repeat belongs to the split that had it first, in whichever batch."""
        earlier = range(self._caught_up_to, first, self._batch_size)
        skipped = [start for start in earlier if start not in self._made_since]
        if skipped and not self._warned:
            self._warned = True
            _log.warning(
                "Some frames have so little noise that their image could lie in two splits, so "
                "this process makes the batches that it skipped too. That is slow; more noise, or "
                "a single split, avoids it."
            )
        for start in skipped:
            verdict, rows, _ = self._made(range(start, start + self._batch_size))
            self._ledger.reserve(verdict, rows)
        self._caught_up_to, self._made_since = first, set()

    def _first_pictures(self) -> list[Picture]:
        from framegate.factory.exam.rendered import pictures_in

        rows = plan_rows(self._config, 0, CANARY_FRAMES)
        return pictures_in(self._source.stacks(rows), rows)


def _numbered(stacks: list[Stack]) -> Iterator[tuple[int, Frame]]:
    for stack in stacks:
        yield from ((number, stack.frame(at)) for at, number in enumerate(stack.numbers.tolist()))
