"""`stream`: a config's frames, gated a batch at a time and never stored."""

import copy
import logging
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from framegate.factory.choosing.facts import Facts
from framegate.factory.choosing.selection import Selection, Where
from framegate.factory.config.loading import Config, as_config
from framegate.factory.protocol.running import NamedProtocol
from framegate.factory.run.header import header_of
from framegate.factory.run.plugins import Plugin, RendererSource
from framegate.factory.run.seeding import stream_start
from framegate.factory.run.source import FrameSource
from framegate.factory.store.spec import MAX_FRAMES
from framegate.factory.training.batches import GatedBatches
from framegate.factory.training.shards import Shard, distributed_rank, own_shard
from framegate.gate.errors import InputError
from framegate.gate.provenance.splits import scramble
from framegate.renderer.frame import Frame

MAX_BATCH_BYTES = 4 * 2**30
_WARN_AFTER_FRAMES = 10_000  # in a row, of which none was selected

_log = logging.getLogger("framegate")


def stream(
    config: Config | str | os.PathLike[str],
    split: str | None = "train",
    *,
    frames: int | None = None,
    seed: int | None = None,
    endless: bool = False,
    start: int = 0,
    where: Where | None = None,
    shuffle: bool = False,
    renderer: RendererSource = None,
    rank: int | None = None,
    world_size: int | None = None,
) -> "Stream":
    """The frames that a release of this config has in one split, or with None in all.

    No frame is given out before its whole batch has passed, and a refusal raises `RefusedError`.
    `endless` goes on past `frames`, and `start` leaves out the frames with lower numbers. `where`
    selects frames, and `shuffle` reorders each batch's. Batches are dealt among DataLoader workers
    and distributed ranks; `rank` and `world_size` take the place of PyTorch's.
    """
    if endless and frames is not None:
        raise InputError("give `frames` or `endless`, not both")
    plugin = Plugin(renderer)
    config = plugin.configure(as_config(config, MAX_FRAMES if endless else frames, seed))
    if split is not None and not config.splits.get(split):
        held = ", ".join(name for name, share in config.splits.items() if share)
        raise InputError(f"the config has no split {split!r}; it has {held}")
    if not 0 <= start < config.frames:
        raise InputError(f"`start` must be from 0 to {config.frames - 1:,}, not {start}")
    shard = None
    if rank is not None or world_size is not None:
        if rank is None or world_size is None or not 0 <= rank < world_size:
            raise InputError("give both `rank` and `world_size`, with 0 <= rank < world_size")
        shard = Shard(rank, world_size)
    return Stream(config, plugin, _Choice(split, start, where, shuffle), shard)


class _Choice(NamedTuple):
    split: str | None
    start: int
    where: Where | None
    shuffle: bool


