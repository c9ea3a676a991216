"""The canary of a frozen protocol, ready to read a run."""

from pathlib import Path

from framegate.factory.config.loading import Config
from framegate.factory.exam.rendered import fresh_pictures
from framegate.factory.exam.sets import ExamSet
from framegate.factory.run.seeding import plan_rows
from framegate.factory.run.source import FrameSource
from framegate.gate.clause import Result
from framegate.gate.errors import InputError, RefusedError
from framegate.gate.exam.pictures import WINDOW_HEIGHT_PX, Picture
from framegate.gate.protocol.canary import Alarm, Canary
from framegate.gate.protocol.frozen import CANARY_FRAMES, Baseline


class FrozenCanary:
    """Setting one up refuses a labelled set that has changed, or that does not suit the run."""

    def __init__(
        self, baseline: Baseline, protocol: Path, config: Config, source: FrameSource
    ) -> None:
        self._baseline, self._config, self._source = baseline, config, source
        self._set = ExamSet.open(
            (protocol.parent / baseline.on).resolve(),
            baseline.settings.max_frames,
            split=baseline.on_split,
            images=None if baseline.images is None else protocol.parent / baseline.images,
        )
        if self._set.digest() != baseline.set_digest:
            raise RefusedError(
                f"{self._set.path}: is not the set that {protocol} was frozen on: its pixels or "
                "labels have changed. Restore it, or freeze a new protocol"
            )
        if (config.camera.height < WINDOW_HEIGHT_PX) != self._set.pictures[0].scored_whole:
            raise InputError(
                f"{protocol}: its canary cannot train on frames of {config.camera.height} rows; "
                "freeze a protocol on this config"
            )
        self._set.refuse_overlap([plan_rows(config, 0, CANARY_FRAMES)])

    def judge(self, first: list[Picture], false_alarm_rate: float) -> Result:
        """On the run's first frames, and on as many fresh ones."""
        canary = Canary(self._set.pictures, self._baseline.settings)
        readings = [
            canary.read(first),
            canary.read(fresh_pictures(self._source, self._config, "canary", CANARY_FRAMES)),
        ]
        return Alarm(self._baseline.aucs, false_alarm_rate).judge(readings)