class Stream:
    """It holds a config and no renderer, so it is small to send. Each iteration builds its own."""

    def __init__(self, config: Config, plugin: Plugin, choice: _Choice, rank: Shard | None) -> None:
        self._config, self._plugin, self._choice, self._rank = config, plugin, choice, rank
        # Here a bad config fails once, and kernels are compiled once, not in every worker.
        source = FrameSource(plugin, config.program, None, config.places)
        protocol = NamedProtocol(config, source, resuming=False).protocol
        self._header = header_of(config, plugin.name, source, {}, protocol)
        self.class_table, self.fields = config.class_table, frozenset(source.spec.fields)
        self.steps = config.steps
        self._batch_size = source.spec.batch_frames(config.batch_size, config.steps)
        if (
            size := min(self._batch_size, config.frames) * source.spec.frame_bytes
        ) > MAX_BATCH_BYTES:
            most = MAX_BATCH_BYTES // source.spec.frame_bytes
            problem = (
                f"a stream holds a batch in memory, and {size / 2**30:.1f} GB is over the limit of "
                f"{MAX_BATCH_BYTES // 2**30} GB; make it {most} or less"
            )
            raise config.places.error(("batch_size",), problem)
        self._selects()
        self._position: dict[str, Any] | None = None  # of the latest iteration
        self._resumes = False  # whether the next one goes on from there
        if data := sys.modules.get("torch.utils.data"):
            data.IterableDataset.register(Stream)

    def __getstate__(self) -> dict[str, Any]:
        """A worker that is spawned has no process group to ask."""
        return vars(self) | {"_rank": self._rank or distributed_rank()}

    @property
    def classes(self) -> dict[int, str]:
        """The name of each value in `semantic` and in an object's `label`."""
        return self.class_table.names

    def __iter__(self) -> Iterator[Frame]:
        return (frame for _, frame in self.numbered())

    def numbered(self) -> Iterator[tuple[int, Frame]]:
        """Each frame with its number in the run before it."""
        return ((number, frames[0]) for number, frames in self.windows(1))

    def windows(self, steps: int) -> Iterator[tuple[int, list[Frame]]]:
        """So many steps in a row of one clip, from each frame on, with that frame's number."""
        shard = own_shard(self._rank)
        first = self._choice.start // self._batch_size
        first = (first + (shard.place - first) % shard.total) * self._batch_size
        begun = self._description() | {"shard": "{} of {}".format(*shard), "steps": steps}
        if self._resumes and self._position:
            _check_same(self._position, begun)
            self._position = dict(self._position)
        else:
            self._position = begun | {"batch": first, "taken": 0}
        self._resumes = False
        return self._windows(self._position, shard.total * self._batch_size, steps)

    def _windows(
        self, position: dict[str, Any], stride: int, steps: int
    ) -> Iterator[tuple[int, list[Frame]]]:
        """`position` follows along."""
        config, selects, unselected = self._config, self._selects(), 0
        if not (firsts := range(position["batch"], config.frames, stride)):
            return
        batches = GatedBatches(self._header, config, self._plugin, self._batch_size)
        for first in firsts:
            span = range(first, min(first + self._batch_size, config.frames))
            passed = batches.passed(span, self._choice.split)
            chosen = {n for n in passed if n >= self._choice.start and selects(passed[n])}
            for number in self._in_order(chosen, steps)[position["taken"] :]:
                position["taken"] += 1
                # Copies, since a view would keep its whole stack alive.
                yield number, [copy.deepcopy(passed[number + step]) for step in range(steps)]
            del passed
            position["batch"], position["taken"] = first + stride, 0
            unselected = 0 if chosen else unselected + len(span)
            if unselected - len(span) < _WARN_AFTER_FRAMES <= unselected:
                _log.warning("None of the stream's last %d frames was selected.", unselected)

    def _in_order(self, chosen: set[int], steps: int) -> list[int]:
        """Those that begin a window of chosen frames."""
        numbers = [
            number
            for number in sorted(chosen)
            if number % self.steps + steps <= self.steps
            and chosen.issuperset(range(number, number + steps))
        ]
        if self._choice.shuffle:
            keys = np.array(numbers, np.uint64) + stream_start(self._config.seed, "shuffle")
            numbers = [numbers[at] for at in np.argsort(scramble(keys))]
        return numbers

    def _selects(self) -> Callable[[Frame], bool]:
        if self._choice.where is None:
            return lambda _: True
        facts = Facts(self._header)
        selection = Selection(self._choice.where, [facts])
        return lambda frame: selection.holds(facts, frame)

    def _description(self) -> dict[str, Any]:
        """All that a position's meaning rests on, but for its shard."""
        where = self._choice.where
        return self._choice._asdict() | {
            "where": "a function" if callable(where) else where,
            "identity": self._header.identity,
            "frames": self._config.frames,
            "batch_size": self._batch_size,
        }

    def state_dict(self) -> dict[str, Any]:
        """Where this process's latest iteration stands, as data that JSON can hold."""
        if self._position is None:
            raise InputError(
                "the stream has no position: it has not been iterated in this process. A "
                "DataLoader's workers each have their own; use torchdata's StatefulDataLoader"
            )
        return dict(self._position)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Have the next iteration go on from a saved position."""
        if not all(isinstance(state.get(key), int) for key in ("batch", "taken")):
            raise InputError("that is not a position from a stream's state_dict()")
        _check_same(state, self._description())
        self._position, self._resumes = dict(state), True


def _check_same(saved: Mapping[str, Any], own: Mapping[str, Any]) -> None:
    for key, value in own.items():
        if saved.get(key) != value:
            raise InputError(
                f"the position is another stream's: its {key} is {saved.get(key)}, and this one's "
                f"{value}. To go on under other settings, give `start` a later frame"
            )
